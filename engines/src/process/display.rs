//! A private X server, since WebKitGTK has no headless mode.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
    process::Command,
    sync::Mutex,
};

use futures_util::FutureExt;

use super::{Process, ProcessGroup, find_program};
use crate::{Deadline, EngineKind, Error, Result, Size, core::lock};

pub const SCREEN: Size = Size { width: 1920, height: 1080 };

pub struct Display {
    group: ProcessGroup,
    server: Process,
    name: String,
    authority: PathBuf,
    /// Sandboxed web processes need this file, and a killed server leaves it behind.
    socket: Mutex<Option<PathBuf>>,
}

impl Display {
    pub async fn start(deadline: Deadline) -> Result<Self> {
        let program = find_program(&["Xvfb"], &["/usr/bin/Xvfb".into()]).ok_or_else(|| Error::NotInstalled {
            program: "Xvfb, which headless webkit needs,".into(),
            fix: "Install it (on Debian and Ubuntu: `apt-get install xvfb`), or use --headed.".into(),
        })?;
        let group = ProcessGroup::new(EngineKind::WebKit)?;
        let authority = group.path().join("Xauthority");
        write_authority(&authority).map_err(Error::webkit_launch)?;
        let (output, writer) = io::pipe().map_err(Error::webkit_launch)?;
        let mut command = group.command(program);
        command.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0"]);
        command.arg(format!("{}x{}x24", SCREEN.width, SCREEN.height)).arg("-auth").arg(&authority).stdout(writer);
        // Each frame takes a buffer as large as the window. By default glibc gives it back, and has it zeroed again.
        command.env("GLIBC_TUNABLES", "glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=67108864");
        let server = group.spawn(command)?;
        let first_line = tokio::task::spawn_blocking(|| BufReader::new(output).lines().next()?.ok());
        let number = async { first_line.await.ok().flatten().ok_or(Error::Io("Xvfb named no display".into())) };
        let number = server.while_starting(deadline.run("Xvfb", number)).await?;
        let socket = Mutex::new(Some(format!("/tmp/.X11-unix/X{number}").into()));
        Ok(Self { group, server, name: format!(":{number}"), authority, socket })
    }

    pub fn show(&self, client: &mut Command) {
        client.env("DISPLAY", &self.name).env("XAUTHORITY", &self.authority);
        client.env("GDK_BACKEND", "x11").env_remove("WAYLAND_DISPLAY");
    }

    pub fn is_alive(&self) -> bool {
        tokio::task::unconstrained(self.server.exited()).now_or_never().is_none()
    }

    pub async fn shut_down(&self) {
        self.remove_socket();
        self.group.shut_down().await;
    }

    /// Only while the server runs: after that its number, and the file, may be another's.
    fn remove_socket(&self) {
        if let Some(socket) = lock(&self.socket).take().filter(|_| self.is_alive()) {
            let _ = std::fs::remove_file(socket);
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.remove_socket();
    }
}

/// One secret for any address and display number, so that other users can't watch or type.
fn write_authority(path: &Path) -> io::Result<()> {
    const ANY_FAMILY: [u8; 2] = [0xff; 2];
    let mut secret = [0; 16];
    File::open("/dev/urandom")?.read_exact(&mut secret)?;
    let mut entry = ANY_FAMILY.to_vec();
    for field in [&b""[..], b"", b"MIT-MAGIC-COOKIE-1", &secret] {
        entry.extend((field.len() as u16).to_be_bytes());
        entry.extend(field);
    }
    std::fs::write(path, entry)
}
