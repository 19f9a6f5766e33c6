//! An HTTPS server whose certificate no browser trusts.

use std::{io, path::Path, process::Stdio};

use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    net::{TcpListener, TcpStream},
    process::Command,
    task::JoinSet,
};

/// Answers every request with OpenSSL's status page, which mentions `s_server`, until it is dropped.
pub struct SelfSignedSite {
    url: String,
    _server: JoinSet<()>,
}

fn openssl(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new("openssl");
    command.args(arguments.split_whitespace()).current_dir(folder).kill_on_drop(true);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    command
}

/// A server takes one connection at a time, and browsers open spare ones, so each connection gets its own.
async fn serve(mut client: TcpStream, mut server: Command) -> io::Result<()> {
    let mut server = server.spawn()?;
    let mut lines = BufReader::new(server.stdout.as_mut().unwrap()).lines();
    loop {
        let line = lines.next_line().await?.expect("openssl s_server did not start");
        if let Some(address) = line.strip_prefix("ACCEPT ") {
            return tokio::io::copy_bidirectional(&mut client, &mut TcpStream::connect(address).await?).await.map(drop);
        }
    }
}

impl SelfSignedSite {
    pub async fn start() -> Self {
        let keys = TempDir::new().unwrap();
        let make_keys = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=127.0.0.1 \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -keyout key.pem -out cert.pem";
        assert!(openssl(keys.path(), make_keys).status().await.expect("openssl is needed").success());

        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("https://{}/", listener.local_addr().unwrap());
        let mut server = JoinSet::new();
        server.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                let arguments = "s_server -www -accept 127.0.0.1:0 -key key.pem -cert cert.pem";
                connections.spawn(serve(client, openssl(keys.path(), arguments)));
            }
        });
        Self { url, _server: server }
    }

    pub fn url(&self) -> String {
        self.url.clone()
    }
}
