//! A Grid takes long to start, so each test takes one through several cases.

use std::time::Duration;

use engines::EngineKind;
use rustix::process::{Signal, kill_process};
use serde_json::json;

use super::{
    selenium::{Grid, SESSION_TIMEOUT},
    tour::{Route, main_tools},
};
use crate::{
    check::check,
    remote::harness::{ALICE, BOB, Server},
    support::{Agent, Home, Site, pid_of, run_within},
};

/// Far less than a Grid keeps a request in its queue.
const PROMPTLY: Duration = Duration::from_secs(40);

/// Each run of the suite tries the same drivers without a Grid, in `conformance::drivers`.
#[test]
#[ignore = "run by `make conformance`"]
fn a_selenium_grid_with_two_nodes() {
    run_within(Duration::from_secs(900), async {
        let grid = Grid::start().await;
        users_get_browsers_under_the_policy(&grid).await;
        a_browser_that_bypasses_the_proxy_is_refused(&grid).await;
        a_missing_browser_is_named(&grid).await;
        a_full_grid_a_time_out_and_a_lost_node(&grid).await;
    });
}

#[test]
#[ignore = "run by `make conformance`"]
fn the_main_tools_and_flows_on_a_selenium_grid() {
    run_within(Duration::from_secs(900), async {
        let grid = Grid::start().await;
        every_engine_does_the_main_tools(&grid).await;
        an_exported_session_replays_and_jobs_spread(&grid).await;
    });
}

fn flags(grid: &Grid) -> [&str; 3] {
    ["--webdriver-url", &grid.hub.url, "--no-sandbox"]
}

async fn every_engine_does_the_main_tools(grid: &Grid) {
    for engine in EngineKind::ALL {
        let home = Home::new();
        // Nothing is installed, as far as this server can tell.
        let mut command = home.command(engine, &[&flags(grid)[..], &["--downloads-dir=saved"]].concat());
        let agent = Agent::of(command.env("BROWSER_MCP_SEARCH_PATH", home.path())).await;
        let has_bidi = engine != EngineKind::WebKit;
        main_tools(&agent, &home, Route { sees_all: has_bidi, gets_downloads: has_bidi, reaches_other_sites: true })
            .await;
        assert!(agent.finish().await.success());
        grid.assert_empty().await;
    }
}

async fn an_exported_session_replays_and_jobs_spread(grid: &Grid) {
    let (site, home) = (Site::start().await, Home::new());
    let agent = home.agent(EngineKind::Chromium, &[]).await;
    let form = site.page(
        "<label>Name <input id=who></label><button onclick='out.append(`Hi `, who.value)'>Greet</button><p id=out>",
    );
    let first = agent.open(&form).await;
    agent.call("type", json!({ "ref": first.ref_of("textbox"), "text": "Kim" })).await;
    agent.call("click", json!({ "ref": first.ref_of("button") })).await;
    agent.call("expect", json!({ "text": "Hi Kim" })).await;
    agent.call("flow", json!({ "action": "export", "path": "greet.yaml" })).await;
    agent.finish().await;
    let arguments = ["greet.yaml", "--browser=all", "--jobs=3", "--base-url", &site.url("")];
    // Nine runs take turns in four slots.
    let sizes = ["--viewport=800x600", "--viewport=900x600", "--viewport=1000x600"];
    assert_eq!(check(&home, &[&flags(grid)[..], &arguments, &sizes].concat(), &[]).await.code, 0);
    grid.assert_empty().await;

    // Both wait for a page that is served only once both have a browser.
    for name in ["a", "b"] {
        let waiting = site.page(
            "<script>setInterval(() => fetch('/go').then(r => r.ok && document.body.append('Go')), 200)</script><body>",
        );
        home.write(
            &format!("{name}.yaml"),
            format!("steps:\n- navigate: {waiting}\n- wait_for: {{ text: Go, timeout: 90000 }}\n"),
        );
    }
    let arguments = [&flags(grid)[..], &["a.yaml", "b.yaml", "--browser=chromium", "--jobs=2"]].concat();
    let (checked, ()) = tokio::join!(check(&home, &arguments, &[]), async {
        grid.until_each_node_has_a_session().await;
        site.serve("/go", 200, &[], "");
    });
    assert_eq!(checked.code, 0);
    grid.assert_empty().await;
}

async fn users_get_browsers_under_the_policy(grid: &Grid) {
    let (site, private) = (Site::start().await, Site::start().await);
    let page = site.page(&format!("<h1>Open</h1><img src='{}'>", private.url("/pixel")));
    let detour = site.url(&format!("/redirect?to={}", private.url("/secret")));
    let server =
        Server::for_site(EngineKind::Chromium, &site, &[&flags(grid)[..], &["--egress-address=127.0.0.1:0"]].concat())
            .await;
    for (user, engine) in [(ALICE, "chromium"), (BOB, "firefox"), (BOB, "webkit")] {
        let (client, go) =
            (server.bare(user), |url: &str| json!({ "url": url, "browser": engine, "sessionId": engine }));
        client.call("navigate", go(&page)).await.has("heading \"Open\"");
        // Classic WebDriver doesn't show where a quick redirect led.
        let refusal = if engine == "webkit" { "Cannot open" } else { "private or reserved address" };
        client.fail("navigate", go(&detour)).await.has(refusal);
        if engine == "chromium" {
            client.call("close", json!({ "sessionId": engine })).await;
        }
    }
    assert!(private.requests().is_empty());
    assert_eq!(grid.sessions().await, [0, 1]);
    server.stop().await;
    grid.assert_empty().await;
}

async fn a_browser_that_bypasses_the_proxy_is_refused(grid: &Grid) {
    let site = Site::start().await;
    let other_proxy = Site::start().await;
    let address = other_proxy.url("").replace("http://", "");
    let astray = json!({ "chromium": { "proxy": { "sslProxy": address } } }).to_string();
    let policy = ["--allowed-domains=127.0.0.1", "--egress-address=127.0.0.1:0", "--webdriver-capabilities", &astray];
    let agent = Agent::with(EngineKind::Chromium, &[&flags(grid)[..], &policy].concat()).await;
    let refusal = agent.fail("navigate", json!({ "url": site.page("Page") })).await;
    refusal.has("This chromium was refused: its https requests don't come through the proxy");
    assert!(site.requests().is_empty());
    assert!(agent.finish().await.success());
    grid.assert_empty().await;
}

async fn a_missing_browser_is_named(grid: &Grid) {
    let safari = ["--webdriver-capabilities", r#"{"webkit": {"browserName": "safari"}}"#];
    let agent = Agent::with(EngineKind::WebKit, &[&flags(grid)[..], &safari].concat()).await;
    let refusal = tokio::time::timeout(PROMPTLY, agent.fail("snapshot", json!({}))).await.unwrap();
    refusal.has("has no safari; it has MiniBrowser").has("firefox");
}

async fn a_full_grid_a_time_out_and_a_lost_node(grid: &Grid) {
    let site = Site::start().await;
    let page = site.page("<h1>Here</h1>");
    let go = |session: &str| json!({ "url": page, "sessionId": session });
    let agent = Agent::with(EngineKind::Chromium, &flags(grid)).await;
    tokio::join!(agent.call("navigate", go("a")), agent.call("navigate", go("b")));
    assert_eq!(grid.sessions().await, [0, 1]);
    let refusal = tokio::time::timeout(PROMPTLY, agent.fail("navigate", go("c"))).await.unwrap();
    refusal.has("is full: none of its 2 slots for chrome is free");

    // A server that runs keeps its sessions alive. One on a laptop that sleeps does not.
    kill_process(pid_of(&agent.server), Signal::STOP).unwrap();
    grid.until_empty().await;
    kill_process(pid_of(&agent.server), Signal::CONT).unwrap();
    news_of(&agent, "a").await.has(&format!("it timed out after {SESSION_TIMEOUT} s"));
    agent.call("navigate", go("a")).await.has("heading \"Here\"");

    let [node] = grid.sessions().await[..] else { panic!("one session was expected") };
    let lose = async {
        crate::support::eventually(|| site.requests().iter().all(|it| it.path != "/slow?ms=60000").then(String::new))
            .await;
        grid.nodes[node].kill();
    };
    let waiting = agent.fail("navigate", json!({ "url": site.url("/slow?ms=60000"), "sessionId": "a" }));
    let (cut_short, ()) = tokio::time::timeout(PROMPTLY, async { tokio::join!(waiting, lose) }).await.unwrap();
    cut_short.has("its node was lost");
}

/// The first reply after a loss tells of it: as news if the loss was seen by then, and else as its error.
async fn news_of(agent: &Agent, session: &str) -> crate::support::Reply {
    agent.try_call("snapshot", json!({ "sessionId": session })).await
}
