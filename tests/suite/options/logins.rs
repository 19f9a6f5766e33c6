//! The three ways of keeping a login across a restart.

use super::*;
use crate::support::on_chromium_in_ci;
use crate::support::{descendants, is_running, pid_of};

on_chromium_in_ci!(a_profile_keeps_a_login_and_has_one_user);
// `login` saves and restores on every engine.
on_engine!(chromium: a_sealed_login_passes_to_the_next_run, a_state_file_is_loaded);

const KEY: &str = "00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff";

/// A site that shows what the browser holds for it.
struct Shop(Site);

impl Shop {
    async fn start() -> Self {
        let site = Site::start().await;
        let show = "fetch('/echo').then(answer => answer.text()).then(echo => document.body.append(
            `${(/^cookie: (.*)/m.exec(echo)?.[1] ?? 'No cookie').split('; ').sort()}, token ${localStorage.token}`))";
        site.page_at("/account", &format!("<body><script>{show}</script>"));
        Self(site)
    }

    async fn log_in(&self, agent: &Agent) {
        agent.open(&self.0.url("/set-cookie?header=sid%3Ds3cr3t%3BHttpOnly&to=/account")).await;
        agent.evaluate("document.cookie = 'theme=dark; max-age=86400', localStorage.token = '열쇠'").await;
    }

    async fn expect(&self, agent: &Agent, session: &str, logged_in: bool) {
        let page = agent.call("navigate", json!({ "url": self.0.url("/account"), "sessionId": session })).await;
        page.has(if logged_in { "sid=s3cr3t,theme=dark, token 열쇠" } else { "No cookie, token undefined" });
    }
}

async fn a_profile_keeps_a_login_and_has_one_user(engine: EngineKind) {
    let (home, shop) = (Home::new(), Shop::start().await);
    let start = async || home.agent(engine, &["--user-data-dir", "my profile"]).await;
    let (first, mut second) = (start().await, start().await);
    shop.log_in(&first).await;
    let refusal = second.fail("navigate", json!({ "url": "about:blank" })).await;
    refusal.has(&format!("pid {}", pid_of(&first.server).as_raw_nonzero())).has("--user-data-dir");
    assert!(first.finish().await.success());

    shop.expect(&second, "default", true).await;
    let third = start().await;
    let browser = descendants(pid_of(&second.server));
    second.server.kill().await.unwrap();
    // A dying browser rightly holds its profile until the last of its threads has gone.
    eventually(|| browser.iter().any(|&process| is_running(process)).then(|| "the browser lives on".into())).await;
    shop.expect(&third, "default", true).await;
    shop.expect(&third, "guest", false).await;
    third.finish().await;
}

async fn a_sealed_login_passes_to_the_next_run(engine: EngineKind) {
    let (home, shop) = (Home::new(), Shop::start().await);
    let start = async |key| home.agent(engine, &["--session-name", "work", "--encryption-key", key]).await;
    let first = start(KEY).await;
    shop.log_in(&first).await;
    assert!(first.finish().await.success());
    let saved = || home.read(".browser-mcp/sessions/work@default.json");
    let sealed = saved();
    assert!(!sealed.contains("s3cr3t") && !sealed.contains("127.0.0.1"), "{sealed}");

    let wrong_key = KEY.replace('0', "1");
    for agent in [start(&wrong_key).await, home.agent(engine, &["--session-name", "work"]).await] {
        agent.fail("navigate", json!({ "url": shop.0.url("/account") })).await.has("work@default.json").has("key");
        agent.finish().await;
        assert_eq!(saved(), sealed);
    }

    let variables = [("AGENT_BROWSER_SESSION_NAME", "work"), ("AGENT_BROWSER_ENCRYPTION_KEY", KEY)];
    let next = Agent::of(home.command(engine, &[]).envs(variables)).await;
    shop.expect(&next, "default", true).await;
    shop.expect(&next, "guest", false).await;
    next.finish().await;
}

async fn a_state_file_is_loaded(engine: EngineKind) {
    let (home, shop) = (Home::new(), Shop::start().await);
    let cookie = |name, value, expires: i64| {
        json!({ "name": name, "value": value, "domain": "127.0.0.1", "path": "/", "expires": expires,
            "httpOnly": name == "sid", "secure": false, "sameSite": "Lax" })
    };
    let state = json!({
        "cookies": [cookie("sid", "s3cr3t", -1), cookie("theme", "dark", 4_102_444_800), cookie("expired", "1", 1000)],
        "origins": [{ "origin": shop.0.url(""), "localStorage": [{ "name": "token", "value": "열쇠" }] }],
    });
    home.write("state.json", state.to_string());
    let agent = home.agent(engine, &["--storage-state", "state.json"]).await;
    agent.snapshot().await.has("that have expired: \"expired\" of 127.0.0.1. If");
    shop.expect(&agent, "default", true).await;
    assert_eq!(agent.evaluate("localStorage.clear(), document.cookie").await, "theme=dark");
    assert_eq!(agent.call("tabs", json!({})).await.section("Tabs").lines().count(), 1);
    shop.expect(&agent, "guest", false).await;
    agent.call("close", json!({})).await;
    shop.expect(&agent, "default", true).await;
    agent.finish().await;
    assert_eq!(home.read("state.json"), state.to_string());
}
