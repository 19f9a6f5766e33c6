//! Serves the pages on loopback, for a server that otherwise speaks only stdio.

use std::{io, net::Ipv4Addr};

use futures_util::future::{FutureExt, OptionFuture};
use hyper::{StatusCode, header, server::conn::http1};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{net::TcpListener, task::JoinSet};
use warp::{Filter, Reply, reply::Response};

use super::{LinkRequest, link_requests};
use crate::egress::{OwnPort, Policy, next_connection};

pub struct Listener {
    port: u16,
    _accepting: JoinSet<()>,
    _reserved: OwnPort,
}

impl Listener {
    /// `answer` gives `None` once the server is stopping.
    pub async fn start<F>(
        answer: impl Fn(LinkRequest) -> Option<F> + Clone + Send + Sync + 'static,
        policy: &Policy,
    ) -> io::Result<Self>
    where
        F: Future<Output = Response> + Send + 'static,
    {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let routes = link_requests().then(move |request: LinkRequest| {
            let answer = OptionFuture::from(names_loopback(&request).then(|| answer(request)).flatten());
            answer.map(|response| response.unwrap_or_else(|| StatusCode::FORBIDDEN.into_response()))
        });
        let routes = routes.with(warp::reply::with::header(header::CACHE_CONTROL, "no-store")).boxed();
        let mut accepting = JoinSet::new();
        accepting.spawn(async move {
            loop {
                let (stream, _) = next_connection(&listener).await;
                let service = TowerToHyperService::new(warp::service(routes.clone()));
                tokio::spawn(
                    http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service),
                );
            }
        });
        Ok(Self { port: address.port(), _accepting: accepting, _reserved: policy.own_ports.reserve(address) })
    }

    pub fn url(&self) -> String {
        format!("http://{}:{}/", Ipv4Addr::LOCALHOST, self.port)
    }
}

/// Any port will do, for a tunnel from another machine.
fn names_loopback(request: &LinkRequest) -> bool {
    let url = request.header(header::HOST).and_then(|host| format!("http://{host}").parse().ok());
    url.is_some_and(|url| engines::is_loopback(&url))
}
