//! Files and folders that only their owner can read.

use std::{
    fs::{DirBuilder, File},
    io::{self, Write},
    path::Path,
};

pub fn create_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Replaces the file in one step. Makes its folder too.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    create_folder(folder)?;
    // A temporary file is private from the start. Its errors hold its path, which is not for a remote user to see.
    let mut file = tempfile::NamedTempFile::new_in(folder).map_err(|error| error.kind())?;
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Makes the folder too.
pub fn open_lock_file(folder: &Path, name: &str) -> io::Result<File> {
    create_folder(folder)?;
    File::options().read(true).write(true).create(true).truncate(false).open(folder.join(name))
}
