//! From a request to the route that answers it.

use std::{net::IpAddr, sync::Arc};

use futures_util::{Stream, StreamExt, TryStreamExt};
use hyper::{StatusCode, header};
use serde_json::json;
use warp::{Buf, Filter, filters::BoxedFilter, path, reply::Response};

use super::{
    Server, admin,
    endpoint::{self, Endpoint},
    links,
    metrics::Metrics,
    oauth,
    request::{Answer, Body, Refusal, Request, json_response, with_headers},
};
use crate::human::{self, Visit};

pub fn routes(server: Arc<Server>, peer: IpAddr) -> BoxedFilter<(Response,)> {
    let shared = server.clone();
    let request = warp::method().and(warp::header::headers_cloned()).map(move |method, headers| Request {
        method,
        headers,
        peer,
    });
    let call = warp::any().map(move || shared.clone()).and(request);
    let body = warp::body::stream().map(body_of);

    let mcp = path!("mcp").map(|| Endpoint::Full).or(path!("mcp" / "lite").map(|| Endpoint::Lite)).unify();
    let mcp = mcp
        .and(call.clone())
        .and(body)
        .then(|endpoint, server, request, body| endpoint::serve(server, request, body, endpoint));
    let health = path!("healthz").and(call.clone()).map(health);
    let metrics = path!("metrics").and(call.clone()).map(metrics);
    let tokens = path!("tokens").and(call.clone()).and(body).then(admin::tokens);
    let token =
        path!("tokens" / String).and(call.clone()).then(|user, server, request| admin::revoke(server, request, user));
    let login = oauth::routes().and(call.clone()).and(body).then(oauth::serve);
    let link = human::visits().and(call.clone()).then(follow_link);
    let file = path!("files" / String).and(call).then(|code, server, request| links::serve(server, request, code));
    let nothing =
        warp::any().map(|| Err(Refusal::new(StatusCode::NOT_FOUND, "Nothing is here. The MCP endpoint is /mcp")));
    let nothing = link.or(login).unify().or(nothing).unify();
    let others = health.or(metrics).unify().or(tokens).unify().or(token).unify().or(file).unify().or(nothing).unify();

    let mcp = mcp.map(|answer: Answer| answer.unwrap_or_else(Refusal::into_json_rpc));
    let others = others.map(|answer: Answer| answer.unwrap_or_else(Refusal::into_json));
    let finish = move |response: Response| {
        server.metrics.count_response(response.status());
        let always = [
            (header::CACHE_CONTROL, "no-store"),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::REFERRER_POLICY, "no-referrer"),
        ];
        with_headers(response, always)
    };
    mcp.or(others).unify().map(finish).boxed()
}

fn body_of(chunks: impl Stream<Item = Result<impl Buf, warp::Error>> + Send + 'static) -> Body {
    Body(chunks.map_ok(|mut chunk| chunk.copy_to_bytes(chunk.remaining())).boxed())
}

async fn follow_link(visit: Visit, server: Arc<Server>, request: Request) -> Answer {
    server.check_host_and_origin(&request)?;
    // A live link has a rate of its own, which a viewer needs.
    if !server.human_links.expects(&visit) {
        server.gate.limit_stranger(&request)?;
    }
    Ok(server.human_links.answer(visit).await)
}

/// Takes any Host, since load balancers ask by address.
fn health(server: Arc<Server>, _: Request) -> Answer {
    let mut report = json!({ "ok": true });
    if let (Some(report), serde_json::Value::Object(counts)) = (report.as_object_mut(), json!(server.users.census())) {
        report.extend(counts);
    }
    Ok(json_response(StatusCode::OK, &report))
}

fn metrics(server: Arc<Server>, request: Request) -> Answer {
    server.check_host_and_origin(&request)?;
    server.require_admin(&request)?;
    Ok(with_headers(server.metrics.text(server.users.census()), [(header::CONTENT_TYPE, Metrics::CONTENT_TYPE)]))
}
