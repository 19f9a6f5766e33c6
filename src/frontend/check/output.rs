//! Writes the files that a check makes.

use std::{io, path::Path};

use crate::private_file;

pub fn cannot_write(path: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("Cannot write {}: {error}.", path.display())
}

/// Without a path, nothing.
pub fn write(path: Option<&Path>, text: &str) -> Result<(), String> {
    let write = |path: &Path| private_file::write_shared(&std::path::absolute(path)?, text.as_bytes());
    path.map_or(Ok(()), |path| write(path).map_err(cannot_write(path)))
}
