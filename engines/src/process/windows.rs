//! Process trees on Windows.

use std::{
    io,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::Mutex,
};

use crate::core::lock;

pub fn is_root() -> bool {
    false
}

pub fn socket_base() -> PathBuf {
    std::env::temp_dir()
}

/// Ends process trees when asked. Nothing watches over them if this process is killed.
#[derive(Debug, Default)]
pub struct Watchdog(Mutex<Vec<(u32, std::os::windows::io::OwnedHandle)>>);

impl Watchdog {
    pub fn removing(_folder: &Path) -> io::Result<Self> {
        Ok(Self::default())
    }

    pub fn leading_group(_next: &Self) -> io::Result<Self> {
        Ok(Self::default())
    }

    pub fn spawn_in_group(&self, command: &mut Command) -> io::Result<Child> {
        let child = command.spawn()?;
        // An open handle keeps the id from passing to another process.
        let handle = std::os::windows::io::AsHandle::as_handle(&child).try_clone_to_owned()?;
        lock(&self.0).push((child.id(), handle));
        Ok(child)
    }

    pub fn kill_group(&self) {
        for (id, _handle) in lock(&self.0).drain(..) {
            let mut kill = Command::new("taskkill");
            let _ =
                kill.args(["/F", "/T", "/PID", &id.to_string()]).stdout(Stdio::null()).stderr(Stdio::null()).status();
        }
    }
}
