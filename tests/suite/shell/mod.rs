//! The shell commands and their daemon.

mod commands;
mod daemon;
mod skill;

use std::{fs, path::Path, process::Stdio};

use engines::EngineKind;
use rustix::process::Pid;
use serde_json::Value;
use tokio::process::Command;

use crate::support::{Home, Reply, SERVER, Site, command_at_home, on_chromium_in_ci, on_engine};

/// A user with a project. A daemon ends when its socket's folder goes, so a failed test leaves none.
struct Shell(Home);

impl Shell {
    fn new() -> Self {
        let home = Home::new();
        ["project/.git", "project/sub", "tmp"].iter().for_each(|name| fs::create_dir_all(home.join(name)).unwrap());
        Self(home)
    }

    /// `browser-mcp` in the line is the built binary, or the copy in `~/bin`.
    fn command(&self, line: &str) -> Command {
        let (home, own) = (&self.0, Path::new(SERVER).parent().unwrap().display());
        let path = format!("{}:{own}:{}", home.join("bin").display(), std::env::var("PATH").unwrap());
        let mut command = command_at_home("sh", home.path());
        command.env("PATH", path).env("TMPDIR", home.join("tmp")).env("BROWSER_MCP_SOCKET_DIR", home.join("sockets"));
        command.current_dir(home.join("project")).args(["-c", line]).stdin(Stdio::null());
        command
    }

    /// Returns stdout and stderr.
    async fn exits(&self, code: i32, line: &str) -> [Reply; 2] {
        println!("$ {line}");
        let output = self.command(line).output().await.unwrap();
        let reply = |bytes| Reply { text: String::from_utf8(bytes).unwrap(), images: Vec::new(), is_error: code != 0 };
        let [stdout, stderr] = [output.stdout, output.stderr].map(reply);
        assert_eq!(output.status.code(), Some(code), "{line}\n{}{}", stdout.text, stderr.text);
        [stdout, stderr]
    }

    async fn run(&self, line: &str) -> Reply {
        let [stdout, _] = self.exits(0, line).await;
        stdout
    }

    async fn fail(&self, code: i32, line: &str) -> Reply {
        let [stdout, stderr] = self.exits(code, line).await;
        assert_eq!(stdout.text, "");
        stderr
    }

    async fn json(&self, code: i32, line: &str) -> Value {
        serde_json::from_str(&self.exits(code, line).await[0].text).unwrap()
    }

    async fn daemon(&self) -> Option<Pid> {
        Pid::from_raw(self.json(0, "browser-mcp sessions --json").await["daemon"]["pid"].as_i64()? as i32)
    }
}
