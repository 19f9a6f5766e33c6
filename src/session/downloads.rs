//! Where downloads end up. A site chooses the name, so no name may leave the folder or replace a file.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use engines::TempFolder;

use super::{Home, Saved};

/// In bytes, with room for a number within the usual limit of 255.
const LONGEST_STEM: usize = 200;
const LONGEST_EXTENSION: usize = 20;

pub struct DownloadFolder {
    chosen: Option<PathBuf>,
    temporary: Mutex<Option<TempFolder>>,
    /// A remote user's downloads go there instead.
    home: Option<Arc<Home>>,
}

impl DownloadFolder {
    pub fn new(chosen: Option<PathBuf>, home: Option<Arc<Home>>) -> Self {
        Self { chosen, temporary: Mutex::default(), home }
    }

    /// The remote user whose downloads these are.
    pub fn user(&self) -> Option<&str> {
        self.home.as_ref()?.user()
    }

    fn path(&self) -> io::Result<PathBuf> {
        if let Some(chosen) = &self.chosen {
            return fs::create_dir_all(chosen).map(|()| chosen.clone());
        }
        let mut temporary = self.temporary.lock().unwrap();
        let folder = temporary.take().map_or_else(TempFolder::new, Ok).map_err(io::Error::other)?;
        Ok(temporary.insert(folder).path().to_owned())
    }

    /// Moves a finished download in.
    pub fn keep(&self, file: &Path, suggested_name: &str) -> io::Result<Saved> {
        let size = fs::metadata(file)?.len();
        match &self.home {
            Some(home) => home
                .take_download(size, |folder| move_into(folder, file, suggested_name))
                .inspect_err(|_| drop(fs::remove_file(file))),
            None => {
                let saved = Saved::local(&move_into(&self.path()?, file, suggested_name)?, size);
                Ok(if self.chosen.is_some() { saved } else { saved.temporary() })
            }
        }
    }

    pub fn remove_temporary(&self) {
        self.temporary.lock().unwrap().take();
    }
}

fn move_into(folder: &Path, file: &Path, suggested_name: &str) -> io::Result<PathBuf> {
    let path = claim_name(folder, suggested_name)?;
    // The browser's folder may be on another file system.
    let moved = fs::rename(file, &path).or_else(|_| fs::copy(file, &path).and_then(|_| fs::remove_file(file)));
    moved.inspect_err(|_| drop(fs::remove_file(&path))).map(|()| path)
}

/// Makes an empty file with that name, or with the first free number after it.
fn claim_name(folder: &Path, suggested: &str) -> io::Result<PathBuf> {
    let safe = suggested
        .replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c) || matches!(c, '\u{2028}' | '\u{2029}'), "_");
    let safe = Some(safe.trim_matches(['.', ' '])).filter(|name| !name.is_empty()).unwrap_or("download");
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
