use std::fs;

use clap::{Arg, CommandFactory};
use engines::{ColorScheme, Size};
use proptest::prelude::*;
use tempfile::TempDir;

use super::*;

fn try_parse(args: &[&str], variables: &[(&str, &str)]) -> Result<Config, Error> {
    Config::parse(["browser-mcp"].iter().chain(args), variables.iter().copied())
}

fn parse(args: &[&str], variables: &[(&str, &str)]) -> Config {
    try_parse(args, variables).unwrap()
}

fn failure(args: &[&str], variables: &[(&str, &str)]) -> String {
    try_parse(args, variables).unwrap_err().to_string()
}

fn options() -> Vec<Arg> {
    flags::Flags::command().get_arguments().cloned().collect()
}

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.0.path().join(name);
        fs::write(&path, content).unwrap();
        path.display().to_string()
    }
}

#[test]
fn defaults_follow_the_first_tool_set_and_the_display() {
    let display = [("DISPLAY", ":0")];
    let standard = parse(&[], &display);
    assert_eq!((standard.timeout.as_millis(), standard.navigation_timeout.as_millis()), (15_000, 30_000));
    assert_eq!((standard.snapshot_max_chars, standard.snapshot_mode), (30_000, SnapshotMode::Changes));
    assert_eq!(standard.context.viewport, Size { width: 1280, height: 720 });
    assert_eq!((standard.default_session.as_str(), standard.browser), ("default", None));
    assert!(!standard.launch.headless && standard.launch.sandbox && !standard.egress.needs_proxy());
    assert_eq!(parse(&[], &[]).launch.headless, cfg!(target_os = "linux"));

    let agent = parse(&["--tools", "Agent-Browser, lite,lite"], &display);
    assert_eq!(agent.tools, [ToolSet::AgentBrowser, ToolSet::Lite]);
    assert_eq!((agent.timeout.as_millis(), agent.launch.headless), (25_000, true));
    assert_eq!(parse(&["--tools", "lite,agent-browser"], &display).timeout.as_millis(), 15_000);
}

#[test]
fn every_option_has_the_same_effect_by_each_of_its_names() {
    let folder = Folder::new();
    let (state, key) = (folder.file("state.json", r#"{"cookies":[]}"#), "ab".repeat(32));
    let nested = folder.file("nested.json", r#"{"debug":true}"#);
    let tokens = folder.file("tokens.json", "\u{feff}{\r\n\"0123456789abcdef\": \"bob\"}\r\n");
    let policy = folder.file("policy.json", r#"{"default": "deny"}"#);
    folder.file("manifest.json", "{}");
    for arg in options() {
        let (flag, own_variable) = (values::flag_of(&arg), layers::variable_of(&arg));
        let value = match flag {
            "browser" => "firefox",
            "channel" => "msedge",
            "connect" => "9222",
            "executable-path" | "storage-state" => &state,
            "config" => &nested,
            "action-policy" => &policy,
            "chromium-args" | "firefox-args" | "webkit-args" => "--a=1,2,--b",
            "firefox-prefs" => "a.b=1",
            "chromium-extensions" | "firefox-extensions" => folder.0.path().to_str().unwrap(),
            "viewport" => "800x600",
            "device-scale-factor" => "2",
            "locale" => "ko-KR",
            "color-scheme" => "dark",
            "tools" => "lite",
            "snapshot-mode" => "full",
            "encryption-key" | "vault-key" | "admin-token" => &key,
            "allow-host" => "localhost:1,[::1]:2",
            "host" => "::1",
            "http-credentials" => "https://ada:sesame@a.test",
            "public-url" | "kakao-url" | "oidc-issuer" => "https://example.com",
            "allowed-users" | "access-token-ttl" | "max-connections" => "123",
            "oauth-clients" => "a:0123456789abcdef:https://example.com/*",
            "tokens" => "0123456789abcdef:bob",
            "tokens-file" => &tokens,
            "max-user-disk" | "max-download" => "5 MB",
            "port" | "idle-timeout" | "max-sessions" | "max-sessions-per-user" => "123",
            "timeout" | "navigation-timeout" | "snapshot-max-chars" => "1234",
            "downloads-dir" | "user-data-dir" | "data-dir" => folder.0.path().to_str().unwrap(),
            "webkit-route" => "classic",
            "webdriver-url" => "http://localhost:4444",
            "webdriver-capabilities" => r#"{"WebKit": {"browserName": "safari"}}"#,
            "egress-address" => "localhost:1",
            "headed" => "true",
            "headless" | "allow-private-network" | "allow-file-access" => "false",
            _ if values::is_switch(&arg) => "1",
            _ => "example.com",
        };
        let effect = |args: &[&str], variable: Option<&str>| {
            let mut variables = vec![("HOME", "/home/a"), ("BROWSER_MCP_TOOLS", "agent-browser")];
            variables.truncate(if flag.starts_with("head") { 2 } else { 1 });
            variables.extend((flag == "proxy-bypass").then_some(("BROWSER_MCP_PROXY", "localhost:1")));
            let needs_endpoint = ["webdriver-capabilities", "egress-address"].contains(&flag);
            variables.extend(needs_endpoint.then_some(("BROWSER_MCP_WEBDRIVER_URL", "http://localhost:4444")));
            if arg.get_help_heading() == Some("Remote server") {
                variables.extend((flag != "http").then_some(("BROWSER_MCP_HTTP", "1")));
                variables.extend((flag != "tokens").then_some(("BROWSER_MCP_TOKENS", "fedcba9876543210:al")));
                variables.extend((flag == "tokens").then_some(("BROWSER_MCP_ISSUE_TOKENS", "1")));
            }
            if arg.get_help_heading() == Some("Login to the remote server") {
                variables.extend([
                    ("BROWSER_MCP_HTTP", "1"),
                    ("BROWSER_MCP_PUBLIC_URL", "https://a.test"),
                    ("BROWSER_MCP_KAKAO_CLIENT_ID", "a"),
                    ("BROWSER_MCP_OIDC_ISSUER", "https://a.test"),
                    ("BROWSER_MCP_OIDC_CLIENT_ID", "a"),
                ]);
                // A variable would beat the config file.
                variables.retain(|&(name, _)| name != own_variable || !args.contains(&"--config"));
            }
            variables.extend(variable.map(|name| (name, value)));
            format!("{:?}", parse(args, &variables))
        };
        let by_flag = effect(&[&format!("--{flag}"), value], None);
        assert_ne!(by_flag, effect(&[], None), "--{flag} does nothing");
        for variable in [Some(&*own_variable), values::agent_browser_variable(&arg)].into_iter().flatten() {
            assert_eq!(effect(&[], Some(variable)), by_flag, "{variable}");
        }
        if flag != "config" {
            let file = folder.file("config.json", serde_json::json!({ flag: value }).to_string());
            assert_eq!(effect(&["--config", &file], None), by_flag, "the key {flag}");
        }
    }
}

#[test]
fn a_flag_beats_our_variable_which_beats_agent_browsers_which_beats_the_file() {
    let folder = Folder::new();
    let file = folder.file("config.json", r#"{"timeout": 4}"#);
    let variables =
        [("BROWSER_MCP_TIMEOUT", "2"), ("AGENT_BROWSER_DEFAULT_TIMEOUT", "3"), ("AGENT_BROWSER_CONFIG", &file)];
    let timeout = |args, variables| parse(args, variables).timeout.as_millis();
    assert_eq!(timeout(&["--timeout=1"], &variables), 1);
    assert_eq!([0, 1, 2].map(|skipped| timeout(&[], &variables[skipped..])), [2, 3, 4]);
    assert_eq!(parse(&[], &[("BROWSER_MCP_TIMEOUT", ""), variables[1]]).timeout.as_millis(), 3);
}

#[test]
fn a_webdriver_endpoint_is_refused_where_an_option_would_not_hold() {
    let endpoint = [("BROWSER_MCP_WEBDRIVER_URL", "http://me:secret@localhost:4444")];
    for (args, words) in [
        (&["--allowed-domains=example.com"][..], "Give --egress-address"),
        (&["--proxy=localhost:1"], "Give --egress-address"),
        (&["--http", "--allow-unauthenticated", "--data-dir=data"], "Give --egress-address"),
        (&["--egress-address=0.0.0.0:1"], "name one that they can reach"),
        (&["--user-data-dir=profile"], "--user-data-dir: it is for a browser on this machine"),
        (&["--webdriver-url=me:secret@grid"], "it is not an http or https URL"),
        (&[r#"--webdriver-capabilities={"key": "secret"}"#], r#""key" is no engine"#),
        (&[r#"--webdriver-capabilities={"webkit": "secret"}"#], "the capabilities of webkit have to be an object"),
        (&[r#"--webdriver-capabilities={"secret"#], "it is not JSON"),
    ] {
        let error = failure(args, &endpoint);
        assert!(error.contains(words) && !error.contains("secret"), "{args:?}: {error}");
    }
    assert_eq!(failure(&["--egress-address=localhost:1"], &[]), "--egress-address: it needs --webdriver-url");

    let folder = Folder::new();
    let file = folder.file("config.json", r#"{"webdriverCapabilities": {"webkit": {"browserName": "safari"}}}"#);
    let config = parse(&["--config", &file], &endpoint);
    assert_eq!(config.webdriver().unwrap().capabilities[&EngineKind::WebKit]["browserName"], "safari");
}

#[test]
fn only_a_server_for_one_user_falls_back_to_classic_webdriver() {
    let route = |args: &[&str]| parse(args, &[]).launch.webkit_route;
    assert_eq!(route(&[]), WebKitRoute::Auto);
    assert_eq!(
        [route(&["--http", "--allow-unauthenticated", "--data-dir=data"]), route(&["doctor"])],
        [WebKitRoute::Socket; 2]
    );
    assert_eq!(route(&["doctor", "--webkit-route=classic"]), WebKitRoute::Classic);
}

#[test]
fn an_address_is_taken_as_people_write_it() {
    for (text, url) in [
        (" 9222", "http://127.0.0.1:9222/"),
        ("localhost:9222", "http://localhost:9222/"),
        ("HTTP://[::1]:9222/", "http://[::1]:9222/"),
        ("ws://127.0.0.1:1/devtools/browser/a", "ws://127.0.0.1:1/devtools/browser/a"),
    ] {
        assert_eq!(values::debug_address(text).unwrap().as_str(), url);
    }
    for text in ["", "0", "99999", "chrome", "https://a:1", "http://a:1/json"] {
        assert!(values::debug_address(text).is_err(), "{text}");
    }
}

#[test]
fn headed_and_headless_are_one_setting() {
    assert!(!parse(&["--headed"], &[("BROWSER_MCP_HEADLESS", "1")]).launch.headless);
    assert!(parse(&["--headless"], &[("AGENT_BROWSER_HEADED", "TRUE")]).launch.headless);
    assert!(parse(&[], &[("AGENT_BROWSER_HEADED", "0"), ("DISPLAY", ":0")]).launch.headless);
    assert!(failure(&["--headed", "--headless"], &[]).contains("contradicts"));
}

#[test]
fn options_go_before_or_after_a_subcommand() {
    let variables = [("BROWSER_MCP_BROWSER", "webkit"), ("BROWSER_MCP_DEBUG", "1")];
    for args in [["doctor", "--browser=firefox", "--headed"], ["--browser=firefox", "--headed", "doctor"]] {
        let config = parse(&args, &variables);
        assert_eq!((config.command, config.browser), (Some(Command::Doctor), Some(EngineKind::Firefox)));
        assert!(config.log_level == Level::DEBUG && !config.launch.headless);
    }
}

#[test]
fn a_program_belongs_to_one_engine() {
    let folder = Folder::new();
    let program = folder.file("Firefox-bin", "");
    let config = parse(&["--executable-path", &program], &[]);
    assert_eq!(config.launch_options(EngineKind::Firefox).executable, Some(program.into()));
    assert_eq!(config.launch_options(EngineKind::Chromium).executable, None);
    assert!(failure(&["--browser=webkit", "--channel=chrome"], &[]).contains("not of webkit"));
    for channel in values::CHANNELS {
        let options = parse(&["--channel", channel], &[]).launch_options(EngineKind::Chromium);
        let found = engines::find_browser(EngineKind::Chromium, &options);
        assert!(!found.is_err_and(|error| error.to_string().contains("Use one of")), "{channel}");
    }
}

#[test]
fn a_config_file_works_as_people_save_it() {
    let folder = Folder::new();
    let text = "\u{feff}{\r\n\"$schema\": \"x\", \"colorScheme\": \"Dark\", \"MAX_OUTPUT\": \"500\", \"locale\": \"ko_kr.UTF-8\",\r\n\
        \r\n\"viewport\": {\"width\": 800, \"height\": 600}, \"proxy\": null, \"allowedDomains\": [\"a.test\", \"*.b.test\"],\r\n\
        \"downloads-dir\": \"새 폴더\", \"profile\": \"~/profile\", \"deviceScaleFactor\": 2.0, \"noSandbox\": true}\r\n";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let config = parse(&["--config", &folder.file("config.json", bytes)], &[("HOME", "/home/a")]);
        assert_eq!((config.launch.color_scheme, config.snapshot_max_chars), (Some(ColorScheme::Dark), 500));
        assert_eq!((config.context.locale.as_deref(), config.context.viewport.width), (Some("ko-KR"), 800));
        assert_eq!((config.egress.policy.allowed_domains.len(), config.context.pixel_density), (2, 2));
        assert_eq!(config.downloads_dir, Some(folder.0.path().join("새 폴더")));
        assert_eq!(config.launch_options(EngineKind::Chromium).profile, Some("/home/a/profile".into()));
        assert!(!config.launch.sandbox);
    }
}

#[test]
fn a_broken_file_is_named_with_the_place_and_the_cause() {
    let folder = Folder::new();
    let refuses = |flag, content: &[u8], expected: &str| {
        let path = folder.file("broken.json", content);
        let message = failure(&[flag, &path], &[]);
        assert!(message.starts_with(&format!("{path}, {expected}")), "{message}");
    };
    let config = |content: &[u8], expected| refuses("--config", content, expected);
    config(b"{\n  \"viewprot\": 1\n}", r#"line 2, column 3: unknown key "viewprot"; the nearest is "viewport""#);
    config(b"{\n\"timeout\": \"5s\"}", r#"line 2, column 12: "timeout": "5s" is not a whole number of milli"#);
    config(b"{\"json\": [true]}", r#"line 1, column 10: "json": expected true or false"#);
    config(b"{\"allowedDomains\": []}", r#"line 1, column 20: "allowedDomains": the list is empty"#);
    config(b"{\"userAgent\": \"a\", \"user-agent\": \"b\"}", r#"line 1, column 20: "user-agent" sets"#);
    config(b"{\"json\": true,\n}", "line 2, column 1: trailing comma");
    config(b"// mine\n{}", "line 1, column 1: JSON has no comments");
    config(b"{\"session\": \"caf\xe9\"}", "line 1, column 17: this is not UTF-8");
    config(b"", "line 1, column 1: the file is empty");
    let state = |content: &[u8], expected| refuses("--storage-state", content, expected);
    state(b"{\"cookies\": [\n{\"name\": \"a\"}]}", "line 2, column 13: missing field `value`");
    state(b"[]", "line 1, column 1: invalid type: sequence, expected an object with");
    state(b"{\"origins\": [{\"origin\": \"a.test\"}]}", r#"line 1, column 33: "a.test" is not an origin"#);
    assert!(failure(&["--config", &folder.file("big.json", " ".repeat(2 << 20))], &[]).ends_with("limit of 1 MB"));
    assert!(failure(&["--config", &folder.file("deep.json", "[".repeat(99_999))], &[]).contains("deep.json, line 1"));
    for other in [r#"{"name": "a package"}"#, r#"{"Cookies": [], "origins": []}"#] {
        assert!(failure(&["--storage-state", &folder.file("other.json", other)], &[]).contains("\"cookies\""));
    }
}

#[test]
fn a_wrong_value_is_named_by_where_it_came_from_and_secrets_are_not_repeated() {
    assert_eq!(failure(&["--snapshot-mode=all"], &[]), r#"--snapshot-mode: "all" is not one of changes, full, none"#);
    assert_eq!(failure(&[], &[("AGENT_BROWSER_JSON", "2")]), r#"AGENT_BROWSER_JSON: "2" is not true, false, 1 or 0"#);
    assert!(failure(&["--device-scale-factor=5"], &[]).ends_with("from 1 to 4"));
    assert!(failure(&["--user-agent=My\u{a0}Bot"], &[]).contains("not ASCII"));
    assert!(failure(&["--viewprot=1x1"], &[]).contains("--viewport"));
    for flag in ["--encryption-key=hunter2", "--proxy=ftp://me:hunter2@a.test", "--proxy=http://me:hunter2/@a.test"] {
        assert!(!failure(&[flag], &[]).contains("hunter2"), "{flag}");
    }
    assert!(!format!("{:?}", parse(&["--proxy=socks5://me:hunter2@a.test"], &[])).contains("hunter2"));
}

#[test]
fn a_remote_server_does_not_start_open_by_accident_or_with_unclear_users() {
    let folder = Folder::new();
    let file = |name, content| format!("--tokens-file={}", folder.file(name, content));
    let home = [("HOME", "/home/a")];
    let login = |flag| format!("--public-url=https://a.test --kakao-client-id=app {flag}");
    for (flags, expected) in [
        ("", "--http: nobody could authenticate"),
        (&file("none.json", "{}"), "--http: nobody could authenticate"),
        ("--allow-unauthenticated --host=0.0.0.0", "needs a loopback --host"),
        ("--allow-unauthenticated --public-url=https://a.test", "and no --public-url"),
        ("--issue-tokens --host=::", "give --admin-token"),
        ("--issue-tokens --public-url=https://a.test", "give --admin-token"),
        ("--issue-tokens --public-url=http://a.test", "has to start with https://"),
        ("--issue-tokens --public-url=https://a.test/mcp", "give the origin alone: https://a.test"),
        ("--issue-tokens --admin-token=hunter2", "a token has 16 to"),
        ("--issue-tokens --max-user-disk=500", "such as 500MB"),
        ("--issue-tokens --user-data-dir=a", "all users would share it"),
        ("--issue-tokens --session-name=a", "all users would share it"),
        ("--issue-tokens --http-credentials=https://a:b@a.test", "all users would share it"),
        ("--tokens=hunter2hunter2hunter2", "write each as token:user"),
        ("--tokens=al:hunter2hunter2hunter2", "a token has 16 to"),
        ("--tokens=hunter2hunter2hunter2:../al", "a user name is"),
        ("--tokens=hunter2hunter2hunter2:Kakao-12", "are reserved"),
        ("--tokens=hunter2hunter2hunter2:al,hunter2hunter2hunter2:bo", "al and bo have the same token"),
        ("--tokens=hunter2hunter2hunter2:al,hunter2hunter2hunter3:AL", "differ only in case"),
        ("--tokens=hunter2hunter2hunter2:al --admin-token=hunter2hunter2hunter2", "also a user's token"),
        (&file("short.json", "{\n\"hunter2\": \"al\"}"), "short.json, line 2, column 1: a token has"),
        ("--tokens=alice@example.com:hunter2hunter2hunter2", "like an e-mail address; the token comes first"),
        ("--tokens=alice-of-accounting:0123456789abcdef0123456789ABCDEF", "like a token; the token comes first"),
        (&file("turned.json", r#"{"al@a.test": "hunter2hunter2hunter2"}"#), "the token comes first"),
        (&file("hex.json", r#"{"al": "0123456789abcdef0123456789abcdef"}"#), "the token comes first"),
        (&file("bare.json", "\"hunter2hunter2hunter2\""), "expected an object such as"),
        ("--kakao-client-id=app", "--kakao-client-id: login needs --public-url"),
        ("--kakao-client-secret=hunter2", "it needs --kakao-client-id"),
        ("--oidc-issuer=https://a.test", "it needs --oidc-client-id"),
        ("--oidc-issuer=http://a.test", "start with https://"),
        ("--issue-tokens --allowed-users=1", "--allowed-users: it applies to login"),
        (&login("--allowed-users=1,al"), "\"al\" is not a Kakao id"),
        (&login("--access-token-ttl=2592001"), "the most is 2592000"),
        (&login("--oauth-clients=hunter2"), "client 1: write it as"),
        (&login("--oauth-clients=a:;b:hunter2"), "client 2: a secret has 16"),
        (&login("--oauth-clients=a:;a:"), "the same id"),
        (&login("--oauth-clients=a:hunter2hunter2hunter2:hunter2"), "a redirect is"),
    ] {
        let message = failure(&["--http"].into_iter().chain(flags.split_whitespace()).collect::<Vec<_>>(), &home);
        let tells_secret = message.contains("hunter2") || message.contains("0123456789");
        assert!(message.contains(expected) && !tells_secret, "{flags}: {message}");
    }
    parse(&["--http", "--tokens=hunter2@hunter2.hunter2:alice@example.com"], &home);
    let config = parse(&["--http", "--issue-tokens", "--headed", "--allow-host=a:1", "--allow-host=b:2,c:3"], &home);
    let policy = &config.egress.policy;
    assert!(config.launch.headless && !policy.allow_private_network && !policy.allow_file_access);
    assert_eq!(policy.allow_hosts.len(), 3);
    assert!(parse(&["--http", "--issue-tokens", "--allow-private-network"], &home).egress.needs_proxy());
}

#[test]
fn no_variable_or_key_of_agent_browser_is_ignored_in_silence() {
    for (name, words) in [
        ("AGENT_BROWSER_CONFIRM_ACTIONS", "Have your MCP client ask"),
        ("AGENT_BROWSER_POLICY", "AGENT_BROWSER_ACTION_POLICY"),
        ("AGENT_BROWSER_STATE_EXPIRE_DAYS", "until you delete them"),
        ("AGENT_BROWSER_ALLOWED_DOMAIN", "the nearest is AGENT_BROWSER_ALLOWED_DOMAINS"),
        ("BROWSER_MCP_ACTIONS_POLICY", "the nearest is BROWSER_MCP_ACTION_POLICY"),
    ] {
        let error = failure(&[], &[(name, "hunter2")]);
        assert!(error.starts_with(name) && error.contains(words) && !error.contains("hunter2"), "{error}");
    }
    for (name, value) in [
        ("AGENT_BROWSER_NATIVE", "1"),
        ("AGENT_BROWSER_HIDE_SCROLLBARS", "false"),
        ("AGENT_BROWSER_PROXY_BYPASS", "localhost"),
        ("AGENT_BROWSER_NEW", "a"),
        ("BROWSER_MCP_PROXY_SERVICE_HOST", "a"),
        ("BROWSER_MCP_PORT", "1"),
    ] {
        let warnings = parse(&[], &[(name, value)]).warnings;
        assert!(warnings.len() == 1 && warnings[0].starts_with(&format!("{name}: it is ignored")), "{warnings:?}");
    }
    let plain = format!("{:?}", parse(&[], &[]));
    for name in "ACTION_POLICY CONFIRM_ACTIONS CONTENT_BOUNDARIES PROXY_BYPASS STATE ARGS EXTENSIONS NEW".split(' ') {
        for value in ["", "0", "False"] {
            assert_eq!(format!("{:?}", parse(&[], &[(&format!("AGENT_BROWSER_{name}"), value)])), plain, "{name}");
        }
    }
    assert_eq!(parse(&[], &[("AGENT_BROWSER_SESSION", "0")]).default_session, "0");

    let folder = Folder::new();
    let file = folder.file("a.json", r#"{"annotate": true, "confirmActions": "", "plugins": [], "pinTab": false}"#);
    let warnings = parse(&["--config", &file], &[]).warnings;
    assert!(warnings.len() == 1 && warnings[0].contains(r#"column 2: "annotate": it is ignored"#), "{warnings:?}");
    let file = folder.file("a.json", r#"{"confirmActions": "eval"}"#);
    assert!(failure(&["--config", &file], &[]).contains("can't ask for confirmation"));

    fs::create_dir(folder.0.path().join(".agent-browser")).unwrap();
    let (set, home) = (["--tools", "agent-browser"], [("HOME", folder.0.path().to_str().unwrap())]);
    folder.file(".agent-browser/config.json", r#"{"headed": true}"#);
    assert!(parse(&set, &home).warnings[0].ends_with("give it as --config"));
    let file = folder.file(".agent-browser/config.json", r#"{"allowedDomains": ["a.test"]}"#);
    assert!(failure(&set, &home).contains(r#"it sets "allowedDomains""#));
    assert!(parse(&[], &home).warnings.is_empty());
    assert!(parse(&[set[0], set[1], "--config", &file], &home).egress.needs_proxy());
}

#[test]
fn additions_go_to_their_own_engine() {
    let folder = Folder::new();
    fs::create_dir(folder.0.path().join("a,b")).unwrap();
    folder.file("a,b/manifest.json", "{}");
    let text = r#"{"args": "--no-sandbox,-disable-features=A,B", "extensions": ["a,b"], "firefoxArgs": [],
        "firefoxPrefs": {"permissions.default.geo": 1, "pdfjs.disabled": true}}"#;
    let config = parse(&["check", "a.yaml", "--config", &folder.file("a.json", text), "--webkit-args", "--a"], &[]);
    let [chromium, firefox, webkit] = EngineKind::ALL.map(|engine| config.launch_options(engine).additions);
    assert_eq!(chromium.arguments, ["--no-sandbox", "--disable-features=A,B"]);
    assert_eq!(chromium.extensions, [folder.0.path().join("a,b")]);
    assert!(firefox.arguments.is_empty() && firefox.extensions.is_empty() && firefox.preferences.len() == 2);
    assert_eq!(webkit.arguments, ["--a"]);
    assert_eq!(config.warnings[1], "The extensions of chromium don't run on webkit: it can load none.");
}

#[test]
fn an_addition_that_would_break_control_or_a_rule_is_refused() {
    let folder = Folder::new();
    let manifest = folder.file("manifest.json", r#"{"permissions": ["proxy"], "incognito": "not_allowed"}"#);
    let extension = |engine| format!("--{engine}-extensions={}", folder.0.path().display());
    let policy = format!("--action-policy={}", folder.file("policy.json", r#"{"deny": ["download"]}"#));
    let other = Folder::new();
    other.file("manifest.json", "{}");
    let plain = format!("--chromium-extensions={}", other.0.path().display());
    let (domains, grid) = ("--allowed-domains=a.test", "--webdriver-url=http://localhost:4444");
    for (args, words) in [
        (&["--chromium-args=--a --Remote-Debugging-Port=1"][..], "--Remote-Debugging-Port would break"),
        (&["--chromium-args=-proxy-server=me:hunter2@a.test"], "use --proxy"),
        (&["--chromium-args=--a,--user-data-dir=a"], "use --user-data-dir"),
        (&["--chromium-args=--window-size 800,600"], "argument 1 is not written as --name or --name=value"),
        (&["--chromium-args=--a\nhttp://hunter2.test"], "argument 2 is not written"),
        (&["--chromium-args=--"], "argument 1 is not written"),
        (&["--chromium-args=--allow-file-access-from-files"], "would let a local page read files"),
        (&["--firefox-args=-P"], "use --user-data-dir"),
        (&["--webkit-args=-pe"], "long form"),
        (&["--webkit-args=--disable-web-security=true"], "it needs --allow-file-access"),
        (&["--firefox-prefs=remote.active-protocols=2"], "would break"),
        (&["--firefox-prefs=network.proxy.no_proxies_on=a.test"], "use --proxy and --proxy-bypass"),
        (&["--firefox-prefs=dom.file.createInChild=false"], "needs dom.file.createInChild to be true"),
        (&["--firefox-prefs=hunter2"], "name=value"),
        (&[r#"--firefox-prefs={"a.b": 1.5}"#], "write a fraction in quotes"),
        (&[&format!("--firefox-prefs=a.b={}", "a".repeat(16_000))], "over the limit"),
        (&["--chromium-extensions=absent"], "absent has no manifest.json"),
        (&[&format!("--chromium-extensions={manifest}")], "unpack it"),
        (&[&extension("chromium")], "sessions are incognito"),
        (&[&plain, "--chromium-args=--disable-extensions"], "contradicts --chromium-extensions"),
        (&[&extension("firefox"), grid], "only a browser on this machine"),
        (&["--chromium-args=--a", "--connect=9222"], "running already"),
        (&[&policy, "--connect=9222"], "saves downloads by itself"),
        (&[&policy, grid], "saves downloads by itself"),
    ] {
        let error = failure(args, &[]);
        assert!(error.contains(words) && !error.contains("hunter2"), "{args:?}: {error}");
    }
    parse(&["--chromium-args=--allow-file-access-from-files", "--allow-file-access=false"], &[]);
    for flag in [
        "--chromium-args=--host-resolver-rules=MAP a.test 127.0.0.1",
        "--firefox-prefs=network.http.http3.enable=true",
        "--webkit-args=--features=+LinkDNSPrefetch",
        &extension("firefox"),
    ] {
        parse(&[flag], &[]);
        assert!(failure(&[flag, domains], &[]).contains("pass by the proxy"), "{flag}");
    }
}

#[test]
fn the_options_page_is_current() {
    let (mut tables, mut heading) = (String::new(), None);
    for arg in &options() {
        if heading != arg.get_help_heading() {
            heading = arg.get_help_heading();
            tables += &format!(
                "\n## {}\n\n| Flag | Meaning | Default | Also read from |\n|---|---|---|---|\n",
                heading.unwrap()
            );
        }
        let help = arg.get_help().unwrap().to_string().replace('*', "\\*");
        let given_default = arg.get_default_values().first().map_or("", |value| value.to_str().unwrap());
        let (meaning, default) = help.trim_end_matches(']').split_once(" [default: ").unwrap_or((&help, given_default));
        let value =
            if values::is_switch(arg) { String::new() } else { format!(" {}", arg.get_value_names().unwrap()[0]) };
        let variable = values::agent_browser_variable(arg).map(|name| format!("`{name}`")).unwrap_or_default();
        tables += &format!("| `--{}{value}` | {meaning} | {default} | {variable} |\n", values::flag_of(arg));
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/options.md");
    let page = fs::read_to_string(path).unwrap();
    let (start, end) = (page.find("-->\n").unwrap() + 4, page.find("<!-- End").unwrap());
    let current = format!("{}{tables}\n{}", &page[..start], &page[end..]);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, current).unwrap();
    } else {
        assert!(page == current, "docs/options.md is out of date; run this test with UPDATE_DOCS=1");
    }
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn any_value_is_taken_or_refused_by_name(option: prop::sample::Index, value in "[0-9a-zx,.:*/~_é -]{1,12}") {
        let setting = layers::variable_of(option.get(&options()));
        if let Err(error) = try_parse(&[], &[(&setting, &value)]) {
            prop_assert!(matches!(&error, Error::File(_)) || error.to_string().starts_with(&setting), "{error}");
        }
    }

    #[test]
    fn a_file_cut_anywhere_is_refused_with_a_place(cut in 0..48usize) {
        let text: String = "{\n\"session\": \"한글\",\r\n\"tools\": [\"lite\"], \"json\": true}".chars().take(cut).collect();
        let folder = Folder::new();
        prop_assert!(failure(&["--config", &folder.file("cut.json", text)], &[]).contains("cut.json, line "));
    }
}
