use std::{
    collections::VecDeque,
    fmt, io,
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::{
    net::{TcpListener, TcpStream},
    task::JoinSet,
};
use url::{Host, Url};

use super::{CannotOpen, Cause, Dialer, Endpoint, OwnPort, Policy, Resolver, Upstream, connect::Connector, forward};

/// An HTTP proxy. It looks each name up once, checks the addresses, and dials only those.
/// Dropping it closes its connections.
pub struct Proxy {
    url: Url,
    failures: Arc<Failures>,
    _accepting: JoinSet<()>,
    _port: OwnPort,
}

impl Proxy {
    /// On a free port of loopback.
    pub async fn start(
        policy: Policy,
        upstream: Option<Upstream>,
        resolver: Arc<dyn Resolver>,
        dialer: Arc<dyn Dialer>,
    ) -> io::Result<Self> {
        let loopback = Endpoint { host: Host::Ipv4(Ipv4Addr::LOCALHOST), port: 0 };
        Self::start_at(&loopback, policy, upstream, resolver, dialer).await
    }

    pub(super) async fn start_at(
        place: &Endpoint,
        policy: Policy,
        upstream: Option<Upstream>,
        resolver: Arc<dyn Resolver>,
        dialer: Arc<dyn Dialer>,
    ) -> io::Result<Self> {
        let listener = TcpListener::bind(place.to_string()).await?;
        let address = listener.local_addr()?;
        let port = policy.own_ports.reserve(address);
        let failures = Arc::<Failures>::default();
        let mut accepting = JoinSet::new();
        accepting.spawn(accept(listener, Arc::new(Connector { policy, upstream, resolver, dialer }), failures.clone()));
        let url = Url::parse(&format!("http://{}:{}", place.host, address.port())).map_err(io::Error::other)?;
        Ok(Self { url, failures, _accepting: accepting, _port: port })
    }

    /// For [`engines::ContextOptions::proxy`].
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Why the last request to this URL's host and port did not get through, if it didn't. A browser sees only a
    /// network error.
    pub fn failure(&self, url: &str) -> Option<CannotOpen> {
        let endpoint = Endpoint::of(&Url::parse(url).ok()?)?;
        let failures = self.failures.0.lock().unwrap();
        let (_, cause) = failures.iter().find(|(failed, _)| *failed == endpoint)?;
        Some(CannotOpen::new(url, cause.clone()))
    }
}

impl fmt::Debug for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Proxy({})", self.url)
    }
}

async fn accept(listener: TcpListener, connector: Arc<Connector>, failures: Arc<Failures>) {
    let mut clients = JoinSet::new();
    loop {
        tokio::select! {
            (client, _) = next_connection(&listener) => drop(clients.spawn(forward::serve(client, connector.clone(), failures.clone()))),
            Some(_) = clients.join_next() => {}
        }
    }
}

pub async fn next_connection(listener: &TcpListener) -> (TcpStream, SocketAddr) {
    loop {
        match listener.accept().await {
            Ok((stream, peer)) => {
                let _ = stream.set_nodelay(true);
                return (stream, peer);
            }
            Err(error) => {
                // Out of file descriptors, most likely: trying again at once would spin.
                tracing::warn!("a connection could not be accepted: {error}");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

/// The endpoints whose last request failed, oldest first.
#[derive(Default)]
pub(super) struct Failures(Mutex<VecDeque<(Endpoint, Cause)>>);

impl Failures {
    const KEPT: usize = 256;

    pub fn record(&self, endpoint: &Endpoint, failure: Option<&Cause>) {
        let mut failures = self.0.lock().unwrap();
        failures.retain(|(failed, _)| failed != endpoint);
        if let Some(cause) = failure {
            tracing::debug!("no request to {endpoint}: {cause}");
            if failures.len() == Self::KEPT {
                failures.pop_front();
            }
            failures.push_back((endpoint.clone(), cause.clone()));
        }
    }
}
