//! How a context is set up.

use url::Url;

use crate::{Device, Emulation, Size};

/// What holds for every page of a context, popups included.
#[derive(Clone, Debug)]
pub struct ContextOptions {
    /// Keep this context's data in [`crate::LaunchOptions::profile`]. At most one context of an engine is persistent.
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
    pub(crate) fn device_or(&self, options: &ContextOptions) -> Device {
        let ContextOptions { viewport, pixel_density, .. } = *options;
        self.device.unwrap_or(Device { viewport, pixel_density, user_agent: None, touch: false })
    }

    /// A device's page fills its screen. Without one it is that of WebKit's display, whatever the viewport.
    pub(crate) fn screen(&self) -> Size {
        self.device.map_or(Size { width: 1920, height: 1080 }, |device| device.viewport)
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
