//! Nothing announces a download. On this machine the browser's folder is watched; on another the file is out of reach.

use std::sync::atomic::{AtomicU64, Ordering};

use super::state::Browser;
use crate::{
    Event,
    backends::webkit::download_folder::Change,
    core::{Report, lock},
};

static COUNT: AtomicU64 = AtomicU64::new(1);

impl Browser {
    pub fn poll_downloads(&self) {
        for change in self.download_folder.as_ref().map(|folder| lock(folder).scan()).unwrap_or_default() {
            match change {
                Change::Began { id, name } => {
                    let source = self.pages().into_iter().find_map(|page| Some((page.navigation()?, page)));
                    let url = source.as_ref().and_then(|(navigation, _)| navigation.url.clone()).unwrap_or_default();
                    (self.sink)(Event::DownloadStarted { id, url, suggested_name: name });
                    source.inspect(|(navigation, page)| page.tracker.report(Report::BecameDownload(navigation.id)));
                }
                Change::Ended { events, .. } => events.into_iter().for_each(&*self.sink),
            }
        }
    }

    /// A link with the `download` attribute was clicked.
    pub fn note_download_link(&self, url: &str, name: &str) {
        if self.download_folder.is_none() {
            let result = Err("classic WebDriver can't fetch a file from the browser's machine".into());
            let id = COUNT.fetch_add(1, Ordering::Relaxed).to_string();
            (self.sink)(Event::DownloadStarted { id: id.clone(), url: url.into(), suggested_name: name.into() });
            (self.sink)(Event::DownloadEnded { id, result });
        }
    }
}
