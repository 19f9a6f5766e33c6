use super::*;

on_every_engine!(history_tabs_and_dialogs, where_a_navigation_ended);

const START: &str = r#"<title>Start</title><script>var events = []</script><a href="/second">Next</a>
    <a href="/second" target="_blank">Aside</a><button onclick="events.push(confirm('Sure?'))">Confirm</button>
    <button onclick="events.push(String(prompt('Name?', 'Kim')))">Prompt</button>
    <button onclick="alert('One'); alert('Two'); events.push('told')">Alert</button>
    <style>@media (min-width: 601px) { h2 { display: none } }</style><h2>Narrow layout</h2>"#;

async fn history_tabs_and_dialogs(engine: EngineKind) {
    let (agent, site, _) = &visit(engine, &[], START).await;
    let second =
        site.page_at("/second", "<title>Second</title><h1>Page two</h1><button onclick='window.close()'>Done</button>");
    agent.click("text=Next").await.has("Title: Second").has(&second).has("heading \"Page two\"").has("button \"Done\"");
    agent.fail("navigate_forward", json!({})).await.has("forward");
    agent.call("navigate_back", json!({})).await.has("Title: Start").has("link \"Next\"");
    agent.call("navigate_forward", json!({})).await.has(&second).has("heading \"Page two\"");
    agent.open(&site.url("/status?code=503")).await.has("HTTP 503");
    agent.open(&site.url(&format!("/redirect?to={second}"))).await.has(&format!("URL: {second}"));
    agent.open(site.url("/start").trim_start_matches("http://")).await.has("Title: Start").lacks("Narrow");

    tabs(agent, &second).await;

    let route = format!("{second}#/route");
    agent.open(&route).await;
    agent.evaluate("window.isStale = true").await;
    agent.open(&route).await.has(&route);
    assert_eq!(agent.evaluate("'isStale' in window").await, false, "the same address loads again");

    agent.open(&site.url("/start")).await;
    agent.call("resize", json!({ "width": "500", "height": 400 })).await.has("Narrow layout");
    assert_eq!(agent.evaluate("[innerWidth, innerHeight]").await, json!([500, 400]));
    assert_eq!(agent.call("screenshot", json!({})).await.image().dimensions(), (500, 400));
    dialogs(agent).await;
}

async fn where_a_navigation_ended(engine: EngineKind) {
    let (agent, site, _) = &visit(engine, &[], START).await;
    let own = site.page_at("/own", "<h1>Own</h1>");
    agent.open(&own).await.has("Navigated.\n");
    agent.open(&site.url("/redirect?to=/own")).await.has("The site redirected.");
    agent.open(&site.page("<script>location.replace('/own')</script>")).await.has("then loaded another document");

    let waits = "onbeforeunload = () => { onbeforeunload = null; setTimeout(() => location = '/own', 300) }";
    agent.open(&site.page(&format!("<script>{waits}</script>"))).await;
    // Without a gesture, Chromium lets no page take over a navigation that the browser began.
    if engine == EngineKind::Chromium {
        agent.open(&site.url("/slow?ms=1000")).await.has("Navigated.\n").has("/slow?ms=1000");
        return;
    }
    let lost = agent.fail("navigate", json!({ "url": site.url("/slow?ms=60000") })).await;
    lost.has("Did not reach").has(&format!("The tab is at {own}"));
}

async fn dialogs(agent: &Agent) {
    let cases = [
        ("Confirm", "confirm \"Sure?\"", json!({ "accept": true }), "true"),
        ("Confirm", "confirm \"Sure?\"", json!({ "accept": "false" }), "false"),
        ("Prompt", "prompt \"Name?\"", json!({ "accept": true, "promptText": "이서연" }), "이서연"),
        ("Prompt", "prompt \"Name?\"", json!({ "accept": true }), "Kim"),
        ("Prompt", "prompt \"Name?\"", json!({ "accept": false }), "null"),
    ];
    for (button, dialog, answer, result) in cases {
        agent.click(&format!("text={button}")).await.has(dialog);
        agent.call("handle_dialog", answer).await;
        assert_eq!(events(agent).await, result);
    }
    agent.click("text=Alert").await.has("alert \"One\"");
    let refused = [
        ("click", json!({ "selector": "a" })),
        ("evaluate", json!({ "script": "1" })),
        ("screenshot", json!({})),
        ("navigate", json!({ "url": "about:blank" })),
    ];
    for (tool, arguments) in refused {
        agent.fail(tool, arguments).await.has("browser_handle_dialog");
    }
    agent.call("handle_dialog", json!({ "accept": true })).await.has("alert \"Two\"");
    agent.call("handle_dialog", json!({ "accept": true })).await;
    assert_eq!(events(agent).await, "told");
}

async fn tabs(agent: &Agent, second: &str) {
    let tabs = async |arguments| agent.call("tabs", arguments).await;
    let title = async || agent.evaluate("document.title").await;
    agent.click("text=Aside").await.has("New tab opened at index 1");
    tabs(json!({ "action": "list" })).await.has("0 (current): \"Start\"").has(&format!("1: \"Second\" {second}"));
    tabs(json!({ "action": "SELECT", "index": "1" })).await.has("heading \"Page two\"");
    assert_eq!(title().await, "Second");
    agent.click("text=Done").await.has("Tab 1 closed");
    assert_eq!(title().await, "Start");

    tabs(json!({ "action": "new", "url": second })).await.has("New tab opened at index 1").has("Page two");
    tabs(json!({ "action": "new" })).await.has("New tab opened at index 2");
    assert_eq!(agent.evaluate("location.href").await, "about:blank");
    agent.fail("tabs", json!({ "action": "select", "index": 3 })).await.has("0 to 2");
    tabs(json!({ "action": "close", "index": 0 })).await.has("Tab 0 closed").lacks("Start");
    tabs(json!({ "action": "close" })).await.has("Tab 1 closed");
    assert_eq!(title().await, "Second");
    tabs(json!({ "action": "close" })).await.has("No tab is open");
}
