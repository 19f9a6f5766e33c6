use super::*;

on_every_engine!(
    #[ignore = "run by `make conformance`"]
    two_servers_use_pythons_manual_at_once,
    doctor_starts_the_browser_or_gives_the_fix
);

/// Debian's python3-doc.
const MANUAL: &str = "/usr/share/doc/python3/html";

async fn look_up(agent: &Agent, site: &Site, module: &str, purpose: &str) {
    let search = agent.open(&site.url("/search.html")).await;
    agent.call("type", json!({ "ref": search.ref_of("textbox \"Search\""), "text": module, "submit": true })).await;
    agent.call("wait_for", json!({ "text": "Search finished", "timeout": 90_000 })).await;
    let link = format!("link \"{module} — {purpose}");
    let result = agent.call("snapshot", json!({ "find": link })).await.ref_of(&link);
    agent.call("click", json!({ "ref": result })).await.has(&site.url(&format!("/library/{module}.html")));
    agent.call("get_text", json!({})).await.has(purpose).has(&format!("Source code: Lib/{module}.py"));
    let picture = agent.call("screenshot", json!({})).await.image();
    assert_eq!(picture.dimensions(), (1280, 720));
    assert!(picture.pixels().filter(|pixel| pixel.0[0] < 128).count() > 2000, "the picture has no text");
}

async fn two_servers_use_pythons_manual_at_once(engine: EngineKind) {
    let (home, site) = (Home::new(), Site::of_folder(MANUAL).await);
    let (one, other) = (home.agent(engine, &[]).await, home.agent(engine, &[]).await);
    tokio::join!(look_up(&one, &site, "zipapp", "Manage executable Python zip archives"), async {
        other.open(&site.url("/set-cookie?header=who%3Dother&to=/echo")).await.has("who=other");
    });
    assert_eq!(one.evaluate("document.cookie").await, "");
    assert!(one.finish().await.success());
    other.open(&site.url("/echo?again")).await;
    other.call("get_text", json!({})).await.has("who=other");
}

#[tokio::test]
async fn firefox_alone_needs_no_flag_starts_from_its_cache_and_replaces_a_broken_one() {
    let (home, site) = (Home::new(), Site::start().await);
    let archive = home.write(".cache/browser-mcp/firefox-start.zip", "not an archive");
    let program = engines::find_browser(EngineKind::Firefox, &Default::default()).unwrap();
    // The profile is the third argument.
    home.script("bin/firefox-esr", &format!("ls \"$3\"/* > \"$0.log\"; exec '{}' \"$@\"", program.display()));
    for was_kept in [false, true] {
        let mut command = home.bare_command();
        command.env("BROWSER_MCP_SEARCH_PATH", home.join("bin"));
        let agent = Agent::of(command.env_remove("XDG_CACHE_HOME")).await;
        agent.open(&site.url("/echo")).await.has("Firefox/");
        assert_eq!(home.read("bin/firefox-esr.log").contains("scriptCache.bin"), was_kept);
        crate::support::eventually(|| (archive.metadata().unwrap().len() < 1 << 20).then(|| "no cache".into())).await;
    }
}

async fn doctor_starts_the_browser_or_gives_the_fix(engine: EngineKind) {
    let home = Home::new();
    let report = async |command: &mut tokio::process::Command| {
        let output = command.arg("doctor").output().await.unwrap();
        (output.status.success(), String::from_utf8(output.stdout).unwrap())
    };
    let (works, text) = report(&mut home.command(engine, &[])).await;
    let program = engines::find_browser(engine, &Default::default()).unwrap();
    assert!(works && text.starts_with(&format!("{engine}: works")) && text.contains(" ms\n"), "{text}");
    assert!(text.contains(program.to_str().unwrap()), "{text}");
    assert!(text.split_once("version: ").unwrap().1.contains(char::is_numeric) && !text.contains("unknown"), "{text}");
    assert_eq!(home.list(""), [""; 0]);

    let (works, text) = report(home.bare_command().env("BROWSER_MCP_SEARCH_PATH", home.path())).await;
    assert!(!works && text.contains(&format!("./geckodriver-setup {engine}")), "{text}");

    home.script("broken", "echo 'libexample.so is missing' >&2; exit 3");
    let (works, text) = report(&mut home.command(engine, &["--executable-path", "./broken"])).await;
    assert!(!works && text.contains("libexample.so is missing"), "{text}");
}

/// As on a busy machine, where it takes commands well before it can open a window.
#[test]
fn a_webkit_that_is_slow_to_get_ready_is_waited_for() {
    crate::support::run_with_time_limit(async {
        let (site, home) = (Site::start().await, Home::new());
        let rule =
            |n| json!({ "trigger": { "url-filter": format!("a{n}x.*b{}", n * 7) }, "action": { "type": "block" } });
        let filter = home.write("slow.json", json!(Vec::from_iter((0..1500).map(rule))).to_string());
        let real = engines::find_browser(EngineKind::WebKit, &Default::default()).unwrap();
        home.script("webkit", &format!("exec '{}' \"$@\" --content-filter '{}'", real.display(), filter.display()));
        for route in ["--webkit-route=socket", "--webkit-route=classic"] {
            let agent = home.agent(EngineKind::WebKit, &["--executable-path", "./webkit", route]).await;
            agent.open(&site.page("<h1>Here</h1>")).await.has("Here");
        }
    });
}
