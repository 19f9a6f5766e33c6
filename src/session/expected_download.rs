//! Waits for the download that an action is about to start.

use std::time::Duration;

use engines::Error as EngineError;
use tokio::{sync::oneshot, time::timeout};

use super::{ContextHandle, SavePath, Session, context::DownloadRequest};
use crate::{Error, Result, fail, timeouts};

/// If it is dropped, a download that has begun still goes to its path, and a notice reports it.
pub struct ExpectedDownload {
    context: ContextHandle,
    outcome: oneshot::Receiver<Result<String, String>>,
}

impl Session {
    /// The next download to begin goes to `path`.
    pub fn expect_download(&self, path: SavePath) -> Result<ExpectedDownload> {
        let context = self.running().ok_or(EngineError::PageClosed)?.handle();
        let (sender, outcome) = oneshot::channel();
        context.tabs().download_request = Some(DownloadRequest { path: path.into(), outcome: sender });
        Ok(ExpectedDownload { context, outcome })
    }
}

impl ExpectedDownload {
    /// Returns the lines that say where the file is.
    pub async fn finish(mut self, time_to_begin: Duration) -> Result<String> {
        let begun = self.context.until(|tabs| tabs.download_request.is_none() || tabs.lost.is_some());
        let waited = timeout(time_to_begin, self.context.unless_dialog(begun)).await;
        let has_begun = self.context.tabs().download_request.take().is_none();
        match waited {
            _ if has_begun => {}
            Ok(Some(())) => fail!("The browser ended before a download began."),
            Ok(None) => fail!("A dialog opened before a download began. One that follows goes to the output folder."),
            Err(_) => fail!(
                "No download began within {} ms. If the site takes longer to make the file, give a higher `timeout`.",
                time_to_begin.as_millis()
            ),
        }
        match timeout(timeouts::longest_wait(), &mut self.outcome).await {
            Ok(outcome) => outcome.map_err(|_| EngineError::PageClosed)?.map_err(Error::failed),
            Err(_) => fail!(
                "The download has not finished in {} s. It goes on, and a later reply says when it is saved.",
                timeouts::longest_wait().as_secs()
            ),
        }
    }
}

impl Drop for ExpectedDownload {
    fn drop(&mut self) {
        self.context.tabs().download_request = None;
        self.outcome.close();
        if let Ok(Ok(unheard) | Err(unheard)) = self.outcome.try_recv() {
            self.context.notify(unheard);
        }
    }
}
