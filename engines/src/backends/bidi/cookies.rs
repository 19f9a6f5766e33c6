//! Firefox lists the cookies of all partitions together and doesn't say which each is in. So the top-level sites that
//! the context has been to are noted, and the partition of each is asked for.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{state::BidiContext, wire::Bytes};
use crate::{Cookie, Deadline, EngineKind, Error, Partition, Result, SameSite, backends::cdp, core::lock, site_of};

/// Add-ons are not partitioned, so the partition of this origin holds just the cookies that have none.
const UNPARTITIONED: &str = "moz-extension://none";
const MOST_SITES: usize = 1000;

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct WireCookie {
    name: String,
    value: Bytes,
    domain: String,
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    expiry: Option<u64>,
    http_only: bool,
    secure: bool,
    #[serde(skip_serializing_if = "String::is_empty")]
    same_site: String,
    #[serde(rename = "goog:partitionKey", skip_serializing)]
    partition: Option<Partition>,
}

impl From<WireCookie> for Cookie {
    fn from(cookie: WireCookie) -> Self {
        let WireCookie { name, value, domain, path, expiry, http_only, secure, same_site, partition } = cookie;
        let (value, expires) = (value.into(), expiry.map(|seconds| seconds as f64));
        let same_site = SameSite::named(&same_site);
        Self { name, value, domain, path, expires, http_only, secure, same_site, partition }.without_false_same_site()
    }
}

impl From<Cookie> for WireCookie {
    fn from(Cookie { name, value, domain, path, expires, http_only, secure, same_site, .. }: Cookie) -> Self {
        let same_site = same_site.map(|policy| policy.name().to_lowercase()).unwrap_or_default();
        let (value, expiry) = (Bytes::String(value), expires.map(|seconds| seconds as u64));
        Self { name, value, domain, path, expiry, http_only, secure, same_site, partition: None }
    }
}

/// Removes the first cookie that matches, if there is any.
fn take(cookies: &mut Vec<Cookie>, matches: impl Fn(&Cookie) -> bool) -> bool {
    cookies.iter().position(matches).map(|place| cookies.remove(place)).is_some()
}

fn without(mut cookies: Vec<Cookie>, others: &[Cookie]) -> Vec<Cookie> {
    others.iter().for_each(|other| _ = take(&mut cookies, |cookie| cookie == other));
    cookies
}

impl BidiContext {
    pub fn note_top_level_site(&self, url: &str) {
        let mut sites = lock(&self.top_level_sites);
        if sites.len() < MOST_SITES {
            sites.extend(site_of(url));
        }
    }

    /// Without an origin, it stands for every partition.
    pub fn partition(&self, origin: Option<&str>) -> Value {
        let mut partition = json!({ "type": "storageKey", "userContext": self.id });
        origin.inspect(|&origin| partition["sourceOrigin"] = origin.into());
        partition
    }

    async fn cookies_in(&self, origin: Option<&str>, deadline: Deadline) -> Result<Vec<Cookie>> {
        let params = json!({ "partition": self.partition(origin) });
        let jar: Vec<WireCookie> = self.channel.get("storage.getCookies", params, "cookies", deadline).await?;
        Ok(jar.into_iter().map(Cookie::from).collect())
    }

    /// Firefox adds the site's own unpartitioned cookies. Under a scheme that no page has, it gives those alone.
    async fn partitioned_under(&self, site: &str, deadline: Deadline) -> Result<Vec<Cookie>> {
        let pageless = site.replacen("http", "ws", 1);
        let (both, own) =
            tokio::try_join!(self.cookies_in(Some(site), deadline), self.cookies_in(Some(&pageless), deadline))?;
        Ok(without(both, &own))
    }

    pub async fn read_cookies(&self, deadline: Deadline) -> Result<Vec<Cookie>> {
        if self.session.kind() == EngineKind::Chromium {
            return self.cookies_in(None, deadline).await;
        }
        let unpartitioned = || self.cookies_in(Some(UNPARTITIONED), deadline);
        let (mut cookies, all) = tokio::try_join!(unpartitioned(), self.cookies_in(None, deadline))?;
        let mut unplaced = without(all, &cookies);
        if unplaced.is_empty() {
            return Ok(cookies);
        }
        // A page may have set one between the two lists.
        let before = std::mem::replace(&mut cookies, unpartitioned().await?);
        unplaced = without(unplaced, &without(cookies.clone(), &before));

        // A site that a redirect passed through can have set cookies in its own partition.
        let own_site = |cookie: &Cookie| site_of(&format!("https://{}", cookie.domain.trim_start_matches('.')));
        let mut sites: BTreeSet<_> = unplaced.iter().filter_map(own_site).collect();
        sites.extend(lock(&self.top_level_sites).clone());
        let partitions = try_join_all(sites.iter().map(|site| self.partitioned_under(site, deadline))).await?;
        for (site, partition) in sites.iter().zip(partitions) {
            for cookie in partition {
                // By name, since its value may have changed meanwhile.
                if take(&mut unplaced, |other| *other == cookie)
                    || take(&mut unplaced, |other| other.has_place_of(&cookie))
                {
                    cookies.push(Cookie { partition: Partition::within(site, &cookie.domain), ..cookie });
                }
            }
        }
        cookies.extend(unplaced.into_iter().map(|cookie| Cookie { partition: Some(Partition::Unknown), ..cookie }));
        Ok(cookies)
    }

    pub async fn set_cookie(&self, cookie: &Cookie, deadline: Deadline) -> Result<()> {
        let site = match &cookie.partition {
            None => None,
            // Its BiDi has no word for a cookie that a frame of another site has set.
            Some(_) if self.session.kind() == EngineKind::Chromium => {
                let mut params = json!({ "cookies": [cdp::cookies::WireCookie::from(cookie.clone())] });
                if self.id != super::context::DEFAULT_USER_CONTEXT {
                    params["browserContextId"] = json!(self.id);
                }
                let command = json!({ "method": "Storage.setCookies", "params": params });
                return self.channel.run("goog:cdp.sendCommand", command, deadline).await;
            }
            Some(Partition::Site { top_level_site, .. })
                if Partition::within(top_level_site, &cookie.domain) == cookie.partition =>
            {
                self.note_top_level_site(top_level_site);
                Some(top_level_site.as_str())
            }
            Some(Partition::Unknown) if cookie.expires.is_some_and(|seconds| seconds <= 1.0) => {
                let filter = json!({ "name": cookie.name, "domain": cookie.domain, "path": cookie.path });
                let params = json!({ "filter": filter, "partition": self.partition(None) });
                return self.channel.run("storage.deleteCookies", params, deadline).await;
            }
            Some(_) => return Err(Error::protocol("setting a cookie", "Firefox has no way to name its partition")),
        };
        let params = json!({ "cookie": WireCookie::from(cookie.clone()), "partition": self.partition(site) });
        self.channel.run("storage.setCookie", params, deadline).await
    }
}
