//! A new machine below a temporary root. Git is real; whatever would change the system only notes its call.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use tempfile::TempDir;

pub const DEPLOY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy");
const STAND_IN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/deploy/stand-in.sh");
const REPLACED: [&str; 8] =
    ["apt-get", "systemctl", "docker", "fallocate", "mkswap", "swapon", "apparmor_parser", "sleep"];

pub struct Host(TempDir);

impl Host {
    pub fn with_memory(gigabytes: u32) -> Self {
        let host = Self(tempfile::tempdir().unwrap());
        for folder in ["bin", "proc", "opt", "var/log", "etc/cron.d", "etc/apparmor.d", "origin"] {
            fs::create_dir_all(host.path(folder)).unwrap();
        }
        for name in REPLACED {
            std::os::unix::fs::symlink(STAND_IN, host.path("bin").join(name)).unwrap();
        }
        host.write("proc/meminfo", &format!("MemTotal: {} kB\nSwapTotal: 0 kB\n", gigabytes * 980_000));
        host.write("etc/fstab", "LABEL=root / ext4 defaults 0 1\n");
        assert!(host.command("cp").args(["-r", DEPLOY, "origin"]).status().unwrap().success());
        host.git("origin", &["init", "--quiet"]);
        host.push("first");
        host
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::write(self.path(path), text).unwrap();
    }

    pub fn mode(&self, path: &str) -> u32 {
        fs::metadata(self.path(path)).unwrap().permissions().mode() & 0o777
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let path = format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(program.as_ref());
        command.env_clear().env("PATH", path).env("SETUP_ROOT", self.0.path()).current_dir(self.0.path());
        command
    }

    fn git(&self, folder: &str, arguments: &[&str]) {
        let author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
        assert!(self.command("git").args(["-C", folder]).args(author).args(arguments).status().unwrap().success());
    }

    /// Moves the branch that the machine follows.
    pub fn push(&self, version: &str) {
        self.write("origin/version", version);
        self.git("origin", &["add", "--all"]);
        self.git("origin", &["commit", "--quiet", "--message", version]);
    }

    pub fn launch(&self, settings: &[(&str, &str)]) -> Output {
        let mut command = self.command("sh");
        command.arg(format!("{DEPLOY}/lightsail-launch.sh")).env("REPO_URL", self.path("origin"));
        command.envs(settings.iter().copied()).output().unwrap()
    }

    pub fn update(&self) -> Output {
        self.command(self.path("opt/browser-mcp/deploy/update.sh")).output().unwrap()
    }

    /// The stand-ins' calls since the last look, one a line.
    pub fn take_calls(&self) -> String {
        let calls = fs::read_to_string(self.path("calls")).unwrap_or_default();
        self.write("calls", "");
        calls
    }

    pub fn env_file(&self) -> BTreeMap<String, String> {
        let text = self.read("opt/browser-mcp/.env");
        let pairs = text.lines().filter(|line| !line.starts_with('#')).map(|line| line.split_once("='").unwrap());
        pairs.map(|(name, value)| (name.into(), value.strip_suffix('\'').unwrap().into())).collect()
    }
}
