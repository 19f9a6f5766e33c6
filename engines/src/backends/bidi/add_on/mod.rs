//! The add-ons that do what the protocol can't: make inserted text look typed, and cancel a download.

use std::{
    io::{Cursor, Write},
    path::Path,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use zip::{ZipWriter, result::ZipResult, write::SimpleFileOptions};

use crate::{Deadline, Error, Result, transport::Channel};

pub const FILES: [(&str, &str); 2] = [
    ("manifest.json", include_str!("text_input/manifest.json")),
    ("content.js", include_str!("text_input/content.js")),
];

/// This one is installed only when needed, since its background page takes a process.
pub async fn cancel_download(channel: &Channel, path: &Path, deadline: Deadline) -> Result<()> {
    let script =
        format!("({})(browser, {})", include_str!("cancel_download/background.js"), json!(path.to_string_lossy()));
    let files = [("manifest.json", include_str!("cancel_download/manifest.json")), ("background.js", &script)];
    install(channel, files, deadline).await
}

/// Works in a browser that can't read our disk too.
pub async fn install(channel: &Channel, files: [(&str, &str); 2], deadline: Deadline) -> Result<()> {
    let archive = pack(files).map_err(|error| Error::Io(format!("cannot pack the add-on: {error}")))?;
    let params = json!({ "extensionData": { "type": "base64", "value": BASE64_STANDARD.encode(archive) } });
    channel.run("webExtension.install", params, deadline).await
}

/// One of the user's, as a folder or an archive. It lasts until the browser ends, and so needs no signature.
pub async fn install_from(channel: &Channel, path: &Path, deadline: Deadline) -> Result<()> {
    let data = json!({ "type": if path.is_dir() { "path" } else { "archivePath" }, "path": path.to_string_lossy() });
    channel.run("webExtension.install", json!({ "extensionData": data }), deadline).await
}

fn pack(files: [(&str, &str); 2]) -> ZipResult<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(name, SimpleFileOptions::default())?;
        archive.write_all(content.as_bytes())?;
    }
    Ok(archive.finish()?.into_inner())
}
