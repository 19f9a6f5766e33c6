//! A folder that servers take for their home, so that a test can prepare it and look at what they leave.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use engines::{EngineKind, LaunchOptions};
use tempfile::TempDir;
use tokio::process::Command;

use super::{Agent, server_command};

pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.join(name)).unwrap()
    }

    /// The names in one of its folders, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.join(folder)).unwrap().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Writes a shell script that can be run.
    pub fn script(&self, name: &str, text: &str) -> PathBuf {
        let path = self.write(name, format!("#!/bin/sh\n{text}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// Writes a program that adds its arguments to `NAME.log`, and then becomes the real browser.
    pub fn browser_script(&self, name: &str, engine: EngineKind) -> PathBuf {
        let real = engines::find_browser(engine, &LaunchOptions::default()).unwrap();
        self.script(name, &format!("echo \"$@\" >> \"$0.log\"; exec '{}' \"$@\"", real.display()))
    }

    /// The server with no option at all.
    pub fn bare_command(&self) -> Command {
        server_command(self.path())
    }

    pub fn command(&self, engine: EngineKind, flags: &[&str]) -> Command {
        let mut command = self.bare_command();
        command.args(["--browser", engine.name()]).args(flags);
        command
    }

    pub async fn agent(&self, engine: EngineKind, flags: &[&str]) -> Agent {
        Agent::of(&mut self.command(engine, flags)).await
    }
}
