//! Saving to a full disk, to a read-only one, and while being killed. No engine has a part in these.

use std::{fs, path::PathBuf};

use rustix::process::{Signal, kill_process};
use tokio::process::Command;

use super::*;
use crate::support::{SERVER, command_at_home, eventually, pid_of};

const STATE: &str = ".browser-mcp/sessions/work@default.json";

/// The server with a small disk for its data and its output, which only its own mount namespace has.
async fn on_a_small_disk(home: &Home) -> (Agent, PathBuf) {
    fs::create_dir(home.join("small")).unwrap();
    std::os::unix::fs::symlink("small/data", home.join(".browser-mcp")).unwrap();
    let mut command = command_at_home("unshare", home.path());
    let mount = "mount -t tmpfs -o size=256k none small && mkdir small/data && exec \"$@\"";
    command.args(["--map-root-user", "--mount", "sh", "-c", mount, "sh", SERVER]);
    let agent = Agent::of(command.args(["--browser=chromium", "--session-name=work", "--downloads-dir=small"])).await;
    let its_home = format!("/proc/{}/cwd", agent.server.id().unwrap());
    (agent, its_home.into())
}

#[tokio::test]
async fn a_full_or_read_only_disk_is_named_and_harms_no_file() {
    let (home, site) = (Home::new(), Site::start().await);
    let (agent, its_home) = on_a_small_disk(&home).await;
    let (url, shot) = (site.page("<a href=/attachment>Export</a>"), json!({ "savePath": "small/shot.png" }));
    agent.open(&url).await;
    agent.evaluate("document.cookie = 'who=first'").await;
    agent.call("screenshot", shot.clone()).await;
    agent.call("close", json!({})).await;
    let stored = || [STATE, "small/shot.png"].map(|name| fs::read(its_home.join(name)).unwrap());
    let before = stored();

    let assert_refused = async |cause: &str| {
        agent.click("text=Export").await.has("totals.csv failed").has(cause);
        agent.fail("screenshot", shot.clone()).await.has("shot.png").has(cause);
        agent.evaluate("document.cookie = 'who=second'").await;
        agent.fail("close", json!({})).await.has("login state was not saved").has(cause);
        assert!(stored() == before);
        assert_eq!(fs::read_dir(its_home.join("small")).unwrap().count(), 3);
    };
    agent.open(&url).await;
    assert!(fs::write(its_home.join("small/filler"), vec![0; 1 << 20]).is_err());
    assert_refused("No space left").await;

    agent.open(&url).await;
    let mut remount = Command::new("nsenter");
    remount.args(["--user", "--mount", "--preserve-credentials", "--target", &agent.server.id().unwrap().to_string()]);
    assert!(remount.args(["mount", "-o", "remount,ro,bind"]).arg(home.join("small")).status().await.unwrap().success());
    assert_refused("ead-only file").await;
    agent.fail("navigate", json!({ "url": url })).await.has("work@default.json").has("Read-only file system");
}

#[tokio::test]
async fn a_kill_during_a_save_leaves_a_whole_file() {
    let (home, site) = (Home::new(), Site::start().await);
    let url = site.page("Page");
    let agent = home.agent(EngineKind::Chromium, &["--session-name=work"]).await;
    agent.open(&url).await;
    agent.evaluate("localStorage.big = 'old', 0").await;
    eventually(|| (!home.join(STATE).exists()).then(|| "nothing is saved".into())).await;
    let files = || home.list(".browser-mcp/sessions");
    let at_rest = files();

    agent.evaluate("localStorage.big = 'new'.repeat(1e6), 0").await;
    // No pause: the new file is there for only a moment before it takes the old one's place.
    while files() == at_rest && fs::metadata(home.join(STATE)).unwrap().len() < 1_000_000 {
        tokio::task::yield_now().await;
    }
    kill_process(pid_of(&agent.server), Signal::KILL).unwrap();

    let next = home.agent(EngineKind::Chromium, &["--session-name=work"]).await;
    next.open(&url).await;
    let length = next.evaluate("localStorage.big.length").await;
    assert!(length == 3 || length == 3_000_000, "{length}");
}
