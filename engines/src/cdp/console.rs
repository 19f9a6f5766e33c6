//! The page's values and exceptions, as text.

use serde::Deserialize;
use serde_json::Value;

use crate::{ConsoleLevel, PageEvent};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteObject {
    #[serde(rename = "type")]
    pub kind: String,
    pub subtype: Option<String>,
    pub value: Option<Value>,
    pub object_id: Option<String>,
    description: Option<String>,
    preview: Option<Preview>,
}

#[derive(Deserialize)]
struct Preview {
    overflow: bool,
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    value: Option<String>,
}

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

impl RemoteObject {
    fn into_text(self) -> String {
        match (self.subtype.as_deref(), self.value, self.description, self.preview) {
            (_, Some(Value::String(text)), ..) => text,
            (Some("null"), ..) => "null".into(),
            (Some("error"), _, Some(stack), _) => stack.split("\n    at ").next().unwrap_or_default().into(),
            (Some("array"), _, _, Some(preview)) => format!("[{}]", preview.list(false)),
            (None, _, _, Some(preview)) => format!("{{{}}}", preview.list(true)),
            (_, _, Some(description), _) => description,
            (_, Some(value), ..) => value.to_string(),
            _ => self.kind,
        }
    }
}

impl Preview {
    fn list(self, with_names: bool) -> String {
        let entries = self.properties.into_iter().map(|Property { name, kind, value }| {
            let value = value.filter(|value| !value.is_empty() || kind == "string").unwrap_or(kind);
            if with_names { format!("{name}: {value}") } else { value }
        });
        entries.chain(self.overflow.then(|| "…".into())).collect::<Vec<_>>().join(", ")
    }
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
