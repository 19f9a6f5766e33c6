//! A page's script is left to run, however long it keeps the page from answering.

use engines::EngineKind;
use serde_json::json;

use crate::support::{Borrowed, Site, on_every_engine};

on_every_engine!(a_long_start_ends, a_long_press_is_finished_and_nothing_waits_behind_it);

async fn a_long_start_ends(engine: EngineKind) {
    let (agent, site) = (Borrowed::with(engine, &[]).await, Site::start().await);
    let opened = agent.open(&site.url("/app/long-start.html")).await;
    // A slow machine may look before the script, or after it.
    if !opened.text.contains("status: Start") {
        opened.has("The page is busy");
    }
    agent.call("wait_for", json!({ "text": "Started", "timeout": 120_000 })).await;
}

async fn a_long_press_is_finished_and_nothing_waits_behind_it(engine: EngineKind) {
    let (agent, site) = (Borrowed::with(engine, &[]).await, Site::start().await);
    // Storage doesn't change under a running script, and a synchronous request lets Firefox answer. So it takes a clock.
    let page = "<button onmousedown='for (const end = Date.now() + 16000; Date.now() < end;);' \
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
