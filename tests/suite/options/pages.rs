//! Options for pages and replies, given in each of the four ways.

use super::*;
use crate::support::{SelfSignedSite, TOTALS_CSV};

on_every_engine!(as_flags);
// Not the default engine, so that naming it has an effect.
on_engine!(firefox: as_config_keys);
on_engine!(webkit: as_variables);
on_engine!(chromium: as_agent_browser_variables);

const PAGE: &str = r#"<title>Options</title><h1>A heading that stays the same, whatever else happens on this page</h1>
    <button onclick="this.textContent = 'Pressed'">Press</button><input type="password"><a href="/attachment">Export</a>"#;
const IS_DARK: &str = "matchMedia('(prefers-color-scheme: dark)').matches";

fn sent(site: &Site, header: &str) -> String {
    site.requests()[0].header(header).unwrap().to_owned()
}

async fn as_flags(engine: EngineKind) {
    let (home, site, secure) = (Home::new(), Site::start().await, SelfSignedSite::start().await);
    let flags = "--viewport 800x600 --device-scale-factor 2 --user-agent Tester/1.0 --locale de-DE --color-scheme dark \
        --ignore-https-errors --timeout 700 --snapshot-mode none --session work --debug";
    let agent = home.agent(engine, &flags.split_whitespace().collect::<Vec<_>>()).await;
    agent.open(&site.page(PAGE)).await.has("Options").lacks("\n- ");
    let facts =
        format!("[innerWidth, innerHeight, devicePixelRatio, navigator.userAgent, navigator.language, {IS_DARK}]");
    let expected = json!([800, 600, 2, "Tester/1.0", "de-DE", true]);
    assert_eq!(agent.evaluate(&facts).await, expected);
    assert_eq!(agent.evaluate("(1234.5).toLocaleString()").await, "1.234,5");
    assert_eq!(sent(&site, "user-agent"), "Tester/1.0");
    assert!(sent(&site, "accept-language").starts_with("de"));
    assert_eq!(agent.call("screenshot", json!({})).await.image().dimensions(), (1600, 1200));

    agent.click("text=Press").await.lacks("\n- ").lacks("Nothing changed");
    agent.call("snapshot", json!({ "sessionId": "work" })).await.has("button \"Pressed\"");
    agent.fail("click", json!({ "selector": "#absent" })).await.has("700 ms");
    agent.fail("wait_for", json!({ "text": "Absent" })).await.has("700 ms");
    agent.type_in("input", "hunter2").await;

    agent.call("tabs", json!({ "action": "new", "url": secure.url() })).await;
    agent.call("get_text", json!({})).await.has("s_server");
    assert_eq!(agent.evaluate(&facts).await, expected, "in a new tab");
    eventually(|| (!agent.stderr().contains("browser_get_text")).then(|| "--debug logged no call".into())).await;
    assert!(!agent.stderr().contains("hunter2"));
}

async fn as_variables(engine: EngineKind) {
    let (home, site) = (Home::new(), Site::start().await);
    let variables = [
        ("BROWSER_MCP_BROWSER", engine.name()),
        ("BROWSER_MCP_HEADLESS", "1"),
        ("BROWSER_MCP_VIEWPORT", "640x480"),
        ("BROWSER_MCP_COLOR_SCHEME", "no-preference"),
        ("BROWSER_MCP_USER_AGENT", "Loses to the flag"),
        ("BROWSER_MCP_SNAPSHOT_MODE", "full"),
        ("BROWSER_MCP_NAVIGATION_TIMEOUT", "6000"),
        ("BROWSER_MCP_JSON", "true"),
    ];
    let agent = Agent::of(home.bare_command().envs(variables).args(["--user-agent", "Flag"])).await;
    let call = async |tool, arguments| {
        let reply = agent.try_call(tool, arguments).await;
        let fields: Value = serde_json::from_str(&reply.text).unwrap();
        assert_eq!(fields["success"], !reply.is_error);
        fields
    };
    let url = site.page(PAGE);
    let page = call("navigate", json!({ "url": url })).await;
    assert_eq!((&page["title"], &page["url"]), (&json!("Options"), &json!(url)));
    let whole = page["snapshot"].as_str().unwrap().replace("Press", "Pressed");
    assert_eq!(call("click", json!({ "selector": "text=Press" })).await["snapshot"], whole);
    let facts = format!("[innerWidth, innerHeight, navigator.userAgent, {IS_DARK}]");
    assert_eq!(call("evaluate", json!({ "script": facts })).await["result"], r#"[640,480,"Flag",false]"#);

    let late = call("navigate", json!({ "url": site.url("/slow?ms=100000") })).await;
    assert!(late["error"].as_str().unwrap().contains("6000 ms"));
    assert_eq!(call("navigate", json!({ "url": url })).await["title"], "Options");
    assert!(!agent.stderr().contains("browser_click"));
}

async fn as_agent_browser_variables(engine: EngineKind) {
    let (home, site, secure) = (Home::new(), Site::start().await, SelfSignedSite::start().await);
    let program = home.browser_script("wrapper", engine);
    let variables = [
        ("EXECUTABLE_PATH", program.to_str().unwrap()),
        ("DEFAULT_TIMEOUT", "600"),
        ("USER_AGENT", "Agent/2"),
        ("COLOR_SCHEME", "dark"),
        ("IGNORE_HTTPS_ERRORS", "1"),
        ("MAX_OUTPUT", "1000"),
        ("DOWNLOAD_PATH", "fetched"),
        ("ALLOWED_DOMAINS", "127.0.0.1"),
        ("SESSION", "mine"),
        ("SESSION_NAME", "shop"),
        ("PATH", "/absent/agent-browser"),
        ("NATIVE", "1"),
    ];
    let mut command = home.command(engine, &["--tools", "agent-browser"]);
    let agent = Agent::of(command.envs(variables.map(|(name, value)| (format!("AGENT_BROWSER_{name}"), value)))).await;
    agent.open(&site.page(&format!("{PAGE}<p>{}</p><script>localStorage.a = 1</script>", "word ".repeat(500)))).await;
    assert!(home.join("wrapper.log").exists());
    assert_eq!(sent(&site, "user-agent"), "Agent/2");
    assert_eq!(agent.call("evaluate", json!({ "script": IS_DARK })).await.text, "true");
    agent.fail("click", json!({ "selector": "#absent" })).await.has("600 ms");
    for tool in ["get_text", "get_html"] {
        assert!(agent.call(tool, json!({})).await.has("offset=").text.len() <= 1000);
    }
    agent.click("text=Export").await;
    assert_eq!(home.read("fetched/totals.csv"), TOTALS_CSV);
    agent.fail("navigate", json!({ "url": site.other_url("/") })).await.has("--allowed-domains");
    agent.open(&secure.url()).await.has(&secure.url());
    agent.call("session_list", json!({})).await.has("mine");
    agent.call("close", json!({})).await;
    assert!(home.read(".browser-mcp/sessions/shop@mine.json").contains(&site.url("")));
}

async fn as_config_keys(engine: EngineKind) {
    let (home, site) = (Home::new(), Site::start().await);
    let options = json!({
        "browser": engine.name(), "headless": true, "viewport": "900x500", "colorScheme": "light", "locale": "ko-KR",
        "user-agent": "Loses to the variable", "downloads-dir": "beside", "timeout": 500, "allowFileAccess": true,
    });
    home.write("settings/browser.json", format!("\u{feff}{options:#}\n").replace('\n', "\r\n"));
    let mut command = home.bare_command();
    let agent =
        Agent::of(command.args(["--config", "settings/browser.json"]).env("BROWSER_MCP_USER_AGENT", "Var")).await;
    agent.open(&site.page(PAGE)).await;
    let facts = format!("[innerWidth, innerHeight, navigator.userAgent, navigator.language, {IS_DARK}]");
    assert_eq!(agent.evaluate(&facts).await, json!([900, 500, "Var", "ko-KR", false]));
    agent.fail("click", json!({ "selector": "#absent" })).await.has("500 ms");
    agent.click("text=Export").await;
    assert_eq!(home.read("settings/beside/totals.csv"), TOTALS_CSV);
    agent.open(&format!("file://{}", home.write("local.html", "From the disk").display())).await.has("From the disk");
}
