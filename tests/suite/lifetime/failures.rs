use super::*;
use crate::support::SelfSignedSite;

on_every_engine!(each_failure_is_explained_and_the_next_call_works);

async fn each_failure_is_explained_and_the_next_call_works(engine: EngineKind) {
    let (home, site, secure) = (Home::new(), Site::start().await, SelfSignedSite::start().await);
    let program = match engine {
        EngineKind::WebKit => "bin/MiniBrowser".into(),
        other => format!("bin/{other}"),
    };
    home.script("bin/Xvfb", "exec Xvfb \"$@\"");
    let agent = Agent::of(home.command(engine, &[]).env("BROWSER_MCP_SEARCH_PATH", home.join("bin"))).await;
    let url = site.page("<button onclick='this.remove()'>Vanish</button>");
    let open = json!({ "url": url });

    agent.fail("navigate", open.clone()).await.has("not found").has(&format!("geckodriver-setup {engine}"));
    home.script(&program, "echo 'libexample.so is missing' >&2; exit 3");
    agent.fail("navigate", open.clone()).await.has("libexample.so is missing").has("doctor");
    home.browser_script(&program, engine);
    agent.open(&url).await.has("Vanish");

    let failures = [
        ("navigate", json!({ "url": site.refused_url() }), ["connection was refused", "server is running"]),
        ("navigate", json!({ "url": secure.url() }), ["certificate", "--ignore-https-errors"]),
        ("click", json!({ "ref": "e1" }), ["e1", "snapshot"]),
        ("click", json!({ "ref": "f9e9" }), ["f9e9", "snapshot"]),
        ("click", json!({ "selector": "button[" }), ["button[", "CSS"]),
        ("evaluate", json!({ "script": "throw new RangeError('too far')" }), ["RangeError: too far", "Fix"]),
        ("evaluate", json!({ "script": "Promise.reject('no')" }), ["no", "Fix"]),
        ("evaluate", json!({ "script": "1 +* 2" }), ["SyntaxError", "expression"]),
    ];
    for (tool, arguments, [cause, remedy]) in failures {
        assert!(agent.fail(tool, arguments).await.has(cause).has(remedy).text.lines().count() <= 3);
        assert_eq!(agent.evaluate("1 + 1").await, 2);
        agent.open(&url).await.has("Vanish");
    }
    let button = agent.snapshot().await.ref_of("Vanish");
    agent.call("click", json!({ "ref": button })).await;
    agent.fail("click", json!({ "ref": button })).await.has("removed").has("snapshot").lacks("waited");
}

#[tokio::test]
async fn having_no_browser_at_all_is_explained() {
    let home = Home::new();
    let agent = Agent::of(home.bare_command().env("BROWSER_MCP_SEARCH_PATH", home.path())).await;
    agent.fail("snapshot", json!({})).await.has("No browser").has("browser-mcp doctor");
    agent.call("tabs", json!({})).await.has("No tab");
}
