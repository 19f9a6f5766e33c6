use std::time::{Duration, Instant};

use super::*;

on_every_engine!(load_states_are_waited_for);
on_engine!(chromium: waits_expectations_and_batches);

/// `later` acts after longer than an action waits for a timer.
const STATUS: &str = r#"<title>Status board</title><p id="note">Working</p><p id="veiled" hidden>Veiled</p>
    <input id="city" aria-label="City" value="Busan"><input id="terms" type="checkbox" checked><button id="off" disabled>Off</button>
    <ul><li>One<li>Two</ul><button onclick="note.textContent = 'Sent ' + city.value">Send</button>
    <script>var done; const later = change => void (done = false, setTimeout(() => { change(); done = true }, 700))</script>"#;

async fn waits_expectations_and_batches(engine: EngineKind) {
    let (agent, site, page) = &visit(engine, &[], STATUS).await;
    expectations(agent, page).await;
    waits(agent).await;
    batches(agent, site).await;
}

async fn waits(agent: &Agent) {
    let cases = [
        ("wait_for", "note.textContent = 'Finished'", json!({ "text": "Finished" })),
        ("wait_for", "note.textContent = ''", json!({ "textGone": "Finished" })),
        ("wait_for", "veiled.hidden = false", json!({ "selector": "#veiled" })),
        ("wait_for", "veiled.hidden = true", json!({ "selector": "#veiled", "state": "hidden" })),
        ("wait_for", "veiled.remove()", json!({ "selector": "#veiled", "state": "Detached" })),
        ("wait_for", "history.pushState(0, '', '/orders/7')", json!({ "url": "**/orders/*" })),
        ("expect", "off.disabled = false", json!({ "selector": "#off", "state": "enabled" })),
    ];
    for (tool, change, mut condition) in cases {
        condition["timeout"] = 1.into();
        agent.fail(tool, condition.clone()).await.has("1 ms");
        agent.evaluate(&format!("later(() => {{ {change} }})")).await;
        condition["timeout"] = "20000".into();
        agent.call(tool, condition).await;
        assert_eq!(agent.evaluate("done").await, true);
    }
    let start = Instant::now();
    agent.call("wait_for", json!({ "time": 0.4 })).await;
    assert!(start.elapsed() >= Duration::from_millis(400));
}

async fn load_states_are_waited_for(engine: EngineKind) {
    let (agent, site) = (Borrowed::with(engine, &[]).await, Site::start().await);
    // Longer than a navigation's reply waits.
    agent.open(&site.page("<img src='/slow?ms=6500'>")).await;
    agent.call("wait_for", json!({ "loadState": "domcontentloaded", "timeout": 1 })).await;
    agent.call("wait_for", json!({ "loadState": "load" })).await;
    assert_eq!(agent.evaluate("document.readyState").await, "complete");
    agent.call("wait_for", json!({ "loadState": "networkIdle" })).await;
}

async fn expectations(agent: &Agent, page: &Reply) {
    let city = page.ref_of("City");
    let cases = [
        (json!({}), "text", json!("Working"), json!("Veiled"), "Working"),
        (json!({}), "textGone", json!("Veiled"), json!("Working"), "still"),
        (json!({}), "url", json!("/start"), json!("/finish"), "/start"),
        (json!({}), "title", json!("Status board"), json!("Home"), "Status board"),
        (json!({ "selector": "ul" }), "text", json!("Two"), json!("Working"), "One"),
        (json!({ "ref": city }), "value", json!("Busan"), json!("Bus"), "Busan"),
        (json!({ "selector": "li" }), "count", json!(2), json!(0), "2"),
        (json!({ "selector": "#absent" }), "count", json!(0), json!(1), "0"),
        (json!({ "selector": "#veiled" }), "state", json!("attached"), json!("visible"), "hidden"),
        (json!({ "selector": "#terms" }), "state", json!("checked"), json!("unchecked"), "is checked"),
        (json!({ "selector": "#off" }), "state", json!("disabled"), json!("focused"), "not focused"),
    ];
    for (mut arguments, name, right, wrong, found) in cases {
        (arguments["timeout"], arguments[name]) = (1.into(), right);
        agent.call("expect", arguments.clone()).await;
        arguments[name] = wrong;
        let failure = agent.fail("expect", arguments).await;
        assert!(failure.text.split_once("Found").unwrap().1.contains(found), "{}", failure.text);
    }
    agent.call("expect", json!({ "noErrors": true })).await;
    agent
        .evaluate("document.body.append(Object.assign(document.createElement('script'), { text: 'missing()' }))")
        .await;
    agent.fail("expect", json!({ "noErrors": true, "text": "Working" })).await.has("missing");
}

async fn batches(agent: &Agent, site: &Site) {
    let step = |tool: &str, arguments| json!({ "tool": tool, "arguments": arguments });
    let fill = |text: &str| step("browser_type", json!({ "selector": "#city", "text": text }));
    let send = step("click", json!("{\"selector\": \"text=Send\"}"));
    let open = step("navigate", json!({ "url": site.url("/start") }));
    let steps = [open, fill("Jeju"), send.clone(), step("evaluate", json!({ "expression": "6 * 7" }))];
    let reply = agent.call("batch", json!({ "steps": steps })).await;
    assert_eq!(reply.has("Sent Jeju").has("\n42").lacks("Working").text.matches("- button \"Send\"").count(), 1);

    let steps = [fill("Ulsan"), step("snapshot", json!({})), step("screenshot", json!({}))];
    let reply = agent.call("batch", json!({ "steps": steps })).await;
    assert_eq!((reply.text.matches(": Ulsan").count(), reply.images.len()), (1, 1));

    let steps = [fill("Daegu"), step("expect", json!({ "text": "Absent", "timeout": 1 })), send.clone()];
    agent.fail("batch", json!({ "steps": steps })).await.has("Step 2").has("Absent").has(": Daegu");
    agent.fail("batch", json!({ "steps": [send, step("click", json!({ "target": "a" }))] })).await.has("selector");
    assert_eq!(agent.evaluate("[city.value, note.textContent]").await, json!(["Daegu", "Sent Jeju"]));
}
