//! Serves the pages on loopback, for a server that otherwise speaks only stdio.

use std::{io, net::Ipv4Addr};

use hyper::{header, server::conn::http1};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{net::TcpListener, task::JoinSet};
use warp::{Filter, reply::Response};

use crate::{
    egress::{OwnPort, Policy, next_connection},
    web::{Body, Request, requests},
};

pub struct Listener {
    port: u16,
    _accepting: JoinSet<()>,
    _reserved: OwnPort,
}

impl Listener {
    pub async fn start<F>(
        answer: impl Fn(Request, Body) -> F + Clone + Send + Sync + 'static,
        policy: &Policy,
    ) -> io::Result<Self>
    where
        F: Future<Output = Response> + Send + 'static,
    {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let routes = requests(address.ip()).then(answer);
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
