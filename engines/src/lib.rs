//! One set of browser primitives over stock Chromium, Firefox and WebKit.
//!
//! [`launch`] gives an [`Engine`], which makes isolated [`Context`]s, which hold [`Page`]s. The crate knows nothing of
//! selectors, refs or users: whatever can be written once for every browser belongs above it.
//!
//! ```no_run
#![doc = include_str!("../examples/screenshot.rs")]
//! ```

mod attach;
mod bidi;
mod cdp;
mod deadline;
mod emulation;
mod error;
mod event;
mod input;
mod kind;
mod network;
mod options;
mod process;
mod remote_object;
mod request_bodies;
mod roster;
mod rpc;
mod screencast;
mod timeouts;
mod tracker;
mod traits;
mod upload;
mod w3c;
mod webdriver;
mod webkit;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use attach::{Ownership, attach};
pub use deadline::Deadline;
pub use emulation::{Device, Emulation, Position};
pub use error::{Error, NavigationFailure, Result};
pub use event::*;
pub use input::*;
pub use kind::EngineKind;
pub use network::*;
pub use options::*;
pub use process::{TempFolder, browser_version, describe_process, find_browser, profile_holder, profile_owner};
pub use screencast::{Screencast, ScreencastFrame};
pub use traits::*;
pub use webdriver::{end_webdriver_sessions, without_login};

/// Starts a browser of the given kind.
pub async fn launch(kind: EngineKind, options: &LaunchOptions, deadline: Deadline) -> Result<Arc<dyn Engine>> {
    if let Some(webdriver) = &options.webdriver {
        return webdriver::launch(kind, webdriver, options, deadline).await;
    }
    match (kind, options.webkit_route) {
        (EngineKind::Chromium, _) => cdp::launch(options, deadline).await,
        (EngineKind::Firefox, _) => bidi::firefox::launch(options, deadline).await,
        (EngineKind::WebKit, WebKitRoute::Auto) => webdriver::launch_with_fallback(options, deadline).await,
        (EngineKind::WebKit, WebKitRoute::Socket) => webkit::launch(options, deadline).await,
        (EngineKind::WebKit, WebKitRoute::Classic) => webdriver::launch_classic(options, deadline).await,
    }
}

/// Ignores poisoning: cleaning up has to work after a panic too.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
