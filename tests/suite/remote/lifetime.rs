//! Logins outlast the browser and the server.

use std::fs;

use engines::EngineKind;
use rustix::process::Signal;
use serde_json::json;

use super::harness::*;
use crate::support::{Site, on_chromium_in_ci, on_engine};

on_engine!(chromium: a_login_survives_idleness_a_stop_and_a_kill);
on_chromium_in_ci!(cookies_are_saved_during_a_call_and_a_dialog);

async fn a_login_survives_idleness_a_stop_and_a_kill(engine: EngineKind) {
    let site = Site::start().await;
    let page = site.page(
        "<button>Stay</button><p id=state></p><script>state.textContent = `${document.cookie}, stored=${localStorage.stored}`;
        const logIn = value => { document.cookie = `cookie=${value}`; localStorage.stored = value; };</script>",
    );
    let logged_in = |value: &str| format!("cookie={value}, stored={value}");
    let server = Server::for_site(engine, &site, &["--idle-timeout=2"]).await;
    let steps = json!([{ "tool": "navigate", "arguments": { "url": page } }, { "tool": "evaluate", "arguments": { "script": "logIn('idle')" } }]);
    let old_ref = server.bare(ALICE).call("batch", json!({ "steps": steps })).await.ref_of("Stay");
    let session = server.bare(ALICE).initialize().await.header("mcp-session-id").to_owned();
    until(async || server.health().await["users"] == 0).await;
    assert_eq!(server.health().await["browsers"], 0);
    server.bare(ALICE).with(&format!("Mcp-Session-Id: {session}")).ping().await.is(404).has("Session not found");
    let back = server.bare(ALICE).open(&page).await;
    back.has(&logged_in("idle"))
        .has("closed after 2 s without a call. Its logins were kept")
        .has(&format!("It was on {page}"));
    assert_ne!(back.ref_of("Stay"), old_ref);

    let host = site.url("").replace("http://", "--allow-host=");
    let server = Server::start_in(server.stop().await, &["--browser", engine.name(), &host]).await;
    server.bare(ALICE).open(&page).await.has(&logged_in("idle"));
    // The page logs in by itself, once the save that follows the last call is over.
    let script = "logIn('early'); const poll = setInterval(async () => (await fetch('/go')).ok && (clearInterval(poll), logIn('late')), 200)";
    server.bare(ALICE).evaluate(script).await;
    let file = server.data("users/alice/storage-state.json");
    let is_saved = |value| fs::read_to_string(&file).unwrap().matches(value).count() == 2;
    until(async || is_saved("early")).await;
    site.serve("/go", 200, &[], "");
    until(async || is_saved("late")).await;

    let server = server.restart(Signal::KILL).await;
    server.bare(ALICE).open(&page).await.has(&logged_in("late"));
    server.bare(ALICE).evaluate("logIn('stopped')").await;
    let home = server.stop().await;
    assert!(is_saved("stopped"));

    fs::write(&file, "{\"cookies\": [").unwrap();
    let server = Server::start_in(home, &["--browser", engine.name(), &host]).await;
    let refusal = server.bare(ALICE).fail("navigate", json!({ "url": page })).await;
    refusal.has("storage-state.json, line 1").lacks(server.home().to_str().unwrap());
    let _home = server.stop().await;
    assert_eq!(fs::read_to_string(&file).unwrap(), "{\"cookies\": [");
}

async fn cookies_are_saved_during_a_call_and_a_dialog(engine: EngineKind) {
    let site = Site::start().await;
    let server = Server::for_site(engine, &site, &[]).await;
    let (alice, file) = (server.bare(ALICE), server.data("users/alice/storage-state.json"));
    let is_saved = |value| fs::read_to_string(&file).is_ok_and(|state| state.contains(value));
    let page = site.page(
        "<input><button onclick='document.cookie = `b=in-dialog`; localStorage.c = `stored`; alert(1)'>Ask</button><script>
        document.cookie = 'a=in-call'; let blurs = 0; document.querySelector('input').onblur = () => blurs++;
        setInterval(async () => (await fetch('/go')).ok && document.body.append('Gone on'), 200)</script>",
    );
    // The session's very first call, in which WebKit has yet to open the window that it reads cookies through.
    let steps = json!([
        { "tool": "navigate", "arguments": { "url": page } },
        { "tool": "click", "arguments": { "selector": "input" } },
        { "tool": "wait_for", "arguments": { "text": "Gone on", "timeout": 60_000 } },
        { "tool": "press_key", "arguments": { "key": "x" } },
    ]);
    let release = async {
        until(async || is_saved("in-call")).await;
        site.serve("/go", 200, &[], "");
    };
    tokio::join!(alice.call("batch", json!({ "steps": steps })), release);
    let undisturbed = alice.evaluate("[document.activeElement.value, blurs, document.hasFocus()]").await;
    assert_eq!(undisturbed, json!(["x", 0, true]));

    alice.click("text=Ask").await.has("Dialog open");
    until(async || is_saved("in-dialog")).await;
    alice.call("handle_dialog", json!({ "accept": true })).await;
    until(async || is_saved("stored")).await;
    let _home = server.stop().await;
    assert!(is_saved("in-call") && is_saved("in-dialog"));
}
