//! Forwards the HTTP requests of one connection from a browser.

use std::sync::Arc;

use http_body_util::{Either, Empty};
use hyper::{
    HeaderMap, Method, Request, Response, StatusCode, Uri, Version,
    body::{Bytes, Incoming},
    client::conn::http1::{self as client, SendRequest},
    header::{CONNECTION, HOST, HeaderValue, PROXY_AUTHORIZATION, UPGRADE},
    server::conn::http1 as server,
    service::service_fn,
    upgrade::{self, OnUpgrade},
};
use hyper_util::rt::TokioIo;
use tokio::{net::TcpStream, sync::Mutex};

use super::{
    Cause, Endpoint, Upstream,
    connect::{Connector, Purpose},
    network::Stream,
    upstream::refused_with,
};

/// hyper's default of 100 is below what browsers take.
const MAX_HEADERS: usize = 500;

type Reply = Response<Either<Incoming, Empty<Bytes>>>;

pub async fn serve(stream: TcpStream, connector: Arc<Connector>) {
    let client = Mutex::new(Client { connector: &connector, connection: None, tunnel: None });
    let service = service_fn(|request| async { client.lock().await.answer(request).await });
    let mut http = server::Builder::new();
    http.preserve_header_case(true).auto_date_header(false).max_headers(MAX_HEADERS);
    let _ = http.serve_connection(TokioIo::new(stream), service).with_upgrades().await;

    if let Some((browser, mut site)) = client.into_inner().tunnel
        && let Ok(browser) = browser.await
    {
        let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(browser), &mut site).await;
    }
}

struct Client<'a> {
    connector: &'a Connector,
    /// The connection that the last request took, for the next one to the same place.
    connection: Option<SiteConnection<'a>>,
    /// The two ends to join once HTTP is over.
    tunnel: Option<(OnUpgrade, Box<dyn Stream>)>,
}

struct SiteConnection<'a> {
    target: Endpoint,
    sender: SendRequest<Incoming>,
    relay: Option<&'a Upstream>,
}

impl<'a> Client<'a> {
    /// An error closes the connection. An error response would be taken for the site's own: in WebKit, even one to CONNECT.
    async fn answer(&mut self, request: Request<Incoming>) -> Result<Reply, Cause> {
        let is_connect = request.method() == Method::CONNECT;
        let Some(target) = target_of(request.uri(), is_connect) else {
            return Ok(empty(StatusCode::BAD_REQUEST));
        };
        let reply =
            if is_connect { self.open_tunnel(request, &target).await } else { self.forward(request, &target).await };
        self.connector.record_outcome(&target, reply.as_ref().err());
        reply
    }

    async fn open_tunnel(&mut self, request: Request<Incoming>, target: &Endpoint) -> Result<Reply, Cause> {
        let site = self.connector.connect(target, Purpose::Tunnel).await?;
        self.tunnel = Some((upgrade::on(request), site.stream));
        Ok(empty(StatusCode::OK))
    }

    async fn forward(&mut self, mut request: Request<Incoming>, target: &Endpoint) -> Result<Reply, Cause> {
        let browser = request.headers().contains_key(UPGRADE).then(|| upgrade::on(&mut request));
        let mut connection =
            self.connection_to(target, if browser.is_some() { Purpose::Tunnel } else { Purpose::PlainHttp }).await?;
        drop_hop_headers(request.headers_mut(), browser.is_some());
        set_target(&mut request, connection.relay)?;

        let mut response = connection.sender.send_request(request).await.map_err(connection_failed)?;
        let switched = response.status() == StatusCode::SWITCHING_PROTOCOLS;
        if connection.relay.is_some() && response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED {
            return Err(refused_with(response.status()));
        }
        match browser {
            Some(browser) if switched => {
                let site = upgrade::on(&mut response).await.map_err(connection_failed)?;
                self.tunnel = Some((browser, Box::new(TokioIo::new(site))));
            }
            _ => self.connection = Some(connection),
        }
        drop_hop_headers(response.headers_mut(), switched);
        *response.version_mut() = Version::HTTP_11;
        Ok(response.map(Either::Left))
    }

    async fn connection_to(&mut self, target: &Endpoint, purpose: Purpose) -> Result<SiteConnection<'a>, Cause> {
        if let Some(mut connection) =
            self.connection.take().filter(|connection| connection.target == *target && purpose == Purpose::PlainHttp)
            && connection.sender.ready().await.is_ok()
        {
            return Ok(connection);
        }
        let site = self.connector.connect(target, purpose).await?;
        // As lenient as a browser, which would otherwise be the one reading.
        let mut http = client::Builder::new();
        http.preserve_header_case(true)
            .max_headers(MAX_HEADERS)
            .allow_spaces_after_header_name_in_responses(true)
            .allow_obsolete_multiline_headers_in_responses(true)
            .ignore_invalid_headers_in_responses(true);
        let (sender, driver) = http.handshake(TokioIo::new(site.stream)).await.map_err(connection_failed)?;
        tokio::spawn(driver.with_upgrades());
        Ok(SiteConnection { target: target.clone(), sender, relay: site.relay })
    }
}

fn target_of(uri: &Uri, is_connect: bool) -> Option<Endpoint> {
    let port = match uri.scheme_str() {
        None if is_connect => uri.port_u16()?,
        Some("http" | "ws") if !is_connect => uri.port_u16().unwrap_or(80),
        _ => return None,
    };
    Endpoint::new(uri.host()?, port)
}

/// Makes a request name the site that was checked, in the form that its next hop expects.
fn set_target(request: &mut Request<Incoming>, relay: Option<&Upstream>) -> Result<(), Cause> {
    let uri = request.uri().clone();
    let host = uri.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default();
    let host = HeaderValue::from_str(host).map_err(|error| Cause::Malformed(error.to_string()))?;
    request.headers_mut().insert(HOST, host);
    match relay {
        Some(relay) => request.headers_mut().extend(relay.authorization().map(|value| (PROXY_AUTHORIZATION, value))),
        None => *request.uri_mut() = uri.path_and_query().cloned().map(Uri::from).unwrap_or_default(),
    }
    Ok(())
}

fn drop_hop_headers(headers: &mut HeaderMap, upgrading: bool) {
    for name in ["proxy-connection", "proxy-authorization", "proxy-authenticate", "keep-alive"] {
        headers.remove(name);
    }
    if !upgrading {
        headers.remove(CONNECTION);
        headers.remove(UPGRADE);
    }
}

fn empty(status: StatusCode) -> Reply {
    let mut reply = Response::new(Either::Right(Empty::new()));
    *reply.status_mut() = status;
    reply
}

fn connection_failed(error: hyper::Error) -> Cause {
    Cause::Connection(error.to_string())
}
