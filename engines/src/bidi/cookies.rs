use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::wire::Bytes;
use crate::{Cookie, Deadline, Result, SameSite, rpc::Channel};

const SAME_SITE: [(SameSite, &str); 3] =
    [(SameSite::Strict, "strict"), (SameSite::Lax, "lax"), (SameSite::None, "none")];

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
}

fn partition(user_context: &str) -> Value {
    json!({ "type": "storageKey", "userContext": user_context })
}

pub async fn read(channel: &Channel, user_context: &str, deadline: Deadline) -> Result<Vec<Cookie>> {
    #[derive(Deserialize)]
    struct Jar {
        cookies: Vec<WireCookie>,
    }
    let jar: Jar =
        channel.call("storage.getCookies", json!({ "partition": partition(user_context) }), deadline).await?;
    let cookies = jar.cookies.into_iter().map(|cookie| Cookie {
        name: cookie.name,
        value: cookie.value.into(),
        domain: cookie.domain,
        path: cookie.path,
        expires: cookie.expiry.map(|seconds| seconds as f64),
        http_only: cookie.http_only,
        secure: cookie.secure,
        // Chromium says `none` for no attribute too, and browsers refuse a real one on an insecure cookie.
        same_site: (SAME_SITE.iter().find(|(_, name)| *name == cookie.same_site).map(|(policy, _)| *policy))
            .filter(|policy| cookie.secure || *policy != SameSite::None),
    });
    Ok(cookies.collect())
}

pub async fn set(channel: &Channel, user_context: &str, cookie: &Cookie, deadline: Deadline) -> Result<()> {
    let Cookie { name, value, domain, path, expires, http_only, secure, same_site } = cookie.clone();
    let same_site = SAME_SITE.iter().find(|(policy, _)| Some(*policy) == same_site).map_or("", |(_, name)| name);
    let (value, expiry) = (Bytes::String(value), expires.map(|seconds| seconds as u64));
    let cookie = WireCookie { name, value, domain, path, expiry, http_only, secure, same_site: same_site.into() };
    channel.run("storage.setCookie", json!({ "cookie": cookie, "partition": partition(user_context) }), deadline).await
}

pub async fn clear(channel: &Channel, user_context: &str, deadline: Deadline) -> Result<()> {
    channel.run("storage.deleteCookies", json!({ "partition": partition(user_context) }), deadline).await
}
