//! Reads a snapshot back from a file: its bare text, or a whole reply as text or JSON.

use super::{Line, Snapshot};
use crate::text::quoted;

const HEADING: &str = "### Snapshot";

impl Snapshot {
    /// The error is a clause about the file.
    pub fn from_saved(bytes: &[u8]) -> Result<Self, String> {
        // PowerShell redirects into UTF-16, which the byte order mark tells.
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let reply = serde_json::from_str::<serde_json::Value>(&text).unwrap_or_default();
        let in_json = reply["snapshot"].as_str();
        let lines: Vec<_> = in_json.unwrap_or(&text).lines().filter(|line| !line.trim().is_empty()).collect();
        // The last, since a page's text may stand in a fence before it.
        let start = lines.iter().rposition(|line| *line == HEADING).map(|heading| heading + 1);
        if lines.is_empty() && in_json.is_none() {
            return Err("it is empty".into());
        }
        let is_end = |line: &str| ["### ", "--- END_", "(empty)"].iter().any(|end| line.starts_with(end));
        let lines = lines[start.unwrap_or(0)..].iter().take_while(|line| start.is_none() || !is_end(line));
        let node = |text: &&str| match text.trim_start() {
            rest if rest.starts_with('…') || rest.starts_with("[Cut ") => {
                Err(format!("it holds only part of a snapshot, as its line {} says", quoted(rest, 80)))
            }
            rest if rest.strip_prefix("- ").is_some_and(|role| role.starts_with(|c: char| c.is_ascii_lowercase())) => {
                Ok(Line::new(*text, true))
            }
            _ => Err("it is not a snapshot, a PNG or a JPEG".into()),
        };
        lines.map(node).collect::<Result<_, _>>().map(Self::new)
    }
}

#[test]
fn a_snapshot_is_found_in_each_form_that_it_is_saved_in() {
    let bare = "- main\n  - button \"한\" [ref=e1]";
    let reply = format!("\u{feff}Title: A\n```\n### Snapshot\n```\n### Snapshot\n{bare}\n--- END_AGENT ---\n\n");
    let utf16 = reply.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let json = serde_json::json!({ "snapshot": bare }).to_string();
    for bytes in [bare.into(), reply.replace('\n', "\r\n").into_bytes(), utf16, json.into_bytes()] {
        assert_eq!(Snapshot::from_saved(&bytes).unwrap().text(), bare);
    }
    assert!(Snapshot::from_saved(b"### Snapshot\n(empty)").unwrap().is_empty());
    for (text, cause) in [("\n", "empty"), ("KEY=1", "not a snapshot"), ("- main\n… 9 lines (offset=7)", "only part")]
    {
        assert!(Snapshot::from_saved(text.as_bytes()).unwrap_err().contains(cause), "{text}");
    }
}
