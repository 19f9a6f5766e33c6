//! A browser's processes, as one thing to own and to end.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{Arc, Mutex},
    time::Instant,
};

use super::{
    Process, TempFolder,
    platform::{self, Watchdog},
    reach::{Confined, Reach},
    snap::Snap,
};
use crate::{EngineKind, Error, Result, core::lock, timeouts};

/// All that a browser inherits: what it needs to find its libraries, its display and the time zone.
const INHERITED_VARIABLES: &str = "PATH LD_LIBRARY_PATH TZ FONTCONFIG_FILE FONTCONFIG_PATH XDG_DATA_DIRS \
    DISPLAY WAYLAND_DISPLAY XAUTHORITY XDG_RUNTIME_DIR XDG_SESSION_TYPE CHROME_DEVEL_SANDBOX";
const SESSION_BUS: &str = "DBUS_SESSION_BUS_ADDRESS";

/// Some processes, all that they start, and a temporary folder that is their home. None of it outlives
/// [`Self::shut_down`], a drop, or the death of this process.
pub struct ProcessGroup {
    pub(super) engine: EngineKind,
    path: PathBuf,
    reach: Reach,
    owned: Arc<Mutex<Option<Owned>>>,
}

struct Owned {
    members: Vec<Process>,
    process_ids: Vec<u32>,
    leader: Watchdog,
    folder: TempFolder,
}

impl Drop for Owned {
    fn drop(&mut self) {
        self.leader.kill_group();
        let limit = Instant::now() + timeouts::kill_wait();
        self.members.iter().for_each(|member| member.block_until_gone(limit));
    }
}

impl ProcessGroup {
    pub fn new(engine: EngineKind) -> Result<Self> {
        // Windows has nothing that could remove a folder after our death.
        let make = if cfg!(windows) { TempFolder::new_in_lasting } else { TempFolder::new_in };
        Self::in_folder(engine, make(&platform::socket_base())?, Reach::default())
    }

    /// A group whose folder the browser at `program` can use, even from within a snap.
    pub fn for_browser(engine: EngineKind, program: &Path) -> Result<Self> {
        let Some(snap) = Snap::behind(program)? else { return Self::new(engine) };
        let folder = TempFolder::new_in_lasting(&snap.common())?;
        let reach = Reach(Some(Confined { snap, folder: folder.path().to_owned() }));
        Self::in_folder(engine, folder, reach)
    }

    fn in_folder(engine: EngineKind, folder: TempFolder, reach: Reach) -> Result<Self> {
        let leader = Watchdog::leading_group(&folder.watchdog)
            .map_err(|error| Error::Launch { engine, cause: format!("cannot start a watchdog: {error}") })?;
        let path = folder.path().to_owned();
        let owned = Owned { members: Vec::new(), process_ids: Vec::new(), leader, folder };
        Ok(Self { engine, path, reach, owned: Arc::new(Mutex::new(Some(owned))) })
    }

    /// The temporary folder, which is `HOME` and `TMPDIR` to the processes.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Any path outside [`Self::path`] has to pass through this on its way to the browser.
    pub fn reach(&self) -> &Reach {
        &self.reach
    }

    /// Makes a folder within [`Self::path`], for a profile or downloads.
    pub fn subfolder(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        lock(&self.owned).as_ref().ok_or_else(Error::shut_down)?.folder.subfolder(name)
    }

    /// A command with a clean environment, and neither standard input nor output, to adjust and pass to [`Self::spawn`].
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().stdin(Stdio::null()).stdout(Stdio::null());
        // X clients look for this file in HOME, which is about to change.
        command.envs(std::env::home_dir().map(|home| ("XAUTHORITY", home.join(".Xauthority"))));
        let inherited = INHERITED_VARIABLES.split(' ').chain(platform::SYSTEM_VARIABLES.split(' '));
        command.envs(inherited.filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.envs(["HOME", "TMPDIR", "TMP", "TEMP"].map(|name| (name, &self.path)));
        if !cfg!(target_os = "linux") {
            // There Firefox would go to the user's own data, whatever `HOME` is, and macOS may deny it that.
            command.envs(["MOZ_APP_DATA", "MOZ_LOCAL_APP_DATA"].map(|name| (name, self.path.join("app-data"))));
        }
        // Otherwise GTK starts bus daemons, which leave the group. But snapd starts no snap without the bus.
        let bus = if self.reach.0.is_some() { std::env::var_os(SESSION_BUS) } else { Some("disabled:".into()) };
        command.envs(bus.map(|bus| (SESSION_BUS, bus))).envs([("NO_AT_BRIDGE", "1"), ("GSETTINGS_BACKEND", "memory")]);
        command
    }

    /// Starts the command in the group. To read its output, give it one end of a [`std::io::pipe`].
    pub fn spawn(&self, command: Command) -> Result<Process> {
        self.spawn_as(&PathBuf::from(command.get_program()), command)
    }

    /// The same for a command that runs `program` through a wrapper, which errors should not name.
    pub fn spawn_as(&self, program: &Path, mut command: Command) -> Result<Process> {
        let mut owned = lock(&self.owned);
        let owned = owned.as_mut().ok_or_else(Error::shut_down)?;
        let cause = |error| format!("cannot run {}: {error}", program.display());
        let process = (owned.leader.spawn_in_group(command.stderr(Stdio::piped())))
            .inspect(|child| owned.process_ids.push(child.id()))
            .and_then(|child| Process::watch(self.engine, program, child))
            .map_err(|error| Error::Launch { engine: self.engine, cause: cause(error) })?;
        owned.members.push(process.clone());
        Ok(process)
    }

    #[cfg(target_os = "linux")]
    pub(super) fn process_ids(&self) -> Vec<u32> {
        lock(&self.owned).iter().flat_map(|owned| owned.process_ids.clone()).collect()
    }

    /// Only Linux lets one process close another's port.
    #[cfg(not(target_os = "linux"))]
    pub async fn close_port_after<T>(
        &self,
        _: std::net::SocketAddr,
        connecting: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        connecting.await
    }

    /// Kills the processes, waits until they are gone, and removes the folder.
    pub async fn shut_down(&self) {
        let owned = self.owned.clone();
        // The lock is held throughout, so that a second caller also returns only when all is gone.
        let _ = tokio::task::spawn_blocking(move || *lock(&owned) = None).await;
    }

    /// [`Self::shut_down`] for where nothing can be awaited.
    pub fn kill(&self) {
        *lock(&self.owned) = None;
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::{BufRead, BufReader, Read};

    use super::*;

    #[tokio::test]
    async fn shutting_down_ends_grandchildren_and_removes_the_folder() {
        let group = ProcessGroup::new(EngineKind::Chromium).unwrap();
        let (output, writer) = std::io::pipe().unwrap();
        let mut command = group.command("sh");
        command.args(["-c", r#"sleep 600 & echo "$HOME,$CARGO_MANIFEST_DIR"; wait"#]).stdout(writer);
        group.spawn(command).unwrap();
        let (mut output, mut line) = (BufReader::new(output), String::new());
        output.read_line(&mut line).unwrap();
        assert_eq!(line, format!("{},\n", group.path().display()));
        group.shut_down().await;
        assert_eq!(output.read(&mut [0]).unwrap(), 0, "the pipe ends only when `sleep` has died");
        assert!(!group.path().exists());
    }

    #[tokio::test]
    async fn dying_while_starting_is_reported_with_the_last_output() {
        let group = ProcessGroup::new(EngineKind::Firefox).unwrap();
        let mut command = group.command("sh");
        command.args(["-c", "echo no display >&2; exit 3"]);
        let error = group.spawn(command).unwrap().while_starting(std::future::pending::<Result<()>>()).await;
        assert_eq!(error.unwrap_err().to_string(), "firefox did not start: sh ended (exit status: 3)\nno display");
    }
}
