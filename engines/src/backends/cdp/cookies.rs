//! Cookies as the protocol spells them.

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
    #[serde(skip_serializing_if = "Option::is_none")]
    expires: Option<f64>,
    http_only: bool,
    secure: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    same_site: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    partition_key: Option<PartitionKey>,
    #[serde(default, skip_serializing)]
    partition_key_opaque: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PartitionKey {
    top_level_site: String,
    has_cross_site_ancestor: bool,
}

impl From<PartitionKey> for Partition {
    fn from(PartitionKey { top_level_site, has_cross_site_ancestor }: PartitionKey) -> Self {
        Self::Site { top_level_site, has_cross_site_ancestor }
    }
}

impl From<WireCookie> for Cookie {
    fn from(cookie: WireCookie) -> Self {
        let WireCookie { name, value, domain, path, expires, http_only, secure, same_site, .. } = cookie;
        let same_site = same_site.as_deref().and_then(SameSite::named);
        let opaque = cookie.partition_key_opaque.then_some(Partition::Unknown);
        let partition = opaque.or(cookie.partition_key.map(Into::into));
        let expires = expires.filter(|at| *at >= 0.0);
        Self { name, value, domain, path, expires, http_only, secure, same_site, partition }
    }
}

impl From<Cookie> for WireCookie {
    fn from(Cookie { name, value, domain, path, expires, http_only, secure, same_site, partition }: Cookie) -> Self {
        let same_site = same_site.map(SameSite::name);
        let partition_key = partition.map(|partition| match partition {
            Partition::Site { top_level_site, has_cross_site_ancestor } => {
                PartitionKey { top_level_site, has_cross_site_ancestor }
            }
            // The browser refuses this.
            Partition::Unknown => PartitionKey { top_level_site: "null".into(), has_cross_site_ancestor: true },
        });
        let partition_key_opaque = false;
        Self { name, value, domain, path, expires, http_only, secure, same_site, partition_key, partition_key_opaque }
    }
}
