use serde_json::json;

use crate::support::{Agent, Site};

pub async fn answers_fails_and_delays(agent: &Agent, site: &Site) {
    let add = async |rule| agent.call("route", rule).await;
    let fetch = async |url: &str, options: &str| {
        let read = "async r => [r.status, r.headers.get('x-mock'), await r.text()]";
        agent.evaluate(&format!("fetch('{url}', {{{options}}}).then({read}, () => 'failed')")).await
    };
    site.serve(
        "/app.js",
        200,
        &[("content-type", "text/javascript"), ("cache-control", "max-age=600")],
        "document.title = 'real'",
    );
    site.page_at(
        "/popup",
        "<button onclick=\"fetch('/api/users').then(r => r.text()).then(t => this.append(t))\">Load</button>",
    );
    let page = site.page("<script src=/app.js></script><a href=/popup target=_blank>More</a>");

    add(json!({ "url": "**/api/users", "body": { "name": "한" }, "headers": { "X-Mock": 1 } }))
        .await
        .has("=> 200 with 14 bytes");
    agent.open(&page).await.has("Title: real");
    let mocked = json!([200, "1", "{\"name\":\"한\"}"]);
    assert_eq!(fetch("/api/users?page=2", "").await, mocked);
    let logged = agent.call("network_requests", json!({})).await;
    logged.has("/api/users?page=2 => 200, from a route (fetch)").has("/app.js => 200 (script)");
    let preflighted = "method: 'PUT', credentials: 'include', headers: { 'X-Mine': '1' }";
    assert_eq!(fetch(&site.other_url("/api/users"), preflighted).await, mocked);
    add(json!({ "url": "/api/", "method": "post", "status": 503 })).await;
    assert_eq!(fetch("/api/users", "method: 'POST'").await, json!([503, null, ""]));
    add(json!({ "url": "*.{png,jpg}", "abort": true })).await;
    assert_eq!(fetch("/a.jpg", "").await, "failed");
    add(json!({ "url": "/slow", "delay": 400 })).await;
    let timed = "const began = Date.now(); return [await (await fetch('/slow?ms=0&say=late')).text(), Date.now() - began >= 395]";
    assert_eq!(agent.evaluate(timed).await, json!(["late", true]));

    agent.click("text=More").await;
    agent.call("tabs", json!({ "action": "select", "index": 1 })).await;
    agent.click("text=Load").await.has("한");
    agent.call("tabs", json!({ "action": "close" })).await;
    agent.call("route", json!({})).await.has("**/api/users => 200 with 14 bytes (requests so far: 3)");
    add(json!({ "url": "/mocked", "body": "<h1>Made up 한</h1>" })).await;
    agent.open(&site.url("/mocked")).await.has("heading \"Made up 한\"");
    let reached: Vec<_> = site.requests().into_iter().map(|request| request.path).collect();
    assert!(
        !reached.iter().any(|path| ["/api/", ".jpg", "/mocked"].iter().any(|part| path.contains(part))),
        "{reached:?}"
    );

    agent.call("route", json!({ "action": "remove" })).await.has("Routes removed: 5.");
    agent.open(&page).await;
    assert_eq!(fetch("/api/users", "").await[0], 404);
    // The script is in the browser's cache by now.
    add(json!({ "url": "**/app.js", "body": "document.title = 'mock'" })).await;
    agent.open(&format!("{page}?again")).await.has("Title: mock");
    agent.call("route", json!({ "action": "remove", "url": "**/app.js" })).await;
    agent.open(&page).await.has("Title: real");

    for (rule, cause) in [
        (json!({ "url": "/a" }), "Say what happens"),
        (json!({ "url": "/a", "abort": true, "body": "b" }), "Give either"),
        (json!({ "url": "/a", "status": 99 }), "from 200 to 599"),
        (json!({ "url": "/a", "status": 302 }), "can't redirect"),
        (json!({ "url": "/a", "headers": { "a": "b\r\nc: d" } }), "malformed"),
        (json!({ "action": "remove", "url": "/a" }), "No route has"),
    ] {
        agent.fail("route", rule).await.has(cause);
    }
}
