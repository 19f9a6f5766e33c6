//! The limits on connections that say nothing, or say it slowly.

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::harness::*;
use crate::support::run_with_time_limit;

const UNFINISHED_HEADERS: &str = "GET /healthz HTTP/1.1\r\nHost: localhost\r\n";
const UNFINISHED_BODY: &str =
    "POST /mcp/lite HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 9\r\n\r\n";

async fn connect(server: &Server, opening: &str) -> TcpStream {
    let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).await.unwrap();
    stream.write_all(opening.as_bytes()).await.unwrap();
    stream
}

/// Empty once the server has hung up.
async fn next_text(stream: &mut TcpStream) -> String {
    let mut bytes = [0; 1000];
    let length = stream.read(&mut bytes).await.unwrap_or(0);
    String::from_utf8_lossy(&bytes[..length]).into_owned()
}

#[test]
fn a_waiting_connection_makes_room_and_a_busy_one_does_not() {
    run_with_time_limit(async {
        let server = Server::start(&["--max-connections=2"]).await;
        let mut waiting = [connect(&server, UNFINISHED_HEADERS).await, connect(&server, "").await];
        let mut busy = Vec::new();
        for evicted in &mut waiting {
            let mut stream = connect(&server, UNFINISHED_BODY).await;
            assert!(next_text(&mut stream).await.contains("100 Continue"));
            assert_eq!(next_text(evicted).await, "");
            busy.push(stream);
        }
        assert_eq!(next_text(&mut connect(&server, &format!("{UNFINISHED_HEADERS}\r\n")).await).await, "");
        busy[0].write_all(b"123456789").await.unwrap();
        assert!(next_text(&mut busy[0]).await.starts_with("HTTP/1.1 401"));
        server.health().await;
    });
}

#[test]
fn a_slow_stranger_is_cut_off_and_a_kept_connection_is_not() {
    run_with_time_limit(async {
        let (server, request) = (Server::start(&[]).await, format!("{UNFINISHED_HEADERS}\r\n"));
        let mut kept = connect(&server, &request).await;
        assert!(next_text(&mut kept).await.contains("content-length"));
        let (mut headers, mut body) =
            (connect(&server, UNFINISHED_HEADERS).await, connect(&server, UNFINISHED_BODY).await);
        next_text(&mut body).await;
        assert!(next_text(&mut body).await.contains("The body took over 10 s"));
        assert_eq!(next_text(&mut headers).await, "");
        kept.write_all(request.as_bytes()).await.unwrap();
        assert!(next_text(&mut kept).await.starts_with("HTTP/1.1 200"));
    });
}
