//! Announces the downloads that appear in the folder, each with the navigation or link that it came from.

use std::{collections::HashMap, path::Path, sync::Arc};

use tokio::time::Instant;

use super::{
    download_folder::{self, Change, DownloadFolder},
    navigation::DownloadSource,
    state::{Browser, Downloads, Found, WebKitPage},
};
use crate::{Event, Result, core::lock, process::ProcessGroup, timeouts};

/// Something for the sink, and the page whose navigation it ends.
type Announcement = (Event, Option<Arc<WebKitPage>>);

/// A name is taken from the moment that its file appears until the next look, so that can't wait for the poller.
pub fn watch(browser: &Arc<Browser>) {
    let (folder, browser) = (lock(&browser.downloads).download_folder.folder.clone(), Arc::downgrade(browser));
    tokio::spawn(download_folder::watch(folder, move || {
        let running = browser.upgrade().filter(|browser| browser.root.closed().is_none());
        running.inspect(|browser| poll(browser, &browser.pages())).is_some()
    }));
}

pub fn poll(browser: &Browser, pages: &[Arc<WebKitPage>]) {
    // The lock is held throughout, or a second caller could end a download before the first had announced it.
    let mut downloads = lock(&browser.downloads);
    let announcements = downloads.scan(pages);
    if downloads.download_folder.is_busy() || !downloads.unannounced.is_empty() {
        browser.poll_quickly();
    }
    for (event, page) in announcements {
        (browser.sink)(event);
        page.inspect(|page| page.navigation_became_download());
    }
}

impl Downloads {
    pub fn new(group: &ProcessGroup) -> Result<Self> {
        let download_folder = DownloadFolder::new(group)?;
        Ok(Self { clicked_link: None, download_folder, unannounced: Vec::new(), lengths: HashMap::new() })
    }

    fn scan(&mut self, pages: &[Arc<WebKitPage>]) -> Vec<Announcement> {
        let (mut waiting, mut may_claim, mut announcements) = (Vec::new(), false, Vec::new());
        for change in self.download_folder.scan() {
            match change {
                Change::Began { id, name } => {
                    self.unannounced.push(Found { id, name, at: Instant::now(), ending: Vec::new() })
                }
                Change::Ended { id, events } => match self.unannounced.iter_mut().find(|found| found.id == id) {
                    Some(found) => found.ending = events,
                    None => announcements.extend(self.ending(events)),
                },
            }
        }
        for page in pages {
            match page.download_source() {
                DownloadSource::Certain { url, since, length } => waiting.push((since, url, page.clone(), length)),
                DownloadSource::Possible => may_claim = true,
                DownloadSource::None => {}
            }
        }
        waiting.sort_by_key(|(since, ..)| std::cmp::Reverse(*since));

        for found in std::mem::take(&mut self.unannounced) {
            if waiting.is_empty() && may_claim && found.at.elapsed() < timeouts::download_notice() {
                self.unannounced.push(found);
                continue;
            }
            let source = waiting.pop();
            self.lengths.extend(source.as_ref().and_then(|(.., length)| Some((found.id.clone(), (*length)?))));
            let (url, page) = source.map(|(_, url, page, _)| (url, page)).unzip();
            let url = url
                .or(origin(&self.download_folder.path_of(&found.id)))
                .or(self.clicked_link.take())
                .unwrap_or_default();
            announcements.push((Event::DownloadStarted { id: found.id, url, suggested_name: found.name }, page));
            announcements.extend(self.ending(found.ending));
        }

        for (_, url, page, _) in waiting.into_iter().filter(|(since, ..)| since.elapsed() > timeouts::download_notice())
        {
            let (id, suggested_name) =
                (self.download_folder.next_id(), url.rsplit('/').next().unwrap_or_default().into());
            announcements.push((Event::DownloadStarted { id: id.clone(), url, suggested_name }, Some(page)));
            announcements.push((Event::DownloadEnded { id, result: Err("WebKit saved no file for it".into()) }, None));
        }
        announcements
    }

    /// Where a site said that it would close the connection, WebKit takes an early end for the real one.
    fn ending(&mut self, mut events: Vec<Event>) -> Vec<Announcement> {
        if let Some(Event::DownloadEnded { id, result }) = events.last()
            && let Some(length) = self.lengths.remove(id)
            && result.as_ref().is_ok_and(|file| file.metadata().is_ok_and(|about| about.len() < length))
        {
            let doubt = format!("It is incomplete: the site announced {length} bytes.");
            events.insert(0, Event::DownloadDoubted { id: id.clone(), doubt });
        }
        events.into_iter().map(|event| (event, None)).collect()
    }
}

/// The URL that WebKit notes on a file from the network, once it is whole.
#[cfg(unix)]
fn origin(path: &Path) -> Option<String> {
    let mut url = [0; 4096];
    let length = rustix::fs::getxattr(path, "user.xdg.origin.url", &mut url).ok()?;
    Some(String::from_utf8_lossy(&url[..length]).into())
}

#[cfg(not(unix))]
fn origin(_: &Path) -> Option<String> {
    None
}
