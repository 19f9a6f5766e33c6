//! What a context can pretend to be.

use crate::{ColorScheme, ContextOptions, Error, Headers, Size};

/// Each part that is absent is as the context would have it otherwise.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Emulation {
    pub device: Option<Device>,
    pub color_scheme: Option<ColorScheme>,
    /// A language tag.
    pub locale: Option<String>,
    /// An IANA name.
    pub time_zone: Option<String>,
    /// Every site may read it without asking.
    pub position: Option<Position>,
    pub offline: bool,
    /// Added to every request.
    pub headers: Headers,
}

/// A phone, a tablet or a screen, as pages see it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Device {
    pub viewport: Size,
    pub pixel_density: u32,
    pub user_agent: Option<&'static str>,
    /// Pages find a touch screen. Input still comes from a mouse.
    pub touch: bool,
}

/// In degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub latitude: f64,
    pub longitude: f64,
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

/// For what is done to each page of a context: one that has gone meanwhile is no failure.
pub(crate) fn unless_page_gone(result: crate::Result<()>) -> crate::Result<()> {
    match result {
        Err(Error::PageClosed | Error::PageCrashed | Error::DocumentGone) => Ok(()),
        other => other,
    }
}
