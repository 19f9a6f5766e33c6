//! Several clients and users on one server.

use engines::EngineKind;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tokio::process::Command;

use super::harness::*;
use crate::support::{Site, on_chromium_in_ci, run_with_time_limit};

on_chromium_in_ci!(users_are_apart_and_each_client_gets_what_it_lacks);

async fn users_are_apart_and_each_client_gets_what_it_lacks(engine: EngineKind) {
    let site = Site::start().await;
    let server = Server::for_site(engine, &site, &["--max-sessions=2"]).await;
    let shop = site.url("/hard/shop.html");
    let sdk = Command::new("node")
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sdk/remote.mjs"))
        .args([&format!("{}/mcp", server.url), ALICE, &shop])
        .status();
    assert!(sdk.await.unwrap().success());
    assert_eq!(server.health().await["mcpSessions"], 0);

    let (first, second, bare) = (server.connect(ALICE).await, server.connect(ALICE).await, server.bare(ALICE));
    let lite = server.client("/mcp/lite", &second.headers.iter().map(String::as_str).collect::<Vec<_>>());
    first.open(&format!("{shop}?key=hunter2#hunter2")).await;
    let turns =
        [(&first, "Changes"), (&second, "Snapshot"), (&second, "Changes"), (&lite, "Snapshot"), (&lite, "Snapshot")];
    for (count, (client, heading)) in
        (1..).zip(turns.into_iter().chain([(&bare, "Snapshot"), (&bare, "Snapshot"), (&first, "Snapshot")]))
    {
        let reply = client.click("role=button[name=\"Add Item 1\"]").await;
        assert!(reply.section(heading).contains(&format!("Cart holds {count}")));
    }
    assert!(
        server
            .logged_after("user=alice session=- tool=browser_click ok=true ms=")
            .await
            .ends_with(&format!(" url={shop}"))
    );
    assert!(!server.log().contains("hunter2"));

    first.evaluate("document.cookie = 'who=alice'; localStorage.who = 'alice'").await;
    let bob = server.bare(BOB);
    bob.call("tabs", json!({})).await.has("No tab is open");
    bob.open(&shop).await.has("Cart holds 0");
    assert_eq!(bob.evaluate("[document.cookie, localStorage.length]").await, json!(["", 0]));
    bob.call("network_requests", json!({})).await.lacks("hunter2");

    // Only WebKit needs another process for another session.
    let extra = bob.try_call("navigate", json!({ "url": shop, "sessionId": "extra" })).await;
    assert_eq!(extra.is_error && extra.text.contains("--max-sessions"), engine == EngineKind::WebKit);
    let other = EngineKind::ALL.into_iter().find(|&other| other != engine).unwrap();
    bob.fail("navigate", json!({ "url": shop, "sessionId": "other", "browser": other.name() }))
        .await
        .has("--max-sessions");
    assert_eq!(server.health().await["browsers"], 2);
    first.call("close", json!({})).await;
    assert_eq!(server.health().await["browsers"], 1);
    server.stop().await;
}

#[test]
fn a_stuck_or_crashed_browser_holds_up_only_its_own_session() {
    run_with_time_limit(async {
        let site = Site::start().await;
        let server =
            Server::for_site(EngineKind::Chromium, &site, &["--timeout=170000", "--max-sessions-per-user=2"]).await;
        let (alice, bob, page) = (server.connect(ALICE).await, server.bare(BOB), site.page("<h1>Here</h1>"));
        alice.open(&page).await;
        let children = Command::new("pgrep").args(["-P", &server.pid().to_string()]).output().await.unwrap().stdout;
        let of_alice: Vec<_> = String::from_utf8(children)
            .unwrap()
            .lines()
            .filter_map(|pid| Pid::from_raw(pid.parse().unwrap()))
            .collect();
        let signal = |signal| of_alice.iter().for_each(|&pid| _ = kill_process(pid, signal));
        bob.open(&page).await;

        // Calls queue up behind a frozen browser, and one of them is cancelled there.
        signal(Signal::STOP);
        let push = async |number: usize| {
            let script = format!("(globalThis.order ??= []).push({number})");
            let params = json!({ "name": "browser_evaluate", "arguments": { "script": script } });
            alice.begin(json!({ "jsonrpc": "2.0", "id": format!("push-{number}"), "method": "tools/call", "params": params })).await
        };
        let mut calls = Vec::new();
        for number in 0..5 {
            calls.push(push(number).await);
        }
        alice
            .post(json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": "push-2" } }))
            .await
            .is(202);
        server.logged_after("tool=browser_evaluate ok=false").await;
        assert_eq!(bob.evaluate("1 + 1").await, 2);
        signal(Signal::CONT);
        assert_eq!(alice.evaluate("order").await, json!([0, 1, 3, 4]));
        drop(calls);

        signal(Signal::KILL);
        bob.call("snapshot", json!({})).await.has("Here");
        alice.try_call("snapshot", json!({})).await;
        alice.open(&page).await.has("Here");

        for name in ["a", "b"] {
            bob.call("navigate", json!({ "url": page, "sessionId": name })).await;
        }
        until(async || server.health().await["browserSessions"] == 3).await;
        bob.call("snapshot", json!({ "sessionId": "a" })).await.has("Here");
        bob.call("tabs", json!({})).await.has("closed to stay within 2 open sessions").has("No tab is open");
        server.stop().await;
    });
}
