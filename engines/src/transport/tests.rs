use std::{sync::mpsc, time::Duration};

use serde_json::json;

use super::*;

fn soon() -> Deadline {
    Deadline::after(Duration::from_secs(5))
}

fn feed(channel: &Channel, message: &str) {
    channel.receive(message.as_bytes(), |_| panic!("not an event"));
}

#[tokio::test]
async fn commands_leave_at_once_and_replies_come_in_any_order() {
    let (wire, sent) = mpsc::channel();
    let root = Channel::new(move |command| wire.send(command).unwrap());
    let first = root.send::<String>("a", json!({}));
    let second = root.for_session("S").send::<u8>("b", json!({}));
    let expected = [r#"{"id":1,"method":"a","params":{}}"#, r#"{"id":2,"method":"b","params":{},"sessionId":"S"}"#];
    assert_eq!(sent.try_iter().collect::<Vec<_>>(), expected);
    feed(&root, r#"{"id":2,"result":7}"#);
    feed(&root, r#"{"id":1,"result":"x\ud800"}"#);
    assert_eq!(first.wait(soon()).await.unwrap(), "x\u{fffd}");
    assert_eq!(second.wait(soon()).await.unwrap(), 7);
}

#[tokio::test]
async fn refusals_and_garbage_fail_the_waiter() {
    for (message, expected) in [
        (r#"{"id":1,"error":{"code":-1,"message":"no"}}"#, "a failed: no"),
        (r#"{"type":"error","id":1,"error":"no such frame","message":"7"}"#, "a failed: no such frame: 7"),
        (r#"{"id":1,"result":"secret"}"#, "a failed: unexpected JSON (Data"),
        (r#"{"id":1,"res"#, "reading the browser's message failed"),
    ] {
        let root = Channel::new(drop);
        let reply = root.send::<u8>("a", ());
        feed(&root, message);
        let error = reply.wait(soon()).await.unwrap_err().to_string();
        assert!(error.starts_with(expected) && !error.contains("secret"), "{error}");
    }
}

#[tokio::test]
async fn closing_a_scope_fails_only_what_stems_from_it() {
    let root = Channel::new(drop);
    let page = root.scoped();
    let frame = page.for_session("S");
    let (inside, outside) = (frame.send::<u8>("a", ()), root.send::<u8>("b", ()));
    page.close(Error::PageClosed);
    feed(&root, r#"{"id":2,"result":7}"#);
    assert!(matches!(inside.wait(soon()).await, Err(Error::PageClosed)));
    assert!(matches!(frame.run("c", (), soon()).await, Err(Error::PageClosed)));
    assert_eq!(outside.wait(soon()).await.unwrap(), 7);
}

#[tokio::test]
async fn a_call_that_times_out_is_forgotten() {
    let root = Channel::new(drop);
    assert!(matches!(root.run("a", (), Deadline::after(Duration::ZERO)).await, Err(Error::Timeout { .. })));
    assert!(lock(&root.calls).pending.is_empty());
}
