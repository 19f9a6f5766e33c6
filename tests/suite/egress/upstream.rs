//! The test plays the user's proxy.

use tokio::net::TcpListener;

use super::*;

const CREDENTIALS: &str = "Basic bWU6cEBzcw==";
const OK: &str = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

struct Chain {
    ours: Proxy,
    theirs: TcpListener,
    network: Arc<Network>,
}

impl Chain {
    async fn start(scheme: &str, policy: Policy, answers: &[&str]) -> Self {
        let theirs = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = theirs.local_addr().unwrap().to_string();
        let mut upstream: Upstream = format!("{scheme}://me:p%40ss@{address}").parse().unwrap();
        upstream.bypass = vec!["*.internal".parse().unwrap()];
        let network = Network::new(answers, &[(&address, &address)]);
        Self { ours: network.proxy(policy, Some(upstream)).await, theirs, network }
    }

    /// The browser's end, and that of the user's proxy.
    async fn send(&self, request_line: &str) -> (Wire, Wire) {
        let mut near = Wire::to(&self.ours).await;
        near.send(format!("{request_line} HTTP/1.1\r\n\r\n")).await;
        (near, Wire(BufReader::new(self.theirs.accept().await.unwrap().0)))
    }
}

async fn answer(far: &mut Wire, request_line: &str, reply: &str) -> String {
    let request = far.message().await;
    assert!(request.starts_with(request_line), "{request}");
    far.send(reply).await;
    request
}

#[tokio::test]
async fn an_http_proxy_gets_names_and_credentials() {
    let chain = Chain::start("http", open_policy(), &[]).await;
    let (mut near, mut far) = chain.send("GET http://a.test/x").await;
    assert!(answer(&mut far, "GET http://a.test/x ", OK).await.contains(CREDENTIALS));
    assert!(near.message().await.ends_with("ok"));

    let (mut near, mut far) = chain.send("CONNECT a.test:443").await;
    assert!(answer(&mut far, "CONNECT a.test:443 ", "HTTP/1.1 200 OK\r\n\r\nhello").await.contains(CREDENTIALS));
    assert!(near.message().await.starts_with("HTTP/1.1 200"));
    assert_eq!(near.bytes(5).await, b"hello");
}

#[tokio::test]
async fn wrong_credentials_are_a_failure_and_no_page() {
    let chain = Chain::start("http", open_policy(), &[]).await;
    for (request_line, url) in [("GET http://a.test/", "http://a.test/"), ("CONNECT a.test:443", "https://a.test/")] {
        let (mut near, mut far) = chain.send(request_line).await;
        answer(&mut far, request_line, "HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n").await;
        assert_eq!(near.message().await, "");
        assert!(chain.ours.failure(url).unwrap().to_string().contains("--proxy answered 407"));
    }
}

#[tokio::test]
async fn without_private_addresses_the_proxy_gets_the_checked_address() {
    let chain = Chain::start("http", Policy::default(), &[PUBLIC, "127.0.0.1"]).await;
    let (mut near, mut far) = chain.send("GET http://a.test/x").await;
    answer(&mut far, &format!("CONNECT {PUBLIC}:80 "), "HTTP/1.1 200 OK\r\n\r\n").await;
    let for_the_site = answer(&mut far, "GET /x ", OK).await;
    assert!(for_the_site.contains("a.test") && !for_the_site.contains(CREDENTIALS));
    assert!(near.message().await.ends_with("ok"));
    assert_eq!(near.ask("GET", "http://b.test/").await, "");
    assert!(matches!(cause(&chain.ours, "http://b.test/"), Some(Cause::Private(_))));
}

#[tokio::test]
async fn a_socks_proxy_gets_names_and_credentials() {
    let chain = Chain::start("socks5", open_policy(), &[]).await;
    let (mut near, mut far) = chain.send("GET http://a.test/x").await;
    let dialogue: [(&[u8], &[u8]); 3] = [
        (b"\x05\x02\x00\x02", b"\x05\x02"),
        (b"\x01\x02me\x04p@ss", b"\x01\x00"),
        (b"\x05\x01\x00\x03\x06a.test\x00\x50", b"\x05\x00\x00\x01\0\0\0\0\0\0"),
    ];
    for (expected, reply) in dialogue {
        assert_eq!(far.bytes(expected.len()).await, expected);
        far.send(reply).await;
    }
    answer(&mut far, "GET /x ", OK).await;
    assert!(near.message().await.ends_with("ok"));
}

#[tokio::test]
async fn a_bypassed_host_is_dialled_directly() {
    let chain = Chain::start("http", open_policy(), &[PUBLIC]).await;
    Wire::to(&chain.ours).await.ask("GET", "http://db.internal/").await;
    assert_eq!(chain.network.dialled(), [format!("{PUBLIC}:80")]);
}
