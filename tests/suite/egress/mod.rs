//! The egress proxy, on a made-up network: no name is looked up, and no address but a test's own server is dialled.

mod browsers;
mod proxy;
mod upstream;

use std::{
    collections::VecDeque,
    io,
    net::{IpAddr, SocketAddr},
    sync::{Arc, Mutex},
};

use async_trait::async_trait;
use browser_mcp::egress::{self, Cause, Policy, Proxy, Upstream};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

/// Stands for a public address in the made-up network.
const PUBLIC: &str = "11.0.0.1";

#[derive(Default)]
struct Network {
    /// The answers to the next look-ups, whatever their names.
    answers: Mutex<VecDeque<Vec<IpAddr>>>,
    /// Which of the test's servers answers at an address. Every other refuses.
    routes: Vec<(SocketAddr, SocketAddr)>,
    dialled: Mutex<Vec<String>>,
}

impl Network {
    fn new(answers: &[&str], routes: &[(&str, &str)]) -> Arc<Self> {
        let addresses = |answer: &&str| answer.split(' ').map(|address| address.parse().unwrap()).collect();
        let routes = routes.iter().map(|(from, to)| (from.parse().unwrap(), to.parse().unwrap())).collect();
        Arc::new(Self { answers: Mutex::new(answers.iter().map(addresses).collect()), routes, ..Self::default() })
    }

    async fn proxy(self: &Arc<Self>, policy: Policy, upstream: Option<Upstream>) -> Proxy {
        Proxy::start(policy, upstream, self.clone()).await.unwrap()
    }

    fn dialled(&self) -> Vec<String> {
        self.dialled.lock().unwrap().clone()
    }
}

#[async_trait]
impl egress::Network for Network {
    async fn resolve(&self, _name: &str) -> io::Result<Vec<IpAddr>> {
        Ok(self.answers.lock().unwrap().pop_front().unwrap_or_default())
    }

    async fn dial(&self, address: SocketAddr) -> io::Result<TcpStream> {
        self.dialled.lock().unwrap().push(address.to_string());
        match self.routes.iter().find(|(from, _)| *from == address) {
            Some((_, server)) => TcpStream::connect(server).await,
            None => Err(io::ErrorKind::ConnectionRefused.into()),
        }
    }
}

fn open_policy() -> Policy {
    Policy { allow_private_network: true, ..Policy::default() }
}

fn authority(url: &str) -> String {
    url::Url::parse(url).unwrap().authority().to_owned()
}

fn cause(proxy: &Proxy, url: &str) -> Option<Cause> {
    proxy.failure(url).map(|failure| failure.cause)
}

/// One end of an HTTP connection, byte for byte.
struct Wire(BufReader<TcpStream>);

impl Wire {
    async fn to(proxy: &Proxy) -> Self {
        Self(BufReader::new(TcpStream::connect(proxy.url().authority()).await.unwrap()))
    }

    async fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.write_all(bytes.as_ref()).await.unwrap();
    }

    async fn bytes(&mut self, count: usize) -> Vec<u8> {
        let mut bytes = vec![0; count];
        self.0.read_exact(&mut bytes).await.unwrap();
        bytes
    }

    /// The next head and body; empty if the other end hung up.
    async fn message(&mut self) -> String {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") && self.0.read_line(&mut head).await.is_ok_and(|count| count > 0) {}
        let length = head.lines().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        head + str::from_utf8(&self.bytes(length.unwrap_or(0)).await).unwrap()
    }

    async fn ask(&mut self, method: &str, target: &str) -> String {
        self.send(format!("{method} {target} HTTP/1.1\r\nHost: wrong.test\r\n\r\n")).await;
        self.message().await
    }
}
