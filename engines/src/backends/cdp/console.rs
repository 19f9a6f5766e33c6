//! The page's logs and exceptions, as text.

use serde::Deserialize;

use crate::{ConsoleLevel, PageEvent, api::event::place_in_script, core::RemoteObject};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExceptionDetails {
    #[serde(default)]
    url: String,
    #[serde(default)]
    line_number: i64,
    text: String,
    exception: Option<RemoteObject>,
}

impl ExceptionDetails {
    pub fn into_text(self) -> String {
        match self.exception {
            Some(exception) => exception.into_text(),
            None => self.text.trim_start_matches("Uncaught ").into(),
        }
    }
}

pub fn uncaught(details: ExceptionDetails) -> PageEvent {
    PageEvent::UncaughtError {
        place: place_in_script(&details.url, details.line_number + 1),
        text: details.into_text(),
    }
}

pub fn message(kind: &str, arguments: Vec<RemoteObject>) -> Option<PageEvent> {
    if matches!(kind, "endGroup" | "clear" | "profile" | "profileEnd") {
        return None;
    }
    let words: Vec<_> = arguments.into_iter().map(RemoteObject::into_text).collect();
    Some(PageEvent::Console { level: ConsoleLevel::named(kind), text: words.join(" ") })
}
