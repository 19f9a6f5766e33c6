//! Process groups and watchdogs on Unix.

use std::{
    io,
    os::{fd::AsFd, unix::process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, geteuid, kill_process_group};

/// Browsers put sockets some 65 bytes below the temporary folder, and a socket's path holds 104.
const LONGEST_SOCKET_BASE: usize = 36;

/// macOS takes the text encoding from the last.
pub const SYSTEM_VARIABLES: &str = "USER LOGNAME __CF_USER_TEXT_ENCODING";

/// The home folder that the system's list of users gives.
pub fn account_home() -> Option<PathBuf> {
    let entry = Command::new("getent").args(["passwd", &geteuid().as_raw().to_string()]).output().ok()?.stdout;
    String::from_utf8(entry).ok()?.split(':').nth(5).map(PathBuf::from)
}

pub fn is_root() -> bool {
    geteuid().is_root()
}

/// Where a folder that will hold sockets can go.
pub fn socket_base() -> PathBuf {
    Some(std::env::temp_dir()).filter(|base| base.as_os_str().len() <= LONGEST_SOCKET_BASE).unwrap_or("/tmp".into())
}

/// A shell that acts once its standard input ends, which it does however this process dies.
#[derive(Debug)]
pub struct Watchdog(Child);

impl Watchdog {
    pub(crate) fn removing(folder: &Path) -> io::Result<Self> {
        Self::removing_with(folder, Stdio::null())
    }

    /// Keeps `held`, such as a locked file, open until the folder is gone. Dropping it leaves the folder.
    pub fn removing_with(folder: &Path, held: Stdio) -> io::Result<Self> {
        // The second try is for files that a dying process was still making.
        Self::start(r#"rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }"#, folder, held)
    }

    /// Leads a new process group, and kills it. It holds the input of `next` open, which therefore acts after it.
    pub(crate) fn leading_group(next: &Self) -> io::Result<Self> {
        let input = next.0.stdin.as_ref().ok_or(io::ErrorKind::BrokenPipe)?;
        Self::start("kill -s KILL 0", Path::new(""), input.as_fd().try_clone_to_owned()?.into())
    }

    fn start(action: &str, argument: &Path, output: Stdio) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.arg("-c").arg(format!("trap '' HUP INT TERM; read -r _; {action}")).arg("watchdog").arg(argument);
        shell.env_clear().env("PATH", "/usr/bin:/bin:/run/current-system/sw/bin").current_dir("/").process_group(0);
        shell.stdin(Stdio::piped()).stdout(output).stderr(Stdio::null()).spawn().map(Self)
    }

    pub(crate) fn spawn_in_group(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(Pid::from_child(&self.0).as_raw_nonzero().get()).spawn()
    }

    /// The leader is not reaped before it is dropped, so the group's id can't have passed to another.
    pub(crate) fn kill_group(&self) {
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
