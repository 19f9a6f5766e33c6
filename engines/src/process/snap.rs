//! The files that a browser in a snap can reach. It has a `/tmp` of its own, and of the home folder it may open neither
//! the hidden entries nor the folders of other snaps.

use std::{
    env,
    fs::{self, File},
    io,
    path::{Component, Path, PathBuf},
};

use super::{package::Package, platform};
use crate::{Error, Result};

/// Other places that the browsers' snaps are given.
const ALSO_OPEN: [&str; 4] = ["/media", "/mnt", "/run/media", "/usr/share/doc"];

#[derive(Clone, Debug)]
pub struct Snap {
    name: String,
    home: PathBuf,
}

impl Snap {
    /// The snap that `program` starts, if it starts one.
    pub fn behind(program: &Path) -> Result<Option<Self>> {
        let Package::Snap(name) = Package::of(program) else { return Ok(None) };
        // snapd pays no heed to `HOME`.
        let home = platform::account_home().or_else(env::home_dir).and_then(|home| home.canonicalize().ok());
        let home = home.ok_or_else(|| Error::Io(format!("the {name} snap needs a home folder, and there is none")))?;
        Ok(Some(Self { name, home }))
    }

    /// Its own folder, which has the same path inside and outside, and stays through updates.
    pub fn common(&self) -> PathBuf {
        self.home.join("snap").join(&self.name).join("common")
    }

    pub fn can_open(&self, path: &Path) -> bool {
        // The snap has to reach both a link and its target. The end of the path may not exist yet.
        let resolve = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
        self.shows(path) && path.ancestors().find_map(resolve).is_some_and(|real| self.shows(&real))
    }

    fn shows(&self, path: &Path) -> bool {
        let Ok(inner) = path.strip_prefix(&self.home) else {
            return ALSO_OPEN.iter().any(|folder| path.starts_with(folder));
        };
        match inner.components().next() {
            Some(Component::Normal(first)) if first == "snap" => inner.starts_with(Path::new("snap").join(&self.name)),
            Some(Component::Normal(first)) => !first.as_encoded_bytes().starts_with(b"."),
            _ => true,
        }
    }

    pub fn require(&self, path: &Path) -> Result<()> {
        if self.can_open(path) {
            return Ok(());
        }
        Err(Error::Io(format!(
            "the {} snap is not allowed to open {}. Use a folder in {} that is not hidden, or a browser that is not a snap",
            self.name,
            path.display(),
            self.home.display()
        )))
    }
}

/// Copies a file or a folder, following links. A page can see the time of a file, so that is kept.
pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let about = from.metadata()?;
    if about.is_dir() {
        fs::create_dir(to)?;
        let mut entries = fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()?;
        entries.retain(|entry| entry.path().exists());
        entries.iter().try_for_each(|entry| copy(&entry.path(), &to.join(entry.file_name())))
    } else if about.is_file() {
        let mut copied = File::create_new(to)?;
        io::copy(&mut File::open(from)?, &mut copied)?;
        copied.set_modified(about.modified()?)
    } else {
        Ok(())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_hidden_entries_at_the_top_and_other_snaps_are_closed_in_the_home_folder() {
        let folder = tempfile::tempdir().unwrap();
        let snap = Snap { name: "firefox".into(), home: folder.path().canonicalize().unwrap() };
        fs::create_dir(snap.home.join(".config")).unwrap();
        std::os::unix::fs::symlink(".config", snap.home.join("link")).unwrap();
        for open in ["new/profile", "work/.git/x", "snapshots", "snap/firefox/common/.x"] {
            assert!(snap.can_open(&snap.home.join(open)), "{open}");
        }
        for closed in [".config/x", "link/new", "snap/chromium/common", "../x", "/tmp/x", "/opt"] {
            assert!(!snap.can_open(&snap.home.join(closed)), "{closed}");
        }
    }
}
