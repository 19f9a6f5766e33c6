//! Arguments, preferences and extensions reach the browser that they are for.

use super::*;

on_every_engine!(additions_reach_their_engine_and_stay_behind_the_network_policy);

const MANIFEST: &str = r#"{"manifest_version": 3, "name": "Stamp", "version": "1",
    "host_permissions": ["<all_urls>"], "background": {"service_worker": "worker.js", "scripts": ["worker.js"]},
    "content_scripts": [{"matches": ["<all_urls>"], "js": ["content.js"]}]}"#;
const CONTENT: &str = r#"chrome.runtime.sendMessage([location.origin, document.body.dataset.other],
    outcomes => document.body.append(`Stamped ${outcomes}`));"#;
const WORKER: &str = r#"chrome.runtime.onMessage.addListener((origins, _, answer) => {
    const reach = origin => fetch(origin + "/status?code=200").then(response => response.ok, () => false);
    Promise.all(origins.map(reach)).then(answer);
    return true;
});"#;

async fn additions_reach_their_engine_and_stay_behind_the_network_policy(engine: EngineKind) {
    let (home, site) = (Home::new(), Site::start().await);
    for (name, text) in [("manifest.json", MANIFEST), ("content.js", CONTENT), ("worker.js", WORKER)] {
        home.write(&format!("my stamp/{name}"), text);
    }
    let config = json!({
        "allowedDomains": "127.0.0.1",
        "firefoxExtensions": ["my stamp"],
        "firefoxPrefs": { "general.useragent.override": "Added \"firefox\", é", "permissions.default.geo": 1 },
        "webkitArgs": ["--user-agent=Added webkit"],
    });
    home.write("options.json", config.to_string());
    let mut command = home.command(engine, &["--config", "options.json"]);
    command.env("AGENT_BROWSER_ARGS", "--no-sandbox,--user-agent=Added chromium");
    // Every host is taken off a proxy that is down, which must not take it off the policy.
    command.env("AGENT_BROWSER_PROXY", site.refused_url()).env("AGENT_BROWSER_PROXY_BYPASS", "*");
    let agent = Agent::of(command.env("AGENT_BROWSER_EXTENSIONS", "my stamp")).await;

    let reply = agent.open(&site.page("<body data-other='{{OTHER_ORIGIN}}'>Page")).await;
    let user_agent = agent.evaluate("navigator.userAgent").await.to_string();
    assert!(user_agent.contains("Added") && user_agent.contains(engine.name()), "{user_agent}");
    if engine == EngineKind::WebKit {
        reply.has("The extensions of chromium don't run on webkit").lacks("Stamped");
        return;
    }
    reply.lacks("don't run");
    agent.call("expect", json!({ "text": "Stamped true,false" })).await;
    assert!(site.requests().iter().all(|seen| seen.host.starts_with("127.0.0.1")));
    if engine == EngineKind::Firefox {
        let permission = "navigator.permissions.query({ name: 'geolocation' }).then(status => status.state)";
        assert_eq!(agent.evaluate(permission).await, "granted");
    }
}
