//! A request for one of the pages, and the ways to turn it down.

use futures_util::{Stream, StreamExt, TryStreamExt, stream::BoxStream};
use hyper::{
    HeaderMap, Method, StatusCode,
    body::Bytes,
    header::{self, HeaderName},
};
use serde::de::DeserializeOwned;
use serde_json::json;
use warp::{Buf, Filter, Reply, filters::BoxedFilter, path::Tail, reply::Response};

use crate::{timeouts, web::Page};

const MOST_BODY_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    View,
    Secrets,
}

pub struct LinkRequest {
    pub(super) kind: Kind,
    pub(super) code: String,
    /// What follows the code in the path.
    pub(super) part: String,
    pub(super) method: Method,
    headers: HeaderMap,
    body: BoxStream<'static, Result<Bytes, warp::Error>>,
}

/// Takes `/view/<code>`, `/secrets/<code>` and all below them.
pub fn link_requests() -> BoxedFilter<(LinkRequest,)> {
    let kind = warp::path("view").map(|| Kind::View).or(warp::path("secrets").map(|| Kind::Secrets)).unify();
    let place = kind.and(warp::path::param()).and(warp::path::tail());
    place
        .and(warp::method())
        .and(warp::header::headers_cloned())
        .and(warp::body::stream())
        .map(LinkRequest::new)
        .boxed()
}

impl LinkRequest {
    fn new(
        kind: Kind,
        code: String,
        part: Tail,
        method: Method,
        headers: HeaderMap,
        body: impl Stream<Item = Result<impl Buf, warp::Error>> + Send + 'static,
    ) -> Self {
        let body = body.map_ok(|mut chunk| chunk.copy_to_bytes(chunk.remaining())).boxed();
        Self { kind, code, part: part.as_str().to_owned(), method, headers, body }
    }

    pub(super) fn header(&self, name: HeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(super) fn page(&self) -> Page {
        Page::new(self.header(header::ACCEPT_LANGUAGE))
    }

    pub(super) async fn json<T: DeserializeOwned>(&mut self) -> Result<T, HttpError> {
        let reading = async {
            let mut bytes = Vec::new();
            while let Some(chunk) = self.body.next().await {
                bytes.extend(chunk.map_err(|_| HttpError::bad("The body is incomplete"))?);
                if bytes.len() > MOST_BODY_BYTES {
                    return Err(HttpError::new(StatusCode::PAYLOAD_TOO_LARGE, "The body is over the limit of 1 MB"));
                }
            }
            serde_json::from_slice(&bytes).map_err(|error| HttpError::bad(format!("The body is wrong: {error}")))
        };
        let too_slow = |_| HttpError::new(StatusCode::REQUEST_TIMEOUT, "The body took too long");
        tokio::time::timeout(timeouts::human_page_body(), reading).await.map_err(too_slow)?
    }
}

pub struct HttpError {
    status: StatusCode,
    message: String,
}

impl HttpError {
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        Self { status, message: message.to_string() }
    }

    pub fn bad(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// Also for a code that never was, so that the answer tells nothing.
    pub fn gone() -> Self {
        Self::new(StatusCode::GONE, "This link has ended")
    }

    pub fn nothing_here() -> Self {
        Self::new(StatusCode::NOT_FOUND, "Nothing is here for that method")
    }

    pub fn into_response(self, request: &LinkRequest) -> Response {
        if self.status == StatusCode::GONE && request.part.is_empty() {
            let page = request.page();
            let title = page.say("This link has ended", "만료된 링크입니다");
            let text = page.say("Ask your agent for a new one.", "에이전트에게 새 링크를 요청하세요.");
            return page.notice(self.status, title, text);
        }
        warp::reply::with_status(warp::reply::json(&json!({ "error": self.message })), self.status).into_response()
    }
}
