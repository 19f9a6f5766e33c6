//! The performance summary and profiles.

use engines::EngineKind;
use serde_json::{Value, json};

use crate::support::{Agent, Borrowed, Home, Site, on_chromium_in_ci};

on_chromium_in_ci!(performance_is_measured_or_said_not_to_be);

/// Two shifts in one session window, each of a box that is a quarter of the viewport, by a quarter of its width.
/// A smaller shift follows in a window of its own.
const PAGE: &str = r#"<body style="margin: 0"><h1 style="font-size: 90px; margin: 0">Harvest</h1>
<div role=note aria-label=Offer id=box style="position: absolute; left: 0; top: 50vh; width: 50vw; height: 50vh; background: red"></div>
<script>
const seen = (type) => new Promise((done) => PerformanceObserver.supportedEntryTypes.includes(type)
  ? new PerformanceObserver((_, observer) => done(observer.disconnect())).observe({ type, buffered: type != 'layout-shift' }) : done());
function grind() { for (const end = Date.now() + 120; Date.now() < end;); }
const move = (left) => { const shift = seen('layout-shift'); box.style.left = left; return shift };
window.finished = (async () => {
  await Promise.all([seen('paint'), seen('largest-contentful-paint')]);
  // Shifts don't count for half a second after the viewport was set.
  await fetch('/slow?ms=500').then((answer) => answer.text());
  requestAnimationFrame(() => requestAnimationFrame(() => box.style.left = '50vw'));
  await new Promise((done) => requestAnimationFrame(() => done(box.style.left = '25vw')));
  await fetch('/slow?ms=1500&last').then((answer) => answer.text());
  await move('45vw');
  await new Promise((done) => setTimeout(() => done(grind())));
})();
</script>"#;

async fn performance_is_measured_or_said_not_to_be(engine: EngineKind) {
    let (agent, site) = (Borrowed::with(engine, &["--tools", "standard,dev"]).await, Site::start().await);
    agent.fail("performance", json!({})).await.has("nothing to measure");
    agent.open(&site.page(PAGE)).await;
    agent.evaluate("finished").await;
    let summary = agent.call("performance", json!({})).await;
    let line = |name: &str| summary.text.lines().find_map(|line| line.strip_prefix(name)).expect(&summary.text);
    let time = |name| line(name).strip_suffix(" ms").expect(&summary.text).parse::<u32>().unwrap();
    assert!(time("TTFB: ") <= time("FCP: ").min(time("Load: ")), "{}", summary.text);
    summary.has("/slow?ms=1500&last (fetch");
    let lacking = format!("not measured ({engine} does not report it)");
    let supported = agent.evaluate("PerformanceObserver.supportedEntryTypes.join()").await;
    if supported.as_str().unwrap().contains("largest-contentful-paint") {
        let element = line(r#"  heading "Harvest" [ref="#).trim_end_matches(']');
        agent.call("get_text", json!({ "ref": element })).await.has("Harvest");
    } else {
        assert_eq!(line("LCP: "), lacking);
    }
    if engine != EngineKind::Chromium {
        assert_eq!([line("CLS: "), line("Long tasks: ")], [&lacking; 2]);
        agent.fail("profile", json!({ "action": "start" })).await.has("cannot record a profile; chromium can");
        return;
    }
    summary.has("CLS: 0.188 (shifts: 2,").has(r#"moved: note "Offer" [ref="#).lacks("Long tasks: 0");
    own_work_and_full_buffers_are_told(&agent, &site).await;
    a_profile_has_its_own_tab_and_no_secret(&agent, &site).await;
}

async fn own_work_and_full_buffers_are_told(agent: &Agent, site: &Site) {
    // A snapshot reads `innerText` and styles, which is a long task for so many elements.
    let links = "<p><a href=#>Seed</a></p>".repeat(1500);
    let images =
        "<script>onload = () => { for (let n = 0; n < 250; n++) new Image().src = '/status?code=204&' + n }</script>";
    agent.open(&site.page(&(links + images))).await;
    agent.evaluate("new Promise((done) => (function check() { performance.getEntriesByType('resource').length < 250 ? setTimeout(check) : done() })())").await;
    let summary = agent.call("performance", json!({})).await;
    summary
        .has("in which this server's own script ran")
        .has("Requests (incomplete: the browser keeps only the first 250");
}

async fn a_profile_has_its_own_tab_and_no_secret(agent: &Agent, site: &Site) {
    const WORK: &str = "<input type=password oninput=\"fetch('/echo?a=' + value + '&token=named-1865')\"><script>
        (function NAME() { for (const end = Date.now() + 60; Date.now() < end;); })()</script>";
    let (home, other) = (Home::new(), format!("{}-other", agent.session.as_deref().unwrap()));
    agent.open(&site.page("")).await;
    agent.call("profile", json!({ "action": "start" })).await;
    agent.fail("profile", json!({ "action": "start" })).await.has("already");
    agent.fail("profile", json!({ "action": "start", "sessionId": other })).await.has("another session");
    let elsewhere = site.page_at("/elsewhere", &WORK.replace("NAME", "elsewhere"));
    agent.call("navigate", json!({ "url": elsewhere, "sessionId": other })).await;
    agent.open(&site.page_at("/ours", &WORK.replace("NAME", "ourWork"))).await;
    agent.type_in("input", "typed-1865").await;
    let settings = home.write("settings.json", "{}");
    agent.fail("profile", json!({ "action": "stop", "path": settings })).await.has("is kept").has("not a performance");
    agent.call("profile", json!({ "action": "stop", "path": home.join("run") })).await.has("run.json");
    agent.call("close", json!({ "sessionId": other })).await.lacks("profile");

    let text = home.read("run.json");
    assert!(!text.contains("elsewhere") && !text.contains("-1865") && !text.contains("--user-data-dir"));
    let profile: Value = serde_json::from_str(&text).unwrap();
    for (name, part) in [
        ("TracingStartedInBrowser", "processId"),
        ("ProfileChunk", "ourWork"),
        ("ResourceSendRequest", "/echo?a=[redacted]&token=[redacted]"),
    ] {
        let mut events = profile["traceEvents"].as_array().unwrap().iter();
        assert!(events.any(|event| event["name"] == name && event.to_string().contains(part)), "no {name} has {part}");
    }

    agent.open(&site.page("<button onclick=alert()>Ask</button>")).await;
    agent.call("profile", json!({ "action": "start" })).await;
    agent.click("button").await.has("Dialog open");
    agent.call("close", json!({})).await.has("The profile has ended").has("Saved ");
}
