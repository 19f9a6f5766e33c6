//! Where requests may go, and by which way.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, Mutex},
};

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    task::JoinSet,
};

use super::*;

// These options set up the server's own proxy. `egress::browsers` and `remote::policy` put every engine behind it.
on_engine!(chromium: only_allowed_domains_see_a_request, traffic_goes_through_the_proxy);

const REACH: &str = r#"<script>
    const outcome = promise => promise.then(() => "ok", () => "failed");
    const reach = origin => Promise.all([
      fetch(origin + "/fetched", { mode: "no-cors" }),
      fetch("/redirect?to=" + origin + "/redirected", { mode: "no-cors" }),
      new Promise((onopen, onerror) => Object.assign(new WebSocket(origin.replace("http", "ws") + "/ws"), { onopen, onerror })),
    ].map(outcome));
    </script>"#;

async fn reach(agent: &Agent, origin: &str) -> Value {
    agent.evaluate(&format!("reach({origin:?})")).await
}

fn seen_at(site: &Site, host: &str) -> Vec<String> {
    site.requests().into_iter().filter(|seen| seen.host.starts_with(host)).map(|seen| seen.path).collect()
}

async fn only_allowed_domains_see_a_request(engine: EngineKind) {
    let (agent, site) =
        (Agent::with(engine, &["--allowed-domains", "*.example.com, 127.0.0.1"]).await, Site::start().await);
    let embeds = r#"<link rel="stylesheet" href="{{OTHER_ORIGIN}}/style"><script src="{{OTHER_ORIGIN}}/script"></script>
        <img src="{{OTHER_ORIGIN}}/image"><iframe src="{{OTHER_ORIGIN}}/frame"></iframe>
        <a href="{{OTHER_ORIGIN}}/popup" target="_blank">Aside</a> <a href="{{OTHER_ORIGIN}}/link">Leave</a>"#;
    let url = site.page(&format!("{REACH}{embeds}"));
    agent.open(&url).await.has("Leave");
    assert_eq!(reach(&agent, &site.other_url("")).await, json!(["failed", "failed", "failed"]));
    assert_eq!(reach(&agent, &site.url("")).await, json!(["ok", "ok", "ok"]));
    agent.try_call("click", json!({ "selector": "text=Leave" })).await.has("127.0.0.2 is not in --allowed-domains");
    for refused in [site.other_url("/"), site.url(&format!("/redirect?to={}", site.other_url("/hop")))] {
        agent.fail("navigate", json!({ "url": refused })).await.has("127.0.0.2 is not in --allowed-domains");
    }
    agent.open(&url).await.has("Leave");
    agent.click("text=Aside").await;
    agent.call("navigate", json!({ "url": url, "sessionId": "second" })).await.has("Leave");
    assert_eq!(seen_at(&site, "127.0.0.2"), [""; 0]);
}

#[tokio::test]
async fn private_addresses_and_files_can_be_refused() {
    let flags = ["--allow-private-network=false", "--allow-file-access=0"];
    let (agent, site, home) = (Agent::with(EngineKind::Chromium, &flags).await, Site::start().await, Home::new());
    agent.fail("navigate", json!({ "url": site.url("/") })).await.has("--allow-private-network");
    let file = format!("file://{}", home.write("page.html", "Local").display());
    agent.fail("tabs", json!({ "action": "new", "url": file })).await.has("--allow-file-access");
    assert!(site.requests().is_empty());
}

/// A user's proxy that speaks HTTP and SOCKS5, and carries only what is for one address.
struct UserProxy {
    address: SocketAddr,
    /// Each request's head, or `SOCKS` and the address.
    asked: Arc<Mutex<Vec<String>>>,
    _server: JoinSet<()>,
}

impl UserProxy {
    async fn start(only: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, asked) = (listener.local_addr().unwrap(), Arc::<Mutex<Vec<String>>>::default());
        let (mut server, log) = (JoinSet::new(), asked.clone());
        server.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                connections.spawn(carry(BufReader::new(client), only, log.clone()));
            }
        });
        Self { address, asked, _server: server }
    }
}

async fn carry(mut client: BufReader<TcpStream>, only: SocketAddr, log: Arc<Mutex<Vec<String>>>) -> io::Result<()> {
    let (mut head, mut server) = (String::new(), TcpStream::connect(only).await?);
    if client.fill_buf().await?.first() == Some(&5) {
        let methods = client.read_u16().await? & 0xff;
        client.read_exact(&mut vec![0; methods.into()]).await?;
        client.write_all(&[5, 0]).await?;
        let [_connect_to_ipv4, address] = [client.read_u32().await?, client.read_u32().await?];
        head = format!("SOCKS {}:{}", Ipv4Addr::from(address), client.read_u16().await?);
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
    } else {
        while !head.ends_with("\r\n\r\n") && client.read_line(&mut head).await? > 0 {}
        match head.starts_with("CONNECT") {
            true => client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?,
            false => server.write_all(head.as_bytes()).await?,
        }
    }
    log.lock().unwrap().push(head);
    tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
}

async fn traffic_goes_through_the_proxy(engine: EngineKind) {
    for (prefix, mark) in [("http://me:secret@", "Basic bWU6c2VjcmV0"), ("socks5://", "SOCKS")] {
        let site = Site::start().await;
        let far = site.other_url("").replace("http://", "");
        let proxy = UserProxy::start(far.parse().unwrap()).await;
        let flags = ["--proxy", &format!("{prefix}{}", proxy.address), "--proxy-bypass", "127.0.0.1,*.internal"];
        let agent = Agent::with(engine, &flags).await;
        agent.open(&site.page_at("/start", &format!("{REACH}Reached"))).await.has("Reached");
        assert_eq!(*proxy.asked.lock().unwrap(), [""; 0], "a bypassed host went through the proxy");
        assert_eq!(reach(&agent, &site.other_url("")).await, json!(["ok", "ok", "ok"]));
        agent.open(&site.other_url("/start")).await.has("Reached");
        let asked = proxy.asked.lock().unwrap().clone();
        assert!(asked.len() >= 2 && asked.iter().all(|head| head.contains(&far) && head.contains(mark)), "{asked:?}");

        drop(proxy);
        agent.fail("navigate", json!({ "url": site.other_url("/past") })).await.has("--proxy").lacks("secret");
        assert!(!seen_at(&site, &far).contains(&"/past".into()), "a request went past the proxy");
    }
}
