//! Browsers as Ubuntu has them: in snaps, behind scripts, and under AppArmor. `snap.sh` stands in for snapd.

use std::{fs, os::unix::fs::symlink};

use tokio::process::Command;

use super::*;
use crate::support::{SERVER, TOTALS_CSV, command_at_home, run_with_time_limit};

#[test]
fn a_snap_works_chromium() {
    run_with_time_limit(a_snap_gets_its_profile_downloads_and_uploads(EngineKind::Chromium));
}

#[test]
fn a_snap_works_firefox() {
    run_with_time_limit(a_snap_gets_its_profile_downloads_and_uploads(EngineKind::Firefox));
}

/// A home with Ubuntu's script for the engine's snap, and no snap.
fn home_with_wrapper(engine: EngineKind) -> Home {
    let home = Home::new();
    let name = if engine == EngineKind::Chromium { "chromium-browser" } else { "firefox" };
    let snap = home.join(&format!("snap/bin/{engine}"));
    home.script(&format!("bin/{name}"), &format!("[ -x {snap:?} ] || exit 1\nexec {snap:?} \"$@\""));
    home.script("bin/getent", &format!("echo 'ada:x:1000:1000:Ada:{}:/bin/sh'", home.path().display()));
    home
}

fn home_with_snap(engine: EngineKind) -> Home {
    let home = home_with_wrapper(engine);
    for folder in ["bin", engine.name()] {
        fs::create_dir_all(home.join("snap").join(folder)).unwrap();
    }
    symlink(home.script("bin/snap", include_str!("snap.sh")), home.join(&format!("snap/bin/{engine}"))).unwrap();
    let real = engines::find_browser(engine, &Default::default()).unwrap();
    symlink(real, home.join(&format!("snap/{engine}/browser"))).unwrap();
    home
}

fn server(home: &Home, engine: EngineKind, flags: &[&str]) -> Command {
    let mut command = home.command(engine, flags);
    let path = format!("{}:{}", home.join("bin").display(), std::env::var("PATH").unwrap());
    command.env("PATH", path).env("BROWSER_MCP_SEARCH_PATH", home.join("bin")).env_remove("TMPDIR");
    command
}

async fn report(command: &mut Command) -> String {
    let output = command.arg("doctor").output().await.unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

async fn a_snap_gets_its_profile_downloads_and_uploads(engine: EngineKind) {
    let (home, site) = (home_with_snap(engine), Site::start().await);
    let (note, album) = (home.write(".work/note.txt", "hello"), home.join(".work/album"));
    home.write(".work/album/june/b.txt", "june");
    let script = json!({ "matches": ["<all_urls>"], "js": ["mark.js"], "run_at": "document_start" });
    let manifest = json!({ "manifest_version": 3, "name": "Mark", "version": "1", "content_scripts": [script] });
    home.write(".work/mark/manifest.json", manifest.to_string());
    home.write(".work/mark/mark.js", "document.documentElement.lang = 'marked'");
    let agent =
        Agent::of(&mut server(&home, engine, &["--allow-file-access", &format!("--{engine}-extensions=.work/mark")]))
            .await;
    let page = "<a href=/attachment>Export</a><input id=one type=file><input id=all type=file webkitdirectory>
        <input id=other type=file hidden><button onclick=other.click()>Choose</button>";
    agent.open(&site.page(page)).await;
    assert_eq!(agent.evaluate("document.documentElement.lang").await, "marked");
    agent.click("a").await.has("totals.csv");
    assert_eq!(home.read("Downloads/browser-mcp/totals.csv"), TOTALS_CSV);
    for (selector, path) in [("#one", &note), ("button", &note), ("#all", &album)] {
        agent.call("file_upload", json!({ "selector": selector, "paths": [path] })).await;
    }
    let read = "Promise.all([one, other, all].map(async ({ files: [file] }) =>
        `${file.webkitRelativePath || file.name} ${await file.text()}`)).then(String)";
    assert_eq!(agent.evaluate(read).await, "note.txt hello,note.txt hello,album/june/b.txt june");

    let url = format!("file://{}", note.display());
    agent.fail("navigate", json!({ "url": url })).await.has("snap is not allowed to open");
    let temporary = format!("snap/{engine}/common/browser-mcp.tmp");
    assert_eq!(home.list(&temporary).len(), 1);
    assert!(agent.finish().await.success());
    assert_eq!(home.list(&temporary), [""; 0]);
}

#[tokio::test]
async fn a_profile_that_a_snap_cannot_open_is_refused_at_once() {
    for engine in [EngineKind::Chromium, EngineKind::Firefox] {
        let home = home_with_snap(engine);
        let agent = Agent::of(&mut server(&home, engine, &["--user-data-dir=.profile"])).await;
        agent.fail("snapshot", json!({})).await.has("snap is not allowed to open").has(".profile");
    }
}

#[tokio::test]
async fn what_only_looks_like_a_browser_is_named_or_passed_over() {
    let engine = EngineKind::Chromium;
    let home = home_with_wrapper(engine);
    let text = report(&mut server(&home, engine, &[])).await;
    assert!(text.contains("snap, which is not installed") && text.contains("`snap install chromium`"), "{text}");
    home.script("flat", "exec /usr/bin/flatpak run --branch=stable org.chromium.Chromium \"$@\"");
    let text = report(&mut server(&home, engine, &["--executable-path=./flat"])).await;
    assert!(text.contains("starts a Flatpak"), "{text}");
    for home in [home, home_with_snap(engine)] {
        let chrome = home.script("bin/google-chrome", "exit 1");
        let text = report(&mut server(&home, engine, &[])).await;
        assert!(text.contains(&format!("program: {}", chrome.display())), "{text}");
    }
}

#[tokio::test]
async fn a_sandbox_that_is_denied_its_namespaces_names_the_cause() {
    let home = Home::new();
    let browser = home.script("chrome", "echo 'FATAL: No usable sandbox!' >&2; seq 2000 >&2; exit 1");
    let profile = format!("{browser:?} flags=(unconfined) {{ userns, }}");
    for (is_restricted, expected) in [("1\n", &*profile), ("0\n", "this system or container forbids")] {
        home.write("kernel/apparmor_restrict_unprivileged_userns", is_restricted);
        let mut command = command_at_home("bwrap", home.path());
        command.args(["--dev-bind", "/", "/", "--bind", "kernel", "/proc/sys/kernel", SERVER]);
        let text = report(command.args(["--browser=chromium", "--executable-path=./chrome"])).await;
        assert!(text.contains(expected), "{text}");
    }
}
