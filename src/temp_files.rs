//! Removes, at start-up, the temporary copies of private files that a killed server left behind.

use std::{
    fs,
    path::{Path, PathBuf},
};

use engines::EngineKind;

use crate::{
    config::Config,
    private_file::{files_named, is_locked, remove_unfinished},
};

/// For a server that shares its folders with others.
pub fn remove(config: &Config) {
    let sessions = std::env::home_dir().map(|home| home.join(".browser-mcp").join("sessions"));
    let profile = config.storage.profile.as_ref().map(|profile| profile.folder().to_owned());
    for folder in [sessions, profile, config.launch_options(EngineKind::Firefox).cache].into_iter().flatten() {
        sweep(&folder, &[]);
    }
    if let Some(data_dir) = &config.data_dir {
        let locks = ["vault.lock", "server.lock"].map(|name| data_dir.join(name));
        [data_dir.clone(), data_dir.join("users").join("local")].iter().for_each(|folder| sweep(folder, &locks));
    }
}

/// For the one remote server of a data folder, once it has claimed it.
pub(crate) fn remove_for_all_users(data_dir: &Path) {
    let locks = [data_dir.join("vault.lock")];
    [data_dir, &data_dir.join("auth")].into_iter().for_each(|folder| sweep(folder, &locks));
    let users = subfolders(&data_dir.join("users"));
    users.iter().for_each(|user| sweep(user, &locks));
    // The pages that these uploads were meant for have closed.
    users.iter().for_each(|user| drop(fs::remove_dir_all(user.join("uploads"))));
    // Further down, users name the files, so only files with our own prefix are removed.
    let mut folders: Vec<_> = users.iter().flat_map(|user| subfolders(user)).collect();
    while let Some(folder) = folders.pop() {
        remove_unfinished(&folder);
        folders.extend(subfolders(&folder));
    }
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path()).collect()
}

/// Also removes files such as `.tmpa1B2c3`, which version 0.1.0 wrote while it held one of `locks` or the lock for saves.
/// If those locks are free after such a file was seen, nobody is writing it.
fn sweep(folder: &Path, locks: &[PathBuf]) {
    remove_unfinished(folder);
    let is_random = |rest: &str| rest.len() == 6 && rest.bytes().all(|byte| byte.is_ascii_alphanumeric());
    for path in files_named(folder, |name| name.strip_prefix(".tmp").is_some_and(is_random)) {
        if !locks.iter().chain([&folder.join(".browser-mcp-saving")]).any(|lock| is_locked(lock)) {
            let _ = fs::remove_file(path);
        }
    }
}
