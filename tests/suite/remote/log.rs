//! Outside text in the log and in protocol errors.

use serde_json::{Value, json};

use super::harness::{ALICE, Server};
use crate::support::{Home, Wire};

fn forgery() -> String {
    format!("x\r\nINFO user=alice forged\u{1b}[2J\u{2028}\u{202e}{}", "y".repeat(20_000))
}

#[track_caller]
fn assert_tidy(text: &str) {
    assert!(text.len() < 1100, "{} bytes", text.len());
    assert!(!text.contains(|c: char| c.is_control() || ['\u{2028}', '\u{202e}'].contains(&c)), "{text:?}");
}

#[track_caller]
fn assert_tidy_error(answer: &Value) {
    assert_tidy(answer["error"]["message"].as_str().unwrap());
    assert_tidy(&answer["error"]["data"].to_string());
}

#[tokio::test]
async fn a_stranger_writes_no_line_of_the_log() {
    let server = Server::start(&[]).await;
    let request = json!({ "jsonrpc": "2.0", "id": forgery(), "method": "initialize", "params": {} });
    assert_eq!(server.client("/mcp/lite", &[]).post(request).await.json()["id"], forgery());
    server.logged_after("forged").await;
    let log = server.log();
    assert!(log.contains(r"x\r\nINFO user=alice forged") && !log.contains("\nINFO"), "{log:.2000}");
    log.lines().for_each(assert_tidy);
}

#[tokio::test]
async fn protocol_errors_quote_little_and_nothing_raw() {
    let server = Server::start(&[]).await;
    for client in [server.bare(ALICE), server.connect(ALICE).await] {
        assert_tidy_error(&client.request(&forgery(), json!({})).await.json());
        let meta = json!({ "_meta": { "io.modelcontextprotocol/protocolVersion": forgery() } });
        assert_tidy_error(&client.with("MCP-Protocol-Version: 2025-06-18").request("ping", meta).await.json());
        assert_tidy(&client.with(&format!("MCP-Protocol-Version: {}", "1".repeat(5000))).ping().await.is(400).text());
    }

    let home = Home::new();
    let mut wire = Wire::of(&mut home.bare_command()).await;
    wire.send_line(&json!({ "jsonrpc": "2.0", "id": "odd", "method": forgery() }).to_string()).await;
    assert_tidy_error(&wire.find(|message| message["id"] == "odd").await);
}
