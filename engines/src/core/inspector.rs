//! The messages that Chromium's and WebKit's inspectors have in common. Some fields come from only one of them.

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub target_id: String,
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    pub url: String,
    /// Set for a page that is no tab yet, such as one that is prerendered.
    pub subtype: Option<String>,
    pub opener_id: Option<String>,
    pub browser_context_id: Option<String>,
}

/// The result of `Page.getFrameTree` or `Page.getResourceTree`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Frames {
    pub frame_tree: FrameTree,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FrameTree {
    pub frame: WireFrame,
    #[serde(default)]
    pub child_frames: Vec<FrameTree>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WireFrame {
    pub id: String,
    pub parent_id: Option<String>,
    #[serde(default)]
    pub loader_id: String,
    pub url: String,
    #[serde(default)]
    pub url_fragment: String,
    /// Set on Chromium's error page.
    pub unreachable_url: Option<String>,
}

/// The parameters of `Network.loadingFinished` and `Network.loadingFailed`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LoadingEnded {
    pub request_id: String,
    pub error_text: Option<String>,
    pub blocked_reason: Option<String>,
    #[serde(default)]
    pub canceled: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Body {
    #[serde(alias = "postData")]
    pub body: String,
    #[serde(default)]
    pub base64_encoded: bool,
}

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

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Preview {
    overflow: bool,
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
