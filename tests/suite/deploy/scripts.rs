use super::{ends_with, host::Host};

const TOKENS: (&str, &str) = ("STATIC_TOKENS", "secret-$HOME-#-`id`-\"1\":ann, secret-0123456789:bo@example.com");
const ENV: &str = "opt/browser-mcp/.env";
const LOG: &str = "var/log/browser-mcp-setup.log";
const SCHEDULE: &str = "etc/cron.d/browser-mcp-update";
const LOOK_FOR_UPDATES: &str = "docker compose run --rm --no-deps -T browser-mcp outdated-packages\n";
const FRESH_BUILD: &str = "docker compose build --pull --build-arg PACKAGES_AS_OF=";

#[test]
fn launch_sets_up_a_small_machine_once() {
    let host = Host::with_memory(2);
    let settings = [
        TOKENS,
        ("DOMAIN", "browser.example.com"),
        ("ISSUE_TOKENS", "True"),
        ("ADMIN_TOKEN", "secret-of-the-admin"),
        ("KAKAO_CLIENT_ID", "app"),
        ("KAKAO_CLIENT_SECRET", "secret-of-the-app"),
        ("ALLOWED_USERS", "*"),
    ];
    let said = ends_with(0, &host.launch(&settings));
    let expected = [
        ("APPARMOR_PROFILE", "browser-mcp"),
        ("BROWSER_MCP_ADMIN_TOKEN", "secret-of-the-admin"),
        ("BROWSER_MCP_ALLOWED_USERS", "*"),
        ("BROWSER_MCP_ISSUE_TOKENS", "true"),
        ("BROWSER_MCP_KAKAO_CLIENT_ID", "app"),
        ("BROWSER_MCP_KAKAO_CLIENT_SECRET", "secret-of-the-app"),
        ("BROWSER_MCP_PUBLIC_URL", "https://browser.example.com"),
        ("BROWSER_MCP_TOKENS", TOKENS.1),
        ("COMPOSE_PROFILES", "https"),
        ("DOMAIN", "browser.example.com"),
    ];
    assert_eq!(host.env_file(), expected.map(|(name, value)| (name.into(), value.into())).into());
    assert_eq!([ENV, LOG, "swapfile", SCHEDULE].map(|path| host.mode(path)), [0o600, 0o600, 0o600, 0o644]);
    let calls = host.take_calls();
    let mut rest = calls.as_str();
    for step in ["docker.io", "systemctl enable", "mkswap", "swapon", "apparmor_parser", "docker compose up"] {
        rest = rest.split_once(step).unwrap_or_else(|| panic!("{step} is missing or out of order in:\n{calls}")).1;
    }
    assert!(host.read(LOG).ends_with("The server is running.\n"));
    assert!(![said, calls, host.read(LOG)].concat().contains("secret"));
    let update = host.path("opt/browser-mcp/deploy/update.sh");
    assert!(host.read(SCHEDULE).starts_with(&format!("17 * * * * root {} ", update.display())));

    host.write(ENV, "EDITED=1\r\n");
    ends_with(0, &host.launch(&[TOKENS, ("REPO_URL", ""), ("AUTO_UPDATE", "false")]));
    assert_eq!(host.read(ENV), "EDITED=1\r\n");
    assert_eq!(host.read("etc/fstab"), "LABEL=root / ext4 defaults 0 1\n/swapfile none swap sw 0 0\n");
    let calls = host.take_calls();
    assert!(!calls.contains("docker.io") && !calls.contains("swap") && !host.path(SCHEDULE).exists(), "{calls}");
}

#[test]
fn launch_without_a_domain_on_a_large_machine() {
    let host = Host::with_memory(4);
    ends_with(0, &host.launch(&[TOKENS]));
    let names: Vec<_> = host.env_file().into_keys().collect();
    assert_eq!(names, ["APPARMOR_PROFILE", "BROWSER_MCP_ISSUE_TOKENS", "BROWSER_MCP_TOKENS"]);
    assert!(!host.take_calls().contains("swap"));
}

#[test]
fn launch_with_login_alone() {
    let (host, client) = (Host::with_memory(4), "gateway:secret-0123456789:https://a.test/a|https://a.test/b/*");
    ends_with(0, &host.launch(&[("DOMAIN", "a.test"), ("KAKAO_CLIENT_ID", "app"), ("OAUTH_CLIENTS", client)]));
    assert_eq!(host.env_file()["BROWSER_MCP_OAUTH_CLIENTS"], client);
    browser_mcp::config::Config::parse(["browser-mcp", "--http", "--data-dir=data"], host.env_file()).unwrap();
}

#[test]
fn launch_refuses_bad_settings_before_changing_anything() {
    let host = Host::with_memory(2);
    let cases: [(&[(&str, &str)], &str); 12] = [
        (&[], "Nobody could authenticate"),
        (&[("KAKAO_CLIENT_ID", "app"), ("KAKAO_CLIENT_SECRET", "secret"), ("ALLOWED_USERS", "*")], "needs DOMAIN"),
        (&[TOKENS, ("ALLOWED_USERS", "1")], "need KAKAO_CLIENT_ID"),
        (&[("ISSUE_TOKENS", "true")], "needs ADMIN_TOKEN"),
        (&[("ISSUE_TOKENS", "true"), ("ADMIN_TOKEN", "secret")], "ADMIN_TOKEN must"),
        (&[("STATIC_TOKENS", "secret:ann")], "STATIC_TOKENS must"),
        (&[("STATIC_TOKENS", "secret-0123456789")], "STATIC_TOKENS must"),
        (&[("STATIC_TOKENS", "secret-0123456789':ann")], "single quote"),
        (&[TOKENS, ("ALLOWED_USERS", "1\n")], "line break"),
        (&[TOKENS, ("DOMAIN", "https://browser.example.com")], "DOMAIN must"),
        (&[TOKENS, ("AUTO_UPDATE", "maybe")], "AUTO_UPDATE must"),
        (&[TOKENS, ("REPO_URL", "")], "Set REPO_URL"),
    ];
    for (settings, cause) in cases {
        let said = ends_with(2, &host.launch(settings));
        assert!(said.contains(cause) && host.read(LOG).contains(cause) && !said.contains("secret"), "{said}");
        assert!(host.take_calls().is_empty() && !host.path("opt/browser-mcp").exists());
    }
}

#[test]
fn launch_reports_a_failed_step_and_can_be_repeated() {
    let host = Host::with_memory(2);
    for step in ["apt-get update", "apt-get install", "docker compose up"] {
        host.write("failing", step);
        let said = ends_with(1, &host.launch(&[TOKENS]));
        assert!(said.contains("The setup failed") && !said.contains("is running"), "{said}");
    }
    host.write("failing", "");
    ends_with(0, &host.launch(&[TOKENS]));
}

#[test]
fn update_rebuilds_when_the_branch_has_moved() {
    let host = Host::with_memory(4);
    ends_with(0, &host.launch(&[TOKENS]));
    let env = host.read(ENV);
    host.take_calls();
    let does_only = |calls| assert_eq!(ends_with(0, &host.update()) + host.take_calls().as_str(), calls);
    does_only(LOOK_FOR_UPDATES);

    host.push("second");
    let running = std::fs::File::create(host.path("opt/browser-mcp/.git/update.lock")).unwrap();
    running.lock().unwrap();
    does_only("");
    running.unlock().unwrap();

    host.write("failing", "docker compose build");
    assert!(ends_with(1, &host.update()).contains("The update failed"));
    let calls = host.take_calls();
    assert!(calls.starts_with(FRESH_BUILD) && calls.lines().count() == 1, "the old server is left running: {calls}");
    host.write("failing", "");
    ends_with(0, &host.update());
    assert!(host.take_calls().contains("docker compose up"));
    assert_eq!((host.read("opt/browser-mcp/version"), host.read(ENV)), ("second".into(), env));
    does_only(LOOK_FOR_UPDATES);

    host.write("opt/browser-mcp/version", "edited here");
    host.push("third");
    ends_with(1, &host.update());
    assert_eq!((host.read("opt/browser-mcp/version"), host.take_calls()), ("edited here".into(), String::new()));
}

#[test]
fn update_refreshes_the_browsers_while_the_branch_stands_still() {
    let host = Host::with_memory(4);
    ends_with(0, &host.launch(&[TOKENS]));
    let refreshes = |code| {
        host.take_calls();
        host.write("outdated", "chromium\nfirefox-esr\n");
        assert!(ends_with(code, &host.update()).contains("updating chromium firefox-esr\n"));
        let calls = host.take_calls();
        let (cache_key, rest) = calls.split_once(FRESH_BUILD).expect(&calls).1.split_once('\n').unwrap();
        assert!(rest.starts_with("docker compose up"), "{calls}");
        cache_key.to_owned()
    };
    let first = refreshes(0);
    assert_eq!(ends_with(0, &host.update()) + host.take_calls().as_str(), LOOK_FOR_UPDATES);

    host.write("failing", "docker compose run");
    assert!(ends_with(1, &host.update()).contains("The update failed"), "a look that fails is not 'up to date'");
    host.write("failing", "");

    std::fs::remove_dir_all(host.path("origin")).unwrap();
    assert_ne!(refreshes(1), first);

    // An argument changes the cache key only of the steps that follow it in its own stage.
    let last_stage = include_str!("../../../Dockerfile").rsplit_once("\nFROM ").unwrap().1;
    let (before, after) = last_stage.split_once("\nARG PACKAGES_AS_OF\n").unwrap();
    assert!(!before.contains("apt-get") && after.contains("apt-get upgrade") && after.contains(" chromium "));
}
