use super::*;
use crate::support::Site;

async fn public_site(answers: &[&str], policy: Policy) -> (Site, Arc<Network>, Proxy) {
    let site = Site::start().await;
    let network = Network::new(answers, &[(&format!("{PUBLIC}:80"), &authority(&site.url("")))]);
    let proxy = network.proxy(policy, None).await;
    (site, network, proxy)
}

#[tokio::test]
async fn a_request_arrives_as_sent_without_the_proxys_headers() {
    let (site, _, proxy) = public_site(&[PUBLIC], Policy::default()).await;
    let mut wire = Wire::to(&proxy).await;
    wire.send(
        "POST http://a.test/echo?q=%20|{1} HTTP/1.1\r\nHost: wrong.test\r\nProxy-Connection: keep-alive\r\n\
         Cookie: a=1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n",
    )
    .await;
    let reply = wire.message().await;
    assert!(reply.starts_with("HTTP/1.1 200") && reply.ends_with("\nhello"), "{reply}");
    let seen = &site.requests()[0];
    assert_eq!((&*seen.host, &*seen.path), ("a.test", "/echo?q=%20|{1}"));
    assert_eq!((seen.header("cookie"), seen.header("proxy-connection")), (Some("a=1"), None));
}

#[tokio::test]
async fn each_host_on_a_kept_connection_is_checked() {
    let policy = Policy { allowed_domains: vec!["*.a.test".parse().unwrap()], ..Policy::default() };
    let (site, network, proxy) = public_site(&[PUBLIC; 3], policy).await;
    let mut wire = Wire::to(&proxy).await;
    for url in ["http://a.test/echo", "http://a.test/echo", "http://www.a.test/echo"] {
        assert!(wire.ask("GET", url).await.starts_with("HTTP/1.1 200"));
    }
    assert_eq!(wire.ask("GET", "http://b.test/echo").await, "");
    assert_eq!(Vec::from_iter(site.requests().into_iter().map(|seen| seen.host)), ["a.test", "a.test", "www.a.test"]);
    assert_eq!(network.dialled().len(), 2);
    let failure = proxy.failure("http://b.test/other").unwrap().to_string();
    assert_eq!(failure, "Cannot open http://b.test/other: b.test is not in --allowed-domains");
}

#[tokio::test]
async fn a_name_that_turns_private_is_refused_and_never_dialled() {
    let answers = [PUBLIC, "127.0.0.1", &format!("{PUBLIC} ::ffff:127.0.0.1"), PUBLIC];
    let (_site, network, proxy) = public_site(&answers, Policy::default()).await;
    for is_allowed in [true, false, false, true] {
        let reply = Wire::to(&proxy).await.ask("CONNECT", "a.test:80").await;
        assert_eq!(reply.starts_with("HTTP/1.1 200"), is_allowed, "{reply}");
        let refusal = (!is_allowed).then(|| Cause::Private("a.test:80".parse().unwrap()));
        assert_eq!(cause(&proxy, "http://a.test/"), refusal);
    }
    assert_eq!(network.dialled(), [format!("{PUBLIC}:80"), format!("{PUBLIC}:80")]);
}

#[tokio::test]
async fn a_tunnel_carries_bytes_to_the_first_address_that_answers() {
    let (_site, _, proxy) = public_site(&[&format!("11.0.0.2 {PUBLIC}")], Policy::default()).await;
    let mut wire = Wire::to(&proxy).await;
    wire.send("CONNECT a.test:80 HTTP/1.1\r\n\r\nGET /slow?ms=0&say=inside HTTP/1.1\r\nHost: a.test\r\n\r\n").await;
    assert!(wire.message().await.starts_with("HTTP/1.1 200"));
    assert!(wire.message().await.ends_with("inside"));
    drop(proxy);
    assert_eq!(wire.message().await, "");
}

#[tokio::test]
async fn a_plain_request_can_become_a_websocket() {
    let (_site, _, proxy) = public_site(&[PUBLIC], Policy::default()).await;
    let mut wire = Wire::to(&proxy).await;
    wire.send(
        "GET http://a.test/ws HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
         Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n",
    )
    .await;
    assert!(wire.message().await.starts_with("HTTP/1.1 101"));
    wire.send(b"\x81\x82\0\0\0\0hi").await;
    assert_eq!(wire.bytes(4).await, b"\x81\x02hi");
}

#[tokio::test]
async fn a_failure_hangs_up_and_is_remembered_among_the_latest() {
    let network = Network::new(&[], &[]);
    let proxy = network.proxy(open_policy(), None).await;
    for url in ["http://a.test/", "http://app.localhost:81/", proxy.url().as_str()] {
        assert_eq!(Wire::to(&proxy).await.ask("GET", url).await, "");
    }
    assert!(matches!(cause(&proxy, "http://a.test"), Some(Cause::NameNotResolved(_))));
    assert_eq!(cause(&proxy, "ws://app.localhost:81"), Some(Cause::Refused));
    assert!(matches!(cause(&proxy, proxy.url().as_str()), Some(Cause::OwnPort(_))));
    assert_eq!(network.dialled(), ["127.0.0.1:81", "[::1]:81"]);

    assert!(Wire::to(&proxy).await.ask("GET", "/").await.starts_with("HTTP/1.1 400"));
    for port in 1..=300 {
        assert_eq!(Wire::to(&proxy).await.ask("CONNECT", &format!("b.test:{port}")).await, "");
    }
    assert!(cause(&proxy, "http://a.test").is_none() && cause(&proxy, "https://b.test:300").is_some());
}
