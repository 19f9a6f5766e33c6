//! A daemon's folder, which holds its socket and its log. Whoever holds the lock on the folder is the daemon.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io::{self, ErrorKind},
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{Path, PathBuf},
};

use rustix::process::geteuid;
use sha2::{Digest, Sha256};

pub struct Folder {
    pub path: PathBuf,
    pub project: PathBuf,
}

impl Folder {
    pub fn of(project: PathBuf, socket_dir: &Path) -> Self {
        let digest = Sha256::digest(project.as_os_str().as_encoded_bytes());
        let name = format!("browser-mcp-{}-{}", geteuid().as_raw(), hex::encode(&digest[..8]));
        Self { path: socket_dir.join(name), project }
    }

    pub fn socket(&self) -> PathBuf {
        self.path.join("socket")
    }

    pub fn log(&self) -> PathBuf {
        self.path.join("log")
    }

    /// Fails for a folder that another user has made or can enter: its name is no secret.
    pub fn exists(&self) -> io::Result<bool> {
        match fs::symlink_metadata(&self.path) {
            Ok(about) if about.is_dir() && about.uid() == geteuid().as_raw() && about.mode() & 0o077 == 0 => Ok(true),
            Ok(_) => Err(io::Error::other("it is not a folder of yours alone. Remove it, or give --socket-dir")),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Makes and locks the folder. `None` while a daemon that is starting, running or ending has it.
    pub fn claim(&self) -> io::Result<Option<File>> {
        DirBuilder::new().mode(0o700).recursive(true).create(&self.path)?;
        let lock = || {
            let folder = File::open(&self.path)?;
            match folder.try_lock() {
                Err(TryLockError::WouldBlock) => return Ok(None),
                locked => locked?,
            }
            // The daemon before may have removed the folder between its opening and its locking.
            let is_current = folder.metadata()?.ino() == fs::metadata(&self.path)?.ino() && self.exists()?;
            Ok(is_current.then_some(folder))
        };
        lock().or_else(|error: io::Error| if error.kind() == ErrorKind::NotFound { Ok(None) } else { Err(error) })
    }
}
