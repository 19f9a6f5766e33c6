//! Preferences go in as locked defaults, through the environment: they override a profile's own, and are never saved.

use serde_json::Value;

use crate::{ColorScheme, ContextOptions, Result, bidi::context::proxy_address};

pub const VARIABLE: &str = "MOZ_DEFAULT_PREFS";

pub fn source(color_scheme: Option<ColorScheme>, context: &ContextOptions) -> Result<String> {
    let mut chosen = Vec::<(&str, Value)>::new();
    if let Some(scheme) = color_scheme {
        chosen.push(("layout.css.prefers-color-scheme.content-override", u8::from(scheme != ColorScheme::Dark).into()));
    }
    if !context.persistent {
        // For our add-on. In a lasting profile this would open local files to the owner's add-ons too.
        chosen.push(("extensions.webextensions.fileSchemeAccess.requireOptIn", false.into()));
        // Nothing here has to survive a power cut.
        chosen.push(("toolkit.storage.synchronous", 0.into()));
    } else if let Some(proxy) = &context.proxy {
        let (host, port) = proxy_address(proxy)?;
        let host = host.trim_matches(['[', ']']);
        chosen.extend([("network.proxy.type", 1.into()), ("network.proxy.socks", "".into())]);
        chosen.extend(["network.proxy.http", "network.proxy.ssl"].map(|name| (name, host.into())));
        chosen.extend(["network.proxy.http_port", "network.proxy.ssl_port"].map(|name| (name, port.into())));
    }
    let fixed = include_str!("prefs.txt").lines().filter(|line| !line.starts_with('#'));
    let fixed = fixed.filter_map(|line| line.split_once(' ')).map(|(name, value)| (name, value.to_owned()));
    let all = fixed.chain(chosen.into_iter().map(|(name, value)| (name, value.to_string())));
    Ok(all.map(|(name, value)| format!("pref(\"{name}\",{value},locked);")).collect())
}
