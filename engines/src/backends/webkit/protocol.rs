//! The parts of WebKit's Automation and Web Inspector messages that are read.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Error, Headers, core::RemoteObject};

/// With a group that nobody uses, this command does nothing but answer in its turn.
pub const NOTHING: &str = "Runtime.releaseObjectGroup";

pub fn interception_rule(pattern: &str) -> Value {
    serde_json::json!({"url": pattern, "isRegex": true, "stage": "request"})
}

/// A regular expression for the whole of this URL, with any fragment.
pub fn address_pattern(url: &str) -> String {
    let escape = |letter: char| letter.is_ascii_punctuation().then_some('\\').into_iter().chain([letter]);
    format!("{}(#|$)", url.chars().take_while(|letter| *letter != '#').flat_map(escape).collect::<String>())
}

/// The execution context that an object lives in, which its id spells out.
pub fn context_of(object: &RemoteObject) -> Option<u64> {
    serde_json::from_str::<Value>(object.object_id.as_ref()?).ok()?["injectedScriptId"].as_u64()
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PageTarget {
    pub target_id: String,
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    pub is_provisional: bool,
    #[serde(default)]
    pub is_paused: bool,
}

#[derive(Deserialize)]
pub struct Created {
    pub handle: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Window {
    pub handle: String,
    pub url: String,
    pub window_size: Extent,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
pub struct Extent {
    pub width: f64,
    pub height: f64,
}

#[derive(Deserialize)]
pub struct DialogMessage {
    pub message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExecutionContext {
    pub id: u64,
    #[serde(rename = "type")]
    pub kind: String,
    pub frame_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluated {
    pub result: RemoteObject,
    #[serde(default)]
    pub was_thrown: bool,
}

/// Also the result of `DOM.requestNode`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub node_id: u64,
    pub frame_id: Option<String>,
    pub shadow_root_type: Option<String>,
    pub content_document: Option<Box<Node>>,
    #[serde(default)]
    pub children: Vec<Node>,
    #[serde(default)]
    pub shadow_roots: Vec<Node>,
}

#[derive(Clone, Deserialize)]
pub struct ConsoleMessage {
    #[serde(default)]
    pub url: String,
    #[serde(default)]
    pub line: i64,
    pub source: String,
    pub level: String,
    pub text: String,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    #[serde(default)]
    pub parameters: Vec<RemoteObject>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestSent {
    pub request_id: String,
    pub frame_id: String,
    pub request: RequestInfo,
    pub redirect_response: Option<ResponseInfo>,
    #[serde(default, rename = "type")]
    pub kind: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestInfo {
    pub url: String,
    pub method: String,
    pub headers: HeaderMap,
    pub post_data: Option<String>,
}

#[derive(Deserialize)]
pub struct ResponseInfo {
    pub url: String,
    pub status: u16,
    pub headers: HeaderMap,
}

#[derive(Default, Deserialize)]
pub struct HeaderMap(Map<String, Value>);

impl HeaderMap {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1.as_str()
    }

    pub fn pairs(&self) -> Headers {
        self.0.iter().map(|(name, value)| (name.clone(), value.as_str().unwrap_or_default().into())).collect()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResponseReceived {
    pub request_id: String,
    pub frame_id: String,
    pub response: ResponseInfo,
    #[serde(rename = "type")]
    pub kind: String,
}

#[derive(Deserialize)]
pub struct CachedResource {
    pub url: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub response: Option<ResponseInfo>,
}

#[derive(Deserialize, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredCookie {
    pub name: String,
    pub value: String,
    pub domain: String,
    pub path: String,
    /// Milliseconds since 1970.
    pub expires: f64,
    pub session: bool,
    pub http_only: bool,
    pub secure: bool,
    pub same_site: String,
}

pub fn closed_if_windowless(error: Error) -> Error {
    if error.has_code("WindowNotFound") { Error::PageClosed } else { error }
}
