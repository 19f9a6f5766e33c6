//! An HTTPS server whose certificate no browser trusts.

use std::process::Stdio;

use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

/// Answers every request with OpenSSL's status page, which mentions `s_server`, until it is dropped.
pub struct SelfSignedSite {
    url: String,
    _server: Child,
    _keys: TempDir,
}

impl SelfSignedSite {
    pub async fn start() -> Self {
        let keys = TempDir::new().unwrap();
        let openssl = |arguments: &str| {
            let mut command = Command::new("openssl");
            command.args(arguments.split_whitespace()).current_dir(&keys).kill_on_drop(true);
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
            command
        };
        let make_keys = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=127.0.0.1 \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -keyout key.pem -out cert.pem";
        assert!(openssl(make_keys).status().await.expect("openssl is needed").success());

        let mut server = openssl("s_server -www -accept 127.0.0.1:0 -key key.pem -cert cert.pem").spawn().unwrap();
        let mut lines = BufReader::new(server.stdout.as_mut().unwrap()).lines();
        let url = loop {
            let line = lines.next_line().await.unwrap().expect("openssl s_server did not start");
            if let Some(address) = line.strip_prefix("ACCEPT ") {
                break format!("https://{address}/");
            }
        };
        Self { url, _server: server, _keys: keys }
    }

    pub fn url(&self) -> String {
        self.url.clone()
    }
}
