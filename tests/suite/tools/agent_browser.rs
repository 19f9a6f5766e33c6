//! The `agent-browser` set.

use super::*;

// These are other names for what the other sets do on every engine.
on_engine!(chromium: every_tool_does_its_work);

const SET: [&str; 2] = ["--tools", "agent-browser"];
const FORM: &str = r#"<title>Form</title><body style="background: #00f; margin: 0; height: 1500px">
    <script>var events = []; console.log("hello"); sessionStorage.loads = +(sessionStorage.loads ?? 0) + 1</script>
    <p id="note" data-kind="tip" data-empty="">Take <b>care</b></p><p id="blank"></p><p id="veiled" hidden>Veiled</p>
    <ul><li><a href="/second">Next</a></ul><input id="city" value="Busan"><input id="terms" type="checkbox">
    <select id="size"><option value="s">Small<option value="m">Medium</select><button id="off" disabled>Off</button>
    <button onclick="events.push('clicked')">Save</button><button id="tip" onmouseenter="events.push('over')">Tip</button>
    <button onclick="events.push(confirm('Sure?'))">Ask</button><button onclick="missing()">Break</button>
    <div id="card" draggable="true" ondragstart="event.dataTransfer.setData('text/plain', 'card')">Card</div>
    <div id="bin" ondragover="return false" ondrop="events.push(event.dataTransfer.getData('text/plain')); return false">Bin</div>"#;

/// The whole reply, which in this set is the bare value.
async fn read(agent: &Agent, tool: &str, arguments: Value) -> String {
    agent.call(tool, arguments).await.text
}

async fn value_of(agent: &Agent, script: &str) -> String {
    serde_json::from_str(&read(agent, "evaluate", json!({ "script": format!("String({script})") })).await).unwrap()
}

async fn every_tool_does_its_work(engine: EngineKind) {
    // The list of sessions is among the results, so no server is borrowed.
    let (agent, site) = &(Agent::with(engine, &SET).await, Site::start().await);
    agent.open(&site.page_at("/start", FORM)).await;
    reading(agent, site).await;
    input(agent).await;
    files(agent, engine).await;
    state(agent, site).await;
    navigation(agent, site, engine).await;
}

async fn reading(agent: &Agent, site: &Site) {
    let cases = [
        ("get_text", json!({ "selector": "#note" }), "Take care"),
        ("get_text", json!({ "selector": "#blank" }), "OK"),
        ("get_html", json!({ "selector": "#note" }), "Take <b>care</b>"),
        ("get_attribute", json!({ "selector": "#note", "attribute": "data-kind" }), "tip"),
        ("get_attribute", json!({ "selector": "#note", "attribute": "data-empty" }), "OK"),
        ("get_attribute", json!({ "selector": "#note", "attribute": "title" }), "null"),
        ("get_url", json!({}), &site.url("/start")),
        ("get_title", json!({}), "Form"),
        ("is_visible", json!({ "selector": "#note" }), "true"),
        ("is_visible", json!({ "selector": "#veiled" }), "false"),
        ("is_visible", json!({ "selector": "#absent" }), "false"),
        ("is_enabled", json!({ "selector": "#city" }), "true"),
        ("is_enabled", json!({ "selector": "#off" }), "false"),
        ("is_checked", json!({ "selector": "#terms" }), "false"),
        ("get_errors", json!({}), "OK"),
    ];
    for (tool, arguments, expected) in cases {
        assert_eq!(read(agent, tool, arguments).await, expected);
    }
    agent.call("get_text", json!({})).await.has("Take care").has("Next").lacks("Veiled");
    agent.call("get_html", json!({})).await.has("<title>Form</title>").has("Veiled");
    agent.call("snapshot", json!({ "interactive": true })).await.has("button \"Save\"").lacks("Take care");
    agent.call("snapshot", json!({ "compact": true })).await.has("Take care").lacks("- list");
}

async fn input(agent: &Agent) {
    let save = format!("@{}", agent.snapshot().await.ref_of("Save"));
    let cases = [
        ("click", json!({ "selector": save }), "events.splice(0)", "clicked"),
        ("hover", json!({ "selector": "#tip" }), "events.splice(0)", "over"),
        ("drag", json!({ "source": "#card", "target": "#bin" }), "events.splice(0)", "card"),
        ("check", json!({ "selector": "#terms" }), "terms.checked", "true"),
        ("check", json!({ "selector": "#terms" }), "terms.checked", "true"),
        ("uncheck", json!({ "selector": "#terms" }), "terms.checked", "false"),
        ("uncheck", json!({ "selector": "#terms" }), "terms.checked", "false"),
        ("focus", json!({ "selector": "#city" }), "document.activeElement.id", "city"),
        ("type", json!({ "selector": "#city", "text": " port" }), "city.value", "Busan port"),
        ("fill", json!({ "selector": "#city", "value": "Seoul" }), "city.value", "Seoul"),
        ("press", json!({ "key": "Backspace" }), "city.value", "Seou"),
        ("select", json!({ "selector": "#size", "value": "m" }), "size.value", "m"),
        ("scroll", json!({ "direction": "down", "amount": 120 }), "scrollY", "120"),
        ("scroll", json!({ "direction": "up" }), "scrollY", "0"),
    ];
    for (tool, arguments, effect, expected) in cases {
        agent.call(tool, arguments).await;
        assert_eq!(value_of(agent, effect).await, expected);
    }
    agent.click("#terms").await;
    assert_eq!(read(agent, "is_checked", json!({ "selector": "#terms" })).await, "true");
    agent.click("text=Ask").await.has("confirm \"Sure?\"");
    agent.call("handle_dialog", json!({ "accept": true })).await;
    assert!(value_of(agent, "events").await.ends_with("true"));

    value_of(agent, "setTimeout(() => veiled.hidden = false, 800)").await;
    agent.call("wait", json!({ "target": "#veiled" })).await;
    assert_eq!(value_of(agent, "(window.since = performance.now(), veiled.hidden)").await, "false");
    agent.call("wait", json!({ "target": 400 })).await;
    assert_eq!(value_of(agent, "performance.now() - since >= 400").await, "true");
}

async fn files(agent: &Agent, engine: EngineKind) {
    let folder = Home::new();
    let (picture, pdf) = (folder.join("page.png"), folder.join("page.pdf"));
    let view = agent.call("screenshot", json!({})).await.image();
    assert!(agent.call("screenshot", json!({ "annotate": true })).await.image() != view);
    agent.call("screenshot", json!({ "path": picture, "fullPage": true })).await;
    let saved = image::open(picture).unwrap().to_rgb8();
    assert!(view.dimensions() == (1280, 720) && saved.height() >= 1500 && saved[(600, 1400)].0 == [0, 0, 255]);
    if engine == EngineKind::WebKit {
        agent.fail("pdf", json!({ "path": pdf })).await.has("webkit").has("chromium");
        assert!(!pdf.exists());
    } else {
        agent.call("pdf", json!({ "path": pdf })).await.has(pdf.to_str().unwrap());
        assert!(std::fs::read(pdf).unwrap().starts_with(b"%PDF-"));
    }
}

async fn state(agent: &Agent, site: &Site) {
    agent.click("text=Break").await;
    agent.call("get_console", json!({})).await.has("hello");
    agent.call("get_errors", json!({})).await.has("missing").lacks("hello");

    agent.open(&site.url("/set-cookie?header=sid%3D7%3BHttpOnly&to=/start")).await;
    let cookies: Value = serde_json::from_str(&read(agent, "get_cookies", json!({})).await).unwrap();
    assert_eq!(json!(["name", "value", "httpOnly"].map(|key| &cookies[0][key])), json!(["sid", "7", true]));
    agent.open(&site.url("/echo")).await.has("sid=7");
    assert_eq!(read(agent, "clear_cookies", json!({})).await, "OK");
    agent.open(&site.url("/echo?again")).await.lacks("sid=7");
}

async fn navigation(agent: &Agent, site: &Site, engine: EngineKind) {
    let second = site.page_at("/second", "<title>Second</title>");
    agent.open(&site.url("/start")).await;
    let loads: u32 = value_of(agent, "sessionStorage.loads").await.parse().unwrap();
    agent.call("reload", json!({})).await.has("button \"Save\"");
    assert_eq!(value_of(agent, "sessionStorage.loads").await, (loads + 1).to_string());
    let steps = [
        ("navigate", json!({ "url": second }), "Second"),
        ("go_back", json!({}), "Form"),
        ("go_forward", json!({}), "Second"),
        ("tab_new", json!({ "url": site.url("/start") }), "Form"),
        ("tab_new", json!({}), "OK"),
        ("tab_close", json!({}), "Form"),
        ("tab_switch", json!({ "tabIndex": 0 }), "Second"),
        ("tab_close", json!({ "tabIndex": 1 }), "Second"),
    ];
    for (tool, arguments, title) in steps {
        agent.call(tool, arguments).await;
        assert_eq!(read(agent, "get_title", json!({})).await, title, "after {tool}");
    }
    assert_eq!(read(agent, "tab_list", json!({})).await, format!("0 (current): \"Second\" {second}"));
    assert_eq!(read(agent, "session_list", json!({})).await, format!("default ({engine})"));
    agent.call("close", json!({})).await;
    assert_eq!(read(agent, "session_list", json!({})).await, "OK");
}
