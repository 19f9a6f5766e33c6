//! Every name under `.test`, over http and https, served by one [`Site`]. No name is looked up.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{IpAddr, Ipv4Addr, SocketAddr},
    sync::{Arc, Mutex},
};

use async_trait::async_trait;
use browser_mcp::egress::{self, Policy, Proxy};
use rustls::{
    ServerConfig, ServerConnection, StreamOwned,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio::{
    net::{TcpListener, TcpStream},
    process::Command,
    task::JoinSet,
};

use crate::support::Site;

pub struct Web {
    proxy: Proxy,
    bodies: Arc<Mutex<Vec<String>>>,
    _accepting: JoinSet<()>,
}

struct Network {
    plain: SocketAddr,
    secure: SocketAddr,
}

#[async_trait]
impl egress::Network for Network {
    async fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        Ok(name.ends_with(".test").then_some(Ipv4Addr::LOCALHOST.into()).into_iter().collect())
    }

    async fn dial(&self, address: SocketAddr) -> io::Result<TcpStream> {
        match address.port() {
            80 => TcpStream::connect(self.plain).await,
            443 => TcpStream::connect(self.secure).await,
            _ => Err(io::ErrorKind::ConnectionRefused.into()),
        }
    }
}

async fn own_certificate() -> Arc<ServerConfig> {
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=shop.test \
        -addext subjectAltName=DNS:shop.test -addext basicConstraints=CA:FALSE -keyout -";
    let pem = Command::new("openssl").args(arguments.split_whitespace()).output().await.unwrap().stdout;
    let (certificate, key) = (CertificateDer::from_pem_slice(&pem), PrivateKeyDer::from_pem_slice(&pem));
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but is the only provider built")]
    let config = ServerConfig::builder().with_no_client_auth();
    Arc::new(config.with_single_cert(vec![certificate.unwrap()], key.unwrap()).unwrap())
}

/// Passes one request on, and notes its body.
fn relay(client: impl Read + Write, site: SocketAddr, bodies: &Mutex<Vec<String>>) -> io::Result<()> {
    let (mut client, mut head, mut length) = (BufReader::new(client), String::new(), 0);
    for line in client.by_ref().lines() {
        let line = line?;
        match line.to_lowercase().split_once(": ") {
            _ if line.is_empty() => break,
            Some(("connection", _)) => continue,
            Some(("content-length", value)) => length = value.parse().unwrap(),
            _ => {}
        }
        head.extend([&line, "\r\n"]);
    }
    let mut body = vec![0; length];
    client.read_exact(&mut body)?;
    bodies.lock().unwrap().extend((length > 0).then(|| String::from_utf8_lossy(&body).into_owned()));
    let mut server = std::net::TcpStream::connect(site)?;
    server.write_all(&[head.as_bytes(), b"Connection: close\r\n\r\n", &body].concat())?;
    io::copy(&mut server, client.get_mut())?;
    client.get_mut().flush()
}

impl Web {
    pub async fn of(site: &Site) -> Self {
        let (config, listener) = (own_certificate().await, TcpListener::bind("127.0.0.1:0").await.unwrap());
        let plain = site.url("").replace("http://", "").parse().unwrap();
        let network = Arc::new(Network { plain, secure: listener.local_addr().unwrap() });
        let (bodies, mut accepting) = (Arc::<Mutex<Vec<String>>>::default(), JoinSet::new());
        let seen = bodies.clone();
        accepting.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let (client, seen) = (client.into_std().unwrap(), seen.clone());
                client.set_nonblocking(false).unwrap();
                let client = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), client);
                std::thread::spawn(move || relay(client, plain, &seen));
            }
        });
        let policy = Policy { allow_private_network: true, ..Policy::default() };
        let proxy = Proxy::start(policy, None, network).await.unwrap();
        Self { proxy, bodies, _accepting: accepting }
    }

    /// For `--proxy`.
    pub fn proxy_url(&self) -> &str {
        self.proxy.url().as_str()
    }

    /// Of the requests that came over https.
    pub fn bodies(&self) -> Vec<String> {
        self.bodies.lock().unwrap().clone()
    }
}
