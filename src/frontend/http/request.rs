//! What the routes read of a request, and how they turn one down.

use std::{
    net::{IpAddr, Ipv6Addr},
    time::Duration,
};

use futures_util::{StreamExt, stream::BoxStream};
use hyper::{
    HeaderMap, Method, StatusCode,
    body::Bytes,
    header::{self, AsHeaderName, HeaderName, HeaderValue},
};
use serde_json::{Value, json};
use url::Url;
use warp::{Reply, reply::Response};

use super::places::Place;
use crate::{egress, timeouts, web::Page};

/// A stranger may send only small bodies, and must not hold a connection long with one.
const SMALL_BODY_BYTES: usize = 64 << 10;

pub type Answer = Result<Response, Refusal>;

pub struct Request {
    pub method: Method,
    pub headers: HeaderMap,
    pub peer: IpAddr,
}

pub struct Body(pub BoxStream<'static, Result<Bytes, warp::Error>>);

impl Request {
    pub fn header(&self, name: impl AsHeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().map(str::trim).filter(|value| !value.is_empty())
    }

    pub fn accepts(&self, media_type: &str) -> bool {
        let values = self.headers.get_all(header::ACCEPT).iter().filter_map(|value| value.to_str().ok());
        values.flat_map(|value| value.split([',', ';'])).any(|part| part.trim().eq_ignore_ascii_case(media_type))
    }

    /// For an answer in the sender's language.
    pub fn page(&self) -> Page {
        Page::new(self.header(header::ACCEPT_LANGUAGE))
    }

    /// A gateway may use one of the two headers for itself, so either may hold ours.
    pub fn tokens(&self) -> Vec<&str> {
        let authorization = self.header(header::AUTHORIZATION).map(|value| match value.split_once(' ') {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => token.trim(),
            _ => value,
        });
        authorization.into_iter().chain(self.header("x-api-key")).collect()
    }

    /// The address that the client used, by its own word.
    pub fn addressed_to(&self) -> Option<Url> {
        let scheme = if self.header("x-forwarded-proto") == Some("https") { "https" } else { "http" };
        let host = self.header(header::HOST).filter(|host| !host.contains(['/', '\\', '@', '?', '#']))?;
        Url::parse(&format!("{scheme}://{host}")).ok()
    }

    /// It came straight from this machine, not through a proxy on it or from a page whose name points here.
    pub fn is_local(&self) -> bool {
        let forwards = |name: &HeaderName| {
            name.as_str().starts_with("x-forwarded-") || ["forwarded", "via", "x-real-ip"].contains(&name.as_str())
        };
        self.peer.is_loopback()
            && self.addressed_to().is_some_and(|url| engines::is_loopback(&url))
            && !self.headers.keys().any(forwards)
    }

    /// Whom limits are counted against. Only a nearby proxy is believed, and only in the entry that it added.
    pub fn sender(&self) -> IpAddr {
        let forwarded = || {
            self.headers
                .get_all("x-forwarded-for")
                .iter()
                .next_back()?
                .to_str()
                .ok()?
                .rsplit(',')
                .next()?
                .trim()
                .parse()
                .ok()
        };
        subscriber(forwarded().filter(|_| !egress::is_public(self.peer)).unwrap_or(self.peer))
    }

    pub async fn read(
        &self,
        Body(mut chunks): Body,
        most_bytes: usize,
        mut place: Option<&mut Place>,
    ) -> Result<Bytes, Refusal> {
        let too_large = || {
            let limit = if most_bytes >= 1 << 20 {
                format!("{} MB", most_bytes >> 20)
            } else {
                format!("{} KB", most_bytes >> 10)
            };
            Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, format!("The body is over the limit of {limit}"))
        };
        let mut make_room = |size| match &mut place {
            _ if size > most_bytes => Err(too_large()),
            Some(place) => place.grow_to(size),
            None => Ok(()),
        };
        make_room(self.header(header::CONTENT_LENGTH).and_then(|length| length.parse().ok()).unwrap_or(0))?;
        let reading = async {
            let mut bytes = Vec::new();
            while let Some(chunk) = chunks.next().await {
                bytes.extend_from_slice(
                    &chunk.map_err(|_| Refusal::new(StatusCode::BAD_REQUEST, "The body is incomplete"))?,
                );
                make_room(bytes.len())?;
            }
            let start = if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
            Ok(Bytes::from(bytes).slice(start..))
        };
        let limit =
            if most_bytes > SMALL_BODY_BYTES { timeouts::request_body() } else { timeouts::small_request_body() };
        let too_slow =
            |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, format!("The body took over {} s", limit.as_secs()));
        tokio::time::timeout(limit, reading).await.map_err(too_slow)?
    }
}

/// One subscriber has a whole /64.
pub fn subscriber(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[derive(Debug)]
pub struct Refusal {
    pub status: StatusCode,
    pub message: String,
    header: Option<(HeaderName, HeaderValue)>,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), header: None }
    }

    pub fn unauthorized(message: &str) -> Self {
        let header = Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")));
        Self { header, ..Self::new(StatusCode::UNAUTHORIZED, message) }
    }

    pub fn with_challenge(self, challenge: &str) -> Self {
        Self { header: Some((header::WWW_AUTHENTICATE, challenge.parse().expect("a valid header"))), ..self }
    }

    pub fn too_many(message: String, wait: Duration) -> Self {
        let header = Some((header::RETRY_AFTER, wait.as_secs().max(1).into()));
        Self { header, ..Self::new(StatusCode::TOO_MANY_REQUESTS, message) }
    }

    pub fn method(allowed: &'static str) -> Self {
        let header = Some((header::ALLOW, HeaderValue::from_static(allowed)));
        Self { header, ..Self::new(StatusCode::METHOD_NOT_ALLOWED, format!("This address takes {allowed}")) }
    }

    pub fn into_json(self) -> Response {
        self.with_body(&json!({ "error": self.message }))
    }

    pub fn into_json_rpc(self) -> Response {
        // The codes that the TypeScript SDK's server gives.
        let code = if self.status == StatusCode::NOT_FOUND { -32001 } else { -32000 };
        self.with_body(&json!({ "jsonrpc": "2.0", "id": null, "error": { "code": code, "message": self.message } }))
    }

    fn with_body(&self, body: &Value) -> Response {
        let mut response = json_response(self.status, body);
        response.headers_mut().extend(self.header.clone());
        response
    }
}

pub fn json_response(status: StatusCode, body: &Value) -> Response {
    warp::reply::with_status(warp::reply::json(body), status).into_response()
}

/// The values are ours, and valid in a header.
pub fn with_headers<const N: usize>(reply: impl Reply, headers: [(HeaderName, &str); N]) -> Response {
    let mut response = reply.into_response();
    for (name, value) in headers {
        response.headers_mut().insert(name, value.parse().expect("a valid header"));
    }
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(peer: &str, headers: &[(&'static str, &str)]) -> Request {
        let headers = headers.iter().map(|&(name, value)| (HeaderName::from_static(name), value.parse().unwrap()));
        Request { method: Method::GET, headers: headers.collect(), peer: peer.parse().unwrap() }
    }

    #[test]
    fn only_a_nearby_proxy_can_name_the_sender() {
        let sender = |peer, forwarded| request(peer, &[("x-forwarded-for", forwarded)]).sender().to_string();
        assert_eq!(sender("172.18.0.2", "192.0.2.1, 192.0.2.2"), "192.0.2.2");
        assert_eq!(sender("127.0.0.1", "2001:db8::1:2"), "2001:db8::");
        assert_eq!(sender("127.0.0.1", "unknown"), "127.0.0.1");
        assert_eq!(sender("11.0.0.1", "192.0.2.1"), "11.0.0.1");
    }

    #[test]
    fn a_local_request_names_loopback_and_comes_from_it() {
        let is_local = |peer, host| request(peer, &[("host", host)]).is_local();
        assert!(is_local("127.0.0.1", "LocalHost:3000") && is_local("::1", "[::1]"));
        assert!(!is_local("10.0.0.1", "localhost"));
        for host in ["localhost.example.com", "example.com@localhost", "localhost/", ""] {
            assert!(!is_local("127.0.0.1", host), "{host}");
        }
    }
}
