//! A driver shows only the cookies of the current document, so those of each page are noted before it is left.

use http::Method;
use serde_json::json;
use url::Url;

use super::state::{Browser, ClassicPage};
use crate::{Cookie, Deadline, Error, Result, SameSite, backends::cdp::cookies::WireCookie, core::lock};

fn is_sent_to(cookie: &Cookie, url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let is_for_host = match cookie.domain.strip_prefix('.') {
        Some(domain) => host == domain || host.ends_with(&cookie.domain),
        None => host == cookie.domain,
    };
    let is_on_path = format!("{}/", url.path()).starts_with(&format!("{}/", cookie.path.trim_end_matches('/')));
    is_for_host && is_on_path && (!cookie.secure || url.scheme() == "https")
}

/// Brings the jar up to date for the document of a page.
pub async fn collect(page: &ClassicPage, deadline: Deadline) -> Result<()> {
    let url = Url::parse(&page.tracker.frames()[0].url).ok().filter(|url| url.scheme().starts_with("http"));
    let Some(url) = url.filter(|_| page.is_settled_on_a_site()) else { return Ok(()) };
    let reading = async {
        let mut guard = page.lock_window(deadline).await?;
        guard.enter(&page.tracker.main_frame).await?;
        guard.get("cookie").await
    };
    let listed = match reading.await {
        // A dialog or the document's end is in the way, and the jar keeps what it has.
        Err(Error::Protocol { .. } | Error::DocumentGone | Error::PageClosed) => return Ok(()),
        listed => serde_json::from_value::<Vec<WireCookie>>(listed?),
    };
    let listed = listed.map_err(|_| Error::Io("the driver's list of cookies can't be read".into()))?;
    let mut jar = lock(&page.browser.jar);
    // A driver knows of no partitions, so a cookie keeps the one that it was given with.
    let with_partition = |cookie: Cookie| Cookie {
        partition: jar.iter().find(|known| known.has_place_of(&cookie)).and_then(|known| known.partition.clone()),
        ..cookie.without_false_same_site()
    };
    let found: Vec<Cookie> = listed.into_iter().map(Into::into).map(with_partition).collect();
    // A strict cookie is hidden from a document that another site led to, so its absence says nothing.
    let is_deleted = |known: &Cookie| is_sent_to(known, &url) && known.same_site != Some(SameSite::Strict);
    jar.retain(|known| !is_deleted(known) && !found.iter().any(|cookie| known.has_place_of(cookie)));
    jar.extend(found);
    Ok(())
}

/// WebKit takes a cookie for any site. Other drivers refuse all but the current one's.
pub async fn write(browser: &Browser, cookies: &[Cookie], deadline: Deadline) -> Result<()> {
    let mut cursor = browser.lock_cursor(deadline).await?;
    browser.enter_any_window(&mut cursor, deadline).await?;
    for cookie in cookies {
        let Cookie { name, value, domain, path, expires, http_only, secure, same_site, .. } = cookie;
        let mut wire = json!({
            "name": name, "value": value, "domain": domain, "path": path, "httpOnly": http_only, "secure": secure,
        });
        if let Some(seconds) = expires {
            wire["expiry"] = (*seconds as u64).into();
        }
        if let Some(policy) = same_site {
            wire["sameSite"] = policy.name().into();
        } else if browser.is_webkit() && !secure {
            // WebKit takes an unstated policy for `None`, which newer versions drop without `Secure`. This form then stays.
            let mut lax = wire.clone();
            lax["sameSite"] = "Lax".into();
            browser.send(Method::POST, "cookie", json!({ "cookie": lax }), deadline).await?;
        }
        browser.send(Method::POST, "cookie", json!({ "cookie": wire }), deadline).await?;
        let mut jar = lock(&browser.jar);
        jar.retain(|known| !known.has_place_of(cookie));
        jar.push(cookie.clone());
    }
    Ok(())
}
