//! Which browser starts, and whether it shows.

use std::process::Stdio;

use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

use super::*;
use crate::support::on_chromium_in_ci;

on_chromium_in_ci!(a_window_shows_only_when_headed);

/// An X server that keeps its picture in a file.
struct Screen {
    name: String,
    folder: Home,
    _server: Child,
}

impl Screen {
    async fn start() -> Self {
        let folder = Home::new();
        let mut command = Command::new("Xvfb");
        command.args("-displayfd 1 -nolisten tcp -nolisten unix -noreset -screen 0 1400x1000x24 -fbdir".split(' '));
        command.arg(folder.path()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
        let mut server = command.spawn().expect("Xvfb is needed");
        let number = BufReader::new(server.stdout.as_mut().unwrap()).lines().next_line().await.unwrap().unwrap();
        Self { name: format!(":{number}"), folder, _server: server }
    }

    fn shows_the_page(&self) -> bool {
        let picture = std::fs::read(self.folder.join("Xvfb_screen0")).unwrap();
        let some_pixels = picture.rchunks_exact(4).step_by(101);
        some_pixels.filter(|blue_green_red| blue_green_red[..3] == [0xc8, 0x32, 0xfa]).count() > 2000
    }
}

async fn a_window_shows_only_when_headed(engine: EngineKind) {
    let (home, site, screen) = (Home::new(), Site::start().await, Screen::start().await);
    let url = site
        .page("<body style='background: #fa32c8'><input><button onclick='this.append(event.isTrusted)'>Go </button>");
    for (flags, headed) in [(&["--headless"][..], false), (&["--tools", "agent-browser,standard", "--headed"], true)] {
        let agent = Agent::of(home.command(engine, flags).env("DISPLAY", &screen.name)).await;
        agent.open(&url).await;
        agent.click("button").await.has("Go true");
        agent.type_in("input", "Typed").await.has(": Typed");
        let picture = agent.call("screenshot", json!({})).await.image();
        assert_eq!((picture.dimensions(), picture[(1279, 719)].0), ((1280, 720), [0xfa, 0x32, 0xc8]));
        assert!(headed || !screen.shows_the_page(), "a headless browser shows");
        eventually(|| (headed && !screen.shows_the_page()).then(|| "a headed browser does not show".into())).await;
        agent.finish().await;
    }
}

#[tokio::test]
async fn a_channel_starts_that_build_and_the_sandbox_can_be_off() {
    let (home, site) = (Home::new(), Site::start().await);
    home.browser_script("bin/chromium", EngineKind::Chromium);
    home.browser_script("bin/google-chrome-beta", EngineKind::Chromium);
    let start = async |channel| {
        let mut command = home.bare_command();
        Agent::of(command.args(["--channel", channel, "--no-sandbox"]).env("BROWSER_MCP_SEARCH_PATH", home.join("bin")))
            .await
    };
    let url = site.page("Beta");
    start("msedge").await.fail("navigate", json!({ "url": url })).await.has("Microsoft Edge").has("--executable-path");
    let agent = start("chrome-beta").await;
    agent.open(&url).await.has("Beta");
    assert!(
        home.read("bin/google-chrome-beta.log").contains(" --no-sandbox") && !home.join("bin/chromium.log").exists()
    );
    assert!(!agent.stderr().contains("sandbox"), "it warns of what was asked for");
}
