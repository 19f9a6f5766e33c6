//! The add-on that makes inserted text look typed.

use std::io::{Cursor, Write};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use zip::{ZipWriter, result::ZipResult, write::SimpleFileOptions};

use crate::{Deadline, Error, Result, bidi::Session};

pub const FILES: [(&str, &str); 2] = [
    ("manifest.json", include_str!("text_input/manifest.json")),
    ("content.js", include_str!("text_input/content.js")),
];

/// Installs it in a browser that can't read our disk.
pub async fn send(session: &Session, deadline: Deadline) -> Result<()> {
    let archive = pack().map_err(|error| Error::Io(format!("cannot pack the add-on: {error}")))?;
    let params = json!({ "extensionData": { "type": "base64", "value": BASE64_STANDARD.encode(archive) } });
    session.channel.run("webExtension.install", params, deadline).await
}

fn pack() -> ZipResult<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in FILES {
        archive.start_file(name, SimpleFileOptions::default())?;
        archive.write_all(content.as_bytes())?;
    }
    Ok(archive.finish()?.into_inner())
}
