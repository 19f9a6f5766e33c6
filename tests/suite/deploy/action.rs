//! The steps of `action.yml`, run as GitHub's runner would run them, against a release on loopback.

use std::{env, fs, os::unix::fs::symlink, process::Output};

use serde_json::Value;

use super::{ROOT, VERSION, ends_with};
use crate::support::{Home, Site, command_at_home};

/// Runs the action's scripts in order, and returns the output of the first that fails, or of the last.
async fn run_action(home: &Home, site: &Site, inputs: &[(&str, &str)]) -> Output {
    let action: Value = serde_saphyr::from_str(include_str!("../../../action.yml")).unwrap();
    let evaluate = |expression: &Value| match expression.as_str().unwrap().trim_matches(['$', '{', '}', ' ']) {
        "github.action_repository" => "owner/name",
        other => {
            let name = other.strip_prefix("inputs.").unwrap();
            let input = action["inputs"].get(name).expect(name);
            let given = inputs.iter().find(|(key, _)| *key == name).map(|(_, value)| *value);
            given.or(input["default"].as_str()).unwrap_or_default()
        }
    };
    let files = ["GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"].map(|name| (name, home.write(name, "")));
    let mut last = None;
    for step in action["runs"]["steps"].as_array().unwrap() {
        let Some(script) = step["run"].as_str() else { continue };
        assert!(!script.contains("${{"), "an expression is spliced into {script}");
        let mut command = command_at_home("bash", home.path());
        command.args(["-eo", "pipefail", "-c", script]).envs(files.clone());
        command.envs(step["env"].as_object().unwrap().iter().map(|(name, value)| (name, evaluate(value))));
        command.env("PATH", home.read("GITHUB_PATH").replace('\n', ":") + env::var("PATH").unwrap().as_str());
        command.env("GITHUB_ACTION_PATH", home.join("the action")).env("RUNNER_TEMP", home.path());
        command.env("GITHUB_SERVER_URL", site.url("")).env("RUNNER_OS", "Linux");
        command.env("RUNNER_ARCH", if cfg!(target_arch = "aarch64") { "ARM64" } else { "X64" });
        if !last.insert(command.output().await.unwrap()).status.success() {
            break;
        }
    }
    last.unwrap()
}

/// `home` has a release in its folder `dist`.
pub async fn install_and_check(home: &Home) {
    home.script("the action/geckodriver-setup", "echo \"$@\" >installed");
    for name in ["packaging", "Cargo.toml"] {
        symlink(format!("{ROOT}/{name}"), home.join("the action").join(name)).unwrap();
    }
    let site = Site::start().await;
    for name in home.list("dist") {
        let content = fs::read(home.join("dist").join(&name)).unwrap();
        let changed = if name == "SHA256SUMS" { content.clone() } else { [&content[..], b"\0"].concat() };
        site.serve(&format!("/owner/name/releases/download/v{VERSION}/{name}"), 200, &[], content);
        site.serve(&format!("/changed/latest/download/{name}"), 200, &[], changed);
    }

    let changed = site.url("/changed/");
    let refusals: [(&[(&str, &str)], &str); 5] = [
        (&[("releases-url", &changed), ("version", "latest")], "does not match its checksum"),
        (&[("version", "v9.9.9")], "cannot download SHA256SUMS of the release v9.9.9"),
        (&[("version", "../1.0.0")], "version must be"),
        (&[("browser", "firefox,development")], "browser must be"),
        (&[("flows", " \n")], "flows must name"),
    ];
    for (inputs, cause) in refusals {
        let said = ends_with(2, &run_action(home, &site, inputs).await);
        assert!(said.contains(cause) && home.read("GITHUB_OUTPUT").is_empty(), "{said}");
    }
    assert_eq!(home.read("installed"), "chromium firefox webkit\n");

    let page = site.page("<h1>Seeds</h1>");
    let flow = format!("steps:\n  - navigate: {page}\n  - evaluate: \"throw Error('\\\\n::error::<b>x</b>')\"");
    home.write("-my $(flows)/shop.yaml", flow);
    let inputs = [("flows", "\r\n -my $(flows) \r\n"), ("browser", "Chromium"), ("args", "--timeout\n5000\n")];
    let said = ends_with(1, &run_action(home, &site, &inputs).await);
    let token = said.strip_prefix("::stop-commands::").unwrap().lines().next().unwrap();
    assert!(token.len() == 32 && said.contains("::error::") && said.ends_with(&format!("\n::{token}::\n")), "{said}");
    assert_eq!([home.read("installed"), home.read("GITHUB_OUTPUT")], ["chromium\n", "exit-code=1\n"]);
    assert!(
        home.read("browser-report/junit.xml").contains("<failure") && home.join("browser-report/index.html").exists()
    );
    let summary = home.read("GITHUB_STEP_SUMMARY");
    assert!(summary.contains("<b>x</b>") && summary.lines().skip(2).all(|line| line.starts_with("    ")), "{summary}");
}
