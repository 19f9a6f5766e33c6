//! The user's own proxy, given with `--proxy`.

use std::str::FromStr;

use base64::{Engine, prelude::BASE64_STANDARD};
use http_body_util::Empty;
use hyper::{
    Request, StatusCode,
    body::Bytes,
    header::{HOST, HeaderValue, PROXY_AUTHORIZATION},
};
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use secrecy::{ExposeSecret, SecretString};
use tokio::net::TcpStream;
use tokio_socks::tcp::Socks5Stream;
use url::Url;

use super::{Cause, Endpoint, HostPattern, network::Stream};

/// A proxy of the user's, through which ours sends whatever `bypass` doesn't match.
#[derive(Clone, Debug)]
pub struct Upstream {
    pub(super) protocol: Protocol,
    pub(super) endpoint: Endpoint,
    credentials: Option<(String, SecretString)>,
    pub bypass: Vec<HostPattern>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protocol {
    Http,
    Socks5,
}

impl FromStr for Upstream {
    /// Never repeats the text, which may hold a password.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = |cause: &str| format!("{cause}; write http://[user:password@]host:port or socks5://…");
        let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("http://{}", text.trim())) };
        let url = url.map_err(|error| wrong(&error.to_string()))?;
        let (protocol, default_port) = match url.scheme() {
            "http" => (Protocol::Http, 80),
            "socks5" | "socks5h" => (Protocol::Socks5, 1080),
            other => return Err(wrong(&format!("{other} proxies are not supported"))),
        };
        if !matches!(&url[url::Position::BeforePath..], "" | "/") {
            return Err(wrong("a proxy's address has no path"));
        }
        let endpoint = url.host_str().and_then(|host| Endpoint::new(host, url.port().unwrap_or(default_port)));
        let decode = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let credentials = (!url.username().is_empty() || url.password().is_some())
            .then(|| (decode(url.username()), decode(url.password().unwrap_or_default()).into()));
        Ok(Self { protocol, endpoint: endpoint.ok_or_else(|| wrong("invalid host"))?, credentials, bypass: Vec::new() })
    }
}

impl Upstream {
    pub(super) fn carries(&self, endpoint: &Endpoint) -> bool {
        !self.bypass.iter().any(|pattern| pattern.matches(endpoint))
    }

    pub(super) fn authorization(&self) -> Option<HeaderValue> {
        let (user, password) = self.credentials.as_ref()?;
        let encoded = BASE64_STANDARD.encode(format!("{user}:{}", password.expose_secret()));
        let mut value = HeaderValue::try_from(format!("Basic {encoded}")).expect("base64 is a valid header value");
        value.set_sensitive(true);
        Some(value)
    }

    /// Asks the proxy at the other end of `stream` for a connection to `target`, a `host:port`.
    pub(super) async fn tunnel(&self, stream: TcpStream, target: &str) -> Result<Box<dyn Stream>, Cause> {
        let tunnel = match (self.protocol, &self.credentials) {
            (Protocol::Http, _) => return self.http_tunnel(stream, target).await,
            (Protocol::Socks5, Some((user, password))) => {
                Socks5Stream::connect_with_password_and_socket(stream, target, user, password.expose_secret()).await
            }
            (Protocol::Socks5, None) => Socks5Stream::connect_with_socket(stream, target).await,
        };
        Ok(Box::new(tunnel.map_err(failed)?))
    }

    async fn http_tunnel(&self, stream: TcpStream, target: &str) -> Result<Box<dyn Stream>, Cause> {
        let request = Request::connect(target).header(HOST, target).body(Empty::<Bytes>::new());
        let mut request = request.map_err(|error| Cause::Malformed(error.to_string()))?;
        request.headers_mut().extend(self.authorization().map(|value| (PROXY_AUTHORIZATION, value)));
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(stream)).await.map_err(failed)?;
        tokio::spawn(connection.with_upgrades());
        let response = sender.send_request(request).await.map_err(failed)?;
        if !response.status().is_success() {
            return Err(refused_with(response.status()));
        }
        Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await.map_err(failed)?)))
    }
}

pub(super) fn refused_with(status: StatusCode) -> Cause {
    Cause::Upstream(format!("answered {status}"))
}

fn failed(error: impl std::error::Error) -> Cause {
    Cause::Upstream(format!("failed: {error}"))
}
