//! What MCP promises around a call.

use super::*;
use crate::support::{SERVER, Wire, command_at_home};

on_every_engine!(calls_keep_their_order_report_progress_and_can_be_cancelled);
on_engine!(chromium: the_official_sdk_has_no_complaint);

async fn calls_keep_their_order_report_progress_and_can_be_cancelled(engine: EngineKind) {
    let (home, site) = (Home::new(), Site::start().await);
    let mut wire = Wire::of(&mut home.command(engine, &["--timeout", "20000"])).await;
    let script = |script: &str| json!({ "script": script });

    // Nothing waits for a reply, not even for the start of the browser.
    wire.begin("navigate", json!({ "url": site.page("<script>var order = []</script>") })).await;
    for number in 0..8 {
        let pause = (8 - number) * 10;
        wire.begin(
            "evaluate",
            script(&format!("await new Promise(go => setTimeout(go, {pause})); order.push({number})")),
        )
        .await;
    }
    assert_eq!(wire.call("evaluate", script("order.splice(0).join('')")).await.section("Result"), "\"01234567\"");

    let wait = wire.begin_long("wait_for", json!({ "time": 300 })).await;
    let progress =
        |message: &Value| message["params"]["progress"].as_f64().filter(|_| message["params"]["progressToken"] == wait);
    let first = wire.received.iter().find_map(progress);
    wire.find(|message| progress(message) > first).await;
    let queued = wire.begin("evaluate", script("order.push('queued')")).await;
    assert_eq!(wire.ask("ping", json!({})).await, json!({}));
    for id in [queued, wait] {
        wire.notify("cancelled", json!({ "requestId": id })).await;
    }

    let endless = [
        ("click", json!({ "selector": "#late" })),
        ("evaluate", script("new Promise(done => window.keep = done)")),
        ("navigate", json!({ "url": site.url("/slow?ms=100000") })),
    ];
    for (tool, arguments) in endless {
        let id = wire.begin_long(tool, arguments).await;
        wire.notify("cancelled", json!({ "requestId": id, "reason": "test" })).await;
        let add = "document.body.innerHTML = '<button id=late onclick=order.push(1)>Late</button>', 0";
        wire.call("evaluate", script(add)).await;
        assert_eq!(wire.call("evaluate", script("order")).await.section("Result"), "[]", "after {tool}");
        assert!(!wire.received.iter().any(|message| message["id"] == id && message["result"].is_object()));
    }
    wire.call("navigate", json!({ "url": site.page("Afterwards") })).await.has("Afterwards");
    assert!(wire.received.iter().all(|message| message["result"].get("structuredContent").is_none()));
}

async fn the_official_sdk_has_no_complaint(engine: EngineKind) {
    let (home, site) = (Home::new(), Site::start().await);
    let mut node = command_at_home("node", home.path());
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sdk/client.mjs"));
    node.args([SERVER, engine.name(), &site.url("/hard/shop.html")]);
    let output = node.output().await.expect("node is needed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
