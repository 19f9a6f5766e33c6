//! The folders that the options open to an agent, and those that stay closed.

use std::path::PathBuf;

use super::layers::Sources;
use crate::file_access::FileAccess;

pub fn access(is_unconfined: bool, output: Option<PathBuf>, mut closed: Vec<PathBuf>, sources: &Sources) -> FileAccess {
    let home = sources.home.clone().or_else(std::env::home_dir);
    // Named sessions are saved there whatever `--data-dir` says.
    closed.extend(home.iter().map(|home| home.join(".browser-mcp")));
    // It shows our variables, which may hold keys.
    closed.push("/proc".into());
    FileAccess {
        is_unconfined,
        working_folder: std::env::current_dir().unwrap_or_else(|_| "/".into()),
        output_folder: output.or_else(|| Some(home.as_ref()?.join("Downloads").join("browser-mcp"))),
        home,
        closed,
        client_roots: Default::default(),
    }
}
