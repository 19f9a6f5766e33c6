//! Where downloads end up. A site chooses the name, so no name may leave the folder or replace a file.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Saved, UserDir, download_guard::too_large, events::Shared};
use crate::config::Config;

/// In bytes, with room for a number within the usual limit of 255.
const LONGEST_STEM: usize = 200;
const LONGEST_EXTENSION: usize = 20;
const NOT_KEPT: &str = "A replay keeps its downloads only with --downloads-dir.";

pub struct DownloadFolder {
    output: Option<PathBuf>,
    /// `--downloads-dir` named it.
    is_chosen: bool,
    /// A remote user's downloads go there instead.
    user_dir: Option<Arc<UserDir>>,
}

impl DownloadFolder {
    pub fn new(config: &Config, user_dir: Option<Arc<UserDir>>) -> Self {
        let output = config.file_rules.output_folder.clone();
        Self { output, is_chosen: config.downloads_dir.is_some(), user_dir }
    }

    /// The remote user whose downloads these are.
    pub fn user(&self) -> Option<&str> {
        self.user_dir.as_ref()?.user()
    }

    /// Moves a finished download in. A replay would leave a copy for each engine and run, which nobody asked for.
    pub fn keep(&self, file: &Path, suggested_name: &str, is_replay: bool) -> io::Result<Saved> {
        let size = fs::metadata(file)?.len();
        let kept = match (&self.user_dir, &self.output) {
            _ if is_replay && !self.is_chosen => {
                fs::remove_file(file).map(|()| Saved::local(safe_name(suggested_name).as_ref(), size).noting(NOT_KEPT))
            }
            (Some(user_dir), _) => user_dir.take_download(size, |folder| move_into(folder, file, suggested_name)),
            (None, Some(folder)) => fs::create_dir_all(folder)
                .and_then(|()| move_into(folder, file, suggested_name))
                .map(|path| Saved::local(&path, size))
                .map_err(|error| io::Error::other(format!("{error}, in {} (--downloads-dir)", folder.display()))),
            (None, None) => Err(io::Error::other("there is no home folder, so give --downloads-dir")),
        };
        kept.inspect_err(|_| drop(fs::remove_file(file)))
    }
}

/// What is known of a download before it ends.
pub enum DownloadNote {
    /// With the cause.
    Refused(String),
    Doubted(String),
}

impl Shared {
    pub(super) fn refuse_download(&self, id: &str, cause: String) {
        self.download_notes.lock().unwrap().insert(id.to_owned(), DownloadNote::Refused(cause));
    }

    /// Blocks.
    pub(super) fn keep_download(&self, id: &str, name: &str, result: Result<PathBuf, String>) -> Result<Saved, String> {
        let note = self.download_notes.lock().unwrap().remove(id);
        let unsaved = |error| format!("it could not be saved: {error}");
        let (file, refusal) = match (result, &note) {
            (Ok(file), _) if self.is_users => {
                return file.metadata().map(|about| Saved::local(&file, about.len())).map_err(unsaved);
            }
            (Err(_), Some(DownloadNote::Refused(cause))) => return Err(cause.clone()),
            (Ok(file), Some(DownloadNote::Refused(cause))) => (file, Some(cause.clone())),
            (result, _) => (result?, None),
        };
        // A quick one ends before the guard has looked.
        let is_too_large = file.metadata().is_ok_and(|about| about.len() > self.max_download);
        if let Some(cause) = refusal.or(is_too_large.then(|| too_large(self.max_download))) {
            let _ = fs::remove_file(file);
            return Err(cause);
        }
        let saved = self.downloads.keep(&file, name, self.is_replay).map_err(unsaved)?;
        Ok(if let Some(DownloadNote::Doubted(doubt)) = note { saved.noting(&doubt) } else { saved })
    }
}

fn move_into(folder: &Path, file: &Path, suggested_name: &str) -> io::Result<PathBuf> {
    let path = claim_name(folder, suggested_name)?;
    // The browser's folder may be on another file system.
    let moved = fs::rename(file, &path).or_else(|_| fs::copy(file, &path).and_then(|_| fs::remove_file(file)));
    moved.inspect_err(|_| drop(fs::remove_file(&path))).map(|()| path)
}

fn safe_name(suggested: &str) -> String {
    let safe = suggested
        .replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c) || matches!(c, '\u{2028}' | '\u{2029}'), "_");
    Some(safe.trim_matches(['.', ' '])).filter(|name| !name.is_empty()).unwrap_or("download").to_owned()
}

/// Makes an empty file with that name, or with the first free number after it.
fn claim_name(folder: &Path, suggested: &str) -> io::Result<PathBuf> {
    let safe = safe_name(suggested);
    let dot = safe.rfind('.').filter(|dot| safe.len() - dot <= LONGEST_EXTENSION);
    let (stem, extension) = safe.split_at(dot.unwrap_or(safe.len()));
    let stem = &stem[..stem.floor_char_boundary(LONGEST_STEM)];
    for copy in 0.. {
        let number = if copy == 0 { String::new() } else { format!("-{copy}") };
        let path = folder.join(format!("{stem}{number}{extension}"));
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => return created.map(|_| path),
        }
    }
    unreachable!("a folder cannot hold every number")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_neither_collide_nor_escape() {
        let folder = tempfile::tempdir().unwrap();
        let long = "한".repeat(300);
        let names = ["a.csv", "a.csv", "../../up.txt", "..", ".bashrc", "two\nlines", &long].map(|name| {
            let path = claim_name(folder.path(), name).unwrap();
            path.strip_prefix(folder.path()).unwrap().to_str().unwrap().to_owned()
        });
        assert_eq!(names, ["a.csv", "a-1.csv", "_.._up.txt", "download", "bashrc", "two_lines", &"한".repeat(66)]);
    }
}
