//! Calls of the `agent-browser` set that would never end.

use futures_util::future::join_all;

use super::*;
use crate::support::run_with_time_limit;

/// The limits are the server's own, whatever the engine. The calls wait side by side.
#[test]
fn calls_are_bounded_in_time() {
    run_with_time_limit(async {
        let (agent, site) = &(
            Agent::with(EngineKind::Chromium, &["--tools", "agent-browser", "--timeout", "25000"]).await,
            Site::start().await,
        );
        let url = site.page("<p>Still here</p><button onclick='0'>Save</button>");
        let calls = [
            ("get_text", json!({ "selector": "#absent" }), "Timeout after 10000ms"),
            ("is_enabled", json!({ "selector": "#absent" }), "Timeout after 10000ms"),
            ("get_html", json!({ "selector": "#absent" }), "Timeout after 10000ms"),
            ("click", json!({ "selector": "#absent" }), "25000 ms"),
            ("evaluate", json!({ "script": "new Promise(done => window.keep = done)" }), "Timeout after 30000ms"),
            ("wait", json!({ "target": "90000" }), "Timeout after 60000ms"),
        ];
        let url = &url;
        let runs = calls.into_iter().map(|(tool, mut arguments, failure)| async move {
            agent.call("navigate", json!({ "url": url,  "sessionId": tool })).await;
            arguments["sessionId"] = tool.into();
            agent.fail(tool, arguments).await.has(failure);
            assert_eq!(agent.call("get_text", json!({ "selector": "p", "sessionId": tool })).await.text, "Still here");
        });
        join_all(runs).await;
    });
}
