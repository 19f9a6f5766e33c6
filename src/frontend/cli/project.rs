//! Which project a command belongs to.

use std::path::{Path, PathBuf};

/// The nearest folder that has a `.git`, or else the working folder. A home folder under git is no project of those below.
pub fn project_of(working_folder: &Path) -> PathBuf {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let mut folders = working_folder.ancestors().take_while(|folder| Some(*folder) != home.as_deref());
    folders.find(|folder| folder.join(".git").exists()).unwrap_or(working_folder).to_owned()
}
