//! WebKit shows only the cookies of a page's own URL. So the places that the context has dealt with are noted, and the
//! helper page, which never reaches the network, stands at each in turn.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use futures_util::future::try_join_all;
use serde_json::json;
use url::Url;

use super::{
    browser::Browser,
    page::{Role, WebKitPage},
    protocol::{Cookies, ResponseInfo, StoredCookie},
    script::evaluation,
};
use crate::{Cookie, Deadline, PageEvent, Result, SameSite, lock, tracker::Seen};

/// Past this, only paths that a cookie is known to have are added.
const REQUESTED_PATHS_PER_HOST: usize = 2000;
/// WebKit refuses a document more than 100 changes of its URL in a short time.
const PATHS_PER_DOCUMENT: usize = 90;

/// Paths by host.
#[derive(Clone, Default)]
pub struct Places(BTreeMap<String, BTreeSet<String>>);

impl Places {
    fn paths(&mut self, host: &str) -> &mut BTreeSet<String> {
        self.0.entry(host.into()).or_default()
    }
}

impl WebKitPage {
    fn with_paths(&self, url: &str, change: impl FnOnce(&mut BTreeSet<String>, &str)) {
        if self.role != Role::Helper
            && url.starts_with("http")
            && let Ok(url) = Url::parse(url)
            && let Some(host) = url.host_str()
        {
            change(lock(&self.browser.cookie_places).paths(host), url.path());
        }
    }

    pub fn note_cookie_place(&self, url: &str) {
        self.with_paths(url, |paths, path| paths.extend((paths.len() < REQUESTED_PATHS_PER_HOST).then(|| path.into())));
    }

    pub fn note_cookies_set(&self, response: &ResponseInfo) {
        let Some(header) = response.headers.get("Set-Cookie") else { return };
        let attributes = header.split([';', ',']).filter_map(|attribute| attribute.split_once('='));
        let named =
            attributes.filter(|(name, _)| name.trim().eq_ignore_ascii_case("path")).map(|(_, path)| path.trim());
        self.with_paths(&response.url, |paths, path| {
            paths.extend(named.filter(|path| path.starts_with('/')).map(str::to_owned).chain([path.into()]));
        });
    }
}

pub async fn read(browser: &Arc<Browser>, deadline: Deadline) -> Result<Vec<Cookie>> {
    browser.root.closed().map_or(Ok(()), Err)?;
    let places = lock(&browser.cookie_places).clone().0;
    let found = browser.with_helper(deadline, async |helper| {
        let mut found = BTreeMap::new();
        for (host, paths) in places {
            // Secure cookies show only over HTTPS, where the others show too.
            let origin = format!("https://{host}");
            // Strict cookies show only after a navigation from the same site.
            visit(helper, &origin, deadline).await?;
            for paths in Vec::from_iter(paths).chunks(PATHS_PER_DOCUMENT) {
                visit(helper, &origin, deadline).await?;
                for cookie in read_paths(helper, &origin, paths, deadline).await? {
                    found.insert((cookie.domain.clone(), cookie.path.clone(), cookie.name.clone()), cookie);
                }
            }
        }
        Ok(found)
    });
    Ok(found.await?.into_values().map(Cookie::from).collect())
}

/// A navigation from outside the page would open a connection to the host ahead of its request.
async fn visit(helper: &WebKitPage, origin: &str, deadline: Deadline) -> Result<()> {
    // Its requests are all answered, so a navigation that seems to have been given up is only late.
    let arrived = helper.tracker.watch("the cookie store", |seen| match seen {
        Seen::Event(PageEvent::Committed { .. }) => Some(Ok(())),
        Seen::Event(PageEvent::NavigationEnded { error, .. }) => error.clone().map(Err),
        _ => None,
    });
    helper.inspector.post("Runtime.evaluate", evaluation(&format!("location.replace({})", json!(origin)), None));
    arrived.wait(deadline).await
}

async fn read_paths(
    helper: &WebKitPage,
    origin: &str,
    paths: &[String],
    deadline: Deadline,
) -> Result<Vec<StoredCookie>> {
    let read_at = |path: &String| {
        let step = format!("history.replaceState(null, '', {})", json!(format!("{origin}{path}")));
        helper.inspector.post("Runtime.evaluate", evaluation(&step, None));
        helper.inspector.send::<Cookies>("Page.getCookies", json!({})).wait(deadline)
    };
    Ok(try_join_all(paths.iter().map(read_at)).await?.into_iter().flat_map(|found| found.cookies).collect())
}

pub async fn write(browser: &Arc<Browser>, cookies: &[Cookie], deadline: Deadline) -> Result<()> {
    if cookies.is_empty() {
        return Ok(());
    }
    for cookie in cookies {
        let host = url::Host::parse(cookie.domain.trim_start_matches('.'));
        let refusal = |_| crate::Error::Protocol {
            method: "setting a cookie".into(),
            message: format!("{:?} is not a host name", cookie.domain),
        };
        lock(&browser.cookie_places).paths(&host.map_err(refusal)?.to_string()).insert(cookie.path.clone());
    }
    let written = browser.with_helper(deadline, async |helper| {
        // A blank page has no cookies to read, and a later navigation could end its process with the writes unsent.
        visit(helper, "https://localhost", deadline).await?;
        let set =
            |cookie| helper.inspector.run("Page.setCookie", json!({"cookie": StoredCookie::from(cookie)}), deadline);
        try_join_all(cookies.iter().map(set)).await?;
        // Writes are not acknowledged, but a read from the same process follows them to the store.
        helper.inspector.run("Page.getCookies", json!({}), deadline).await
    });
    written.await
}

impl From<StoredCookie> for Cookie {
    fn from(stored: StoredCookie) -> Self {
        let StoredCookie { name, value, domain, path, expires, session, http_only, secure, same_site } = stored;
        let same_site = match same_site.as_str() {
            "Strict" => Some(SameSite::Strict),
            "Lax" => Some(SameSite::Lax),
            // WebKit reports a missing attribute as `None` too, but only a secure cookie may really have that.
            _ => secure.then_some(SameSite::None),
        };
        Self {
            name,
            value,
            domain,
            path,
            expires: (!session).then_some(expires / 1000.0),
            http_only,
            secure,
            same_site,
        }
    }
}

impl From<&Cookie> for StoredCookie {
    fn from(cookie: &Cookie) -> Self {
        let Cookie { name, value, domain, path, expires, http_only, secure, same_site } = cookie.clone();
        let same_site = format!("{:?}", same_site.unwrap_or(SameSite::None));
        let (session, expires) = (expires.is_none(), expires.unwrap_or(0.0) * 1000.0);
        Self { name, value, domain, path, expires, session, http_only, secure, same_site }
    }
}
