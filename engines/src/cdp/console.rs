//! The page's logs and exceptions, as text.

use serde::Deserialize;

use crate::{ConsoleLevel, PageEvent, remote_object::RemoteObject};

#[derive(Deserialize)]
pub struct ExceptionDetails {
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
    PageEvent::UncaughtError { text: thrown.exception_details.into_text() }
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
