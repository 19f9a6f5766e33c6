//! What a context can pretend to be.

use crate::Headers;

/// A part that is left out keeps the value from the context's options.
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

/// In CSS pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

/// What `prefers-color-scheme` matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColorScheme {
    Dark,
    Light,
    NoPreference,
}
