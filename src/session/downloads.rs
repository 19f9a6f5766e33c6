//! Where downloads end up. A site chooses the name, so no name may leave the folder or replace a file.

use std::{
    collections::HashMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use super::{Saved, UserDir};

/// In bytes, with room for a number within the usual limit of 255.
const LONGEST_STEM: usize = 200;
const LONGEST_EXTENSION: usize = 20;
const DENIED: &str = "the action policy (--action-policy) denies `download`";
const NOT_KEPT: &str = "A replay keeps its downloads only with --downloads-dir.";

pub enum Destination {
    /// `--action-policy` denies downloads.
    Denied,
    /// The browser is the user's own, and so is its folder for downloads.
    LeaveInPlace,
    /// A replay would leave a copy for each engine and run, which nobody asked for.
    Discard,
    UserDir(Arc<UserDir>),
    /// `None` where there is no home folder.
    Folder(Option<PathBuf>),
}

pub struct Downloads {
    pub destination: Destination,
    pub most_bytes: u64,
    /// By the id of an unfinished download.
    pub notes: Mutex<HashMap<String, DownloadNote>>,
}

/// What is known of a download before it ends.
pub enum DownloadNote {
    /// With the cause.
    Refused(String),
    Doubted(String),
}

impl Downloads {
    pub fn refuse(&self, id: &str, cause: String) {
        self.notes.lock().unwrap().insert(id.to_owned(), DownloadNote::Refused(cause));
    }

    pub fn is_denied(&self) -> bool {
        matches!(self.destination, Destination::Denied)
    }

    pub fn too_large(&self) -> String {
        format!("it passed the {} MB of --max-download", self.most_bytes as f64 / f64::from(1 << 20))
    }

    /// Moves a finished download to its destination, or deletes it if it was refused. Blocks.
    ///
    /// `divert` is offered the file and its size first, and returns where it put it, if anywhere.
    pub fn finish(
        &self,
        id: &str,
        name: &str,
        result: Result<PathBuf, String>,
        divert: impl FnOnce(&Path, u64) -> Option<Saved>,
    ) -> Result<Saved, String> {
        let (refusal, doubt) = match self.notes.lock().unwrap().remove(id) {
            Some(DownloadNote::Refused(cause)) => (Some(cause), None),
            Some(DownloadNote::Doubted(doubt)) => (None, Some(doubt)),
            None => (None, None),
        };
        let refusal = if self.is_denied() { Some(DENIED.to_owned()) } else { refusal };
        let file = result.map_err(|cause| refusal.clone().unwrap_or(cause))?;
        let unsaved = |error| format!("it could not be saved: {error}");
        let size = file.metadata().map(|about| about.len()).map_err(unsaved);
        // A quick one ends before its size has been polled.
        let refusal = refusal.or(size.as_ref().is_ok_and(|size| *size > self.most_bytes).then(|| self.too_large()));
        let diverted = size.as_ref().ok().filter(|_| refusal.is_none()).and_then(|size| divert(&file, *size));
        let saved = match (&self.destination, refusal) {
            _ if let Some(saved) = diverted => Ok(saved),
            (Destination::LeaveInPlace, _) => return Ok(Saved::local(&file, size?)),
            (_, Some(cause)) => Err(cause),
            (Destination::Denied, None) => Err(DENIED.into()),
            (Destination::Discard, _) => {
                let saved = Saved::local(safe_name(name).as_ref(), size?).noting(NOT_KEPT);
                fs::remove_file(&file).map(|()| saved).map_err(unsaved)
            }
            (Destination::UserDir(dir), _) => {
                dir.take_download(None, size?, |folder| move_into(folder, &file, name)).map_err(unsaved)
            }
            (Destination::Folder(Some(folder)), _) => {
                let size = size?;
                let path = fs::create_dir_all(folder).and_then(|()| move_into(folder, &file, name));
                let in_folder = |error| format!("{}, in {} (--downloads-dir)", unsaved(error), folder.display());
                path.map(|path| Saved::local(&path, size)).map_err(in_folder)
            }
            (Destination::Folder(None), _) => {
                Err(unsaved(io::Error::other("there is no home folder, so give --downloads-dir")))
            }
        };
        let saved = saved.inspect_err(|_| drop(fs::remove_file(&file)))?;
        Ok(if let Some(doubt) = doubt { saved.noting(&doubt) } else { saved })
    }
}

fn move_into(folder: &Path, file: &Path, suggested_name: &str) -> io::Result<PathBuf> {
    move_onto(claim_name(folder, suggested_name)?, file)
}

/// `path` is an empty file that holds the name.
pub(super) fn move_onto(path: PathBuf, file: &Path) -> io::Result<PathBuf> {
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
pub(super) fn claim_name(folder: &Path, suggested: &str) -> io::Result<PathBuf> {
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
