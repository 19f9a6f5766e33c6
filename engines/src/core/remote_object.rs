//! A page's value as Chromium's and WebKit's inspectors both describe it, and its text.

use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Deserialize)]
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

/// In the result of `Runtime.getProperties`.
#[derive(Deserialize)]
pub struct Property {
    pub value: Option<RemoteObject>,
}

#[derive(Clone, Deserialize)]
struct Preview {
    #[serde(default)]
    overflow: bool,
    #[serde(default)]
    properties: Vec<PreviewProperty>,
}

#[derive(Clone, Deserialize)]
struct PreviewProperty {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    value: Option<String>,
}

impl RemoteObject {
    pub fn into_text(self) -> String {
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
        let entries = self.properties.into_iter().map(|PreviewProperty { name, kind, value }| {
            let value = value.filter(|value| !value.is_empty() || kind == "string").unwrap_or(kind);
            if with_names { format!("{name}: {value}") } else { value }
        });
        entries.chain(self.overflow.then(|| "…".into())).collect::<Vec<_>>().join(", ")
    }
}
