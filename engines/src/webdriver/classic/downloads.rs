//! Nothing announces a download. On this machine the browser's folder is watched; on another the file is out of reach.

use std::{
    collections::HashMap,
    ffi::OsString,
    fs,
    path::PathBuf,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use tokio::time::Instant;

use super::browser::Browser;
use crate::{
    Event, Result, lock,
    process::ProcessGroup,
    webkit::downloads::{INBOX, PARTIAL, QUIET_TIME},
};

static COUNT: AtomicU64 = AtomicU64::new(1);

pub struct Inbox {
    pub folder: PathBuf,
    finished: PathBuf,
    /// The id of each unfinished file, its size, and since when it has had that.
    growing: Mutex<HashMap<OsString, (String, u64, Instant)>>,
}

impl Inbox {
    pub fn new(group: &ProcessGroup) -> Result<Self> {
        Ok(Self { folder: group.subfolder(INBOX)?, finished: group.subfolder("downloads")?, growing: Mutex::default() })
    }

    pub fn scan(&self, browser: &Browser) {
        let mut growing = lock(&self.growing);
        let paths = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        for path in paths.filter(|path| path.extension().is_none_or(|extension| extension != PARTIAL)) {
            let name = path.file_name().unwrap_or_default();
            growing.entry(name.into()).or_insert_with(|| {
                let source = browser.pages().into_iter().find_map(|page| Some((page.destination()?, page)));
                let (url, page) = source.unzip();
                let id = browser.announce_download(&url.unwrap_or_default(), &name.to_string_lossy());
                page.inspect(|page| page.flight_became_download());
                (id, 0, Instant::now())
            });
        }
        growing.retain(|name, (id, size, since)| {
            let path = self.folder.join(name);
            let result = match fs::metadata(&path) {
                Ok(file) if file.len() != *size || path.with_added_extension(PARTIAL).exists() => {
                    (*size, *since) = (file.len(), Instant::now());
                    return true;
                }
                Ok(_) if since.elapsed() < QUIET_TIME => return true,
                Ok(_) => fs::rename(&path, self.finished.join(&id)).map_err(|error| error.to_string()),
                Err(_) => Err("the download broke off".into()),
            };
            (browser.sink)(Event::DownloadEnded { id: id.clone(), result: result.map(|()| self.finished.join(&id)) });
            false
        });
    }
}

impl Browser {
    fn announce_download(&self, url: &str, name: &str) -> String {
        let id = COUNT.fetch_add(1, Ordering::Relaxed).to_string();
        (self.sink)(Event::DownloadStarted { id: id.clone(), url: url.into(), suggested_name: name.into() });
        id
    }

    /// A link with the `download` attribute was clicked.
    pub fn note_download_link(&self, url: &str, name: &str) {
        if self.inbox.is_none() {
            let result = Err("classic WebDriver can't fetch a file from the browser's machine".into());
            (self.sink)(Event::DownloadEnded { id: self.announce_download(url, name), result });
        }
    }
}
