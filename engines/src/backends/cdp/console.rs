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

#[derive(Deserialize)]
pub struct ConsoleCall {
    #[serde(rename = "type")]
    kind: String,
    args: Vec<RemoteObject>,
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

pub fn message(call: ConsoleCall) -> Option<PageEvent> {
    if matches!(call.kind.as_str(), "endGroup" | "clear" | "profile" | "profileEnd") {
        return None;
    }
    let words: Vec<_> = call.args.into_iter().map(RemoteObject::into_text).collect();
    Some(PageEvent::Console { level: ConsoleLevel::named(&call.kind), text: words.join(" ") })
}
