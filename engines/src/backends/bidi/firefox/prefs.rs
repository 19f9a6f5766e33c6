//! Preferences go in as locked defaults, through the environment: they override a profile's own, and are never saved.

use serde_json::Value;

use crate::{ColorScheme, ContextOptions, Result, backends::bidi::context::proxy_address};

pub const VARIABLE: &str = "MOZ_DEFAULT_PREFS";

pub fn source(color_scheme: Option<ColorScheme>, context: &ContextOptions) -> Result<String> {
    let mut all: Vec<_> =
        if context.persistent { common(color_scheme).collect() } else { throwaway(color_scheme).collect() };
    if let Some(proxy) = context.proxy.as_ref().filter(|_| context.persistent) {
        let (host, port) = proxy_address(proxy)?;
        let host = host.trim_matches(['[', ']']);
        all.extend([("network.proxy.type", 1.into()), ("network.proxy.socks", "".into())]);
        all.extend(["network.proxy.http", "network.proxy.ssl"].map(|name| (name, host.into())));
        all.extend(["network.proxy.http_port", "network.proxy.ssl_port"].map(|name| (name, port.into())));
    }
    Ok(all.iter().map(|(name, value)| format!("pref(\"{name}\",{value},locked);")).collect())
}

/// Those of a profile that ends with the browser.
pub fn throwaway(color_scheme: Option<ColorScheme>) -> impl Iterator<Item = (&'static str, Value)> {
    common(color_scheme).chain([
        // For our add-on. In a persistent profile this would open local files to the owner's add-ons too.
        ("extensions.webextensions.fileSchemeAccess.requireOptIn", false.into()),
        // Nothing here has to survive a power cut.
        ("toolkit.storage.synchronous", 0.into()),
        // The list of visited pages, which nothing reads. Back and Forward have their own.
        ("places.history.enabled", false.into()),
        // For `userChrome.css`.
        ("toolkit.legacyUserProfileCustomizations.stylesheets", true.into()),
    ])
}

fn common(color_scheme: Option<ColorScheme>) -> impl Iterator<Item = (&'static str, Value)> {
    let lines = include_str!("prefs.txt").lines().filter(|line| !line.starts_with('#'));
    let fixed = lines.filter_map(|line| line.split_once(' '));
    let scheme = color_scheme.map(|scheme| u8::from(scheme != ColorScheme::Dark).into());
    fixed
        .map(|(name, value)| (name, value.parse().expect("the values of prefs.txt are JSON")))
        .chain(scheme.map(|scheme| ("layout.css.prefers-color-scheme.content-override", scheme)))
}
