//! A page's script is left to run, however long it keeps the page from answering.

use engines::EngineKind;
use serde_json::json;

use crate::support::{Agent, QUICKLY_BUSY, Site, on_chromium_in_ci};

on_chromium_in_ci!(long_scripts_run_to_their_end);

async fn long_scripts_run_to_their_end(engine: EngineKind) {
    let (agent, site) = (Agent::with_timeouts(engine, &[], QUICKLY_BUSY).await, Site::start().await);
    // Left to its defaults, Firefox itself ends a script after ten seconds.
    a_long_start_ends(&agent, &site, if engine == EngineKind::Firefox { 12 } else { 5 }).await;
    a_long_press_is_finished_and_nothing_waits_behind_it(&agent, &site).await;
}

async fn a_long_start_ends(agent: &Agent, site: &Site, seconds: u32) {
    let opened = agent.open(&site.url(&format!("/app/long-start.html?seconds={seconds}"))).await;
    // A slow machine may look before the script, or after it.
    if !opened.text.contains("status: Start") {
        opened.has("The page is busy");
    }
    agent.call("wait_for", json!({ "text": "Started", "timeout": 120_000 })).await;
}

async fn a_long_press_is_finished_and_nothing_waits_behind_it(agent: &Agent, site: &Site) {
    // Storage doesn't change under a running script, and a synchronous request lets Firefox answer. So it takes a clock.
    let page = "<button onmousedown='for (const end = Date.now() + 7000; Date.now() < end;);' \
        onclick='out.append(`built;`)'>Build</button><p id=out></p><script>onkeydown = () => out.append(`key;`)</script>";
    agent.open(&site.page(page)).await;
    let clicked = agent.click("text=Build").await;
    if !clicked.text.contains("built;") {
        clicked.has("don't repeat it");
    }
    let pressed = agent.try_call("press_key", json!({ "key": "a" })).await;
    if pressed.is_error {
        pressed.has("The page is busy");
    }
    agent.call("wait_for", json!({ "text": "built;", "timeout": 120_000 })).await;
    assert_eq!(agent.evaluate("out.textContent").await, if pressed.is_error { "built;" } else { "built;key;" });
}
