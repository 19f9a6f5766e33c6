//! Files for a page. Where the browser may share no disk with us, their bytes go to the page, which makes them files again.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::{Call, Deadline, Error, Page, Result};

const MOST_MEGABYTES: u64 = 50;
/// Grids and the proxies before them limit the size of a message.
const PIECE_BYTES: usize = 1 << 18;
const PIECES: &str = "document.browserMcpUpload";

/// Like [`Page::set_files`], but the events are not trusted. The time allowed holds for each piece.
pub async fn by_value(page: &dyn Page, input: Call<'_>, paths: &[PathBuf], deadline: Deadline) -> Result<()> {
    let files = Value::from(read(paths).await?).to_string();
    let (mut rest, mut operator) = (files.as_str(), "=");
    while !rest.is_empty() {
        let (piece, later) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
        let function = format!("piece => ({PIECES} {operator} piece, '')");
        page.call(Call { function: &function, argument: piece, ..input }, Deadline::after(deadline.budget())).await?;
        (rest, operator) = (later, "+=");
    }
    let function = format!(
        "argument => {{ const files = {PIECES}; delete {PIECES}; return ({})(({}\n)(argument), files) }}",
        include_str!("upload.js"),
        input.function
    );
    page.call(Call { function: &function, ..input }, Deadline::after(deadline.budget())).await.map(drop)
}

async fn read(paths: &[PathBuf]) -> Result<Vec<Value>> {
    let (mut files, mut total) = (Vec::new(), 0);
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let unreadable = |error| Error::Io(format!("cannot read {name}: {error}"));
        let about = tokio::fs::metadata(path).await.map_err(unreadable)?;
        if about.is_dir() {
            return Err(Error::Io("a browser behind WebDriver can't be given a folder; a local one can".into()));
        }
        total += about.len();
        if total > MOST_MEGABYTES << 20 {
            return Err(Error::Io(format!("a browser behind WebDriver takes at most {MOST_MEGABYTES} MB at a time")));
        }
        let modified = about.modified().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        files.push(json!({
            "name": name,
            "type": mime_guess::from_path(path).first_raw().unwrap_or_default(),
            "lastModified": modified.unwrap_or_default().as_millis() as u64,
            "base64": BASE64_STANDARD.encode(tokio::fs::read(path).await.map_err(unreadable)?),
        }));
    }
    Ok(files)
}

/// For a browser on this machine, which would take a path that leads nowhere for an empty file.
pub fn existing_files(paths: &[PathBuf]) -> Result<Vec<String>> {
    let check = |path: &PathBuf| {
        let absolute = path.metadata().and_then(|_| std::path::absolute(path));
        let absolute = absolute.map_err(|error| Error::Io(format!("cannot read {}: {error}", path.display())))?;
        Ok(absolute.to_string_lossy().into_owned())
    };
    paths.iter().map(check).collect()
}

/// Each file in or below `folder`, with its path as a page sees it.
pub async fn files_in(folder: &Path) -> Result<Vec<(PathBuf, String)>> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let listed = (folder.to_owned(), name.clone());
    let listed = tokio::task::spawn_blocking(|| files_at(listed.0, listed.1)).await.map_err(io::Error::other);
    listed.flatten().map_err(|error| Error::Io(format!("cannot read {name}: {error}")))
}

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
