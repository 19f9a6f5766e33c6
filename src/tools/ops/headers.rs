//! The HTTP headers that a call may add to requests and answers.

use engines::Headers;
use hyper::header::{HeaderName, HeaderValue};
use serde_json::{Map, Value};

use crate::{Result, invalid, text::brief};

const MOST_HEADER_BYTES: usize = 16_000;
/// These say where a message goes or ends, which is the browser's and the proxy's business.
const FRAMING_HEADERS: [&str; 7] =
    ["host", "connection", "content-length", "transfer-encoding", "upgrade", "te", "keep-alive"];

pub fn checked_headers(given: Map<String, Value>) -> Result<Headers> {
    let mut headers = Headers::new();
    for (name, value) in given {
        let name = name.trim().to_ascii_lowercase();
        let value = match value {
            Value::String(text) => text.trim().to_owned(),
            Value::Number(_) | Value::Bool(_) => value.to_string(),
            _ => invalid!("The value of the header {:?} must be a string.", brief(&name, 60)),
        };
        if HeaderName::try_from(&name).is_err() || !value.is_ascii() || HeaderValue::try_from(&value).is_err() {
            invalid!(
                "The header {:?} is malformed: give a name such as X-Debug, and one line of ASCII.",
                brief(&name, 60)
            );
        }
        if FRAMING_HEADERS.contains(&name.as_str()) || name.starts_with("proxy-") {
            invalid!("The header {} can't be set: it is the browser's own.", brief(&name, 60));
        }
        headers.push((name, value));
    }
    if headers.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>() > MOST_HEADER_BYTES {
        invalid!("The headers are over the limit of {MOST_HEADER_BYTES} bytes.");
    }
    Ok(headers)
}
