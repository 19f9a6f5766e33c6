use futures_util::future::join_all;

use super::*;
use crate::support::on_chromium_in_ci;

on_chromium_in_ci!(sessions_are_apart_and_run_side_by_side);

const PAGE: &str =
    "<button onclick='this.textContent = `Pressed`'>Save</button><iframe srcdoc='<button>Inner</button>'></iframe>";

async fn evaluate_in(agent: &Agent, session: &str, script: &str) -> Value {
    let reply = agent.call("evaluate", json!({ "script": script, "sessionId": session })).await;
    serde_json::from_str(reply.section("Result")).unwrap()
}

async fn sessions_are_apart_and_run_side_by_side(engine: EngineKind) {
    let (agent, site) = &(Agent::start(engine).await, Site::start().await);
    let first = agent.open(&site.page_at("/start", PAGE)).await;
    let url = site.url("/start");
    let stored = async |session| evaluate_in(agent, session, "[document.cookie, localStorage.who ?? null]").await;
    agent.evaluate("document.cookie = 'who=first', localStorage.who = 'first', console.log('from first')").await;
    agent.call("tabs", json!({ "action": "new", "url": url })).await;

    agent.call("navigate", json!({ "url": url, "sessionId": "other" })).await;
    assert_eq!(stored("other").await, json!(["", null]));
    evaluate_in(agent, "other", "document.cookie = 'who=other', localStorage.who = 'other'").await;
    assert_eq!(stored("default").await, json!(["who=first", "first"]));
    assert_eq!(agent.call("tabs", json!({ "sessionId": "other" })).await.section("Tabs").lines().count(), 1);
    agent.call("console_messages", json!({ "sessionId": "other" })).await.lacks("from first");

    // The first call can end only after the second has.
    let until_open =
        "while (!(await fetch('/gate', { cache: 'no-store' })).ok) await new Promise(go => setTimeout(go, 100)); true";
    tokio::join!(evaluate_in(agent, "default", until_open), async {
        agent.call("click", json!({ "selector": "text=Save", "sessionId": "other" })).await.has("Pressed");
        site.page_at("/gate", "");
    });

    agent.call("evaluate", json!({ "script": "alert('Only here')" })).await.has("Dialog open");
    assert_eq!(stored("other").await, json!(["who=other", "other"]));

    agent.call("close", json!({})).await;
    let again = agent.open(&url).await;
    assert_eq!(stored("default").await, json!(["", null]));
    assert_eq!(stored("other").await, json!(["who=other", "other"]));
    for old in [first.ref_of("Save"), first.ref_of("Inner")] {
        again.lacks(&format!("[ref={old}]"));
        agent.fail("click", json!({ "ref": old })).await.has("snapshot");
    }
    agent.snapshot().await.lacks("Pressed");
}

#[test]
fn sessions_run_on_different_engines_at_once() {
    run_with_time_limit(async {
        let (agent, site) = &(Agent::start(EngineKind::Chromium).await, Site::start().await);
        let url = &site.page(PAGE);
        let runs = [("chromium", "Google Inc."), ("Firefox", ""), ("webkit", "Apple Computer, Inc.")];
        join_all(runs.map(|(engine, vendor)| async move {
            agent.call("navigate", json!({ "url": url, "browser": engine, "sessionId": engine })).await;
            agent.call("click", json!({ "ref": "e1", "sessionId": engine })).await.has("Pressed");
            assert_eq!(evaluate_in(agent, engine, "navigator.vendor").await, vendor);
        }))
        .await;
        let switch = json!({ "url": url, "browser": "chromium", "sessionId": "webkit" });
        agent.fail("navigate", switch.clone()).await.has("webkit").has("browser_close");
        agent.call("close", json!({ "sessionId": "webkit" })).await;
        agent.call("navigate", switch).await;
        assert_eq!(evaluate_in(agent, "webkit", "navigator.vendor").await, "Google Inc.");
    });
}
