//! Gives a folder to an input, for which the protocol has no command.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use super::{page::absolute, script, state::BidiPage};
use crate::{Call, Deadline, Error, FrameId, Result, World, transport::Ignored};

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
