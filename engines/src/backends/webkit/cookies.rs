//! WebKit shows only the cookies of a page's own URL. So the places that the context has dealt with are noted, and the
//! helper page, which never reaches the network, visits each of them.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    sync::{Arc, Once},
};

use futures_util::future::try_join_all;
use serde_json::json;
use url::Url;

use super::{
    cookie_jar,
    cookie_places::{REQUESTED_PATHS_PER_HOST, split_cookies},
    protocol::{ResponseInfo, StoredCookie},
    script::evaluation,
    state::{Browser, Role, WebKitPage},
};
use crate::{
    Cookie, Deadline, Error, FrameId, Result, SameSite,
    core::{Ending, Output, lock},
};

/// WebKit refuses a document more than 100 changes of its URL in a short time.
const PATHS_PER_DOCUMENT: usize = 90;

static UNREAD_JAR: Once = Once::new();

pub async fn read(browser: &Arc<Browser>, deadline: Deadline) -> Result<Vec<Cookie>> {
    browser.root.closed().map_or(Ok(()), Err)?;
    let places = places(browser).await;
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
    let found = found.await?.into_values().map(Cookie::from);
    let places = lock(&browser.cookie_places);
    Ok(found.map(|cookie| Cookie { partition: places.partition_of(&cookie), ..cookie }).collect())
}

/// The paths to ask at, by host.
async fn places(browser: &Browser) -> BTreeMap<String, BTreeSet<String>> {
    let (mut places, home) = (lock(&browser.cookie_places).paths.clone(), browser.group.path().to_owned());
    match tokio::task::spawn_blocking(move || cookie_jar::places(&home)).await.map_err(io::Error::other).flatten() {
        Ok(found) => found.into_iter().for_each(|(host, path)| _ = places.entry(host).or_default().insert(path)),
        Err(error) => UNREAD_JAR.call_once(|| {
            tracing::warn!(
                "cannot read WebKit's network process, so a cookie of an unvisited path may be missed: {error}"
            );
        }),
    }
    places
}

/// A navigation from outside the page would open a connection to the host ahead of its request.
async fn visit(helper: &WebKitPage, origin: &str, deadline: Deadline) -> Result<()> {
    // Its requests are all answered, so a navigation that seems to have been given up is only late.
    let arrival = |output: &Output| match output {
        Output::Ended(_, Ending::Committed) => Some(Ok(())),
        Output::Ended(_, Ending::Failed(error)) => Some(Err(error.clone())),
        _ => None,
    };
    let watch = helper.tracker.watch_navigation();
    helper.inspector.post("Runtime.evaluate", evaluation(&format!("location.replace({})", json!(origin)), None));
    watch.until(|log, _| log.iter().find_map(arrival), deadline).await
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
        helper.inspector.send("Page.getCookies", json!({})).field::<Vec<StoredCookie>>("cookies", deadline)
    };
    Ok(try_join_all(paths.iter().map(read_at)).await?.into_iter().flatten().collect())
}

pub async fn write(browser: &Arc<Browser>, cookies: &[Cookie], deadline: Deadline) -> Result<()> {
    if cookies.is_empty() {
        return Ok(());
    }
    // WebKit has room for one cookie of a name and place. The last one stays, and that is the unpartitioned one.
    let mut cookies: Vec<_> = cookies.iter().collect();
    cookies.sort_by_key(|cookie| cookie.partition.is_none());
    let mut by_host = BTreeMap::<_, Vec<_>>::new();
    for cookie in cookies {
        let host = url::Host::parse(cookie.domain.trim_start_matches('.'));
        let refusal = |_| Error::protocol("setting a cookie", format!("{:?} is not a host name", cookie.domain));
        let host = host.map_err(refusal)?.to_string();
        lock(&browser.cookie_places).note_given(&host, cookie);
        by_host.entry(host).or_default().extend(forms_to_write(cookie));
    }
    let written = browser.with_helper(deadline, async |helper| {
        for (host, cookies) in by_host {
            // From 2.54, WebKit ends a process that sets a cookie for a site that it hasn't been to.
            visit(helper, &format!("https://{host}"), deadline).await?;
            let set = |cookie| helper.inspector.run("Page.setCookie", json!({"cookie": cookie}), deadline);
            try_join_all(cookies.iter().map(set)).await?;
            // Writes are not acknowledged, but a read from the same process follows them to the store.
            helper.inspector.run("Page.getCookies", json!({}), deadline).await?;
        }
        Ok(())
    });
    written.await
}

/// WebKit can't be told that a cookie states no `SameSite`. Older versions store that as `None`. Newer ones store it as
/// `Lax`, and refuse `None` without `Secure`. The last form that the browser takes stays.
fn forms_to_write(cookie: &Cookie) -> impl Iterator<Item = StoredCookie> {
    let lax = (cookie.same_site.is_none() && !cookie.secure)
        .then(|| Cookie { same_site: Some(SameSite::Lax), ..cookie.clone() });
    lax.map(|lax| StoredCookie::from(&lax)).into_iter().chain([cookie.into()])
}

impl From<StoredCookie> for Cookie {
    fn from(stored: StoredCookie) -> Self {
        let StoredCookie { name, value, domain, path, expires, session, http_only, secure, same_site } = stored;
        let (same_site, expires) = (SameSite::named(&same_site), (!session).then_some(expires / 1000.0));
        let cookie = Self { name, value, domain, path, expires, http_only, secure, same_site, partition: None };
        cookie.without_false_same_site()
    }
}

impl From<&Cookie> for StoredCookie {
    fn from(cookie: &Cookie) -> Self {
        let Cookie { name, value, domain, path, expires, http_only, secure, same_site, .. } = cookie.clone();
        let same_site = same_site.unwrap_or(SameSite::None).name();
        let (session, expires) = (expires.is_none(), expires.unwrap_or(0.0) * 1000.0);
        Self { name, value, domain, path, expires, session, http_only, secure, same_site }
    }
}

impl WebKitPage {
    fn web_url(&self, url: &str) -> Option<Url> {
        (self.role != Role::Helper && url.starts_with("http")).then(|| Url::parse(url).ok())?
    }

    pub fn note_cookie_place(&self, url: &str) {
        if let Some(url) = self.web_url(url)
            && let Some(host) = url.host_str()
        {
            lock(&self.browser.cookie_places).add_path(host, url.path(), REQUESTED_PATHS_PER_HOST);
        }
    }

    /// `is_top_level` for the answer to a navigation of the main frame.
    pub fn note_cookies_set(&self, response: &ResponseInfo, is_top_level: bool) {
        let Some(header) = response.headers.get("Set-Cookie") else { return };
        let Some(url) = self.web_url(&response.url) else { return };
        let top_level_url = if is_top_level { response.url.clone() } else { self.tracker.frames().swap_remove(0).url };
        let mut places = lock(&self.browser.cookie_places);
        split_cookies(header).into_iter().for_each(|line| _ = places.note_set(line, &url, &top_level_url));
    }

    pub fn note_cookie_set_by_script(&self, frame: Option<FrameId>, line: &str) {
        let frames = self.tracker.frames();
        let find = |id: Option<&FrameId>| frames.iter().find(|frame| Some(&frame.id) == id);
        // A blank frame has its parent's cookies.
        let mut owners = std::iter::successors(find(frame.as_ref()).or(frames.first()), |it| find(it.parent.as_ref()));
        if let Some(url) = owners.find_map(|frame| self.web_url(&frame.url)) {
            lock(&self.browser.cookie_places).note_set(line, &url, &frames[0].url);
        }
    }
}
