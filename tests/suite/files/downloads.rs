use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

use super::*;
use crate::support::timeout_variables;

on_every_engine!(downloads_of_one_name_are_all_kept, a_download_past_the_limit_is_cancelled_alone);

const HALF: usize = 8192;

/// Serves downloads whose halves are sent one at a time.
struct Halves(TcpListener);

impl Halves {
    async fn start() -> (Self, String) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        (Self(listener), url)
    }

    /// Clicks the link, and answers with the first half.
    async fn begin(&self, agent: &Agent, link: &str, letter: &str) -> BufReader<TcpStream> {
        self.begin_with("", agent, link, letter).await
    }

    async fn begin_with(&self, headers: &str, agent: &Agent, link: &str, letter: &str) -> BufReader<TcpStream> {
        let request = async || {
            let (mut connection, mut request) = (BufReader::new(self.0.accept().await.unwrap().0), String::new());
            while !request.ends_with("\r\n\r\n") && connection.read_line(&mut request).await.unwrap_or(0) > 0 {}
            (!request.is_empty()).then_some(connection)
        };
        let answer = async {
            let mut connection = loop {
                if let Some(connection) = request().await {
                    break connection;
                }
            };
            let head = "HTTP/1.1 200 OK\r\ncontent-type: application/octet-stream\r\n\
                content-disposition: attachment; filename=report.bin";
            let start = format!("{head}\r\n{headers}content-length: {}\r\n\r\n{}", 2 * HALF, letter.repeat(HALF));
            connection.write_all(start.as_bytes()).await.unwrap();
            connection
        };
        tokio::join!(agent.click(link), answer).1
    }
}

/// Its replies hardly wait for a download, since these stay unfinished until the test goes on.
async fn start(home: &Home, engine: EngineKind, flags: &[&str]) -> Agent {
    Agent::of(home.command(engine, flags).envs(timeout_variables(&[("download_wait", 100)]))).await
}

/// The replies up to the one that has `news`.
async fn until_told(agent: &Agent, news: &str) -> String {
    let mut told = String::new();
    while !told.contains(news) {
        told += &agent.call("wait_for", json!({ "time": 0.1 })).await.text;
    }
    told
}

async fn downloads_of_one_name_are_all_kept(engine: EngineKind) {
    let (home, site, (server, url)) = (Home::new(), Site::start().await, Halves::start().await);
    home.write("Downloads/browser-mcp/report.bin", "Earlier");
    let agent = start(&home, engine, &[]).await;
    let links = ["a", "b", "c"].map(|name| format!("<a id={name} href={url}/{name}>Get</a>")).concat();
    let blob =
        "<a id=blob download=report.bin>Make</a><script>blob.href = URL.createObjectURL(new Blob(['made']))</script>";
    agent.open(&site.page(&(links + blob))).await;
    let mut first = server.begin(&agent, "#a", "a").await;
    let (mut second, third) = (server.begin(&agent, "#b", "b").await, server.begin(&agent, "#c", "c").await);
    let clicked = agent.click("#blob").await.text;
    assert!(clicked.contains("report-1.bin") || until_told(&agent, "Downloaded").await.contains("report-1.bin"));

    second.write_all("b".repeat(HALF).as_bytes()).await.unwrap();
    assert!(until_told(&agent, "Downloaded").await.contains("report-2.bin (16384 bytes)"));
    // Chromium tries again, and must find nobody.
    drop((server, second, third));
    until_told(&agent, "The download of report.bin failed").await;
    first.write_all("a".repeat(HALF).as_bytes()).await.unwrap();
    assert!(!until_told(&agent, "Downloaded").await.contains("did not say"));
    agent.finish().await;

    let names = ["report-1.bin", "report-2.bin", "report-3.bin", "report.bin"];
    assert_eq!(home.list("Downloads/browser-mcp"), names);
    let contents = names.map(|name| home.read(&format!("Downloads/browser-mcp/{name}")));
    assert!(contents == ["made".into(), "b".repeat(2 * HALF), "a".repeat(2 * HALF), "Earlier".into()]);
}

#[tokio::test]
async fn webkit_tells_of_a_download_that_ended_early() {
    let (home, site, (server, url)) = (Home::new(), Site::start().await, Halves::start().await);
    let agent = start(&home, EngineKind::WebKit, &[]).await;
    agent.open(&site.page(&format!("<a href={url}/a>Get</a>"))).await;
    drop(server.begin_with("connection: close\r\n", &agent, "a", "a").await);
    let told = until_told(&agent, "report.bin (8192 bytes)").await;
    assert!(told.contains("It is incomplete: the site announced 16384 bytes."));
}

async fn a_download_past_the_limit_is_cancelled_alone(engine: EngineKind) {
    let (home, site, (server, url)) = (Home::new(), Site::start().await, Halves::start().await);
    let (endless, endless_url) = Halves::start().await;
    let agent = start(&home, engine, &["--max-download=1MB"]).await;
    let page = format!("<input><a id=small href={url}/a>Get</a><a id=large href={endless_url}/a>Get</a>");
    agent.open(&site.page(&page)).await;
    agent.type_in("input", "Unsaved").await;
    let mut small = server.begin(&agent, "#small", "a").await;

    // It ends when the browser hangs up.
    let flood = tokio::spawn(async move {
        let mut connection = endless.0.accept().await.unwrap().0;
        assert!(connection.read(&mut [0; 4096]).await.unwrap() > 0);
        let head = "HTTP/1.1 200 OK\r\ncontent-type: application/octet-stream\r\n\
            content-disposition: attachment; filename=large.bin\r\n\r\n";
        connection.write_all(head.as_bytes()).await.unwrap();
        while connection.write_all(&[0; 100_000]).await.is_ok() {
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
    });
    let news = "The download of large.bin failed: it passed the 1 MB of --max-download, and was cancelled";
    if !agent.click("#large").await.text.contains(news) {
        until_told(&agent, news).await;
    }
    flood.await.unwrap();

    small.write_all("a".repeat(HALF).as_bytes()).await.unwrap();
    assert!(until_told(&agent, "Downloaded").await.contains("report.bin (16384 bytes)"));
    agent.snapshot().await.has("Unsaved");
    assert_eq!(home.list("Downloads/browser-mcp"), ["report.bin"]);
}
