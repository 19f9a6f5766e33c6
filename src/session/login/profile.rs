//! The folder of `--user-data-dir`.

use std::{
    fs::{File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, Weak},
};

use engines::EngineKind;

use super::LoginError;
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

    /// Where an engine keeps its own files. The folder itself is Chromium's, unless it is a Firefox profile already,
    /// so that one made by another program works as it is. The other engines get a folder inside.
    pub fn folder_of(&self, engine: EngineKind) -> PathBuf {
        let owner = if self.folder.join("prefs.js").exists() { EngineKind::Firefox } else { EngineKind::Chromium };
        if engine == owner { self.folder.clone() } else { self.folder.join(format!("browser-mcp-{engine}")) }
    }

    pub(super) fn state_file(&self, engine: EngineKind) -> PathBuf {
        self.folder.join(format!("browser-mcp-{engine}.json"))
    }

    /// Call this before starting a browser on the profile, and keep the result until that browser has ended.
    pub fn claim(&self) -> Result<Arc<ProfileLock>, LoginError> {
        let mut shared = self.lock.lock().unwrap();
        if let Some(lock) = shared.upgrade() {
            return Ok(lock);
        }
        let in_use = |holder| LoginError::ProfileInUse { folder: self.folder.clone(), holder };
        let unusable = |error: io::Error| FileError::new(&self.folder, format!("unusable as --user-data-dir: {error}"));
        let file = open_lock_file(&self.folder, LOCK_FILE).map_err(unusable)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(error)) => return Err(unusable(error).into()),
            Err(TryLockError::WouldBlock) => {
                let pid = io::read_to_string(&file).ok().and_then(|pid| pid.trim().parse().ok());
                return Err(in_use(pid.map_or("another browser-mcp".into(), |pid| describe(pid, "browser-mcp"))));
            }
        }
        let lock = Arc::new(ProfileLock(file));
        lock.0.set_len(0).and_then(|()| writeln!(&lock.0, "{}", std::process::id())).map_err(unusable)?;
        let browser = browser::chromium_in(&self.folder_of(EngineKind::Chromium))
            .or_else(|| browser::firefox_in(&self.folder_of(EngineKind::Firefox)));
        if let Some(holder) = browser {
            return Err(in_use(holder));
        }
        *shared = Arc::downgrade(&lock);
        Ok(lock)
    }
}

fn describe(pid: i32, expected_name: &str) -> String {
    format!("{} (pid {pid})", running_name(pid).as_deref().unwrap_or(expected_name))
}

/// `None` for a process that has ended, even if nobody has reaped it.
fn running_name(pid: i32) -> Option<String> {
    let (state, name) = if cfg!(target_os = "linux") {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let (name, state) = stat.split_once('(')?.1.rsplit_once(") ")?;
        (state.to_owned(), name.to_owned())
    } else {
        let listed = std::process::Command::new("ps").args(["-co", "state=,comm=", "-p", &pid.to_string()]).output();
        let line = String::from_utf8(listed.ok()?.stdout).ok()?;
        let (state, name) = line.trim().split_once(' ')?;
        (state.to_owned(), name.trim().to_owned())
    };
    (!state.starts_with('Z')).then_some(name)
}

/// The browsers' own locks.
mod browser {
    use super::*;

    /// Chromium leaves a link to `host-pid`. After a crash, the pid may have gone to another program.
    pub fn chromium_in(folder: &Path) -> Option<String> {
        let link = folder.join("SingletonLock").read_link().ok()?;
        let pid = link.to_str()?.rsplit_once('-')?.1.parse().ok()?;
        let name = running_name(pid)?.to_lowercase();
        ["chrom", "edge", "brave"].iter().any(|brand| name.contains(brand)).then(|| describe(pid, &name))
    }

    #[cfg(unix)]
    pub fn firefox_in(folder: &Path) -> Option<String> {
        use rustix::process::{FlockType, fcntl_getlk};
        let held = fcntl_getlk(File::open(folder.join(".parentlock")).ok()?, &FlockType::WriteLock.into()).ok()??;
        Some(held.pid.map_or("firefox".into(), |pid| describe(pid.as_raw_nonzero().get(), "firefox")))
    }

    #[cfg(not(unix))]
    pub fn firefox_in(_: &Path) -> Option<String> {
        None
    }
}
