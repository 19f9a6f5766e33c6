use std::sync::{Arc, Mutex};

use engines::{
    ContextOptions, EngineKind, Error, Headers, Interception, NavigationFailure, PageEvent, Paused, Request,
    ResourceKind,
};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

use super::harness::*;
use crate::support::{SelfSignedSite, Site, on_every_engine};

on_every_engine!(requests_and_interception, a_body_outlasts_redirects_and_its_page, proxy_carries_everything);

fn header<'a>(headers: &'a Headers, wanted: &str) -> Option<&'a str> {
    headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| &**value)
}

/// Waits for the request of `url` to end, and gives it with its status and failure.
async fn exchange(tab: &Tab, url: &str) -> (Request, Option<u16>, Option<String>) {
    let request = event!(tab, PageEvent::Request(request) if request.url == url => request.clone());
    let failure = event!(tab, PageEvent::RequestEnded { id, failure } if *id == request.id => failure.clone());
    let status = tab.events().into_iter().find_map(|event| match event {
        PageEvent::Response(id, response) if id == request.id => Some(response.status),
        _ => None,
    });
    (request, status, failure)
}

pub async fn requests_and_interception(kind: EngineKind) {
    let (site, browser) = (Site::start().await, Browser::start(kind).await);
    let script = ("content-type", "text/javascript");
    site.serve("/app.js", 200, &[script], "import('/lazy.js')");
    site.serve("/lazy.js", 200, &[script], "");
    site.serve("/style.css", 200, &[("content-type", "text/css")], "p {}");
    site.serve("/dot.svg", 200, &[("content-type", "image/svg+xml")], "<svg xmlns='http://www.w3.org/2000/svg'/>");
    let binary = site.serve("/binary", 200, &[("content-type", "application/octet-stream")], [0, 255, 128, 10]);
    let page = site.page(
        "<link rel=stylesheet href=/style.css><script src=/app.js></script><img src=/dot.svg><img src='data:image/gif;base64,R0lGODlh'>
         <script>const xhr = new XMLHttpRequest(); xhr.open('GET', '/status?code=404'); xhr.send()</script>",
    );
    let tab = browser.open(&page).await;
    let expected = [
        (page.clone(), ResourceKind::Document, 200),
        (site.url("/style.css"), ResourceKind::Stylesheet, 200),
        (site.url("/app.js"), ResourceKind::Script, 200),
        (site.url("/lazy.js"), ResourceKind::Script, 200),
        (site.url("/dot.svg"), ResourceKind::Image, 200),
        (site.url("/status?code=404"), ResourceKind::Fetch, 404),
    ];
    for (url, kind, status) in &expected {
        let (request, got, failure) = exchange(&tab, url).await;
        assert_eq!((request.kind, &*request.method, got, failure), (*kind, "GET", Some(*status), None), "{url}");
        assert_eq!(request.frame, Some(tab.main_frame()));
    }
    let unexpected =
        |event: &PageEvent| matches!(event, PageEvent::Request(r) if expected.iter().all(|e| e.0 != r.url));
    assert!(!tab.saw(unexpected), "{:#?}", tab.events());

    tab.eval("fetch('/echo', { method: 'POST', body: 'sent 한', headers: { 'x-mark': 'here' } }).then(r => r.text())")
        .await;
    let (post, ..) = exchange(&tab, &site.url("/echo")).await;
    assert_eq!(
        (post.kind, &*post.method, header(&post.headers, "x-mark")),
        (ResourceKind::Fetch, "POST", Some("here"))
    );
    let headers = event!(tab, PageEvent::Response(id, response) if *id == post.id => response.headers.clone());
    assert_eq!(header(&headers, "content-type"), Some("text/plain; charset=utf-8"));
    let bodies = tab.bodies(&post.id, soon()).await.unwrap();
    assert_eq!(bodies.request.unwrap(), "sent 한".as_bytes());
    assert!(bodies.response.unwrap().ends_with("\n\nsent 한".as_bytes()));

    tab.eval("fetch('/redirect?to=/binary').then(r => r.blob())").await;
    let (hop, target) = (exchange(&tab, &site.url("/redirect?to=/binary")).await, exchange(&tab, &binary).await);
    assert_eq!((hop.1, target.1), (Some(302), Some(200)));
    assert_ne!(hop.0.id, target.0.id);
    let bodies = tab.bodies(&target.0.id, soon()).await.unwrap();
    assert_eq!((bodies.request, bodies.response), (None, Some(vec![0, 255, 128, 10])));
    assert_like!(tab.bodies(&hop.0.id, soon()).await.unwrap().response.as_deref(), None | Some([]));

    let fetch = |url: &str| format!("fetch('{url}').then(async r => r.status + ' ' + await r.text(), () => 'failed')");
    assert_eq!(tab.eval(&fetch(&site.refused_url())).await, "failed");
    assert_like!(exchange(&tab, &site.refused_url()).await, (_, None, Some(_)));

    // Answers from a cache end too, and so do requests that a navigation cuts short.
    let cached = site.serve("/cached.js", 200, &[script, ("cache-control", "max-age=600")], "");
    let unanswered = site.url("/slow?ms=60000");
    let busy = site.page(&format!("<script src=/cached.js></script><script>fetch('{unanswered}')</script>"));
    for visit in ["?first", "?second"] {
        tab.load(&format!("{busy}{visit}")).await;
        assert_like!(exchange(&tab, &cached).await, (_, Some(200), None));
        let open = event!(tab, PageEvent::Request(request) if request.url == unanswered => request.id.clone());
        tab.load(&site.other_url("/status?code=200")).await;
        event!(tab, PageEvent::RequestEnded { id, failure: Some(_) } if *id == open);
    }
    tab.load(&page).await;

    let mock = |request: Paused<'_>| match request.url.rsplit('/').next() {
        Some("mocked") => {
            let headers = vec![("content-type".into(), "text/html; charset=utf-8".into())];
            Interception::Fulfill { status: 201, headers, body: "mock 한".into() }
        }
        Some("blocked") => Interception::Abort,
        _ => Interception::Continue,
    };
    tab.intercept(Some(Arc::new(mock)), soon()).await.unwrap();
    for (path, outcome) in [("/mocked", "201 mock 한"), ("/blocked", "failed"), ("/slow?ms=0&say=real", "200 real")] {
        assert_eq!(tab.eval(&fetch(path)).await, outcome);
    }
    assert_like!(exchange(&tab, &site.url("/mocked")).await, (_, Some(201), None));
    assert_like!(exchange(&tab, &site.url("/blocked")).await, (_, None, Some(_)));
    assert_like!(tab.navigate(&site.url("/blocked"), soon()).await, Err(Error::Navigation { .. }));
    tab.load(&site.other_url("/mocked")).await;
    assert_eq!(tab.eval("document.body.textContent").await, "mock 한");
    assert!(site.requests().iter().all(|request| request.path != "/mocked" && request.path != "/blocked"));

    assert!(browser.open(&page).await.eval(&fetch("/mocked")).await.starts_with("404"), "other pages are left alone");
    tab.intercept(None, soon()).await.unwrap();
    assert!(tab.eval(&fetch("/mocked")).await.starts_with("404"));
}

pub async fn a_body_outlasts_redirects_and_its_page(kind: EngineKind) {
    let (site, browser) = (Site::start().await, Browser::start(kind).await);
    site.serve("/again", 307, &[("location", "/echo?again")], "");
    let page =
        site.page("<meta charset=utf-8><form method=post action=/redirect?to=/order><input name=q value=한><button>Go");
    let tab = browser.open(&page).await;
    tab.eval("fetch('/echo?unread', { method: 'POST', body: 'unread 한' }).then(() => '')").await;
    tab.eval("fetch('/again', { method: 'PUT', body: 'twice' }).then(r => r.text())").await;
    tab.click("button").await;
    let expected = [
        ("/echo?unread", Some("unread 한")),
        ("/again", Some("twice")),
        ("/echo?again", Some("twice")),
        ("/redirect?to=/order", Some("q=%ED%95%9C")),
        ("/order", None),
    ];
    let mut requests = Vec::new();
    for (path, _) in expected {
        requests.push(exchange(&tab, &site.url(path)).await.0);
    }
    event!(tab, PageEvent::Committed { url, .. } if url.ends_with("/order"));
    for (request, (path, body)) in requests.iter().zip(expected) {
        let sent = tab.bodies(&request.id, soon()).await.unwrap().request;
        assert_eq!(sent.map(|sent| String::from_utf8(sent).unwrap()).as_deref(), body, "{path}");
    }
}

/// Relays one connection, if it is for one of `hosts`, and notes its first line.
async fn relay(client: TcpStream, hosts: Vec<String>, lines: Arc<Mutex<Vec<String>>>) -> std::io::Result<()> {
    let mut client = BufReader::new(client);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") && client.read_line(&mut head).await? > 0 {}
    let line = head.lines().next().unwrap_or_default();
    let Some(host) = hosts.iter().find(|host| line.contains(*host)) else { return Ok(()) };
    lines.lock().unwrap().push(line.to_owned());
    let mut server = TcpStream::connect(host).await?;
    if line.starts_with("CONNECT") {
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    } else {
        // One request for each connection, so that every one is noted.
        let last = if head.contains("websocket") { "\r\n" } else { "\r\nconnection: close\r\n" };
        server.write_all(head.replacen("\r\n", last, 1).as_bytes()).await?;
    }
    tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
}

pub async fn proxy_carries_everything(kind: EngineKind) {
    let (site, sockets, secure) = (Site::start().await, Site::start().await, SelfSignedSite::start().await);
    let host = |url: String| url.split('/').nth(2).unwrap().to_owned();
    let hosts = [site.url(""), sockets.url(""), secure.url()].map(host);
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let through = |proxy: String| ContextOptions {
        proxy: Some(proxy.parse().unwrap()),
        ignore_https_errors: true,
        ..ContextOptions::default()
    };
    let browser = Browser::start_with(kind, through(format!("http://{}", listener.local_addr().unwrap()))).await;
    let lines = Arc::<Mutex<Vec<String>>>::default();
    let (allowed, notes) = (hosts.to_vec(), lines.clone());
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(relay(client, allowed.clone(), notes.clone()));
        }
    });

    let page = site.page("Proxied");
    let tab = browser.open(&page).await;
    let echo = format!(
        "new Promise((done, fail) => {{ const socket = new WebSocket('ws://{}/ws'); socket.onerror = fail;
           socket.onopen = () => socket.send('ping'); socket.onmessage = e => done(e.data) }})",
        hosts[1]
    );
    assert_eq!(tab.eval(&echo).await, "ping");
    tab.load(&secure.url()).await;
    for host in &hosts {
        let lines = lines.lock().unwrap();
        assert!(lines.iter().any(|line| line.contains(host)), "{host} is not among {lines:?}");
    }

    let cut_off = Browser::on(&browser.engine, through(site.refused_url())).await;
    let attempt = cut_off.blank_tab().await.navigate(&site.url("/echo"), soon()).await;
    assert_like!(attempt, Err(Error::Navigation { cause: NavigationFailure::Proxy, .. }));
    assert!(site.requests().iter().all(|request| request.path != "/echo"));
}
