//! Name look-ups and connections, behind a trait so that tests can supply their own.

use std::{
    io,
    net::{IpAddr, SocketAddr},
};

use async_trait::async_trait;
use hickory_resolver::TokioResolver;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    sync::OnceCell,
};

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

#[async_trait]
pub trait Network: Send + Sync {
    async fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>>;
    async fn dial(&self, address: SocketAddr) -> io::Result<TcpStream>;
}

/// The machine's DNS settings, hosts file and sockets.
#[derive(Default)]
pub struct SystemNetwork {
    /// Made on first use, so that a machine with no DNS settings can still reach addresses.
    dns: OnceCell<TokioResolver>,
}

#[async_trait]
impl Network for SystemNetwork {
    async fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        let dns = self.dns.get_or_try_init(|| async { TokioResolver::builder_tokio()?.build() }).await;
        match dns.map_err(io::Error::other)?.lookup_ip(name).await {
            Ok(found) => Ok(found.iter().collect()),
            Err(error) if error.is_no_records_found() => Ok(Vec::new()),
            Err(error) => Err(io::Error::other(error)),
        }
    }

    async fn dial(&self, address: SocketAddr) -> io::Result<TcpStream> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        Ok(stream)
    }
}
