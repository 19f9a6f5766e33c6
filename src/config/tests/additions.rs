//! Arguments, preferences and extensions for the browsers.

use super::*;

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
