//! `/mcp` and `/mcp/lite`.
//!
//! rmcp serves each request by itself, which suits bare and stateless clients as they are. Sessions are ours, so that
//! each belongs to a user.

use std::{sync::Arc, time::Instant};

use http_body_util::{BodyExt, Full};
use hyper::{
    Method, StatusCode,
    body::Bytes,
    header::{self, HeaderName, HeaderValue},
};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use serde::Deserialize;
use serde_json::{Map, Value, value::RawValue};
use tokio_util::sync::CancellationToken;
use url::Url;
use warp::{Reply as _, reply::Response};

use super::{
    Server, gate,
    places::Place,
    request::{Answer, Body, Refusal, Request, with_headers},
    users::{McpSession, User},
};
use crate::{
    frontend::configured_caller,
    frontend::mcp::{Client, Handler, tidy_refusal},
    page::text::brief,
    tools::{Allowance, Catalog, Reply},
};

const SESSION_HEADER: HeaderName = HeaderName::from_static("mcp-session-id");
const MOST_BODY_BYTES: usize = 16 << 20;
const MOST_BODY_BYTES_WITHOUT_TOKEN: usize = 64 << 10;
/// A gateway checks a server, and lists its tools, before any person has logged in.
const OPEN_ON_LITE: [&str; 5] = ["initialize", "notifications/initialized", "server/discover", "tools/list", "ping"];

#[derive(Clone, Copy, PartialEq)]
pub enum Endpoint {
    Full,
    Lite,
}

impl Endpoint {
    pub fn path(self) -> &'static str {
        match self {
            Self::Full => "/mcp",
            Self::Lite => "/mcp/lite",
        }
    }
}

/// As much of a message as decides its way. rmcp reads the rest, and answers one that is malformed.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Outline<'a> {
    method: String,
    id: Option<Value>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

pub async fn serve(server: Arc<Server>, request: Request, body: Body, endpoint: Endpoint) -> Answer {
    let had_token = !request.tokens().is_empty();
    answer(server.clone(), request, body, endpoint).await.map_err(|refusal| match &server.login {
        Some(login) if refusal.status == StatusCode::UNAUTHORIZED => {
            refusal.with_challenge(&login.challenge(endpoint, had_token))
        }
        _ => refusal,
    })
}

async fn answer(server: Arc<Server>, request: Request, body: Body, endpoint: Endpoint) -> Answer {
    let base = server.check_host_and_origin(&request)?;
    let user = server.identify(&request)?;
    if user.is_none() && endpoint == Endpoint::Full {
        return Err(gate::no_token());
    }
    user.iter().try_for_each(|user| user.admit())?;
    let find_session = |user: &Arc<User>| request.header(SESSION_HEADER).map(|id| user.mcp_session(id)).transpose();
    if request.method == Method::DELETE {
        let user = user.ok_or_else(gate::no_token)?;
        let missing = || Refusal::new(StatusCode::BAD_REQUEST, "Give the Mcp-Session-Id of the session to end");
        user.end_mcp_session(&*find_session(&user)?.ok_or_else(missing)?);
        return Ok(StatusCode::OK.into_response());
    }
    // The server never speaks first, so there is no stream to GET.
    if request.method != Method::POST {
        return Err(Refusal::method("POST, DELETE"));
    }

    let mut place = user.as_ref().map(|user| user.places.take()).transpose()?;
    let most_bytes = if user.is_some() { MOST_BODY_BYTES } else { MOST_BODY_BYTES_WITHOUT_TOKEN };
    let body = request.read(body, most_bytes, place.as_mut()).await?;
    Allowance::default().spend(&body).map_err(|error| Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, error.message))?;
    let outline: Outline = serde_json::from_slice(&body).unwrap_or_default();
    if user.is_none() && !OPEN_ON_LITE.contains(&&*outline.method) {
        return Err(gate::no_token());
    }
    let cancels = outline.method == "notifications/cancelled";
    place.iter().filter(|_| !cancels).try_for_each(Place::require_regular)?;
    let begins = outline.method == "initialize";
    let session = user.as_ref().filter(|_| !begins).map(find_session).transpose()?.flatten();
    if let (Some(session), true, Some(params)) = (&session, cancels, outline.params) {
        let id = serde_json::from_str::<Value>(params.get()).unwrap_or_default()["requestId"].to_string();
        session.requests.lock().unwrap().get(&id).inspect(|request| request.cancel());
    }
    user.as_ref().inspect(|user| user.links.set_base(base));
    let id = outline.id.map(|id| id.to_string());
    let caller = Caller { server: server.clone(), endpoint, user: user.clone(), session, id, _place: place };
    let response = exchange(caller, request, body).await;
    match user.filter(|_| begins && response.status().is_success()) {
        Some(user) => {
            let id = user.begin_mcp_session(server.settings.max_sessions_per_user)?;
            Ok(with_headers(response, [(SESSION_HEADER, &id)]))
        }
        None => Ok(response),
    }
}

async fn exchange(caller: Caller, request: Request, body: Bytes) -> Response {
    let streams = request.accepts("text/event-stream");
    let ended = caller.session.as_ref().map(|session| &session.ended).or(caller.user.as_ref().map(|user| &user.ended));
    let (stopping, hang_up) = (ended.map(CancellationToken::child_token).unwrap_or_default(), CancellationToken::new());
    if let (Some(session), Some(id)) = (&caller.session, &caller.id) {
        // A cancelled request gets no answer, but only a stream can end without one.
        session.requests.lock().unwrap().insert(id.clone(), if streams { hang_up.clone() } else { stopping.clone() });
    }
    let handler = Handler { client: Arc::new(caller), sends_progress: streams, stopping };
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .disable_allowed_origins()
        .with_legacy_session_mode(false)
        .with_json_response(!streams)
        .with_max_request_body_bytes(MOST_BODY_BYTES)
        .with_cancellation_token(hang_up);
    let service =
        StreamableHttpService::new(move || Ok(handler.clone()), Arc::new(NeverSessionManager::default()), config);

    let mut inner = hyper::Request::new(Full::new(body));
    (*inner.method_mut(), *inner.headers_mut()) = (request.method, request.headers);
    inner.headers_mut().insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    let (head, body) = service.handle(inner).await.into_parts();
    let body = match hyper::body::Body::size_hint(&body).exact() {
        Some(_) => {
            let bytes = body.collect().await.map(|all| all.to_bytes()).unwrap_or_default();
            Response::new(if head.status.is_success() { bytes } else { tidy_refusal(&bytes) }.into())
        }
        None => warp::reply::stream(body.into_data_stream()).into_response(),
    };
    Response::from_parts(head, body.into_body())
}

/// Who sent one request. It lasts until that request is answered.
struct Caller {
    server: Arc<Server>,
    endpoint: Endpoint,
    user: Option<Arc<User>>,
    session: Option<Arc<McpSession>>,
    id: Option<String>,
    _place: Option<Place>,
}

impl Drop for Caller {
    fn drop(&mut self) {
        if let (Some(session), Some(id)) = (&self.session, &self.id) {
            session.requests.lock().unwrap().remove(id);
            session.touch();
        }
    }
}

impl Client for Arc<Caller> {
    fn catalog(&self) -> &Catalog {
        match self.endpoint {
            Endpoint::Full => &self.server.full_catalog,
            Endpoint::Lite => &self.server.lite_catalog,
        }
    }

    async fn call(&self, tool: &str, arguments: Map<String, Value>) -> Reply {
        let Some(user) = &self.user else {
            return Reply { text: gate::no_token().message, pictures: Vec::new(), is_error: true, url: None };
        };
        let listed =
            self.catalog().tools().iter().find(|listed| listed.name == tool).map_or("unknown", |listed| &listed.name);
        let mut record = Record { caller: self, user, tool: listed, began: Instant::now(), ok: false, url: None };
        // A gateway's one session may stand for many conversations.
        let reader = self.session.as_ref().filter(|_| self.endpoint == Endpoint::Full).map(|session| session.reader);
        let caller = configured_caller(user.sessions.config(), Vec::new(), reader);
        let reply = self.catalog().call(&user.sessions, &caller, tool, arguments).await;
        user.sessions.close_surplus();
        (record.ok, record.url) = (!reply.is_error, reply.url.as_deref().and_then(loggable));
        reply
    }
}

/// Logs and counts a call as it ends, even by being cancelled.
struct Record<'a> {
    caller: &'a Caller,
    user: &'a User,
    tool: &'a str,
    began: Instant,
    ok: bool,
    url: Option<String>,
}

impl Drop for Record<'_> {
    fn drop(&mut self) {
        let Self { caller, user, tool, ok, .. } = *self;
        let (took, url) = (self.began.elapsed(), self.url.as_deref().unwrap_or("-"));
        let session = caller.session.as_ref().map_or("-", |session| &session.id[..8]);
        tracing::info!("user={} session={session} tool={tool} ok={ok} ms={} url={url}", user.name, took.as_millis());
        caller.server.metrics.count_call(tool, ok, took);
    }
}

/// Without what may be a secret: a password, parameters, a query, a fragment, or the code of one of our links.
fn loggable(url: &str) -> Option<String> {
    let url = Url::parse(url).ok()?;
    let link = ["/files/", "/view/", "/secrets/"].into_iter().find(|start| url.path().starts_with(start));
    let path = link.or(url.path().split(';').next())?;
    Some(match url.scheme() {
        "http" | "https" => brief(&(url.origin().ascii_serialization() + path), 200),
        "about" if path == "blank" => "about:blank".into(),
        scheme => format!("{scheme}:"),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_logged_url_holds_no_secret() {
        for (url, logged) in [
            ("https://me:secret@a.test:8443/b c;jsessionid=secret?key=secret#secret", "https://a.test:8443/b%20c"),
            ("https://a.test/files/secret", "https://a.test/files/"),
            ("https://a.test/view/secret/events", "https://a.test/view/"),
            ("data:text/html,secret", "data:"),
            ("about:blank#secret", "about:blank"),
        ] {
            assert_eq!(super::loggable(url).unwrap(), logged);
        }
    }
}
