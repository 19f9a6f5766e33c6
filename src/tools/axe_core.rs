//! Finds axe-core, which is not part of the binary, and tells whether the agent could have written that copy.

use std::{
    env, fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    Error, Result, fail, off_thread,
    session::{Disk, Folder, Session},
};

/// From the folder that holds `bin`. `packaging/pack.js` and the Dockerfile put it there.
const PACKAGED: &str = "share/browser-mcp/axe-core/axe.min.js";
const IN_PROJECT: &str = "node_modules/axe-core/axe.min.js";
const MOST_BYTES: u64 = 10 << 20;

pub struct AxeCore {
    pub source: Arc<str>,
    /// Its path, if that is where tools can write.
    pub writable_at: Option<PathBuf>,
}

impl AxeCore {
    pub async fn find(session: &Session) -> Result<Self> {
        // It was read at the start, like the action policy.
        if let Some(source) = session.config().axe_core.clone() {
            return Ok(Self { source, writable_at: None });
        }
        let disk = session.disk();
        off_thread(move || Self::find_on(&disk)).await
    }

    fn find_on(disk: &Disk) -> Result<Self> {
        let program = env::current_exe().and_then(fs::canonicalize).ok();
        let packaged = program.as_deref().and_then(|program| program.ancestors().nth(2)).map(|top| top.join(PACKAGED));
        let access = if let Disk::Local(access) = disk { Some(access) } else { None };
        if let Some(path) = packaged.filter(|path| path.is_file()) {
            let is_writable = access.is_some_and(|access| path.ancestors().any(|part| access.check(part).is_ok()));
            return Self::of(&path, fs::read(&path), is_writable);
        }
        let Some(access) = access else {
            fail!("This server has no axe-core. Its operator can start it with --axe-core FILE.")
        };
        let in_roots = access.roots.iter().map(|root| root.join(IN_PROJECT));
        match [access.absolute(IN_PROJECT.as_ref())].into_iter().chain(in_roots).find(|path| path.is_file()) {
            Some(path) => Self::of(&path, disk.read(&path, Folder::Files, MOST_BYTES), true),
            None => fail!(
                "axe-core was not found. Run `npm install --save-dev axe-core` in {}, or start the server with \
                 --axe-core FILE.",
                access.absolute("".as_ref()).display()
            ),
        }
    }

    fn of(path: &Path, bytes: std::io::Result<Vec<u8>>, is_writable: bool) -> Result<Self> {
        let bytes = bytes.map_err(|error| Error::failed(format!("Cannot read axe-core: {error}.")))?;
        Ok(Self { source: String::from_utf8_lossy(&bytes).into(), writable_at: is_writable.then(|| path.to_owned()) })
    }
}
