//! From a request to the route that answers it.

use std::{net::IpAddr, sync::Arc};

use futures_util::{Stream, StreamExt, TryStreamExt};
use hyper::{Method, StatusCode, header};
use serde_json::json;
use warp::{Buf, Filter, filters::BoxedFilter, path::FullPath, reply::Response};

use super::{
    admin, endpoint, file_links,
    metrics::Metrics,
    oauth,
    request::{Body, Endpoint, Request},
    response::{HttpError, HttpResult, json_response},
    server::Server,
    users::UsageCounts,
};
use crate::{
    human::{self, LinkRequest},
    web::{self, with_headers},
};

pub fn routes(server: Arc<Server>, peer: IpAddr) -> BoxedFilter<(Response,)> {
    let query = warp::query::raw().or(warp::any().map(String::new)).unify();
    let request = warp::method().and(warp::path::full()).and(query).and(warp::header::headers_cloned());
    let request = request.map(move |method, path: FullPath, query, headers| Request {
        method,
        path: path.as_str().into(),
        query,
        headers,
        peer,
    });
    let shared = server.clone();
    let call = warp::any().map(move || shared.clone()).and(request);
    let links = human::link_requests().and(call.clone()).then(follow_link);
    let others = call.and(warp::body::stream().map(body_of)).then(dispatch);
    let finish = move |answer: HttpResult| {
        let response = answer.unwrap_or_else(HttpError::into_json);
        server.metrics.count_response(response.status());
        web::private(response)
    };
    links.or(others).unify().map(finish).boxed()
}

fn body_of(chunks: impl Stream<Item = Result<impl Buf, warp::Error>> + Send + 'static) -> Body {
    Body(chunks.map_ok(|mut chunk| chunk.copy_to_bytes(chunk.remaining())).boxed())
}

async fn dispatch(server: Arc<Server>, request: Request, body: Body) -> HttpResult {
    let path = request.path.strip_suffix('/').unwrap_or(&request.path);
    match path.split('/').skip(1).collect::<Vec<_>>()[..] {
        ["mcp"] => Ok(endpoint::serve(server, request, body, Endpoint::Full).await),
        ["mcp", "lite"] => Ok(endpoint::serve(server, request, body, Endpoint::Lite).await),
        ["healthz"] => Ok(health(&server)),
        ["metrics"] => metrics(&server, &request),
        ["tokens"] => admin::tokens(server, &request, body).await,
        ["tokens", user] if !user.is_empty() => admin::revoke(server, &request, user).await,
        ["files", code] if !code.is_empty() => download(&server, &request, code).await,
        _ if oauth::is_route(path) => oauth::serve(server.oauth.as_ref(), &request, body).await,
        _ => Err(HttpError::new(StatusCode::NOT_FOUND, "Nothing is here. The MCP endpoint is /mcp")),
    }
}

async fn follow_link(link_request: LinkRequest, server: Arc<Server>, request: Request) -> HttpResult {
    server.access.check_host_and_origin(&request)?;
    // A live link has its own rate limit, which is high enough for a viewer.
    if !server.human_links.expects(&link_request) {
        server.access.limit_anonymous(&request)?;
    }
    Ok(server.human_links.answer(link_request).await)
}

async fn download(server: &Server, request: &Request, code: &str) -> HttpResult {
    if ![Method::GET, Method::HEAD].contains(&request.method) {
        return Err(HttpError::method("GET, HEAD"));
    }
    server.access.check_host_and_origin(request)?;
    server.access.limit_anonymous(request)?;
    let mut users = server.users.all().into_iter().filter(|user| !user.ended.is_cancelled());
    let (path, user) = users.find_map(|user| Some((user.links.path_of(code)?, user))).ok_or_else(file_links::gone)?;
    file_links::download(user.dir.clone(), path).await
}

/// Takes any Host, since load balancers ask by address.
fn health(server: &Server) -> Response {
    let UsageCounts { users, mcp_sessions, browser_sessions, browsers } = server.users.counts();
    let report = json!({
        "ok": true, "users": users, "mcpSessions": mcp_sessions, "browserSessions": browser_sessions, "browsers": browsers,
    });
    json_response(StatusCode::OK, &report)
}

fn metrics(server: &Server, request: &Request) -> HttpResult {
    server.access.check_host_and_origin(request)?;
    server.access.require_admin(request)?;
    Ok(with_headers(server.metrics.text(server.users.counts()), [(header::CONTENT_TYPE, Metrics::CONTENT_TYPE)]))
}
