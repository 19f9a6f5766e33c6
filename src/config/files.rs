//! The folders that the options open to an agent, and those that stay closed.

use std::path::PathBuf;

use super::layers::Sources;
use crate::file_access::FileRules;

pub fn rules(is_unconfined: bool, output: Option<PathBuf>, mut closed: Vec<PathBuf>, sources: &Sources) -> FileRules {
    let home = sources.home.clone().or_else(std::env::home_dir);
    // Named sessions are saved there whatever `--data-dir` says.
    closed.extend(home.iter().map(|home| home.join(".browser-mcp")));
    // It shows our variables, which may hold keys.
    closed.push("/proc".into());
    FileRules {
        is_unconfined,

        output_folder: output.or_else(|| Some(home.as_ref()?.join("Downloads").join("browser-mcp"))),
        home,
        closed,
    }
}
