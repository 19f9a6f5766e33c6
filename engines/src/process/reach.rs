//! Paths that we hand to a browser, which may not see all the files that we see.

use std::{
    io,
    path::{Path, PathBuf},
};

use url::Url;

use super::snap::{self, Snap};
use crate::{Error, Result};

/// What one browser can open. By default, that is everything.
#[derive(Clone, Debug, Default)]
pub struct Reach(pub(super) Option<Confined>);

#[derive(Clone, Debug)]
pub(super) struct Confined {
    pub snap: Snap,
    /// The folder of its process group.
    pub folder: PathBuf,
}

impl Reach {
    /// For an absolute path that the browser has to use in place, such as that of a lasting profile.
    pub fn require(&self, path: &Path) -> Result<()> {
        self.0.as_ref().map_or(Ok(()), |confined| confined.snap.require(path))
    }

    /// The browser would say that the file is missing, or show another that has its name.
    pub fn require_url(&self, url: &str) -> Result<()> {
        let url = self.0.as_ref().and_then(|_| Url::parse(url).ok()).filter(|url| url.scheme() == "file");
        url.and_then(|url| url.to_file_path().ok()).map_or(Ok(()), |path| self.require(&path))
    }

    /// An extension stays in place if it can, since its id, and so what it has stored, may follow from its path.
    pub async fn extension(&self, path: &Path) -> Result<PathBuf> {
        if self.require(path).is_ok() {
            return Ok(plain(path));
        }
        Ok(self.readable(&[path.to_owned()]).await?.remove(0))
    }

    /// Paths under which the browser can read these files or folders. They may be copies, which last as long as it does.
    pub async fn readable(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let Some(confined) = self.0.clone() else { return Ok(paths.iter().map(|path| plain(path)).collect()) };
        let paths = paths.to_vec();
        let copying = tokio::task::spawn_blocking(move || {
            let unreadable =
                |path: &Path, error| Error::Io(format!("cannot copy {} for the snap: {error}", path.display()));
            paths.iter().map(|path| confined.readable(path).map_err(|error| unreadable(path, error))).collect()
        });
        copying.await.map_err(|error| Error::Io(error.to_string()))?
    }
}

impl Confined {
    /// Even where a snap may open a place, it may be refused a file there for its owner, or a link for its target.
    fn readable(&self, path: &Path) -> io::Result<PathBuf> {
        if path.starts_with(&self.folder) {
            return Ok(path.to_owned());
        }
        let folder = tempfile::Builder::new().prefix("copy-").tempdir_in(&self.folder)?;
        let name = path.file_name().ok_or(io::ErrorKind::InvalidFilename)?;
        snap::copy(path, &folder.path().join(name))?;
        Ok(folder.keep().join(name))
    }
}

/// Windows resolves a path to the form `\\?\C:\…`, which not every program takes.
fn plain(path: &Path) -> PathBuf {
    let on_drive = path.to_str().and_then(|text| text.strip_prefix(r"\\?\")).filter(|rest| rest.get(1..2) == Some(":"));
    on_drive.filter(|_| cfg!(windows)).map_or(path, Path::new).to_owned()
}
