//! Real WebDriver servers on loopback.

use std::{
    net::{Ipv4Addr, SocketAddr},
    process::Stdio,
};

use engines::EngineKind;
use rustix::process::{Signal, kill_process, kill_process_group};
use tempfile::TempDir;
use tokio::{
    net::TcpSocket,
    process::{Child, Command},
};

use super::{descendants, eventually, pid_of};

/// A port that the system gives to nobody else while this is kept, yet a server can listen on it.
pub struct Port(TcpSocket);

impl Port {
    pub fn new() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
        Self(socket)
    }

    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }

    pub fn number(&self) -> u16 {
        self.address().port()
    }
}

/// A server with a home of its own. It ends when dropped, with all that it started.
pub struct Service {
    pub url: String,
    pub process: Child,
    _home: TempDir,
    port: Port,
}

impl Service {
    /// `{PORT}` in an argument becomes the port.
    pub fn spawn(program: &str, arguments: &[&str]) -> Self {
        let (home, port) = (tempfile::tempdir().unwrap(), Port::new());
        let mut command = Command::new(program);
        command.args(arguments.iter().map(|argument| argument.replace("{PORT}", &port.number().to_string())));
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(home.path());
        command.envs(["HOME", "TMPDIR"].map(|name| (name, home.path())));
        command.envs([
            ("DBUS_SESSION_BUS_ADDRESS", "disabled:"),
            ("NO_AT_BRIDGE", "1"),
            ("GSETTINGS_BACKEND", "memory"),
        ]);
        command.envs([("LC_CTYPE", "C.UTF-8"), ("SE_AVOID_STATS", "true"), ("SE_OFFLINE", "true")]);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        let process = command.spawn().unwrap_or_else(|error| panic!("{program}: {error}; run `make development`"));
        Self { url: format!("http://{}", port.address()), process, _home: home, port }
    }

    /// chromedriver, geckodriver or WebKitWebDriver.
    pub async fn driver(engine: EngineKind) -> Self {
        let driver = match engine {
            EngineKind::Chromium => Self::spawn("chromedriver", &["--port={PORT}"]),
            EngineKind::Firefox => Self::spawn("geckodriver", &["--port={PORT}", "--websocket-port=0"]),
            EngineKind::WebKit => Self::spawn("xvfb-run", &["-a", "WebKitWebDriver", "--port={PORT}"]),
        };
        driver.listening().await;
        driver
    }

    pub async fn listening(&self) {
        eventually(|| std::net::TcpStream::connect(self.port.address()).err().map(|error| error.to_string())).await;
    }

    pub fn kill(&self) {
        // Xvfb removes its lock and socket only if it is asked to end.
        let (leader, others) = (pid_of(&self.process), descendants(pid_of(&self.process)));
        let _ = kill_process(leader, Signal::KILL);
        let _ = kill_process_group(leader, Signal::TERM);
        others.into_iter().for_each(|process| _ = kill_process(process, Signal::TERM));
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.kill();
    }
}
