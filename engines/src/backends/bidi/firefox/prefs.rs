//! Preferences go in as locked defaults, through the environment: they override a profile's own, and are never saved.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{ColorScheme, ContextOptions, LaunchOptions, Result, backends::bidi::context::proxy_address};

pub const VARIABLE: &str = "MOZ_DEFAULT_PREFS";

pub fn source(options: &LaunchOptions, context: &ContextOptions) -> Result<String> {
    let (mut all, proxy) = match context.persistent {
        true => (with_additions(common(options.color_scheme), options), context.proxy.as_ref()),
        false => (throwaway(options), options.background_proxy()),
    };
    if let Some(proxy) = proxy {
        let (host, port) = proxy_address(proxy)?;
        let host = host.trim_matches(['[', ']']);
        all.extend([("network.proxy.type", 1.into()), ("network.proxy.socks", "".into())]);
        all.extend(["network.proxy.http", "network.proxy.ssl"].map(|name| (name, host.into())));
        all.extend(["network.proxy.http_port", "network.proxy.ssl_port"].map(|name| (name, port.into())));
    }
    Ok(all.iter().map(|(name, value)| format!("pref({},{value},locked);", Value::from(*name))).collect())
}

/// Those of a profile that ends with the browser.
pub fn throwaway(options: &LaunchOptions) -> BTreeMap<&str, Value> {
    with_additions(own_throwaway(options.color_scheme), options)
}

/// The value that Firefox gets for a preference unless [`crate::Additions`] replace it.
pub fn own_preference(name: &str) -> Option<Value> {
    own_throwaway(None).find(|(own, _)| *own == name).map(|(_, value)| value)
}

/// Each name comes once, since a locked preference keeps its first value.
fn with_additions(own: impl Iterator<Item = (&'static str, Value)>, options: &LaunchOptions) -> BTreeMap<&str, Value> {
    let mut all: BTreeMap<&str, _> = own.collect();
    all.extend(options.additions.preferences.iter().map(|(name, value)| (name.as_str(), value.clone())));
    all
}

fn own_throwaway(color_scheme: Option<ColorScheme>) -> impl Iterator<Item = (&'static str, Value)> {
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
