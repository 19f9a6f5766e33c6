//! Reading and writing an origin's local storage and IndexedDB without a request to its site.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use async_trait::async_trait;
use engines::{Context, Cookie, Deadline, Error, Interception, Page, Paused, Result, World};

use super::{
    indexed_db::{self, DatabaseDigests, Databases},
    left_out::LeftOut,
    script::call_json,
    state::{Changes, CookieKey, Item, web_origin},
};
use crate::{text::brief, timeouts};

const LOCAL_STORAGE: &str = include_str!("local-storage.js");
/// The icon keeps browsers from asking the site for one.
const BLANK_DOCUMENT: &str = r#"<!doctype html><link rel="icon" href="data:,">"#;

/// Opens the page that storage state is read and written through, which the session doesn't count among its tabs.
#[async_trait]
pub trait PageOpener: Send + Sync {
    async fn open_helper_page(&self, deadline: Deadline) -> Result<Arc<dyn Page>>;
}

#[derive(Default)]
pub struct OriginsRead {
    pub items: Vec<(String, Vec<Item>)>,
    pub databases: Vec<(String, Databases)>,
    pub left_out: Vec<LeftOut>,
    /// Origins to read again next time: an open page can go on writing, and a busy one may answer then.
    pub to_reread: BTreeSet<String>,
    /// The first origin that could not be read.
    pub failure: Option<(String, Error)>,
}

/// What the browser held when it was last read or written. What has gone from the browser since was deleted. What it
/// never held is left alone in the files.
#[derive(Clone, Default)]
pub struct Baseline {
    pub(super) cookies: HashMap<CookieKey, Cookie>,
    pub(super) local_storage: HashMap<String, Vec<Item>>,
    pub(super) databases: HashMap<String, DatabaseDigests>,
}

impl Baseline {
    /// Replaces the cookies, and notes in `changes` how they differ from the old ones.
    pub(super) fn update_cookies(&mut self, cookies: Vec<Cookie>, changes: &mut Changes) {
        let mut old = std::mem::replace(&mut self.cookies, CookieKey::index(cookies));
        let changed = self.cookies.iter().filter(|&(key, now)| old.remove(key).as_ref() != Some(now));
        changes.cookies = changed.map(|(_, now)| now.clone()).collect();
        changes.cookies.sort_by(|a, b| (&a.domain, &a.name, &a.path).cmp(&(&b.domain, &b.name, &b.path)));
        changes.deleted_cookies = old.into_keys().collect();
    }
}

impl OriginsRead {
    /// Moves what differs from `baseline` into `changes`, and brings `baseline` up to date.
    pub fn compare(&mut self, baseline: &mut Baseline, changes: &mut Changes) {
        for (origin, items) in self.items.drain(..) {
            if items != baseline.local_storage.get(&origin).map_or(&[][..], Vec::as_slice) {
                baseline.local_storage.insert(origin.clone(), items.clone());
                changes.local_storage.push((origin, items));
            }
        }
        for (origin, found) in self.databases.drain(..) {
            if !found.is_empty() || baseline.databases.contains_key(&origin) {
                let changed =
                    baseline.databases.entry(origin.clone()).or_default().update(&origin, found, &mut self.left_out);
                changes.databases.extend(changed.into_iter().map(|(name, now)| (origin.clone(), name, now)));
            }
        }
    }

    async fn add(
        &mut self,
        origin: &str,
        tab: Option<&Arc<dyn Page>>,
        helper: &mut HelperPage<'_>,
        skip: &[&str],
        deadline: Deadline,
    ) -> Result<()> {
        if let Some(tab) = tab
            && let Ok(items) = local_storage(&**tab, origin, None, deadline.at_most(timeouts::open_tab_storage())).await
        {
            self.items.push((origin.into(), items));
            if let Ok(found) = indexed_db::read(&**tab, origin, skip, deadline.at_most(deadline.remaining() / 2)).await
            {
                self.databases.push((origin.into(), found));
                return Ok(());
            }
        }
        let page = helper.visit(origin, deadline).await?;
        self.items.push((origin.into(), local_storage(&*page, origin, None, deadline).await?));
        match indexed_db::read(&*page, origin, skip, deadline).await {
            Ok(found) => self.databases.push((origin.into(), found)),
            Err(Error::Script(cause)) => {
                self.left_out.push(LeftOut::new(format!("the IndexedDB of {origin}"), brief(&cause, 120)));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// Reads `origins`, to which it adds those that are open in a tab.
pub async fn read_all(
    context: &dyn Context,
    opener: &dyn PageOpener,
    origins: &mut BTreeSet<String>,
    baseline: &Baseline,
    deadline: Deadline,
) -> OriginsRead {
    // Frames are left out: browsers give those of another site separate storage.
    let tabs: HashMap<_, _> =
        context.pages().into_iter().filter_map(|page| Some((web_origin(&page.frames().first()?.url)?, page))).collect();
    origins.extend(tabs.keys().cloned());
    let mut read = OriginsRead { to_reread: tabs.keys().cloned().collect(), ..OriginsRead::default() };
    let mut helper = HelperPage::new(opener);
    for origin in origins.iter().cloned() {
        let skip = baseline.databases.get(&origin).map(DatabaseDigests::too_large).unwrap_or_default();
        if let Err(error) = read.add(&origin, tabs.get(&origin), &mut helper, &skip, deadline).await {
            read.to_reread.extend((!is_origin_error(&error)).then(|| origin.clone()));
            read.failure.get_or_insert((origin, error));
        }
    }
    helper.close().await;
    read
}

/// Whether the fault lies with one origin, so that trying again is no use and the other origins are not affected.
pub fn is_origin_error(error: &Error) -> bool {
    matches!(error, Error::Script(_) | Error::Navigation { .. } | Error::Unsupported { .. })
}

/// Writes `items` if they are given, and otherwise reads.
async fn local_storage(page: &dyn Page, origin: &str, items: Option<&[Item]>, deadline: Deadline) -> Result<Vec<Item>> {
    #[derive(serde::Serialize)]
    struct Request<'a> {
        origin: &'a str,
        items: Option<&'a [Item]>,
    }
    call_json(page, World::Isolated, LOCAL_STORAGE, &Request { origin, items }, "local storage", deadline).await
}

/// A page that gets a blank document for every URL. It opens on first use.
pub struct HelperPage<'a> {
    opener: &'a dyn PageOpener,
    page: Option<Arc<dyn Page>>,
    /// The origin that the page is at.
    origin: Option<String>,
}

impl<'a> HelperPage<'a> {
    pub fn new(opener: &'a dyn PageOpener) -> Self {
        Self { opener, page: None, origin: None }
    }

    pub async fn write_items(&mut self, origin: &str, items: &[Item], deadline: Deadline) -> Result<()> {
        local_storage(&*self.visit(origin, deadline).await?, origin, Some(items), deadline).await.map(drop)
    }

    pub async fn close(mut self) {
        if let Some(page) = self.page.take() {
            close(page).await;
        }
    }

    pub async fn visit(&mut self, origin: &str, deadline: Deadline) -> Result<Arc<dyn Page>> {
        let page = match self.page.clone() {
            Some(page) => page,
            None => {
                let page = self.page.insert(self.opener.open_helper_page(deadline).await?).clone();
                if let Err(error) = page.intercept(Some(Arc::new(blank_document)), deadline).await {
                    // Without interception, its next navigation would reach the real site.
                    self.page = None;
                    close(page).await;
                    return Err(error);
                }
                page
            }
        };
        if self.origin.take().as_deref() != Some(origin) {
            // The user name puts the URL outside the scope of any service worker, which would answer with the site's own page.
            page.navigate(&format!("{}/", origin.replacen("://", "://state@", 1)), deadline).await?;
        }
        self.origin = Some(origin.into());
        Ok(page)
    }
}

impl Drop for HelperPage<'_> {
    /// The call that was using it was cancelled.
    fn drop(&mut self) {
        if let (Some(page), Ok(runtime)) = (self.page.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(close(page));
        }
    }
}

async fn close(page: Arc<dyn Page>) {
    if let Err(error) = page.close(Deadline::after(timeouts::helper_page_close())).await {
        tracing::debug!("the page for login state did not close: {error}");
    }
}

fn blank_document(_: Paused<'_>) -> Interception {
    let headers = [("content-type", "text/html"), ("cache-control", "no-store")];
    let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    Interception::Fulfill { status: 200, headers, body: BLANK_DOCUMENT.into() }
}
