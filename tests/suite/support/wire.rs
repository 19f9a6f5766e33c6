//! A client that writes its own JSON-RPC, for what an SDK hides: order, cancellation, progress and stray output.

use std::process::{ExitStatus, Stdio};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
};

use super::Reply;

/// Fails the test on any line of stdout that is not a JSON-RPC message.
pub struct Wire {
    pub server: Child,
    stdout: Lines<BufReader<ChildStdout>>,
    last_id: u64,
    /// Every message so far.
    pub received: Vec<Value>,
}

impl Wire {
    pub fn without_handshake(command: &mut Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let stdout = BufReader::new(server.stdout.take().unwrap()).lines();
        Self { server, stdout, last_id: 0, received: Vec::new() }
    }

    pub async fn of(command: &mut Command) -> Self {
        let mut wire = Self::without_handshake(command);
        let client = json!({ "name": "wire", "version": "1" });
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        wire.ask("initialize", hello).await;
        wire.notify("initialized", json!({})).await;
        wire
    }

    pub async fn send_line(&mut self, line: &str) {
        self.server.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).await.unwrap();
    }

    pub async fn notify(&mut self, name: &str, params: Value) {
        let message = json!({ "jsonrpc": "2.0", "method": format!("notifications/{name}"), "params": params });
        self.send_line(&message.to_string()).await;
    }

    async fn request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let message = json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params });
        self.send_line(&message.to_string()).await;
        self.last_id
    }

    pub async fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params).await;
        self.find(|message| is_answer(message, id)).await["result"].take()
    }

    /// Sends a call and returns its id, which is its progress token too.
    pub async fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        let meta = json!({ "progressToken": self.last_id + 1 });
        self.request("tools/call", json!({ "name": format!("browser_{tool}"), "arguments": arguments, "_meta": meta }))
            .await
    }

    /// Sends a call, and returns its id once the server reports progress on it.
    pub async fn begin_long(&mut self, tool: &str, arguments: Value) -> u64 {
        let id = self.begin(tool, arguments).await;
        let first = self.find(|message| message["params"]["progressToken"] == id || is_answer(message, id)).await;
        assert_eq!(first["method"], "notifications/progress", "{first}");
        id
    }

    pub async fn reply_to(&mut self, id: u64) -> Reply {
        let answer = self.find(|message| is_answer(message, id)).await;
        let reply = Reply::of(serde_json::from_value(answer["result"].clone()).expect("a tool's result"));
        assert!(!reply.is_error, "{}", reply.text);
        reply
    }

    pub async fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        let id = self.begin(tool, arguments).await;
        self.reply_to(id).await
    }

    /// The first such message, past or to come.
    pub async fn find(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        while !self.received.iter().any(&wanted) {
            assert!(self.receive().await, "the server closed its output");
        }
        self.received.iter().find(|message| wanted(message)).unwrap().clone()
    }

    async fn receive(&mut self) -> bool {
        let Some(line) = self.stdout.next_line().await.unwrap() else { return false };
        let message: Value = serde_json::from_str(&line).unwrap_or_else(|_| panic!("stdout holds {line:?}"));
        assert_eq!(message["jsonrpc"], "2.0", "{line}");
        self.received.push(message);
        true
    }

    /// Reads stdout to its end, and waits for the exit.
    pub async fn exit(&mut self) -> ExitStatus {
        while self.receive().await {}
        self.server.wait().await.unwrap()
    }
}

/// The server numbers its own requests too. It sends a ping whenever a process above the test ends.
fn is_answer(message: &Value, id: u64) -> bool {
    message["id"] == id && message.get("method").is_none()
}
