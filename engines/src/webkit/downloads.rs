//! WebKit saves downloads silently, so its folder is watched. A finished file is moved out at once, because WebKit drops
//! a download whose name is taken.

use std::{
    collections::HashMap,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use tokio::time::Instant;

use super::{browser::Browser, navigation::DownloadSign, page::WebKitPage};
use crate::{Event, Result, lock, process::ProcessGroup};

pub const INBOX: &str = "inbox";
/// A download from the network grows under this extension, beside an empty file of its final name.
pub const PARTIAL: &str = "wkdownload";
/// A `blob:` is written under its final name, and nothing marks its end but that it stops growing.
pub const QUIET_TIME: Duration = Duration::from_millis(120);
/// How far apart a file and the end of the navigation that it came from may be.
const MATCHING_TIME: Duration = Duration::from_secs(3);

pub struct Downloads {
    /// The URL of the last `download` link that was clicked, whose request the inspector doesn't show.
    pub clicked_link: Option<String>,
    pub inbox: PathBuf,
    finished: PathBuf,
    files: HashMap<OsString, File>,
    count: u64,
}

struct File {
    /// Absent until it has been announced.
    id: Option<String>,
    size: u64,
    changed: Instant,
}

/// Something for the sink, and the page whose navigation it ends.
type News = (Event, Option<Arc<WebKitPage>>);

pub fn poll(browser: &Browser, pages: &[Arc<WebKitPage>]) {
    let mut downloads = lock(&browser.downloads);
    let news = downloads.scan(pages);
    let is_busy = !downloads.files.is_empty();
    drop(downloads);
    if is_busy {
        browser.stir();
    }
    for (event, page) in news {
        (browser.sink)(event);
        page.inspect(|page| page.navigation_became_download());
    }
}

impl Downloads {
    pub fn new(group: &ProcessGroup) -> Result<Self> {
        let (inbox, finished) = (group.subfolder(INBOX)?, group.subfolder("downloads")?);
        Ok(Self { clicked_link: None, inbox, finished, files: HashMap::new(), count: 0 })
    }

    fn scan(&mut self, pages: &[Arc<WebKitPage>]) -> Vec<News> {
        for entry in fs::read_dir(&self.inbox).into_iter().flatten().flatten() {
            if entry.path().extension().is_none_or(|extension| extension != PARTIAL) {
                self.files.entry(entry.file_name()).or_insert(File { id: None, size: 0, changed: Instant::now() });
            }
        }
        let (mut waiting, mut may_claim, mut news) = (Vec::new(), false, Vec::new());
        for page in pages {
            match page.download_sign() {
                DownloadSign::Certain { url, since } => waiting.push((since, url, page.clone())),
                DownloadSign::Possible => may_claim = true,
                DownloadSign::None => {}
            }
        }
        waiting.sort_by_key(|(since, ..)| std::cmp::Reverse(*since));

        for (name, mut file) in std::mem::take(&mut self.files) {
            let path = self.inbox.join(&name);
            let is_undecided = waiting.is_empty() && may_claim && file.changed.elapsed() < MATCHING_TIME;
            if file.id.is_none() && !is_undecided {
                let (url, page) = waiting.pop().map(|(_, url, page)| (url, page)).unzip();
                let url = url.or(origin(&path)).or(self.clicked_link.take()).unwrap_or_default();
                let id = file.id.insert(self.next_id()).clone();
                news.push((Event::DownloadStarted { id, url, suggested_name: name.to_string_lossy().into() }, page));
            }
            match file.id.clone().and_then(|id| Some((self.outcome(&path, &id, &mut file)?, id))) {
                Some((result, id)) => news.push((Event::DownloadEnded { id, result }, None)),
                None => drop(self.files.insert(name, file)),
            }
        }

        for (_, url, page) in waiting.into_iter().filter(|(since, ..)| since.elapsed() > MATCHING_TIME) {
            let (id, suggested_name) = (self.next_id(), url.rsplit('/').next().unwrap_or_default().into());
            let result = Err("WebKit did not save it: it broke off, or one of the same name was still running".into());
            news.push((Event::DownloadStarted { id: id.clone(), url, suggested_name }, Some(page)));
            news.push((Event::DownloadEnded { id, result }, None));
        }
        news
    }

    fn next_id(&mut self) -> String {
        self.count += 1;
        self.count.to_string()
    }

    /// `None` while the download runs.
    fn outcome(&self, path: &Path, id: &str, file: &mut File) -> Option<Result<PathBuf, String>> {
        let is_partial = path.with_added_extension(PARTIAL).exists();
        let Ok(size) = fs::metadata(path).map(|metadata| metadata.len()) else {
            return Some(Err("the download broke off".into()));
        };
        if is_partial || size != file.size {
            (file.size, file.changed) = (size, Instant::now());
        }
        if is_partial || (origin(path).is_none() && file.changed.elapsed() < QUIET_TIME) {
            return None;
        }
        let finished = self.finished.join(id);
        Some(fs::rename(path, &finished).map(|()| finished).map_err(|error| error.to_string()))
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
