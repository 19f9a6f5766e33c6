//! The three browser engines.

use std::{fmt, path::Path, str::FromStr};

/// A browser engine, whatever the brand or the route to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum EngineKind {
    Chromium,
    Firefox,
    WebKit,
}

impl EngineKind {
    /// Every engine, in order of preference.
    pub const ALL: [Self; 3] = [Self::Chromium, Self::Firefox, Self::WebKit];

    /// A guess from the program's name. Chromium has the most brands, so it is the default.
    pub fn of_program(program: &Path) -> Self {
        match program.file_name().unwrap_or_default().to_string_lossy().to_lowercase() {
            name if name.contains("firefox") => Self::Firefox,
            name if name.contains("minibrowser") || name.contains("webkit") => Self::WebKit,
            _ => Self::Chromium,
        }
    }

    /// In lower case, as options and messages have it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chromium => "chromium",
            Self::Firefox => "firefox",
            Self::WebKit => "webkit",
        }
    }
}

impl fmt::Display for EngineKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for EngineKind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(text.trim()));
        known.ok_or_else(|| format!("unknown browser {text:?}; use chromium, firefox or webkit"))
    }
}
