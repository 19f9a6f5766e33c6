//! Ends downloads that would fill the disk. Firefox and WebKit can't be told to cancel one, so the browser goes.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Weak,
    time::Duration,
};

use engines::Deadline;
use tokio::sync::watch;

use super::browsers::Browser;

const LOOK_EVERY: Duration = Duration::from_millis(200);
const SHUT_DOWN_LIMIT: Duration = Duration::from_secs(2);

pub struct DownloadGuard {
    /// Where the browser puts downloads while they grow.
    pub folder: PathBuf,
    pub most_bytes: u64,
    pub browser: Weak<Browser>,
    pub is_downloading: watch::Receiver<bool>,
}

impl DownloadGuard {
    /// Runs for as long as the session does. `on_excess` gets the cause before the browser ends.
    pub async fn run(mut self, on_excess: impl FnOnce(String)) {
        while size_of(&self.folder) <= self.most_bytes {
            if self.is_downloading.wait_for(|is| *is).await.is_err() || self.is_downloading.has_changed().is_err() {
                return;
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
        let cause = format!(
            "it was closed when unfinished downloads passed the {} MB of --max-download",
            self.most_bytes >> 20
        );
        tracing::warn!("{cause}");
        on_excess(cause);
        if let Some(browser) = self.browser.upgrade() {
            browser.0.shut_down(Deadline::after(SHUT_DOWN_LIMIT)).await;
        }
    }
}

fn size_of(folder: &Path) -> u64 {
    fs::read_dir(folder).into_iter().flatten().flatten().flat_map(|entry| entry.metadata()).map(|file| file.len()).sum()
}
