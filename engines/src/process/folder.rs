//! Temporary folders.

use std::path::{Path, PathBuf};

use super::platform::Watchdog;
use crate::{Error, Result};

/// A private temporary folder that is removed when dropped, and also when this process is killed.
#[derive(Debug)]
pub struct TempFolder {
    folder: tempfile::TempDir,
    pub(super) watchdog: Watchdog,
}

impl TempFolder {
    pub fn new() -> Result<Self> {
        Self::new_in(&std::env::temp_dir())
    }

    pub(crate) fn new_in(base: &Path) -> Result<Self> {
        let failed = |error| Error::Io(format!("cannot make a temporary folder in {}: {error}", base.display()));
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("browser-mcp-").tempdir_in(base).map_err(failed)?;
        Ok(Self { watchdog: Watchdog::removing(folder.path()).map_err(failed)?, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Makes a folder within this one, unless it exists.
    pub fn subfolder(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let path = self.path().join(name);
        std::fs::create_dir_all(&path)
            .map_err(|error| Error::Io(format!("cannot make {}: {error}", path.display())))?;
        Ok(path)
    }
}
