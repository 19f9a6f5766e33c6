//! The key in the data folder, for servers that are given no `--vault-key`.

use std::{fs, path::Path};

use super::FILE_NAME;
use crate::{FileError, json_file::JsonFile, private_file, storage_state::EncryptionKey, web::random_hex};

/// Makes the key if there is none, unless something is sealed already: a new key would only hide that the old one is
/// lost. `sealed` names a file that the caller knows to be so.
pub fn stored_key(data_dir: &Path, sealed: Option<&str>) -> Result<EncryptionKey, FileError> {
    let path = data_dir.join("vault.key");
    if !path.exists() {
        let mut users = fs::read_dir(data_dir.join("users")).into_iter().flatten().flatten();
        let has_logins = users.any(|user| user.path().join(FILE_NAME).exists());
        if let Some(sealed) = sealed.or(has_logins.then_some(FILE_NAME)) {
            let cause = format!("it is missing, and {sealed} is sealed; restore it, or give --vault-key");
            return Err(FileError::new(&path, cause));
        }
        private_file::write(&path, (random_hex::<32>() + "\n").as_bytes())
            .map_err(|error| FileError::new(&path, error))?;
    }
    JsonFile::read(&path, 1)?.text.parse().map_err(|cause| FileError::new(&path, cause))
}
