//! Drivers with no Grid before them, and the two routes to a local WebKit.

use engines::{EngineKind, LaunchOptions};
use serde_json::json;

use super::tour::{Route, main_tools};
use crate::support::{Agent, Home, Port, Service, Site, run_with_time_limit};

#[test]
fn main_tools_on_a_local_webkit_through_its_driver() {
    run_with_time_limit(async {
        let home = Home::new();
        let agent = home.agent(EngineKind::WebKit, &["--webkit-route=classic", "--downloads-dir=saved"]).await;
        main_tools(&agent, &home, Route { sees_all: false, gets_downloads: true, reaches_other_sites: true }).await;
        assert!(agent.finish().await.success());
        assert_eq!(home.list(""), ["saved"]);
    });
}

mod main_tools_on_a_bare_driver {
    use super::*;

    async fn tour(engine: EngineKind, has_bidi: bool) {
        let (driver, home) = (Service::driver(engine).await, Home::new());
        let capabilities = if has_bidi { json!({}) } else { json!({ engine.name(): { "webSocketUrl": null } }) };
        let (url, capabilities) = (&*driver.url, &*capabilities.to_string());
        let flags = ["--webdriver-url", url, "--webdriver-capabilities", capabilities, "--downloads-dir=saved"];
        let agent = home.agent(engine, &[&flags[..], &["--no-sandbox"]].concat()).await;
        let reaches_other_sites = has_bidi || engine != EngineKind::Firefox;
        main_tools(&agent, &home, Route { sees_all: has_bidi, gets_downloads: has_bidi, reaches_other_sites }).await;
        assert!(agent.finish().await.success());
    }

    macro_rules! tours {
        ($($name:ident: $engine:ident, $has_bidi:literal;)+) => {$(
            #[test]
            #[ignore = "run by `make conformance`"]
            fn $name() {
                run_with_time_limit(tour(EngineKind::$engine, $has_bidi));
            }
        )+};
    }

    tours! {
        chromium: Chromium, true;
        firefox: Firefox, true;
        webkit: WebKit, false;
        chromium_without_bidi: Chromium, false;
        firefox_without_bidi: Firefox, false;
    }
}

#[test]
fn webkit_falls_back_to_its_driver_with_a_warning() {
    run_with_time_limit(async {
        let (site, home) = (Site::start().await, Home::new());
        let real = engines::find_browser(EngineKind::WebKit, &LaunchOptions::default()).unwrap();
        // A WebKit that serves its own driver, and dies at each server's first start, which is for the socket.
        let script = format!(
            "if [ -n \"$WEBKIT_INSPECTOR_SERVER\" ] && mkdir \"$0.$PPID\"; then echo no handshake >&2; exit 1; fi
             exec '{}' \"$@\"",
            real.display()
        );
        let program = format!("--executable-path={}", home.script("webkit", &script).display());
        let page = site.page("<h1>Here</h1>");

        let agent = home.agent(EngineKind::WebKit, &[&program]).await;
        agent.open(&page).await.has("heading \"Here\"");
        agent.fail("console_messages", json!({})).await.has("Not checked");
        assert!(agent.stderr().contains("using classic WebDriver") && agent.stderr().contains("no handshake"));

        let strict = home.agent(EngineKind::WebKit, &[&program, "--webkit-route=socket"]).await;
        strict.fail("navigate", json!({ "url": page })).await.has("no handshake");
    });
}

#[test]
fn an_address_that_is_no_endpoint_is_named_without_its_password() {
    run_with_time_limit(async {
        let (site, closed) = (Site::start().await, Port::new());
        for (url, words) in [
            (format!("http://{}", closed.address()), "can't be reached (Connection refused"),
            (site.url("/no-driver"), "gave no WebDriver answer"),
        ] {
            let url = url.replace("//", "//me:secret@");
            let agent = Agent::with(EngineKind::Firefox, &["--webdriver-url", &url]).await;
            agent.fail("snapshot", json!({})).await.has(words).lacks("secret");
        }
        assert!(site.requests().iter().all(|request| request.header("authorization") == Some("Basic bWU6c2VjcmV0")));
    });
}
