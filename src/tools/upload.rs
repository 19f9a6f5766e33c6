//! `browser_file_upload`: finds the files that a call names or sends.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use base64::{
    Engine as _, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::{runtime::Handle, task::JoinHandle};

use super::{
    reply::Output,
    tool::{Call, Operation, TargetArguments},
};
use crate::{
    page::{Error, Result, Tab, fail, text::brief},
    session::{Disk, Home},
};

const MOST_FILES: usize = 100;
const STANDARD_PAD_INDIFFERENT: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Deserialize, JsonSchema)]
pub struct FileUpload {
    #[serde(flatten)]
    target: TargetArguments,
    paths: Vec<PathBuf>,
}

impl Operation for FileUpload {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        RemoteUpload { target: self.target, paths: self.paths, files: Vec::new() }.run(call).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct RemoteUpload {
    #[serde(flatten)]
    target: TargetArguments,
    /// On the server, in files/, downloads/ or screenshots/
    #[serde(default)]
    paths: Vec<PathBuf>,
    /// Files of your own
    #[serde(default)]
    files: Vec<SentFile>,
}

#[derive(Deserialize, JsonSchema)]
struct SentFile {
    name: String,
    base64: String,
}

impl SentFile {
    fn keep(&self, home: &Home) -> io::Result<PathBuf> {
        // `base64` wraps its lines, and FileReader gives a data URL.
        let text = self.base64.split_once(";base64,").map_or(&*self.base64, |(_, text)| text);
        let text: Vec<u8> = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
        let bytes = STANDARD_PAD_INDIFFERENT
            .decode(text)
            .map_err(|error| io::Error::other(format!("it is not base64 ({error})")))?;
        home.keep_upload(&self.name, &bytes)
    }
}

impl Operation for RemoteUpload {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (Self { target, paths, files }, home) = (self, call.sessions.home());
        if !(1..=MOST_FILES).contains(&(paths.len() + files.len())) {
            fail!("Give from 1 to {MOST_FILES} `paths`{}.", if home.is_some() { " or `files`" } else { "" });
        }
        let target = target.required()?;
        let disk = call.sessions.disk();
        let gather = move || {
            let mut kept = KeptFiles { home, paths: Vec::new(), tab: None };
            (kept.gather(&disk, &paths, &files), kept)
        };
        let (paths, mut kept) = tokio::task::spawn_blocking(gather).await.map_err(Error::failed)?;
        let upload = async {
            let (paths, tab) = (paths?, call.session.tab().await?);
            kept.tab = Some(tab.clone());
            call.act(&tab, tab.upload(&target, &paths)).await
        };
        let result = upload.await;
        match &result {
            Ok(output) if !output.failed => kept.paths.clear(),
            // The click reached the page, but the files did not.
            Ok(output) if output.summary.contains("opened no file chooser") => kept.tab = None,
            _ => {}
        }
        // The room is free by the time of the reply.
        if let Some(discarding) = kept.discard_unless_given() {
            discarding.await.map_err(Error::failed)?;
        }
        result
    }
}

/// The files that one call sent by value. They go again if it fails or is cancelled before the page has them.
struct KeptFiles {
    home: Option<Arc<Home>>,
    paths: Vec<PathBuf>,
    /// Set as the action begins.
    tab: Option<Arc<Tab>>,
}

impl KeptFiles {
    /// The paths of all that is to be uploaded.
    fn gather(&mut self, disk: &Disk, named: &[PathBuf], sent: &[SentFile]) -> Result<Vec<PathBuf>> {
        let refusal = |name: &str, cause: String| Error::Failed(format!("Cannot upload {}: {cause}", brief(name, 300)));
        let named = named.iter().map(|path| {
            readable(disk, path).map_err(|error| refusal(&path.to_string_lossy(), format!("{error}. Check the path.")))
        });
        let named = named.collect::<Result<Vec<_>>>()?;
        if let Some(home) = &self.home {
            for file in sent {
                self.paths.push(file.keep(home).map_err(|error| refusal(&file.name, format!("{error}.")))?);
            }
        }
        Ok([named, self.paths.clone()].concat())
    }

    fn discard_unless_given(&mut self) -> Option<JoinHandle<()>> {
        let (home, paths) = (self.home.take()?, std::mem::take(&mut self.paths));
        if paths.is_empty() || self.tab.as_ref().is_some_and(|tab| tab.done().is_some()) {
            return None;
        }
        Some(
            Handle::try_current().ok()?.spawn_blocking(move || paths.iter().for_each(|path| home.discard_upload(path))),
        )
    }
}

impl Drop for KeptFiles {
    fn drop(&mut self) {
        self.discard_unless_given();
    }
}

fn readable(disk: &Disk, given: &Path) -> io::Result<PathBuf> {
    let path = disk.locate_upload(given)?;
    if !std::fs::metadata(&path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    std::fs::File::open(&path).map(|_| path)
}
