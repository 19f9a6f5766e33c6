//! Keeps a local page from the files that the agent may not reach.

use std::sync::Arc;

use engines::{Deadline, FileFilter, Ownership};

use super::{Notice, SessionContext};
use crate::{Result, page::Tab, timeouts};

impl SessionContext {
    /// To be called before a local page is opened. Browsers keep every other page from files by themselves.
    pub async fn filter_files(&self) -> Result<()> {
        self.tabs().has_opened_file = true;
        let state = Arc::downgrade(&self.state);
        let allows = Arc::new(move |url: &str| {
            let Some(state) = state.upgrade() else { return false };
            let checked = state.check_document(url, false);
            checked.map_err(|refusal| state.tabs().notify(Notice::FailedFetch(refusal.to_string()))).is_ok()
        });
        Ok(self.context.filter_files(FileFilter(allows), Deadline::after(timeouts::tab_command())).await?)
    }

    /// Puts a blank tab in the place of the current one, if that shows a file which is not allowed: the client's roots
    /// have changed, or the browser's user opened it.
    pub async fn leave_refused_file(&self) -> Result<Option<Arc<Tab>>> {
        let Some(tab) = self.tabs().current() else { return Ok(None) };
        let frames = tab.page.frames().into_iter().filter(|frame| frame.url.starts_with("file:"));
        let urls: Vec<_> = match tab.page.ownership() {
            // A frame's own URL may be that of a load that was refused.
            Ownership::Own => frames.filter_map(|frame| tab.local_url(&frame.id)).collect(),
            Ownership::Borrowed => frames.map(|frame| frame.url).collect(),
            Ownership::Untouched => Vec::new(),
        };
        let Some(refusal) = urls.iter().find_map(|url| self.check_document(url, false).err()) else {
            return Ok(None);
        };
        self.notify(format!("{refusal}. A blank tab has taken its place."));
        self.replace_tab(&tab).await.map(Some)
    }
}
