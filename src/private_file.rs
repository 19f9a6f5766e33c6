//! Writes files in one step, and by default so that only their owner can read them.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

/// Begins the name of a file that is about to take another's place. Its writer holds a lock on it.
const UNFINISHED: &str = ".browser-mcp-unfinished-";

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
    replace(path, bytes, 0o600)
}

/// The same for a file that the user asked for, which gets the usual permissions.
pub fn write_shared(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A link is written through, and a device is not replaced.
    let path = &path.canonicalize().unwrap_or(path.to_owned());
    if path.exists() && !path.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    replace(path, bytes, 0o666)
}

fn replace(path: &Path, bytes: &[u8], #[cfg_attr(not(unix), expect(unused_variables))] mode: u32) -> io::Result<()> {
    let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    remove_unfinished(folder);
    let fill = |mut file: &File| {
        // Where there are no locks, `remove_unfinished` gets none either.
        let _ = file.lock();
        file.write_all(bytes).and_then(|()| file.sync_all())
    };
    let mut names = tempfile::Builder::new();
    names.prefix(UNFINISHED);

    // A file that has no name while it is written goes with its process. Not every file system has them.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, OFlags, linkat, open};
        if let Ok(file) = open(folder, OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, mode.into()).map(File::from)
        {
            fill(&file)?;
            let own = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file));
            let link = |name: &Path| Ok(linkat(CWD, &own, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
            if let Ok(named) = names.make_in(folder, link) {
                return Ok(named.persist(path)?);
            }
        }
    }
    #[cfg(unix)]
    names.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    // The errors of a temporary file hold its path, which is not for a remote user to see.
    let file = names.tempfile_in(folder).map_err(|error| error.kind())?;
    fill(file.as_file())?;
    Ok(file.persist(path).map(drop)?)
}

/// Removes what killed writers left in a folder.
pub fn remove_unfinished(folder: &Path) {
    for path in files_named(folder, |name| name.starts_with(UNFINISHED)) {
        // An empty one holds nothing, and its writer may be about to lock it.
        if path.metadata().is_ok_and(|about| about.len() > 0) && !is_locked(&path) {
            let _ = fs::remove_file(path);
        }
    }
}

/// The regular files in a folder whose names fit.
pub fn files_named(folder: &Path, fits: impl Fn(&str) -> bool) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let named = entries.filter(move |entry| entry.file_name().to_str().is_some_and(&fits));
    named.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file())).map(|entry| entry.path())
}

/// Also true where that can't be told.
pub fn is_locked(path: &Path) -> bool {
    match File::open(path) {
        Ok(file) => file.try_lock_shared().is_err(),
        Err(error) => error.kind() != io::ErrorKind::NotFound,
    }
}

/// Makes the folder too.
pub fn open_lock_file(folder: &Path, name: &str) -> io::Result<File> {
    create_folder(folder)?;
    File::options().read(true).write(true).create(true).truncate(false).open(folder.join(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_removes_what_a_dead_writer_left_and_spares_a_live_ones() {
        let folder = tempfile::tempdir().unwrap();
        let [dead, live] = ["dead", "live"].map(|name| folder.path().join(format!("{UNFINISHED}{name}")));
        [&dead, &live].into_iter().try_for_each(|path| fs::write(path, "logins")).unwrap();
        let writer = File::open(&live).unwrap();
        writer.lock().unwrap();

        let path = folder.path().join("state.json");
        ["old", "new"].into_iter().try_for_each(|text| write(&path, text.as_bytes())).unwrap();
        let mut left: Vec<_> = files_named(folder.path(), |_| true).collect();
        left.sort();
        assert_eq!(left, [live, path.clone()]);
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
    }
}
