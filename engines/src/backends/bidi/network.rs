//! Requests: their events, bodies and interception.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    state::{BidiPage, Session},
    wire::Bytes,
};
use crate::{
    Bodies, Credentials, Deadline, FrameId, Headers, Interception, Ownership, PageEvent, Paused, Request, RequestId,
    ResourceKind, Response, Result, api::network::after, core::lock, transport::Channel,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NetworkEvent {
    context: Option<String>,
    navigation: Option<String>,
    is_blocked: bool,
    redirect_count: u32,
    request: WireRequest,
    response: Option<WireResponse>,
    error_text: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireRequest {
    request: String,
    url: String,
    method: String,
    headers: Vec<Header>,
    destination: Option<String>,
    initiator_type: Option<String>,
    #[serde(rename = "goog:resourceType")]
    chromium_type: Option<String>,
}

#[derive(Deserialize)]
struct WireResponse {
    /// Chromium gives -1 with a challenge.
    status: i32,
    headers: Vec<Header>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Header {
    name: String,
    value: Bytes,
}

pub fn on_wire(headers: Headers) -> Vec<Header> {
    headers.into_iter().map(|(name, value)| Header { name, value: Bytes::String(value) }).collect()
}

fn plain(headers: Vec<Header>) -> Headers {
    headers.into_iter().map(|header| (header.name, header.value.into())).collect()
}

impl WireRequest {
    fn kind(&self) -> ResourceKind {
        match (self.destination.as_deref().unwrap_or_default(), self.initiator_type.as_deref()) {
            ("document" | "iframe" | "frame", _) => ResourceKind::Document,
            ("script", _) => ResourceKind::Script,
            ("style", _) => ResourceKind::Stylesheet,
            ("image", _) => ResourceKind::Image,
            (_, Some("fetch" | "xmlhttprequest")) => ResourceKind::Fetch,
            _ if matches!(self.chromium_type.as_deref(), Some("XHR" | "Fetch")) => ResourceKind::Fetch,
            _ => ResourceKind::Other,
        }
    }
}

pub fn dispatch(session: &Session, name: &str, mut event: NetworkEvent) {
    let frame = event.context.take().map(FrameId);
    let (context, page) = frame.as_ref().and_then(|frame| session.owners(frame)).unzip();
    if let (Some(context), Some(_)) = (&context, &event.navigation) {
        drop(context.allow_position(&event.request.url));
    }
    let (request, is_blocked) = (event.request.request.clone(), event.is_blocked);
    let http_auth = context.as_ref().map(|context| &context.overrides.http_auth);
    let status = event.response.as_ref().map(|response| response.status);
    let will_be_retried =
        status == Some(401) && http_auth.is_some_and(|it| it.would_answer(&request, &event.request.url));
    match name {
        "authRequired" if is_blocked => {
            let page = page.as_ref().filter(|page| page.tracker.ownership() != Ownership::Untouched);
            let challenger = page.and_then(|page| challenger(page, &event.request, status));
            let mut answer = match challenger.as_ref().and_then(|url| http_auth?.answer(&request, url)) {
                Some(Credentials { username, password }) => {
                    let credentials = json!({ "type": "password", "username": username, "password": password });
                    json!({ "action": "provideCredentials", "credentials": credentials })
                }
                // The tabs and the proxy of a user's own browser are theirs to log in to.
                None if challenger.is_none() && session.is_attached() => json!({ "action": "default" }),
                None => json!({ "action": "cancel" }),
            };
            answer["request"] = request.into();
            session.channel.post("network.continueWithAuth", answer);
        }
        "responseStarted"
            if status == Some(401)
                && let Some(page) = &page =>
        {
            lock(&page.traffic).challengers.insert(request, event.request.url.clone());
        }
        "responseCompleted" | "fetchError" if let Some(page) = &page => {
            drop(lock(&page.traffic).challengers.remove(&request))
        }
        "beforeRequestSent" if is_blocked => {
            let interceptor = page.as_ref().and_then(|page| lock(&page.traffic).interceptor.clone());
            let interceptor = interceptor.or_else(|| lock(&context?.overrides.interceptor).clone());
            let WireRequest { method, url, headers, .. } = &event.request;
            let decision = interceptor
                .zip(page.as_deref().filter(|page| page.tracker.ownership() != Ownership::Untouched))
                .map_or(Interception::Continue, |(decide, page)| {
                    decide(Paused { page, method, url, headers: &plain(headers.clone()) })
                });
            release(session.channel.clone(), request, decision);
        }
        _ => {}
    }
    if let Some((page, frame)) = page.zip(frame).filter(|_| !event.request.url.starts_with("data:")) {
        report(&page, frame, name, event, will_be_retried);
    }
}

/// The URL that asks for a password, unless a proxy does. After a redirect, Firefox's `authRequired` still describes the
/// first hop, whose password must not go to the last.
fn challenger(page: &BidiPage, request: &WireRequest, status: Option<i32>) -> Option<String> {
    if page.is_chromium() {
        return (status != Some(407)).then(|| request.url.clone());
    }
    lock(&page.traffic).challengers.remove(&request.request)
}

fn release(channel: Channel, request: String, decision: Interception) {
    match decision {
        Interception::Delayed(delay, then) => after(delay, move || release(channel, request, *then)),
        Interception::Continue => channel.post("network.continueRequest", json!({ "request": request })),
        Interception::Abort => channel.post("network.failRequest", json!({ "request": request })),
        Interception::Fulfill { status, headers, body } => {
            let headers = on_wire(headers);
            let params =
                json!({ "request": request, "statusCode": status, "headers": headers, "body": Bytes::Base64(body) });
            channel.post("network.provideResponse", params);
        }
    }
}

fn report(page: &BidiPage, frame: FrameId, name: &str, event: NetworkEvent, will_be_retried: bool) {
    let NetworkEvent { request, redirect_count: hop, .. } = event;
    let id = RequestId(format!("{}#{hop}", request.request));
    let respond = |frame: &FrameId, response: Option<WireResponse>| {
        let Some(WireResponse { status, headers }) = response else { return };
        let response = Response { status: u16::try_from(status).unwrap_or_default(), headers: plain(headers) };
        page.on_response(frame, &request.request, &response);
        page.tracker.emit(PageEvent::Response(id.clone(), response));
    };
    match name {
        "beforeRequestSent" => {
            // Firefox reports the document of an `object` or `embed` as a navigation of the frame around it.
            let is_embedded = matches!(request.destination.as_deref(), Some("object" | "embed"));
            if let Some(navigation) = event.navigation.filter(|_| !is_embedded || page.is_chromium()) {
                page.on_document_request(&frame, navigation, &request.url, &request.request);
            }
            let mut traffic = lock(&page.traffic);
            traffic.last_hops.extend((hop > 0).then(|| (request.request.clone(), hop)));
            traffic.resent.extend((hop > 0 && request.method != "GET").then(|| id.clone()));
            if traffic.open.insert(id.clone()) {
                drop(traffic);
                let (kind, headers) = (request.kind(), plain(request.headers));
                let request =
                    Request { id, frame: Some(frame), kind, method: request.method, url: request.url, headers };
                page.tracker.emit(PageEvent::Request(request));
            }
        }
        "responseStarted" if will_be_retried => drop(lock(&page.traffic).withheld.insert(id)),
        "responseStarted" if lock(&page.traffic).open.contains(&id) => {
            lock(&page.traffic).withheld.remove(&id);
            respond(&frame, event.response);
        }
        // Chromium completes the response of a navigation before it fails it.
        "fetchError" if page.is_chromium() && !lock(&page.traffic).open.contains(&id) => {
            page.on_request_failed(frame, &request.request, event.error_text.unwrap_or_default());
        }
        "responseCompleted" | "fetchError" if lock(&page.traffic).open.remove(&id) => {
            // The browser did not ask, as for `Bearer` or a request that omits credentials.
            if lock(&page.traffic).withheld.remove(&id) {
                respond(&frame, event.response);
            }
            page.tracker.emit(PageEvent::RequestEnded { id, failure: event.error_text.clone() });
            if let Some(code) = event.error_text {
                page.on_request_failed(frame, &request.request, code);
            }
        }
        _ => {}
    }
}

/// Chromium says nothing more of the requests of a page that has been left.
pub fn abandon_requests(page: &BidiPage, except: Option<&str>) {
    let is_left = |id: &RequestId| id.0.rsplit_once('#').map(|(request, _)| request) != except;
    let left: Vec<_> = lock(&page.traffic).open.extract_if(is_left).collect();
    for id in left {
        page.tracker.emit(PageEvent::RequestEnded { id, failure: Some("net::ERR_ABORTED".into()) });
    }
}

pub async fn bodies(page: &BidiPage, id: &RequestId, deadline: Deadline) -> Result<Bodies> {
    let Some((request, hop)) = id.0.rsplit_once('#') else { return Ok(Bodies::default()) };
    let (has_request, has_response) = {
        let traffic = lock(&page.traffic);
        let is_last = traffic.last_hops.get(request).is_none_or(|last| last.to_string() == hop);
        (hop == "0" || traffic.resent.contains(id), is_last && !traffic.open.contains(id))
    };
    let body = async |part: &str, exists: bool| {
        if !exists {
            return Ok(None);
        }
        let params = json!({ "request": request, "dataType": part });
        match page.channel.get::<Bytes>("network.getData", params, "bytes", deadline).await {
            Ok(bytes) => Ok(Some(Vec::from(bytes)).filter(|body| !body.is_empty())),
            Err(error) if error.has_code("no such network data") || error.has_code("unavailable") => Ok(None),
            Err(error) if error.has_code("unknown error: No ") => Ok(None),
            Err(error) => Err(error),
        }
    };
    let (request, response) = tokio::try_join!(body("request", has_request), body("response", has_response))?;
    Ok(Bodies { request, response, is_response_decoded: false })
}
