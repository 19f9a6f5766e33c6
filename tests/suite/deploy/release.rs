//! What `make dist` packs. It is packed once, and then installed in each way.

use std::fs;

use serde_json::Value;

use super::{ROOT, VERSION, action, ends_with, npm};
use crate::support::{Home, SERVER, command_at_home};

#[tokio::test]
async fn a_release_installs_with_npm_and_with_the_action() {
    let home = Home::new();
    let pack = async |script: &str| {
        let mut command = command_at_home("node", home.path());
        command.arg(format!("{ROOT}/packaging/pack.js")).arg(home.script("binary", script)).arg("dist");
        command.output().await.unwrap()
    };
    assert!(ends_with(1, &pack("echo browser-mcp 0.0.1").await).contains(&format!("Cargo.toml says {VERSION}")));
    home.write("dist/cross-browser-mcp-0.0.1.tgz", "an earlier version");
    // It becomes the real binary, which would take many seconds to compress.
    ends_with(0, &pack(&format!("exec '{SERVER}' \"$@\"")).await);

    let checked = command_at_home("sha256sum", &home.join("dist")).args(["--check", "SHA256SUMS"]).output().await;
    assert_eq!(ends_with(0, &checked.unwrap()).matches(": OK\n").count(), 3);
    assert_eq!(home.list("dist").len(), 4, "{:?}", home.list("dist"));

    npm::install_and_launch(&home).await;
    action::install_and_check(&home).await;
}

#[test]
fn the_workflow_builds_every_platform_that_the_launcher_knows() {
    let read = |file: &str| fs::read_to_string(format!("{ROOT}/{file}")).unwrap();
    let workflow: Value = serde_saphyr::from_str(&read(".github/workflows/release.yml")).unwrap();
    let launcher: Value = serde_json::from_str(&read("packaging/npm/package.json")).unwrap();
    let jobs = workflow["jobs"]["build"]["strategy"]["matrix"]["include"].as_array().unwrap();
    let package_of = |job: &Value| [&launcher["name"], &job["platform"]].map(|part| part.as_str().unwrap()).join("-");
    let known: Vec<_> = launcher["optionalDependencies"].as_object().unwrap().keys().cloned().collect();
    assert_eq!(jobs.iter().map(package_of).collect::<Vec<_>>(), known);
    assert_eq!(workflow["env"]["RUST_VERSION"], env!("CARGO_PKG_RUST_VERSION"));
}
