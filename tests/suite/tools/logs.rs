use super::*;
use crate::support::{TOTALS_CSV, eventually};

on_every_engine!(logs_and_downloads_are_kept_from_the_first_byte);

const NOISY: &str = r#"<script>console.log("first", 1); console.debug("fine print"); console.warn("careful");
    console.error("broken"); fetch("/echo", { method: "POST", headers: { "X-Order": "seven" }, body: "tea=3" }).then(answer => answer.text());
    fetch("/status?code=404"); Promise.reject(new Error("rejected early")); throw new TypeError("thrown early")</script>
    <script src="/app.js"></script><a href="/attachment">Export</a> <a href="/sly">Sly</a>
    <button onclick="null.total">Break</button>
    <button onclick="Object.assign(document.createElement('a'), { href: window.URL.createObjectURL(new Blob(['made'])), download: 'made.txt' }).click()">Make</button>"#;

async fn logs_and_downloads_are_kept_from_the_first_byte(engine: EngineKind) {
    let (home, site) = &(Home::new(), Site::start().await);
    let agent = &home.agent(engine, &["--downloads-dir", "saved/here"]).await;
    site.serve("/app.js", 200, &[("content-type", "text/javascript")], "console.info('from a file')");
    agent.open(&site.page_at("/start", NOISY)).await.has("thrown early");
    console(agent).await;
    network(agent, site).await;
    downloads(agent, site, home).await;
}

async fn console(agent: &Agent) {
    let messages = ["fine print", "first 1", "from a file", "careful", "broken", "thrown early", "rejected early"];
    for (level, left_out) in
        [(Value::Null, 0), ("debug".into(), 0), ("info".into(), 1), ("Warning".into(), 3), ("error".into(), 4)]
    {
        let log = agent.call("console_messages", json!({ "level": level })).await;
        assert_eq!(
            messages.map(|message| log.text.matches(message).count()),
            std::array::from_fn(|at| usize::from(at >= left_out))
        );
    }
    agent.call("console_messages", json!({ "clear": true })).await.has("thrown early (at http").has("/start:3)");
    agent.click("text=Break").await.has("TypeError").lacks("early");
    agent.call("console_messages", json!({})).await.has("TypeError").lacks("early").lacks("first");
}

async fn network(agent: &Agent, site: &Site) {
    let requests = async |arguments| agent.call("network_requests", arguments).await;
    let all = requests(json!({})).await;
    assert!(all.section("Network").starts_with(&format!("[1] GET {} => 200", site.url("/start"))));
    all.has("/app.js => 200").has("/status?code=404 => 404");
    requests(json!({ "filter": "*.js" })).await.has("/app.js").lacks("/start");
    let posts = requests(json!({ "filter": "/echo" })).await;
    let id = posts.has("POST").lacks("/app.js").section("Network")[1..].split_once(']').unwrap().0;
    let exchange = requests(json!({ "id": id })).await;
    let (request, response) = exchange.text.split_once("Response headers").unwrap();
    assert!(request.contains("x-order: seven") && request.contains("tea=3"));
    assert!(
        response.contains("content-type: text/plain") && response.contains("POST\n") && response.ends_with("tea=3")
    );
    agent.try_call("evaluate", json!({ "script": "alert('Wait')" })).await.has("Dialog open");
    requests(json!({ "id": id })).await.has("Request body: not read while a dialog is open");
    agent.call("handle_dialog", json!({ "accept": true })).await;

    site.serve("/long", 200, &[("x-long", &"r".repeat(9000)), ("x-short", "whole")], "");
    agent.evaluate("fetch('/long', { headers: { 'X-Long': 'q'.repeat(9000) } }).then(answer => answer.text())").await;
    let listed = requests(json!({ "filter": "/long" })).await;
    let long = requests(json!({ "id": listed.section("Network")[1..].split_once(']').unwrap().0 })).await;
    assert!(long.has("qqq…").has("rrr…").has("x-short: whole").text.len() < 8000);

    requests(json!({ "clear": true })).await.has("/app.js");
    agent.evaluate(&format!("fetch({:?}).catch(() => 0)", site.refused_url())).await;
    requests(json!({})).await.has(&format!("{} => failed", site.refused_url())).lacks("/app.js");
}

async fn downloads(agent: &Agent, site: &Site, home: &Home) {
    home.write("saved/here/totals.csv", "mine");
    let saved = |name: &str, size: usize| format!("{} ({size} bytes)", home.join("saved/here").join(name).display());
    agent.click("text=Export").await.has(&saved("totals-1.csv", TOTALS_CSV.len()));
    agent.call("network_requests", json!({ "filter": "/attachment" })).await.has("a download").lacks("failed");
    agent.open(&site.url("/attachment")).await.has(&saved("totals-2.csv", TOTALS_CSV.len())).has("/start");
    agent.click("text=Make").await.has(&saved("made.txt", 4));
    let contents =
        ["totals.csv", "totals-1.csv", "totals-2.csv", "made.txt"].map(|name| home.read(&format!("saved/here/{name}")));
    assert_eq!(contents, ["mine", TOTALS_CSV, TOTALS_CSV, "made"]);
    eventually(|| (!agent.stderr().contains(&saved("made.txt", 4))).then(|| "the download is not logged".into())).await;

    let headers = [("content-type", "text/plain"), ("content-disposition", "attachment; filename=\"../out.txt\"")];
    site.serve("/sly", 200, &headers, "sly");
    agent.click("text=Sly").await.has("out.txt (3 bytes)");
    assert_eq!((home.list("saved"), home.list("saved/here").len()), (vec!["here".into()], 5));
}
