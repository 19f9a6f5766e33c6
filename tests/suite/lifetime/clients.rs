//! Clients that die or send nonsense. No engine has a part in either.

use rustix::process::{Signal, kill_process};
use serde_json::Value;

use super::*;
use crate::support::{SERVER, Wire, command_at_home, descendants, eventually, is_running, pid_of, process_file};

/// The server as the child of a launcher, under a shell that stands for the client or for what started the client.
async fn launched(home: &Home) -> Wire {
    home.script("launcher", "\"$@\"; exit");
    home.script("top", "./launcher \"$@\"; exit");
    Wire::of(command_at_home("./top", home.path()).args([SERVER, "--browser=chromium"])).await
}

#[tokio::test]
async fn the_server_ends_with_its_client_though_stdin_stays_open() {
    let (home, site) = (Home::new(), Site::start().await);
    let mut wire = launched(&home).await;
    wire.call("navigate", json!({ "url": site.page("Page") })).await;
    let family = descendants(pid_of(&wire.server));
    assert!(family.iter().any(|&process| process_file(process, "cmdline").contains("--type=renderer")));
    kill_process(pid_of(&wire.server), Signal::KILL).unwrap();
    eventually(|| family.iter().find(|&&process| is_running(process)).map(|&process| process_file(process, "cmdline")))
        .await;
    assert_eq!(home.list(""), ["launcher", "top"]);
}

#[tokio::test]
async fn a_client_that_outlives_its_own_parent_is_kept() {
    let home = Home::new();
    let mut wire = launched(&home).await;
    kill_process(pid_of(&wire.server), Signal::KILL).unwrap();
    let ping = wire.find(|message| message["method"] == "ping").await;
    wire.send_line(&json!({ "jsonrpc": "2.0", "id": ping["id"], "result": {} }).to_string()).await;
    // Longer than the server waits for the answer.
    wire.call("wait_for", json!({ "time": 5 })).await.has("5 s passed");
}

#[tokio::test]
async fn malformed_and_oversized_messages_get_an_error() {
    let home = Home::new();
    let mut wire = Wire::of(&mut home.bare_command()).await;
    let call =
        |params: &str, id: &str| format!(r#"{{"method":"tools/call","params":{params},"jsonrpc":"2.0","id":"{id}"}}"#);
    let (huge, deep) =
        (format!(r#"{{"name":"{}"}}"#, "x".repeat(17 << 20)), "[".repeat(9999) + "]".repeat(9999).as_str());
    let lines = [
        ("{\"id\":1,\"method\":".to_owned(), Value::Null, -32700, "JSON can't be read"),
        ("[]".into(), Value::Null, -32600, "no JSON-RPC 2.0 request"),
        (r#"{"id":"old","method":"ping"}"#.into(), json!("old"), -32600, "no JSON-RPC 2.0 request"),
        (call(&huge, "huge"), json!("huge"), -32600, "at most 16 MB"),
        (call(&deep, "deep"), json!("deep"), -32700, "recursion limit"),
        (call(r#"{"name":"\ud83d"}"#, "half"), json!("half"), -32700, "JSON can't be read"),
    ];
    for (line, id, code, cause) in lines {
        wire.received.clear();
        wire.send_line(&format!("\r\n{line}")).await;
        let answer = wire.find(|_| true).await;
        assert_eq!((&answer["id"], &answer["error"]["code"]), (&id, &json!(code)), "{answer}");
        assert!(answer["error"]["message"].as_str().unwrap().contains(cause), "{answer}");
        assert_eq!(wire.ask("ping", json!({})).await, json!({}));
    }
}
