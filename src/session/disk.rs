//! Where a tool's path arguments lead. Everything here blocks.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use super::{Folder, Saved, UserDir};
use crate::{file_access::FileAccess, private_file};

#[derive(Clone)]
pub enum Disk {
    Local(FileAccess),
    Remote(Arc<UserDir>),
}

impl Disk {
    /// The full path, with links followed, if it is allowed. A remote user's is in `usual` unless it names a folder.
    pub fn locate(&self, given: &Path, usual: Folder) -> io::Result<PathBuf> {
        match self {
            Self::Local(access) => access.check(given).map_err(io::Error::other),
            Self::Remote(user_dir) => user_dir.locate(given, usual),
        }
    }

    /// A regular file of at most `most_bytes`.
    pub fn read(&self, given: &Path, usual: Folder, most_bytes: u64) -> io::Result<Vec<u8>> {
        let path = self.locate(given, usual)?;
        match fs::metadata(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(io::Error::other("there is no such file")),
            Ok(about) if !about.is_file() => Err(io::Error::other("it is not a regular file")),
            Ok(about) if about.len() > most_bytes => {
                Err(io::Error::other(format!("it is over the limit of {} MB", most_bytes >> 20)))
            }
            _ => fs::read(path),
        }
    }

    /// Replaces whatever file is there. Only its owner can read a private one.
    pub fn write(&self, given: &Path, usual: Folder, bytes: &[u8], is_private: bool) -> io::Result<Saved> {
        if let Self::Remote(user_dir) = self {
            return user_dir.save(given, usual, bytes);
        }
        let path = self.locate(given, usual)?;
        let write = if is_private { private_file::write } else { private_file::write_shared };
        write(&path, bytes).map(|()| Saved::local(&path, bytes.len() as u64))
    }

    /// A path argument for a file that the agent gave none for.
    pub fn output_path(&self, name: &str) -> PathBuf {
        match self {
            Self::Local(access) => access.rules.output_folder.clone().unwrap_or_default().join(name),
            Self::Remote(_) => name.into(),
        }
    }

    /// The same with the time after `stem`, and no extension.
    pub fn dated_path(&self, stem: &str) -> PathBuf {
        let now = humantime::format_rfc3339_millis(SystemTime::now()).to_string().replace([':', '.'], "-");
        self.output_path(&format!("{stem}-{now}"))
    }

    /// How many bytes a quota leaves for a new file.
    pub fn room(&self) -> io::Result<u64> {
        match self {
            Self::Local(_) => Ok(u64::MAX),
            Self::Remote(user_dir) => user_dir.room(),
        }
    }

    /// Like [`Self::locate`], for a file to upload, where a link keeps its own name.
    pub fn locate_upload(&self, given: &Path) -> io::Result<PathBuf> {
        let path = self.locate(given, Folder::Files)?;
        let Self::Local(access) = self else { return Ok(path) };
        let named = access.absolute(given);
        match named.parent().zip(named.file_name()).filter(|_| !path.is_dir()) {
            Some((folder, name)) => Ok(folder.canonicalize()?.join(name)),
            None => Ok(path),
        }
    }

    /// Checks what was found in an allowed folder.
    pub fn check_entry(&self, path: &Path) -> io::Result<()> {
        match self {
            Self::Local(_) => self.locate(path, Folder::Files).map(drop),
            Self::Remote(_) if path.is_symlink() => Err(io::Error::other("it is a symbolic link")),
            Self::Remote(_) => Ok(()),
        }
    }
}
