//! When the daemon starts and ends. `tabs` needs no browser.

use std::os::unix::fs::PermissionsExt;

use futures_util::future::join_all;
use rustix::process::{Signal, kill_process};

use super::*;
use crate::support::{descendants, eventually, is_running};

on_chromium_in_ci!(nothing_stays_after_sigkill);

async fn is_gone(shell: &Shell, processes: &[Pid]) {
    eventually(|| processes.iter().find(|it| is_running(**it)).map(|it| format!("{it:?} is running"))).await;
    eventually(|| [shell.0.list("sockets"), shell.0.list("tmp")].concat().pop()).await;
}

async fn nothing_stays_after_sigkill(engine: EngineKind) {
    let shell = Shell::new();
    shell.run(&format!("browser-mcp navigate about:blank --browser {engine}")).await;
    let daemon = shell.daemon().await.unwrap();
    let processes = descendants(daemon);
    assert!(processes.len() > 3);
    kill_process(daemon, Signal::KILL).unwrap();
    is_gone(&shell, &processes).await;
}

#[tokio::test]
async fn a_project_has_one_private_daemon() {
    let shell = Shell::new();
    // The daemon must not keep the extra descriptor, or the output would never end.
    let lines = ["browser-mcp tabs 3>&1", "cd sub && browser-mcp tabs"].repeat(3);
    let outputs = join_all(lines.iter().map(|line| shell.exits(0, line))).await;
    assert_eq!(outputs.iter().filter(|[_, stderr]| stderr.text.contains("Started a daemon")).count(), 1);
    let [name] = &shell.0.list("sockets")[..] else { panic!("not one daemon") };
    let folder = shell.0.join("sockets").join(name);
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    shell.run("cd ../tmp && browser-mcp sessions").await.has("No daemon is running");

    // The next daemon starts while the watchdog of this one is still at work.
    let killed = shell.daemon().await.unwrap();
    kill_process(killed, Signal::KILL).unwrap();
    shell.run("browser-mcp tabs").await;
    let next = shell.daemon().await.unwrap();
    assert_ne!(next, killed);
    shell.run("browser-mcp stop").await;
    assert!(!folder.exists());
    is_gone(&shell, &[next]).await;

    fs::create_dir(&folder).and_then(|()| fs::set_permissions(&folder, PermissionsExt::from_mode(0o777))).unwrap();
    shell.fail(1, "browser-mcp tabs").await.has("not a folder of yours alone");
}

#[tokio::test]
async fn a_daemon_gives_way_only_where_no_option_is_lost() {
    let shell = Shell::new();
    shell.0.write("project/policy.json", r#"{ "deny": ["eval"] }"#);
    shell.run("browser-mcp tabs --action-policy policy.json").await;
    let first = shell.daemon().await;
    shell.run("cd sub && BROWSER_MCP_ACTION_POLICY=../policy.json browser-mcp tabs").await;
    shell.fail(1, "browser-mcp evaluate 1").await.has("action-policy");
    shell.fail(1, "browser-mcp evaluate 1 --save-to a.txt").await.has("action-policy");
    shell.fail(1, "browser-mcp get-text --save-to a.html").await.has("a page with scripts");
    shell.fail(2, "BROWSER_MCP_LOCALE=ko browser-mcp tabs").await.has("BROWSER_MCP_LOCALE: the running daemon");
    assert_eq!(shell.daemon().await, first);

    shell.0.write("project/policy.json", r#"{ "deny": ["navigate"] }"#);
    shell.fail(1, "browser-mcp navigate about:blank --action-policy policy.json").await.has("action-policy");
    let second = shell.daemon().await;
    assert_ne!(second, first);

    // A copy has another time of change.
    shell.run(&format!("mkdir ~/bin && cp '{SERVER}' ~/bin && ~/bin/browser-mcp tabs --idle-timeout 1")).await;
    is_gone(&shell, &[first.unwrap(), second.unwrap()]).await;
}

#[tokio::test]
async fn a_login_is_never_given_to_the_wrong_session() {
    let shell = Shell::new();
    shell.0.write("project/state.json", r#"{ "cookies": [], "origins": [] }"#);
    shell.run("browser-mcp tabs --session a --storage-state state.json --locale ko").await;
    let refusal = shell.fail(2, "browser-mcp tabs --session b --storage-state state.json").await;
    refusal.has("--storage-state: the running daemon has it for the session \"a\"");
    shell
        .run("browser-mcp stop && BROWSER_MCP_STORAGE_STATE=state.json browser-mcp tabs --session a --locale ko")
        .await;
    shell.fail(2, "browser-mcp tabs --session a --storage-state state.json").await.has("the session \"default\"");
    let line = "BROWSER_MCP_SESSION=b BROWSER_MCP_STORAGE_STATE=state.json browser-mcp tabs";
    shell.fail(2, line).await.has("BROWSER_MCP_STORAGE_STATE: the running daemon has it for");

    shell.0.write("project/state.json", r#"{ "cookies": [] }"#);
    shell.run("BROWSER_MCP_STORAGE_STATE=state.json browser-mcp tabs --session a").await;
    shell.fail(2, "BROWSER_MCP_STORAGE_STATE=state.json browser-mcp tabs").await.has("before this file changed");
    shell.run("BROWSER_MCP_STORAGE_STATE=gone.json browser-mcp stop").await.has("Stopped");
}

#[tokio::test]
async fn a_browser_that_is_named_is_never_ignored() {
    let shell = Shell::new();
    shell.0.write("project/chrome", "");
    let with_variable = |rest: &str| format!("BROWSER_MCP_EXECUTABLE_PATH=./chrome browser-mcp tabs {rest}");
    shell.run(&with_variable("--browser firefox --locale ko")).await;
    shell.fail(2, &with_variable("")).await.has("BROWSER_MCP_EXECUTABLE_PATH: the running daemon has it for firefox");
    let refusal = shell.fail(2, "browser-mcp tabs --browser webkit --executable-path ./chrome").await;
    refusal.has("--executable-path: the running daemon has it for firefox");

    shell.run(&format!("browser-mcp stop && {}", with_variable("--locale ko"))).await;
    shell.run(&with_variable("--browser firefox")).await;

    shell.0.write("bin/microsoft-edge-dev", "#!/bin/sh\necho 'the channel ran' >&2\nexit 1\n");
    shell.run("chmod +x ~/bin/microsoft-edge-dev && browser-mcp stop").await;
    shell.run("BROWSER_MCP_CHANNEL=msedge-dev browser-mcp tabs --browser firefox").await;
    shell.fail(1, "browser-mcp navigate about:blank --browser chromium").await.has("the channel ran");
}
