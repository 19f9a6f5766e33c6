//! Serves the pages on loopback, for a server that otherwise speaks only stdio.

use std::{io, net::Ipv4Addr, sync::Weak};

use hyper::{StatusCode, header, server::conn::http1};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{net::TcpListener, task::JoinSet};
use warp::{Filter, Reply};

use super::{HumanLinks, LinkRequest, link_requests};
use crate::egress::{OwnPort, Policy, next_connection};

pub struct Listener {
    port: u16,
    _accepting: JoinSet<()>,
    _reserved: OwnPort,
}

impl Listener {
    pub async fn start(human_links: Weak<HumanLinks>, policy: &Policy) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let routes = link_requests().then(move |request: LinkRequest| {
            let human_links = human_links.upgrade().filter(|_| names_loopback(&request));
            async move {
                match human_links {
                    Some(human_links) => human_links.answer(request).await,
                    None => StatusCode::FORBIDDEN.into_response(),
                }
            }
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
