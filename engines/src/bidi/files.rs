//! What the protocol lacks for local files: giving a folder to an input, and keeping a local page from other files.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use url::Url;

use super::{
    context::BidiContext,
    page::{BidiPage, absolute},
    script,
};
use crate::{Call, Deadline, Error, FileFilter, FrameId, Result, World, lock, rpc::Ignored};

/// All that a page can load, but for files.
const OTHER_SOURCES: &str = "http: https: ws: wss: data: blob: 'unsafe-inline' 'unsafe-eval'";

impl BidiPage {
    /// `input` is a reference to the element.
    pub async fn give_folder(&self, frame: &FrameId, input: Value, folder: &Path, deadline: Deadline) -> Result<()> {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let listed = (folder.to_owned(), name.clone());
        let listed = tokio::task::spawn_blocking(|| files_at(listed.0, listed.1)).await.map_err(io::Error::other);
        let listed = listed.flatten().map_err(|error| Error::Io(format!("cannot read {name}: {error}")))?;
        let (files, paths): (Vec<_>, Vec<_>) = listed.into_iter().unzip();
        let function = "() => Object.assign(document.createElement('input'), { type: 'file', multiple: true })";
        let call = Call { frame, world: World::Isolated, function, argument: "" };
        let keep = "carrier => globalThis.carrier = carrier";
        let carrier = script::evaluate(self, call, keep, deadline).await?.reference();
        let params = json!({ "context": frame.0, "element": carrier, "files": absolute(&files)? });
        self.command::<Ignored>("input.setFiles", params, deadline).await?;
        let give = format!("input => ({})(input, globalThis.carrier, {})", include_str!("folder.js"), json!(paths));
        script::pass_nodes(self, call, &give, vec![input], deadline).await.map(drop)
    }
}

impl BidiContext {
    pub async fn confine_files(&self, filter: &FileFilter, deadline: Deadline) -> Result<()> {
        let Some(folders) = filter.folders.as_ref().filter(|_| !self.session.is_users()) else { return Ok(()) };
        let urls = folders.iter().filter_map(|folder| Url::from_directory_path(folder).ok());
        // A source needs a host and a port, and its path may hold few signs.
        let sources: Vec<_> = urls.map(|url| format!("file://*:*{}", escaped(url.path()))).collect();
        let policy = format!("default-src {OTHER_SOURCES} {}", sources.join(" "));
        let mut preload = script::in_world(World::Isolated);
        preload["functionDeclaration"] =
            format!("() => ({})({})", include_str!("confine-files.js"), json!(policy)).into();
        preload["userContexts"] = json!([self.id]);
        let added: Value = self.channel.call("script.addPreloadScript", preload, deadline).await?;
        let earlier = lock(&self.file_policy).replace(added);
        match earlier {
            Some(script) => self.channel.run("script.removePreloadScript", script, deadline).await,
            None => Ok(()),
        }
    }
}

/// Each file at or below `path`, with its path as a page sees it.
fn files_at(path: PathBuf, relative: String) -> io::Result<Vec<(PathBuf, String)>> {
    if !path.is_dir() {
        return Ok(Vec::from_iter(path.is_file().then_some((path, relative))));
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        files.extend(files_at(entry.path(), format!("{relative}/{}", entry.file_name().to_string_lossy()))?);
    }
    Ok(files)
}

/// `path` is ASCII.
fn escaped(path: &str) -> String {
    let escape = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/%-._~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    path.bytes().map(escape).collect()
}
