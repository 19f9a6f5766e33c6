//! How browsers and contexts are set up.

use std::{collections::BTreeMap, fmt::Debug, net::SocketAddr, path::PathBuf, sync::Arc};

use serde_json::{Map, Value};
use url::Url;

use crate::{ColorScheme, Device, Emulation, EngineKind, Size};

/// What holds for a whole browser.
#[derive(Clone, Debug)]
pub struct LaunchOptions {
    /// The program to run. Without it, [`crate::find_browser`] looks for one.
    pub executable: Option<PathBuf>,
    /// A branded Chromium build, such as `chrome` or `msedge-beta`.
    pub channel: Option<String>,
    pub headless: bool,
    /// The sandbox is always off for root, where browsers refuse to start with it.
    pub sandbox: bool,
    /// A profile that outlives the browser, used by the context that is `persistent`.
    pub profile: Option<PathBuf>,
    /// A folder for what makes later starts quicker. Any number of processes may share it, and it may be deleted.
    pub cache: Option<PathBuf>,
    pub color_scheme: Option<ColorScheme>,
    pub port_guard: Option<Arc<dyn PortGuard>>,
    /// Where to take the browser from, in place of starting it here.
    pub webdriver: Option<WebDriver>,
    pub webkit_route: WebKitRoute,
    /// What the first context will ask for. A WebDriver session has to be told at its start.
    pub first_context: ContextOptions,
}

/// A W3C WebDriver endpoint: a driver, or a Selenium Grid.
#[derive(Clone, Debug)]
pub struct WebDriver {
    pub url: Url,
    /// Laid over the capabilities that we ask for.
    pub capabilities: BTreeMap<EngineKind, Map<String, Value>>,
}

/// How a local WebKit is driven.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WebKitRoute {
    /// The socket, or with a warning classic WebDriver, where the socket's handshake fails.
    Auto,
    Socket,
    Classic,
}

/// Keeps pages away from the ports on which browsers take commands without asking who sends them.
pub trait PortGuard: Debug + Send + Sync {
    /// The result is kept for as long as the browser listens there.
    fn guard(&self, address: SocketAddr) -> GuardedPort;
}

/// Keeps a port guarded until it is dropped.
pub type GuardedPort = Box<dyn Send + Sync>;

impl Default for LaunchOptions {
    fn default() -> Self {
        Self {
            executable: None,
            channel: None,
            headless: true,
            sandbox: true,
            profile: None,
            cache: None,
            color_scheme: None,
            port_guard: None,
            webdriver: None,
            webkit_route: WebKitRoute::Socket,
            first_context: ContextOptions::default(),
        }
    }
}

/// What holds for every page of a context, popups included.
#[derive(Clone, Debug)]
pub struct ContextOptions {
    /// Keep this context's data in [`LaunchOptions::profile`]. At most one context of an engine is persistent.
    pub persistent: bool,
    pub viewport: Size,
    /// Device pixels for each CSS pixel.
    pub pixel_density: u32,
    pub user_agent: Option<String>,
    pub locale: Option<String>,
    pub ignore_https_errors: bool,
    /// An HTTP proxy for all traffic: loopback and WebSockets too, with nothing bypassing it.
    pub proxy: Option<Url>,
    /// Run before the page's own scripts, in order, in every document of every frame.
    pub init_scripts: Vec<InitScript>,
    /// What [`crate::Context::emulate`] will first be asked for, for engines that can set a part only at the start.
    pub emulation: Emulation,
}

impl Default for ContextOptions {
    fn default() -> Self {
        Self {
            persistent: false,
            viewport: Size { width: 1280, height: 720 },
            pixel_density: 1,
            user_agent: None,
            locale: None,
            ignore_https_errors: false,
            proxy: None,
            init_scripts: Vec::new(),
            emulation: Emulation::default(),
        }
    }
}

impl ContextOptions {
    /// Whether the two agree in all that a WebDriver session is told at its start.
    pub(crate) fn starts_like(&self, other: &Self) -> bool {
        (&self.proxy, self.ignore_https_errors, &self.user_agent, &self.locale)
            == (&other.proxy, other.ignore_https_errors, &other.user_agent, &other.locale)
    }
}

/// One of [`ContextOptions::init_scripts`].
#[derive(Clone, Debug)]
pub struct InitScript {
    pub world: World,
    /// Statements.
    pub source: String,
}

/// Which globals a script sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum World {
    /// The page's own.
    Page,
    /// One world of ours in each document, which keeps its globals between calls. An engine without
    /// [`crate::Capabilities::isolated_world`] uses the page's.
    Isolated,
}

impl Emulation {
    /// The emulated device, or else the one that `options` describe, less its user agent.
    pub fn device_or(&self, options: &ContextOptions) -> Device {
        let ContextOptions { viewport, pixel_density, .. } = *options;
        self.device.unwrap_or(Device { viewport, pixel_density, user_agent: None, touch: false })
    }

    pub(crate) fn user_agent_or<'a>(&self, options: &'a ContextOptions) -> Option<&'a str> {
        self.device_or(options).user_agent.or(options.user_agent.as_deref())
    }

    pub(crate) fn locale_or<'a>(&'a self, options: &'a ContextOptions) -> Option<&'a str> {
        self.locale.as_deref().or(options.locale.as_deref())
    }

    pub(crate) fn header_map(&self) -> serde_json::Map<String, serde_json::Value> {
        self.headers.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect()
    }
}
