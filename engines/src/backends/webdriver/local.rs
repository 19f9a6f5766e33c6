//! A WebKitWebDriver of our own. It serves one session, so each context gets a driver.

use std::{path::PathBuf, sync::Arc};

use http::Method;
use serde_json::Value;

use super::{capabilities, endpoint::Endpoint, lease::Lease};
use crate::{
    ColorScheme, ContextOptions, Deadline, EngineKind, Error, LaunchOptions, Result,
    backends::webkit::{features::Features, http_auth::Challenges, socket::ReservedPort, start},
    find_browser,
    process::{ProcessGroup, display::Display, find_program},
    timeouts,
};

pub struct Installation {
    driver: PathBuf,
    browser: PathBuf,
    features: Vec<String>,
    pub display: Option<Display>,
}

impl Installation {
    pub async fn find(options: &LaunchOptions, deadline: Deadline) -> Result<Self> {
        let browser = find_browser(EngineKind::WebKit, options)?;
        let driver = find_program(&["WebKitWebDriver"], &["/usr/bin/WebKitWebDriver".into()]);
        let driver = driver.ok_or_else(|| Error::NotInstalled {
            program: "WebKitWebDriver".into(),
            fix: "Install the package webkitgtk-webdriver, or on older systems webkit2gtk-driver.".into(),
        })?;
        let display = if options.headless { Some(Display::start(deadline).await?) } else { None };
        let features = Features::ask(&browser, display.as_ref(), deadline).await?.for_driver();
        Ok(Self { driver, browser, features, display })
    }

    /// The driver is given a browser that runs already. Left to start one, it would run any program that the first
    /// to reach its port names.
    pub async fn open(
        &self,
        options: &LaunchOptions,
        context: &ContextOptions,
        deadline: Deadline,
    ) -> Result<(Arc<Lease>, ProcessGroup)> {
        let failed = |error: &dyn std::error::Error| Error::Io(format!("no port for WebKitWebDriver: {error}"));
        let group = ProcessGroup::new(EngineKind::WebKit)?;
        let reserve = || ReservedPort::new().map_err(|error| failed(&error));
        let (port, target) = (reserve()?, reserve()?);
        let mut command = start::command(
            &self.browser,
            &self.features,
            options,
            self.display.as_ref(),
            context,
            &group,
            target.address,
        )?;
        command.envs((options.color_scheme == Some(ColorScheme::Dark)).then_some(("GTK_THEME", "Adwaita:dark")));
        // With no credentials it declines every challenge, which would otherwise hang the page.
        Challenges::serve(&mut command)?;
        let browser = group.spawn_as(&self.browser, command)?;
        let mut command = group.command(&self.driver);
        command.args([format!("--host={}", port.address.ip()), format!("--port={}", port.address.port())]);
        command.arg(format!("--target={}", target.address));
        let driver = group.spawn(command)?;

        let endpoint = Endpoint::new(&format!("http://{}", port.address).parse().map_err(|error| failed(&error))?)?;
        let wanted = capabilities::wanted(EngineKind::WebKit, options, context)?;
        let opening = async {
            while let Err(Error::Disconnected(_)) = endpoint.send(Method::GET, "status", Value::Null, deadline).await {
                tokio::time::sleep(timeouts::listen_poll()).await;
            }
            start::wait_for_filter(&group, deadline).await;
            let take = || Lease::take(EngineKind::WebKit, &endpoint, wanted.clone(), options, deadline);
            start::when_ready(deadline, take).await.map_err(only_cause)
        };
        let opening = browser.while_starting(async { driver.while_starting(opening).await.map_err(only_cause) });
        Ok((group.close_port_after(target.address, opening).await?, group))
    }
}

fn only_cause(error: Error) -> Error {
    match error {
        Error::Launch { cause, .. } => Error::Io(cause),
        other => other,
    }
}
