//! Browsers that a W3C WebDriver endpoint runs: a driver, a Selenium Grid, or a WebKitWebDriver of our own.
//!
//! A session whose endpoint grants BiDi is driven by [`super::bidi`]. The others have only [`classic`] commands.

mod capabilities;
mod classic;
mod endpoint;
mod fallback;
mod grid;
mod lease;
mod local;
mod remote_bidi;

use std::sync::Arc;

use self::{classic::Classic, endpoint::Endpoint, lease::Lease};
pub use self::{
    classic::launch_classic, endpoint::without_login, fallback::launch_with_fallback, lease::end_webdriver_sessions,
};
use crate::{Deadline, Engine, EngineKind, LaunchOptions, Result, WebDriver};

/// Opens a session at once, since only its answer tells what the route can do.
pub async fn launch(
    kind: EngineKind,
    webdriver: &WebDriver,
    options: &LaunchOptions,
    deadline: Deadline,
) -> Result<Arc<dyn Engine>> {
    let endpoint = Endpoint::new(&webdriver.url)?;
    let wanted = capabilities::wanted(kind, options, &options.first_context)?;
    let lease = Lease::take(kind, &endpoint, wanted, options, deadline).await?;
    match lease.granted["webSocketUrl"].as_str() {
        Some(address) => remote_bidi::connect(lease.clone(), address, options, deadline).await,
        None => Ok(Arc::new(Classic::remote(lease, options))),
    }
}
