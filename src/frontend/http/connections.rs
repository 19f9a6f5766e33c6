//! Accepts connections, and limits how many there are and how long one may stay silent.

use std::{
    net::IpAddr,
    sync::{Arc, Mutex},
    time::Instant,
};

use futures_util::TryFutureExt;
use http_body_util::BodyExt;
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::{request::rate_limit_key, routes::routes, server::Server};
use crate::{egress, timeouts};

const MAX_BUFFERED_BYTES: usize = 64 << 10;
/// The limit for one public address. A private one may be the reverse proxy that everybody comes through.
const MAX_PER_ADDRESS: usize = 256;

struct Connection {
    peer: IpAddr,
    closing: CancellationToken,
    state: Mutex<State>,
}

/// At a limit, connections are closed in this order. A busy one never is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    NewSince(Instant),
    IdleSince(Instant),
    Busy,
}

/// Marks a connection as busy, from a request's headers to the end of its response.
struct BusyGuard(Arc<Connection>);

/// warp's own server has no time limit on headers, and leaves Nagle's delay on.
pub async fn accept(listener: TcpListener, server: Arc<Server>) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(timeouts::later_headers()).max_buf_size(MAX_BUFFERED_BYTES);
    let mut open = Vec::new();
    loop {
        let (stream, peer) = egress::next_connection(&listener).await;
        let peer = peer.ip().to_canonical();
        let Some(connection) = admit(&mut open, peer, server.settings.limits.max_connections) else {
            tracing::debug!("a connection from {peer} was dropped, as all others are busy (--max-connections)");
            continue;
        };
        let (routes, served) =
            (TowerToHyperService::new(warp::service(routes(server.clone(), peer))), connection.clone());
        let service = service_fn(move |request| {
            let guard = BusyGuard::begin(&served);
            // The body owns the guard. Unlike other wrappers, `map_err` keeps its length known.
            routes.call(request).map_ok(|response| response.map(|body| body.map_err(move |error| guard.pass(error))))
        });
        let serving = http.serve_connection(TokioIo::new(stream), service);
        tokio::spawn(async move {
            let _closed = connection.closing.clone().drop_guard();
            tokio::select! {
                biased;
                _ = serving => {}
                () = connection.closing.cancelled() => {}
                () = connection.stays_silent() => {}
            }
        });
    }
}

/// At a limit, closes an idle connection to accept the new one, so that holding connections open keeps nobody out.
fn admit(open: &mut Vec<Arc<Connection>>, peer: IpAddr, most: usize) -> Option<Arc<Connection>> {
    open.retain(|connection| !connection.closing.is_cancelled());
    let (is_public, peer) = (egress::is_public(peer), rate_limit_key(peer));
    let is_at_own_limit = is_public && open.iter().filter(|other| other.peer == peer).count() >= MAX_PER_ADDRESS;
    if is_at_own_limit || open.len() >= most {
        let candidates = open.iter().filter(|other| !is_at_own_limit || other.peer == peer);
        candidates.min_by_key(|other| other.state()).filter(|other| other.state() != State::Busy)?.closing.cancel();
    }
    let state = Mutex::new(State::NewSince(Instant::now()));
    open.push(Arc::new(Connection { peer, closing: CancellationToken::new(), state }));
    open.last().cloned()
}

impl Connection {
    fn state(&self) -> State {
        *self.state.lock().unwrap()
    }

    async fn stays_silent(&self) {
        tokio::time::sleep(timeouts::first_headers()).await;
        if !matches!(self.state(), State::NewSince(_)) {
            std::future::pending().await
        }
    }
}

impl BusyGuard {
    fn begin(connection: &Arc<Connection>) -> Self {
        *connection.state.lock().unwrap() = State::Busy;
        Self(connection.clone())
    }

    fn pass<T>(&self, value: T) -> T {
        value
    }
}

impl Drop for BusyGuard {
    fn drop(&mut self) {
        *self.0.state.lock().unwrap() = State::IdleSince(Instant::now());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_public_address_makes_room_among_its_own() {
        let mut open = Vec::new();
        let mut connect = |peer: &str| admit(&mut open, peer.parse().unwrap(), 1000);
        let bystander = connect("11.0.0.2").unwrap();
        let own: Vec<_> = (0..MAX_PER_ADDRESS).map(|_| connect("11.0.0.1").unwrap()).collect();
        let mut guards: Vec<_> = own.iter().map(BusyGuard::begin).collect();
        assert!(connect("11.0.0.1").is_none());
        guards.pop();
        assert!(connect("11.0.0.1").is_some() && own.last().unwrap().closing.is_cancelled());
        assert!((0..=MAX_PER_ADDRESS).all(|_| connect("10.0.0.1").is_some()) && !bystander.closing.is_cancelled());
    }
}
