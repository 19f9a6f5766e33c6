//! What a profile folder says of the browser that made it, and of one that runs on it.

use std::path::Path;

use crate::EngineKind;

/// The engine whose profile the folder is. An empty one can become Chromium's.
pub fn profile_owner(folder: &Path) -> EngineKind {
    if folder.join("prefs.js").exists() { EngineKind::Firefox } else { EngineKind::Chromium }
}

/// The running browser that has locked the profile, as [`describe_process`] gives it.
pub fn profile_holder(kind: EngineKind, folder: &Path) -> Option<String> {
    match kind {
        EngineKind::Chromium if cfg!(windows) => is_held_open(&folder.join("lockfile")).then(|| kind.to_string()),
        EngineKind::Chromium => chromium_in(folder),
        EngineKind::Firefox => firefox_in(folder),
        EngineKind::WebKit => None,
    }
}

/// As `name (pid 1)`, for an error message.
pub fn describe_process(pid: i32, expected_name: &str) -> String {
    format!("{} (pid {pid})", running_name(pid).as_deref().unwrap_or(expected_name))
}

/// `None` for a process that has ended, even if nobody has reaped it.
fn running_name(pid: i32) -> Option<String> {
    let (state, name) = if cfg!(target_os = "linux") {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let (name, state) = stat.split_once('(')?.1.rsplit_once(") ")?;
        (state.to_owned(), name.to_owned())
    } else {
        let listed = std::process::Command::new("ps").args(["-co", "state=,comm=", "-p", &pid.to_string()]).output();
        let line = String::from_utf8(listed.ok()?.stdout).ok()?;
        let (state, name) = line.trim().split_once(' ')?;
        (state.to_owned(), name.trim().to_owned())
    };
    (!state.starts_with('Z')).then_some(name)
}

/// Chromium leaves a link to `host-pid`. After a crash, the pid may have gone to another program.
fn chromium_in(folder: &Path) -> Option<String> {
    let link = folder.join("SingletonLock").read_link().ok()?;
    let pid = link.to_str()?.rsplit_once('-')?.1.parse().ok()?;
    let name = running_name(pid)?.to_lowercase();
    ["chrom", "edge", "brave"].iter().any(|brand| name.contains(brand)).then(|| describe_process(pid, &name))
}

#[cfg(unix)]
fn firefox_in(folder: &Path) -> Option<String> {
    use rustix::process::{FlockType, fcntl_getlk};
    let held =
        fcntl_getlk(std::fs::File::open(folder.join(".parentlock")).ok()?, &FlockType::WriteLock.into()).ok()??;
    Some(held.pid.map_or("firefox".into(), |pid| describe_process(pid.as_raw_nonzero().get(), "firefox")))
}

#[cfg(not(unix))]
fn firefox_in(folder: &Path) -> Option<String> {
    is_held_open(&folder.join("parent.lock")).then(|| "firefox".into())
}

/// On Windows a browser locks its profile by keeping a file open that nobody else may write to.
fn is_held_open(file: &Path) -> bool {
    const SHARING_VIOLATION: i32 = 32;
    std::fs::File::options().write(true).open(file).is_err_and(|error| error.raw_os_error() == Some(SHARING_VIOLATION))
}
