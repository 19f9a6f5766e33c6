//! What stops the start.

use super::*;

#[tokio::test]
async fn a_wrong_value_or_a_broken_file_stops_the_start_with_the_place_and_the_cause() {
    let home = Home::new();
    home.write("comma.json", "{\n  \"headless\": true,\n}");
    home.write("typo.json", "{\n  \"viewprt\": \"800x600\"\n}");
    home.write("value.json", "{\n  \"browser\": \"opera\"\n}");
    home.write("cut.json", "{\"cookies\": [\n{\"name\": \"a\",");
    home.write("nameless.json", "{\"cookies\": [\n{\"value\": \"s3cr3t\", \"domain\": \"a.test\", \"path\": \"/\"}]}");
    let cases: [(&str, &[&str]); 13] = [
        ("--viewport wide", &["--viewport", "1280x720"]),
        ("--browser opera", &["--browser", "webkit"]),
        ("--tools standard,all", &["--tools", "agent-browser"]),
        ("--proxy ftp://127.0.0.1", &["--proxy", "socks5"]),
        ("--encryption-key s3cr3t", &["--encryption-key", "64"]),
        ("--executable-path absent/browser", &["--executable-path", "absent/browser"]),
        ("--headles", &["--headless"]),
        ("--config absent.json", &["absent.json"]),
        ("--config comma.json", &["comma.json, line 3,", "comma"]),
        ("--config typo.json", &["typo.json, line 2,", "viewport"]),
        ("--config value.json", &["value.json, line 2,", "webkit"]),
        ("--storage-state cut.json", &["cut.json, line 2,"]),
        ("--storage-state nameless.json", &["nameless.json, line 2,", "name"]),
    ];
    for (arguments, parts) in cases {
        let output = home.bare_command().args(arguments.split(' ')).output().await.unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && output.stdout.is_empty(), "{arguments}: {message}");
        assert!(
            parts.iter().all(|part| message.contains(part)) && !message.contains("s3cr3t"),
            "{arguments}: {message}"
        );
    }
    let output = home.bare_command().env("BROWSER_MCP_TIMEOUT", "soon").output().await.unwrap();
    assert!(!output.status.success() && String::from_utf8(output.stderr).unwrap().contains("BROWSER_MCP_TIMEOUT"));
}

#[tokio::test]
async fn the_help_is_grouped() {
    let output = Home::new().bare_command().arg("--help").output().await.unwrap();
    let help = String::from_utf8(output.stdout).unwrap();
    let group_of = |flag| help.split_once(flag).unwrap().0.lines().rfind(|line| line.starts_with(char::is_alphabetic));
    assert!(output.status.success());
    assert_eq!(["--channel <", "--locale <", "--proxy <"].map(group_of), ["Browser:", "Pages:", "Network:"].map(Some));
}

#[tokio::test]
async fn completions_name_every_flag_of_the_help() {
    let home = Home::new();
    let print = async |arguments: &[&str]| {
        let output = home.bare_command().args(arguments).output().await.unwrap();
        assert!(output.status.success(), "{arguments:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let help = print(&["--help"]).await;
    let flags: Vec<_> =
        help.lines().filter_map(|line| line.strip_prefix("      --")?.split([' ', '[']).next()).collect();
    assert!(flags.len() > 50, "{flags:?}");
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = print(&["completions", shell]).await;
        assert_eq!(flags.iter().find(|flag| !script.contains(**flag)), None, "{shell}");
    }
    assert_eq!(print(&["--version"]).await, format!("browser-mcp {}\n", env!("CARGO_PKG_VERSION")));
}
