//! The folder of `--user-data-dir`.

use std::{
    fs::{File, TryLockError},
    io::{self, Write},
    path::PathBuf,
    sync::{Arc, Mutex, Weak},
};

use engines::EngineKind;

use super::StorageStateError;
use crate::{FileError, private_file::open_lock_file};

const LOCK_FILE: &str = "browser-mcp.lock";

/// Clones share one lock.
#[derive(Clone, Debug)]
pub struct Profile {
    folder: PathBuf,
    lock: Arc<Mutex<Weak<ProfileLock>>>,
}

/// Keeps other processes out of a profile. The system frees it when its process dies.
#[derive(Debug)]
pub struct ProfileLock(File);

impl Drop for ProfileLock {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread just forked shares the file.
        let _ = self.0.unlock();
    }
}

impl Profile {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, lock: Arc::default() }
    }

    pub fn folder(&self) -> &std::path::Path {
        &self.folder
    }

    /// Where an engine keeps its own files. The folder itself is Chromium's, unless it is a Firefox profile already,
    /// so that one made by another program works as it is. The other engines get a folder inside.
    pub fn folder_of(&self, engine: EngineKind) -> PathBuf {
        let owner = engines::profile_owner(&self.folder);
        if engine == owner { self.folder.clone() } else { self.folder.join(format!("browser-mcp-{engine}")) }
    }

    pub(super) fn state_file(&self, engine: EngineKind) -> PathBuf {
        self.folder.join(format!("browser-mcp-{engine}.json"))
    }

    /// Call this before starting a browser on the profile, and keep the result until that browser has ended.
    pub fn claim(&self) -> Result<Arc<ProfileLock>, StorageStateError> {
        let mut shared = self.lock.lock().unwrap();
        if let Some(lock) = shared.upgrade() {
            return Ok(lock);
        }
        let in_use = |holder| StorageStateError::ProfileInUse { folder: self.folder.clone(), holder };
        let unusable = |error: io::Error| FileError::new(&self.folder, format!("unusable as --user-data-dir: {error}"));
        let file = open_lock_file(&self.folder, LOCK_FILE).map_err(unusable)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(error)) => return Err(unusable(error).into()),
            Err(TryLockError::WouldBlock) => {
                let pid = io::read_to_string(&file).ok().and_then(|pid| pid.trim().parse().ok());
                return Err(in_use(
                    pid.map_or("another browser-mcp".into(), |pid| engines::describe_process(pid, "browser-mcp")),
                ));
            }
        }
        let lock = Arc::new(ProfileLock(file));
        lock.0.set_len(0).and_then(|()| writeln!(&lock.0, "{}", std::process::id())).map_err(unusable)?;
        let browser = EngineKind::ALL.into_iter().find_map(|kind| engines::profile_holder(kind, &self.folder_of(kind)));
        if let Some(holder) = browser {
            return Err(in_use(holder));
        }
        *shared = Arc::downgrade(&lock);
        Ok(lock)
    }
}
