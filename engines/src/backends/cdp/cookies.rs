//! Cookies as the protocol spells them. Classic WebDriver lists them in nearly the same way.

use serde::{Deserialize, Serialize};

use crate::{Cookie, Partition, SameSite};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WireCookie {
    name: String,
    value: String,
    domain: String,
    path: String,
    /// Negative for a session cookie.
    #[serde(alias = "expiry", skip_serializing_if = "Option::is_none")]
    expires: Option<f64>,
    #[serde(default)]
    http_only: bool,
    #[serde(default)]
    secure: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    same_site: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    partition_key: Option<Partition>,
    #[serde(default, skip_serializing)]
    partition_key_opaque: bool,
}

impl From<WireCookie> for Cookie {
    fn from(cookie: WireCookie) -> Self {
        let WireCookie { name, value, domain, path, expires, http_only, secure, same_site, .. } = cookie;
        let same_site = same_site.as_deref().and_then(SameSite::named);
        let opaque = cookie.partition_key_opaque.then_some(Partition::Unknown);
        let partition = opaque.or(cookie.partition_key);
        let expires = expires.filter(|at| *at >= 0.0);
        Self { name, value, domain, path, expires, http_only, secure, same_site, partition }
    }
}

impl From<Cookie> for WireCookie {
    fn from(Cookie { name, value, domain, path, expires, http_only, secure, same_site, partition }: Cookie) -> Self {
        let same_site = same_site.map(SameSite::name);
        // The browser refuses this one.
        let opaque = Partition::Site { top_level_site: "null".into(), has_cross_site_ancestor: true };
        let partition_key = partition.map(|partition| if partition == Partition::Unknown { opaque } else { partition });
        let partition_key_opaque = false;
        Self { name, value, domain, path, expires, http_only, secure, same_site, partition_key, partition_key_opaque }
    }
}
