//! A storage-state file that this server writes.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::{
    seal::{EncryptionKey, Envelope},
    state::{MAX_MEGABYTES, StorageState},
};
use crate::{
    json_file::{FileError, JsonFile},
    private_file::{self, open_lock_file},
};

#[derive(Clone, Debug)]
pub struct StateFile {
    pub path: PathBuf,
    pub key: Option<EncryptionKey>,
    /// The browser's own profile keeps the rest.
    pub only_session_cookies: bool,
    /// Its errors go to a remote user, who must not see the server's paths.
    pub hides_folder: bool,
}

impl StateFile {
    /// The state, which is empty if there is no file yet, and whether the file still has to be sealed.
    pub fn read(&self) -> Result<(StorageState, bool), FileError> {
        self.read_file().map_err(|error| self.redact(error))
    }

    fn redact(&self, error: FileError) -> FileError {
        if self.hides_folder { error.without_folder() } else { error }
    }

    fn read_file(&self) -> Result<(StorageState, bool), FileError> {
        if !self.path.try_exists().map_err(|error| FileError::new(&self.path, error))? {
            return Ok((StorageState::default(), false));
        }
        let mut file = JsonFile::read(&self.path, MAX_MEGABYTES)?;
        let envelope = file.parse::<Envelope>().ok().filter(|envelope| envelope.sealed_version.is_some());
        if let Some(envelope) = &envelope {
            let text = envelope.open(self.key.as_ref(), "--encryption-key");
            file.text = text.map_err(|cause| FileError::new(&self.path, cause))?;
        }
        Ok((StorageState::parse(&file)?, envelope.is_none() && self.key.is_some()))
    }

    /// Changes the state as it is on disk now, since another process may share it. A file that can't be read stays.
    pub fn update(&self, change: impl FnOnce(&mut StorageState)) -> Result<(), FileError> {
        let cannot_write =
            |error: io::Error| self.redact(FileError::new(&self.path, format!("cannot save the login state: {error}")));
        let folder = self.path.parent().unwrap_or(Path::new("."));
        let lock = open_lock_file(folder, ".browser-mcp-saving").map_err(cannot_write)?;
        lock.lock().map_err(cannot_write)?;
        let (old, needs_seal) = self.read()?;
        let mut state = old.clone();
        change(&mut state);
        if self.only_session_cookies {
            state.keep_only_session_cookies();
        }
        if state == old && !needs_seal {
            return Ok(());
        }
        self.write(&state).map_err(cannot_write)
    }

    fn write(&self, state: &StorageState) -> io::Result<()> {
        let mut text = serde_json::to_string_pretty(state)?;
        if let Some(key) = &self.key {
            text = serde_json::to_string_pretty(&Envelope::seal(&text, key))?;
        }
        if text.len() as u64 >= MAX_MEGABYTES << 20 {
            return Err(io::Error::other(format!("it is over the limit of {MAX_MEGABYTES} MB")));
        }
        private_file::write(&self.path, (text + "\n").as_bytes())
    }
}

/// One file for each pair of names, whatever they hold, even where the file system ignores case.
pub fn session_file_name(name: &str, session_id: &str) -> Option<String> {
    const MAX_BYTES: usize = 250;
    let escape = |text: &str| -> String {
        let is_plain = |c: char| c == '-' || c == '_' || c.is_alphanumeric() && !c.is_uppercase();
        text.chars().map(|c| if is_plain(c) { c.to_string() } else { format!("%{:x}.", u32::from(c)) }).collect()
    };
    Some(format!("{}@{}.json", escape(name), escape(session_id))).filter(|file| file.len() <= MAX_BYTES)
}
