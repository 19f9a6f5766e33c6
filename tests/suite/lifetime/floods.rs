//! Pages that ask for too much meet a limit, and the session goes on.

use std::time::Duration;

use super::*;
use crate::support::on_chromium_in_ci;

on_chromium_in_ci!(floods_meet_a_limit);

/// Asks again until the reply holds `text`.
async fn until_told(agent: &Agent, tool: &str, arguments: serde_json::Value, text: &str) {
    while !agent.try_call(tool, arguments.clone()).await.text.contains(text) {
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}

/// The session counts tabs, whatever the engine. Popups of one site are the quickest to open.
#[tokio::test]
#[ignore = "takes a minute; run by `make conformance`"]
async fn a_session_has_at_most_a_hundred_tabs() {
    let (agent, site) = (Agent::with(EngineKind::Chromium, &["--viewport=100x100"]).await, Site::start().await);
    agent.open(&site.page("<button onclick='window.open()'>More</button>")).await;
    // Each new window brings its own allowance of `open` calls.
    for _ in 0..33 {
        agent.evaluate("for (let i = 0; i < 3; i++) window.last = (window.last ?? window).open()").await;
    }
    until_told(&agent, "tabs", json!({}), "\n99: ").await;
    agent.fail("tabs", json!({ "action": "new" })).await.has("at most 100 tabs");
    agent.click("text=More").await.has("A new tab was closed again");
    agent.call("tabs", json!({})).await.lacks("\n100: ");
}

async fn floods_meet_a_limit(engine: EngineKind) {
    let (agent, site) = (Agent::start(engine).await, Site::start().await);
    let url = site.page("<a href=/attachment>Download</a><p id=some></p><p id=rest hidden></p>");
    // The flood begins after the reply, so how long it keeps a slow machine busy decides nothing. The console log is
    // the server's own, and can be read meanwhile.
    let flood = async |script: &str, logged: &str| {
        agent.open(&url).await;
        site.serve("/go", 404, &[], "");
        let once_told = "setInterval(async () => (await fetch('/go', {method: 'POST'})).ok && run(), 600)";
        agent.evaluate(&format!("let run = () => {{ run = () => {{}}; {script} }}; {once_told}")).await;
        site.serve("/go", 200, &[], "");
        until_told(&agent, "console_messages", json!({ "level": "warning" }), logged).await;
    };

    flood("for (let i = 0; i < 1e6; i++) console.log(i)", "log() were dropped").await;
    agent
        .call("console_messages", json!({ "level": "warning" }))
        .await
        .has("the log keeps 1000")
        .has("may make 1000 in 5 s");

    let grow = "some.innerHTML = '<i></i>'.repeat(6e3) + 'End'; rest.innerHTML = '<i></i>'.repeat(494e3); console.warn('Grown')";
    flood(grow, "Grown").await;
    let start = agent.snapshot().await;
    start.has("over 250000 elements").has("only its start").lacks("End");
    agent.fail("expect", json!({ "textGone": "End" })).await.has("over 250000 elements");
    agent.call("get_text", json!({ "ref": start.ref_of("Download") })).await.has("Download");

    flood("for (let i = 0; i < 500; i++) window.open()", "open() were dropped").await;
    let tabs = agent.call("tabs", json!({})).await.section("Tabs").lines().count();
    assert!((2..50).contains(&tabs), "{tabs} tabs");
}

#[tokio::test]
#[ignore = "takes gigabytes; run by `make conformance`"]
async fn a_huge_message_ends_the_browser_and_not_the_server() {
    let site = Site::start().await;
    // A control character takes six bytes in JSON.
    let url = site.page("<button onclick=\"console.log('\\x01'.repeat(45e6))\">Log</button>");
    for engine in EngineKind::ALL {
        let agent = Agent::with(engine, &[]).await;
        agent.open(&url).await;
        agent.try_call("click", json!({ "selector": "text=Log" })).await;
        // WebKit aborts before it has sent that much.
        let cause = if engine == EngineKind::WebKit { ")" } else { "a message of over 256 MB, which is the limit)" };
        until_told(&agent, "get_text", json!({}), &format!("{cause}, so a new one")).await;
        agent.open(&url).await.has("button \"Log\"");
    }
}
