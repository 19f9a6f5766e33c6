//! A place that a call names for a download. Everything here blocks.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf, is_separator},
};

use super::{
    Disk, Folder, Saved,
    downloads::{claim_name, move_onto},
};

pub struct SavePath {
    disk: Disk,
    given: PathBuf,
}

impl SavePath {
    /// Fails where no download could go, so that none is started for nothing.
    pub fn check(disk: Disk, given: PathBuf) -> io::Result<Self> {
        let path = Self { disk, given };
        path.locate().map(|_| path)
    }

    /// The folder, and the whole path if the name is not left to the site.
    fn locate(&self) -> io::Result<(PathBuf, Option<PathBuf>)> {
        // A remote user's own three folders can be located only by what is in them.
        let inside = self.disk.locate(&self.given.join(".browser-mcp-download"), Folder::Downloads)?;
        let folder = inside.parent().unwrap_or(&inside);
        let is_folder = folder.is_dir() || self.given.to_string_lossy().ends_with(is_separator);
        let (folder, file) = match self.disk.locate(&self.given, Folder::Downloads) {
            Ok(file) if !is_folder => (folder.parent().unwrap_or(folder), Some(file)),
            _ => (folder, None),
        };
        if file.as_ref().is_some_and(|file| file.exists()) {
            return Err(io::Error::other(
                "a file is there, and a download replaces none. Give another path or a folder",
            ));
        }
        if folder.ancestors().any(|part| part.exists() && !part.is_dir()) {
            return Err(io::Error::other("a file stands where the path needs a folder"));
        }
        Ok((folder.to_owned(), file))
    }

    /// Moves a finished download there. If that fails, it stays where it is.
    pub(super) fn take(&self, download: &Path, suggested_name: &str, size: u64) -> io::Result<Saved> {
        let (folder, file) = self.locate()?;
        let move_into = |folder: &Path| match file {
            Some(file) => File::create_new(&file).map(drop).and_then(|()| move_onto(file, download)),
            None => move_onto(claim_name(folder, suggested_name)?, download),
        };
        match &self.disk {
            Disk::Remote(user_dir) => user_dir.take_download(Some(&folder), size, move_into),
            Disk::Local(_) => {
                fs::create_dir_all(&folder)?;
                move_into(&folder).map(|path| Saved::local(&path, size))
            }
        }
    }
}
