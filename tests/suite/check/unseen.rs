//! Nothing passes because it lay past a limit, or because a flow was misread.

use engines::EngineKind;
use serde_json::json;

use super::{assert_has, check};
use crate::support::{Agent, Home, Site};

#[tokio::test]
async fn flows_that_the_first_release_wrote_run_as_they_did() {
    let (site, home) = (Site::start().await, Home::new());
    let flows = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/flows");
    let checked = check(&home, &[flows, "--browser=chromium,webkit", "--base-url", &site.url("")], &[]).await;
    assert_has(&checked.stdout, &["compare notes #1", "Flows: 2 passed"]);
}

#[tokio::test]
async fn a_comparison_reads_to_the_end() {
    let (site, home) = (Site::start().await, Home::new());
    let pages = [
        ("option", "own.innerHTML = `<select>${'<option>Same'.repeat(400)}<option>${odd}</select>`"),
        ("link", "own.innerHTML = `<a href='/${'a'.repeat(300)}/${odd}'>Link</a>`"),
        ("title", "document.title = 'a'.repeat(600) + odd"),
        ("url", "location.hash = 'a'.repeat(2100) + odd"),
    ];
    let mut steps = Vec::new();
    for (name, script) in pages {
        let odd = "const odd = /Chrome/.test(navigator.userAgent) ? 'Ash' : 'Willow'";
        let url = site.page_at(&format!("/{name}"), &format!("<p id=own></p><script>{odd}; {script}</script>"));
        steps.extend([json!({ "navigate": url }), json!({ "compare": name })]);
    }
    let tall = site.page("<body style='height: 4100px'>");
    steps.extend([json!({ "navigate": tall }), json!({ "compare": { "maxPixelDiff": 1 } })]);
    home.write("ends.json", json!(steps).to_string());
    let checked = check(&home, &["ends.json", "--json", "--browser=chromium,webkit", "--viewport=320x400"], &[]).await;

    let comparisons = &checked.json()["flows"][0]["comparisons"];
    for index in 0..pages.len() {
        assert_has(&comparisons[index]["differences"].to_string(), &["Ash", "Willow"]);
    }
    assert_eq!(comparisons[4]["status"], "notChecked");
    assert_has(&comparisons[4]["notChecked"].to_string(), &["the pixels past the first 4,000"]);
}

#[tokio::test]
async fn a_flow_does_not_pass_on_a_page_that_hangs() {
    let (site, home) = (Site::start().await, Home::new());
    let page = site.page("<button onclick='for (;;);'>Spin</button>");
    home.write("hang.json", json!([{ "navigate": page }, { "click": "text=Spin" }]).to_string());
    let checked = check(&home, &["hang.json", "--browser=chromium", "--navigation-timeout=10000"], &[]).await;
    assert_eq!(checked.code, 1);
    assert_has(&checked.stdout, &["The page is busy"]);
}

/// Only Chromium loads frames deeper than we read.
#[tokio::test]
async fn nothing_is_called_absent_from_a_frame_that_was_not_read() {
    let (site, agent) = (Site::start().await, Agent::start(EngineKind::Chromium).await);
    let nest = |inner: String, _| {
        format!("<iframe srcdoc='{}'></iframe>", inner.replace('&', "&amp;").replace('\'', "&apos;"))
    };
    let page = (0..11).fold("Declined".to_owned(), nest);
    agent.open(&site.page(&format!("<p>Paid</p>{page}"))).await;
    agent.fail("expect", json!({ "textGone": "Declined", "timeout": 1 })).await.has("Not checked: ").has("a frame");
    agent.call("expect", json!({ "text": "Paid" })).await;
    agent.call("expect", json!({ "textGone": "Declined", "selector": "p" })).await;
}
