//! The `dev` set: tools for debugging a site of one's own.

mod cookies;
mod emulate;
mod mouse;
mod route;
mod storage;
pub(super) mod trace;

use engines::Headers;
use hyper::header::{HeaderName, HeaderValue};
use serde_json::{Map, Value};

use super::{
    Effect::{Acts, Moves, Replaces},
    Tool, capture,
};
use crate::{
    error::{Result, fail},
    page::text::brief,
};

const MOST_HEADER_BYTES: usize = 16_000;
/// These say where a message goes or ends, which is the browser's and the proxy's business.
const FRAMING_HEADERS: [&str; 7] =
    ["host", "connection", "content-length", "transfer-encoding", "upgrade", "te", "keep-alive"];

#[rustfmt::skip]
pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new::<route::Route>("route", "Mock requests", Acts,
            "Answer, fail or delay the requests that match a URL pattern, in every tab of the session. The newest route wins."),
        Tool::new::<emulate::Emulate>("emulate", "Emulate", Moves,
            "Pretend to be a device, or set colour scheme, locale, time zone, position, offline or extra headers for the session. \
             Calls add up. Best before the first navigation."),
        Tool::new::<cookies::Cookies>("cookies", "Cookies", Acts, "Get, set or clear the session's cookies, HttpOnly ones too."),
        Tool::new::<storage::Storage>("storage", "Storage", Acts,
            "Get, set or clear the current page's local or session storage. Or save and load a Playwright storage-state file, \
             with all cookies, local storage and IndexedDB."),
        Tool::new::<mouse::Mouse>("mouse", "Mouse", Acts,
            "Use the mouse at viewport coordinates, for canvases and maps. To drag: down, move, up. For elements, use browser_click."),
        Tool::new::<capture::Pdf>("pdf", "Save as PDF", Replaces, "Save the page as a PDF."),
        Tool::new::<trace::Trace>("trace", "Trace", Acts,
            "Start or stop recording the session. Stopping saves one HTML file with each step, its picture, console and network, \
             and a HAR beside it."),
    ]
}

fn checked_headers(given: Map<String, Value>) -> Result<Headers> {
    let mut headers = Headers::new();
    for (name, value) in given {
        let name = name.trim().to_ascii_lowercase();
        let value = match value {
            Value::String(text) => text.trim().to_owned(),
            Value::Number(_) | Value::Bool(_) => value.to_string(),
            _ => fail!("The value of the header {:?} must be a string.", brief(&name, 60)),
        };
        if HeaderName::try_from(&name).is_err() || !value.is_ascii() || HeaderValue::try_from(&value).is_err() {
            fail!(
                "The header {:?} is malformed: give a name such as X-Debug, and one line of ASCII.",
                brief(&name, 60)
            );
        }
        if FRAMING_HEADERS.contains(&name.as_str()) || name.starts_with("proxy-") {
            fail!("The header {} can't be set: it is the browser's own.", brief(&name, 60));
        }
        headers.push((name, value));
    }
    if headers.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>() > MOST_HEADER_BYTES {
        fail!("The headers are over the limit of {MOST_HEADER_BYTES} bytes.");
    }
    Ok(headers)
}

/// Models send an empty string for what they mean to leave out.
fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
