//! A person at our own web pages: Firefox through geckodriver and thirtyfour, which share no code with the product.

use std::{ops::Deref, path::Path, process::Stdio, time::Duration};

use engines::{EngineKind, LaunchOptions};
use rustix::process::{Signal, kill_process_group};
use serde_json::{Map, Value, json};
use tempfile::TempDir;
use thirtyfour::{FirefoxCapabilities, common::capabilities::firefox::FirefoxPreferences, prelude::*};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
    time::Instant,
};

use super::pid_of;

const WAIT_LIMIT: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub struct Person {
    driver: WebDriver,
    address: String,
    _geckodriver: Geckodriver,
}

/// Ends with its Firefox, however the test ends.
struct Geckodriver {
    process: Child,
    _home: TempDir,
}

impl Drop for Geckodriver {
    fn drop(&mut self) {
        let _ = kill_process_group(pid_of(&self.process), Signal::KILL);
    }
}

/// The product's own list of what keeps Firefox off the network.
fn quiet_preferences() -> Map<String, Value> {
    let all = include_str!("../../../engines/src/backends/bidi/firefox/prefs.txt");
    let (_, rest) = all.split_once("# No traffic of the browser's own.\n").unwrap();
    let (quiet, _) = rest.split_once("# Navigation as on the other engines.").unwrap();
    let named = quiet.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '));
    named.map(|(name, value)| (name.to_owned(), serde_json::from_str(value).unwrap())).collect()
}

/// It takes no proxy from the environment.
pub fn http_client() -> reqwest::Client {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but is the only provider built")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().no_proxy().build().unwrap()
}

impl Person {
    /// `language` is what their browser sends as `Accept-Language`.
    pub async fn start(language: &str) -> Self {
        let home = TempDir::new().unwrap();
        let mut command = Command::new("geckodriver");
        command.args(["--port=0", "--websocket-port=0"]).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", home.path()).env("TMPDIR", home.path()).env("MOZ_REMOTE_SETTINGS_DEVTOOLS", "1");
        command.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut geckodriver = Geckodriver { process: command.spawn().expect("geckodriver is needed"), _home: home };
        let mut lines = BufReader::new(geckodriver.process.stdout.take().unwrap()).lines();
        let first = lines.next_line().await.unwrap().expect("geckodriver did not start");
        let address = format!("http://{}", first.split_once("Listening on ").expect(&first).1);
        tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });

        let mut preferences = FirefoxPreferences::new();
        let chosen = [("intl.accept_languages".to_owned(), json!(language)), ("network.proxy.type".into(), json!(0))];
        for (name, value) in quiet_preferences().into_iter().chain(chosen) {
            preferences.set(&name, value).unwrap();
        }
        let firefox = engines::find_browser(EngineKind::Firefox, &LaunchOptions::default()).unwrap();
        let mut capabilities = FirefoxCapabilities::new();
        capabilities.set_firefox_binary(firefox.to_str().unwrap()).unwrap();
        capabilities.set_headless().unwrap();
        capabilities.set_preferences(preferences).unwrap();

        let driver = WebDriver::builder(&address, capabilities).client(http_client()).connect().await.unwrap();
        // Otherwise a test that panics would wait in the driver's destructor.
        driver.clone().leak().unwrap();
        Self { driver, address, _geckodriver: geckodriver }
    }

    pub async fn open(&self, url: &str) {
        self.driver.goto(url).await.unwrap();
    }

    /// Waits until it is shown.
    pub async fn element(&self, css: &str) -> WebElement {
        self.driver.query(By::Css(css)).wait(WAIT_LIMIT, POLL_INTERVAL).and_displayed().first().await.unwrap()
    }

    pub async fn click(&self, css: &str) {
        self.element(css).await.click().await.unwrap();
    }

    pub async fn type_in(&self, css: &str, text: &str) {
        self.element(css).await.send_keys(text).await.unwrap();
    }

    /// Performs WebDriver's pointer actions with a `mouse` or by `touch`.
    pub async fn point(&self, with: &str, actions: Value) {
        let source =
            json!({ "type": "pointer", "id": with, "parameters": { "pointerType": with }, "actions": actions });
        let url = format!("{}/session/{}/actions", self.address, self.driver.session_id());
        let response = http_client().post(url).json(&json!({ "actions": [source] })).send().await.unwrap();
        assert!(response.status().is_success(), "{}", response.text().await.unwrap());
    }

    /// The result of a function body.
    pub async fn script(&self, body: &str) -> Value {
        self.driver.execute(body, Vec::new()).await.unwrap().json().clone()
    }

    /// Waits until a function body returns true. It may be asked between two documents.
    pub async fn until(&self, body: &str) {
        let limit = Instant::now() + WAIT_LIMIT;
        while !self.driver.execute(body, Vec::new()).await.is_ok_and(|result| *result.json() == true) {
            assert!(Instant::now() < limit, "never true: {body}\nThe page says:\n{}", self.text().await);
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    pub async fn text(&self) -> String {
        self.script("return document.body.innerText").await.as_str().unwrap().to_owned()
    }

    /// Waits until the page shows the text.
    pub async fn sees(&self, text: &str) {
        self.until(&format!("return document.body.innerText.includes({})", json!(text))).await;
    }

    /// Sizes the window. Firefox makes none narrower than 500 pixels.
    pub async fn resize(&self, width: u32, height: u32) {
        self.driver.set_window_rect(0, 0, width, height).await.unwrap();
    }

    /// Saves a screenshot, if the variable `PICTURES` names a folder.
    pub async fn picture(&self, name: &str) {
        if let Some(folder) = std::env::var_os("PICTURES") {
            self.driver.screenshot(&Path::new(&folder).join(format!("{name}.png"))).await.unwrap();
        }
    }

    /// Closes their browser, as dropping does.
    pub async fn leave(self) {}
}

impl Deref for Person {
    type Target = WebDriver;

    fn deref(&self) -> &WebDriver {
        &self.driver
    }
}
