//! Writes files in one step, and by default so that only their owner can read them.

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
    // A temporary file is private from the start.
    replace(path, bytes, &tempfile::Builder::new())
}

/// The same for a file that the user asked for, which gets the usual permissions.
pub fn write_shared(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A link is written through, and a device is not replaced.
    let path = &path.canonicalize().unwrap_or(path.to_owned());
    if path.exists() && !path.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut temporary = tempfile::Builder::new();
    #[cfg(unix)]
    temporary.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    replace(path, bytes, &temporary)
}

fn replace(path: &Path, bytes: &[u8], temporary: &tempfile::Builder) -> io::Result<()> {
    // The errors of a temporary file hold its path, which is not for a remote user to see.
    let mut file = temporary.tempfile_in(path.parent().unwrap_or(Path::new("."))).map_err(|error| error.kind())?;
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Makes the folder too.
pub fn open_lock_file(folder: &Path, name: &str) -> io::Result<File> {
    create_folder(folder)?;
    File::options().read(true).write(true).create(true).truncate(false).open(folder.join(name))
}
