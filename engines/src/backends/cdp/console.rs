//! The page's logs and exceptions, as text.

use serde::Deserialize;

use crate::{ConsoleLevel, PageEvent, api::event::place_in_script, core::remote_object::RemoteObject};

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
#[serde(rename_all = "camelCase")]
pub struct ExceptionThrown {
    exception_details: ExceptionDetails,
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

pub fn uncaught(thrown: ExceptionThrown) -> PageEvent {
    let details = thrown.exception_details;
    PageEvent::UncaughtError {
        place: place_in_script(&details.url, details.line_number + 1),
        text: details.into_text(),
    }
}

pub fn message(call: ConsoleCall) -> Option<PageEvent> {
    let level = match call.kind.as_str() {
        "endGroup" | "clear" | "profile" | "profileEnd" => return None,
        "debug" => ConsoleLevel::Debug,
        "warning" => ConsoleLevel::Warning,
        "error" | "assert" => ConsoleLevel::Error,
        _ => ConsoleLevel::Info,
    };
    let words: Vec<_> = call.args.into_iter().map(RemoteObject::into_text).collect();
    Some(PageEvent::Console { level, text: words.join(" ") })
}
