//! The process that writes WebKit's downloads. No protocol tells of them or cancels one, but the system can do both.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

/// A file's device and inode, which it keeps under any name.
pub type FileId = (u64, u64);

/// Makes a write past [`NetworkProcess::limit_files`] fail, where it would end the process. Children inherit it.
pub const IGNORING_SIZE_SIGNAL: [&str; 2] = ["-c", r#"trap '' XFSZ; exec "$0" "$@""#];

pub struct NetworkProcess {
    /// The browser's own home folder, by which its processes are known.
    home: PathBuf,
    /// Their folders in `/proc`.
    found: Vec<PathBuf>,
    limit: Option<u64>,
}

impl NetworkProcess {
    pub fn new(home: &Path) -> Self {
        Self { home: home.to_owned(), found: Vec::new(), limit: None }
    }

    pub fn open_files(&mut self) -> HashSet<FileId> {
        if self.found.is_empty() || !self.found.iter().all(|process| process.exists()) {
            self.found = find(&self.home);
        }
        self.found.iter().flat_map(|process| entries(&process.join("fd"))).filter_map(|file| file_id(&file)).collect()
    }

    /// Fails the next write to each file that has reached this size, which ends its download.
    pub fn limit_files(&mut self, bytes: Option<u64>) {
        if std::mem::replace(&mut self.limit, bytes) == bytes {
            return;
        }
        self.found = find(&self.home);
        #[cfg(target_os = "linux")]
        for process in &self.found {
            use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
            let usual = getrlimit(Resource::Fsize);
            if let Some(id) = process.file_name().and_then(|id| Pid::from_raw(id.to_str()?.parse().ok()?)) {
                let _ = prlimit(Some(id), Resource::Fsize, Rlimit { current: bytes.or(usual.current), ..usual });
            }
        }
    }
}

/// The `/proc` folders of the network processes of the browser with this home folder.
pub fn find(home: &Path) -> Vec<PathBuf> {
    let home = format!("HOME={}", home.display());
    let is_ours = |process: &PathBuf| {
        let read = |name| fs::read(process.join(name)).unwrap_or_default();
        read("comm").starts_with(b"WebKitNetwork")
            && read("environ").split(|byte| *byte == 0).any(|variable| variable == home.as_bytes())
    };
    entries(Path::new("/proc")).filter(is_ours).collect()
}

pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

#[cfg(unix)]
pub fn file_id(path: &Path) -> Option<FileId> {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).ok().map(|about| (about.dev(), about.ino()))
}

#[cfg(not(unix))]
pub fn file_id(_: &Path) -> Option<FileId> {
    None
}
