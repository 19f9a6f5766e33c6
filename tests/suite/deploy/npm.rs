//! The npm packages, installed from their tarballs without a network.

use std::{fs, os::unix::process::ExitStatusExt};

use rustix::process::{Signal, kill_process};
use serde_json::json;
use tokio::process::Command;

use super::{VERSION, ends_with};
use crate::support::{Home, Wire, command_at_home, descendants, eventually, is_running, pid_of, process_file};

const LAUNCHER: &str = "node_modules/.bin/browser-mcp";

/// `home` has a release in its folder `dist`.
pub async fn install_and_launch(home: &Home) {
    let tarballs = home.list("dist").into_iter().filter(|name| name.ends_with(".tgz"));
    let mut npm = command_at_home("npm", home.path());
    npm.args(["install", "--offline", "--prefix=."]).args(tarballs.map(|name| format!("./dist/{name}")));
    ends_with(0, &npm.output().await.unwrap());

    leaves_no_orphan(home).await;
    stands_for_the_binary(home).await;
}

fn launcher(home: &Home) -> Command {
    command_at_home(home.join(LAUNCHER).to_str().unwrap(), home.path())
}

async fn leaves_no_orphan(home: &Home) {
    let mut npx = command_at_home("npx", home.path());
    npx.args(["--offline", "browser-mcp"]);
    // What is started, the signal that it gets in place of the end of stdin, and its exit code.
    let cases = [
        (launcher(home), None, Some(0)),
        (launcher(home), Some(Signal::TERM), Some(0)),
        (launcher(home), Some(Signal::KILL), None),
        (npx, Some(Signal::KILL), None),
    ];
    for (mut command, signal, code) in cases {
        let mut wire = Wire::of(&mut command).await;
        assert!(wire.ask("tools/list", json!({})).await.to_string().contains("browser_navigate"));
        let family = descendants(pid_of(&wire.server));
        assert!(family.iter().any(|&process| process_file(process, "comm") == "browser-mcp\n"));
        match signal {
            Some(signal) => kill_process(pid_of(&wire.server), signal).unwrap(),
            None => drop(wire.server.stdin.take()),
        }
        let survivor = || family.iter().find(|&&process| is_running(process));
        eventually(|| survivor().map(|&process| format!("{signal:?} left {}", process_file(process, "cmdline")))).await;
        assert_eq!(wire.exit().await.code(), code, "{signal:?}");
    }
}

async fn stands_for_the_binary(home: &Home) {
    let name = home.list("node_modules").into_iter().find(|name| name.contains("-linux-")).unwrap();
    let package = format!("node_modules/{name}");
    let carried = home.list(&format!("{package}/share/browser-mcp/axe-core"));
    assert_eq!(carried, ["LICENSE", "LICENSE-3RD-PARTY.txt", "axe.min.js"]);
    let launch = async || launcher(home).args(["two words", "$HOME", ""]).output().await.unwrap();
    let refuses = async |node_patch: &str, cause: &str| {
        let mut command = launcher(home);
        let patch = home.write("patch.cjs", node_patch);
        let output = command.env("NODE_OPTIONS", format!("--require={}", patch.display())).output().await.unwrap();
        let said = ends_with(2, &output);
        assert!(output.stdout.is_empty() && said.contains(cause) && said.lines().count() == 1, "{said}");
    };

    let binary = format!("{package}/bin/browser-mcp");
    home.script(&binary, "printf '[%s]' \"$@\"; exit 7");
    assert_eq!(ends_with(7, &launch().await), "[two words][$HOME][]");
    home.script(&binary, "kill -TERM $$");
    assert_eq!(launch().await.status.signal(), Some(Signal::TERM.as_raw()));

    home.write(&binary, "#!/no/such/loader\n");
    refuses("", "lacks the loader").await;
    home.write(&format!("{package}/package.json"), r#"{ "version": "0.0.1" }"#);
    refuses("", &format!("is version {VERSION}, but {name} is 0.0.1")).await;
    fs::remove_dir_all(home.join(&package)).unwrap();
    refuses("", &format!("{name}, which holds the binary, is not installed")).await;
    refuses("process.report.getReport = () => ({ header: {} })", "musl").await;
    refuses("Object.defineProperty(process, 'arch', { value: 'riscv64' })", "no binary for linux-riscv64").await;
}
