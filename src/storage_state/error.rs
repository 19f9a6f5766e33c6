//! Why storage state could not be restored or saved.

use std::path::PathBuf;

use crate::FileError;

#[derive(Debug, thiserror::Error)]
pub enum StorageStateError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(
        "The profile {} is in use by {holder}. Close that program, or give this one another --user-data-dir. \
         --session-name keeps logins for several programs at once.",
        folder.display()
    )]
    ProfileInUse { folder: PathBuf, holder: String },
    #[error("--session-name and sessionId are too long for a file name; keep them under 200 bytes together")]
    NameTooLong,
    #[error("the storage of {origin} was not saved: {cause}")]
    OriginStorage { origin: String, cause: engines::Error },
    #[error(transparent)]
    Engine(#[from] engines::Error),
}
