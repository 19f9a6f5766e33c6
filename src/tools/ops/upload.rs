//! Uploads: finds the files that a call names or sends.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use base64::{
    Engine as _, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use tokio::{runtime::Handle, task::JoinHandle};

use crate::{
    Error, ErrorKind, off_thread,
    page::{Tab, Upload},
    session::{Disk, UserDir},
    text::brief,
    tools::prelude::*,
};

#[rustfmt::skip]
pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new::<FileUpload>("file_upload", "Upload files", STANDARD,
            "Give files or a folder to a file input, the button that opens a file chooser, or a drop zone.")
            .with_remote_arguments::<RemoteUpload>(),
    ]
}

const MOST_FILES: usize = 100;
const MOST_IN_FOLDER: usize = 10_000;
const DEEPEST_FOLDER: usize = 32;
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
    const SPEC: Spec = Spec {
        effect: Acts,
        categories: &[Category::Upload],
        reveals: Text,
        flow: Step,
        trace: Shown,
        roles: &[("paths", InputPaths), ("files", Attachments)],
    };

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        RemoteUpload { target: self.target, paths: self.paths, files: Vec::new() }.run(call).await
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RemoteUpload {
    #[serde(flatten)]
    target: TargetArguments,
    /// On the server, in files/, downloads/ or screenshots/
    paths: Vec<PathBuf>,
    /// Files of your own
    files: Vec<SentFile>,
}

#[derive(Deserialize, JsonSchema)]
struct SentFile {
    name: String,
    base64: String,
}

impl SentFile {
    fn store(&self, user_dir: &UserDir) -> io::Result<PathBuf> {
        // `base64` wraps its lines, and FileReader gives a data URL.
        let text = self.base64.split_once(";base64,").map_or(&*self.base64, |(_, text)| text);
        let text: Vec<u8> = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
        let bytes = STANDARD_PAD_INDIFFERENT
            .decode(text)
            .map_err(|error| io::Error::other(format!("it is not base64 ({error})")))?;
        user_dir.keep_upload(&self.name, &bytes)
    }
}

impl Operation for RemoteUpload {
    const SPEC: Spec = FileUpload::SPEC;

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (Self { target, paths, files }, user_dir) = (self, call.sessions.user_dir());
        if !(1..=MOST_FILES).contains(&(paths.len() + files.len())) {
            invalid!("Give from 1 to {MOST_FILES} `paths`{}.", if user_dir.is_some() { " or `files`" } else { "" });
        }
        let target = target.required()?;
        let disk = call.session.disk();
        let gather = move || {
            let mut stored = SentFiles { user_dir, paths: Vec::new(), tab: None };
            (stored.gather(&disk, &paths, &files), stored)
        };
        let (gathered, mut stored) = off_thread(gather).await;
        let upload = async {
            let (files, tab) = (gathered?, call.session.tab().await?);
            stored.tab = Some(tab.clone());
            call.act(&tab, tab.upload(&target, &files)).await
        };
        let result = upload.await;
        match &result {
            Ok(output) if !output.failed() => stored.paths.clear(),
            Ok(Output { failure: Some(ErrorKind::FilesNotTaken), .. }) => stored.tab = None,
            _ => {}
        }
        // Waiting frees the user's disk quota before the reply.
        if let Some(discarding) = stored.discard_unless_given() {
            discarding.await.map_err(Error::failed)?;
        }
        result
    }
}

/// The files that one call sent by value. They are deleted if it fails or is cancelled before the page has them.
struct SentFiles {
    user_dir: Option<Arc<UserDir>>,
    paths: Vec<PathBuf>,
    /// Set as the action begins.
    tab: Option<Arc<Tab>>,
}

impl SentFiles {
    fn gather(&mut self, disk: &Disk, named: &[PathBuf], sent: &[SentFile]) -> Result<Upload> {
        let refusal = |name: &str, cause: String| Error::failed(format!("Cannot upload {}: {cause}", brief(name, 300)));
        let named = named.iter().map(|path| {
            readable(disk, path).map_err(|error| refusal(&path.to_string_lossy(), format!("{error}. Check the path.")))
        });
        let named = named.collect::<Result<Vec<_>>>()?;
        if let Some(folder) = named.iter().find(|path| path.is_dir()) {
            let name = PathBuf::from(folder.file_name().unwrap_or_default());
            let refusal = |cause| refusal(&name.to_string_lossy(), cause);
            if named.len() + sent.len() > 1 {
                return Err(refusal("it is a folder, and an input takes either one folder or files.".into()));
            }
            let mut listing = Listing { disk, files: Vec::new(), entries: 0 };
            listing.add(folder, &name).map_err(|error| refusal(format!("{}.", brief(&error, 800))))?;
            if listing.files.is_empty() {
                return Err(refusal("the folder holds no file.".into()));
            }
            return Ok(Upload { folder_files: Some(listing.files), paths: named });
        }
        if let Some(user_dir) = &self.user_dir {
            for file in sent {
                self.paths.push(file.store(user_dir).map_err(|error| refusal(&file.name, format!("{error}.")))?);
            }
        }
        Ok(Upload { paths: [named, self.paths.clone()].concat(), folder_files: None })
    }

    fn discard_unless_given(&mut self) -> Option<JoinHandle<()>> {
        let (user_dir, paths) = (self.user_dir.take()?, std::mem::take(&mut self.paths));
        if paths.is_empty() || self.tab.as_ref().is_some_and(|tab| tab.done().is_some()) {
            return None;
        }
        let discard = move || paths.iter().for_each(|path| user_dir.discard_upload(path));
        Some(Handle::try_current().ok()?.spawn_blocking(discard))
    }
}

impl Drop for SentFiles {
    fn drop(&mut self) {
        self.discard_unless_given();
    }
}

fn readable(disk: &Disk, given: &Path) -> io::Result<PathBuf> {
    let path = disk.locate_upload(given)?;
    match fs::metadata(&path)? {
        metadata if metadata.is_dir() => Ok(path),
        metadata if metadata.is_file() => fs::File::open(&path).map(|_| path),
        _ => Err(io::Error::other("it is not a file")),
    }
}

/// The browser reads a folder by itself, so all that is in it has to be allowed, links included.
struct Listing<'a> {
    disk: &'a Disk,
    /// As a page will see their paths.
    files: Vec<String>,
    entries: usize,
}

impl Listing<'_> {
    fn add(&mut self, path: &Path, relative: &Path) -> Result<(), String> {
        let unusable = |error| format!("{}: {error}", relative.display());
        self.entries += 1;
        if self.entries > MOST_IN_FOLDER || relative.components().count() > DEEPEST_FOLDER {
            return Err(format!(
                "a folder may hold {MOST_IN_FOLDER} files and folders, {DEEPEST_FOLDER} deep, and no link to itself"
            ));
        }
        self.disk.check_entry(path).map_err(unusable)?;
        if path.is_dir() {
            for entry in fs::read_dir(path).map_err(unusable)? {
                let name = entry.map_err(unusable)?.file_name();
                self.add(&path.join(&name), &relative.join(&name))?;
            }
        } else if path.is_file() {
            self.files.push(relative.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"));
        }
        Ok(())
    }
}
