//! Keeps a local page from the files that the agent may not reach.

use std::{collections::HashMap, sync::Arc};

use engines::{Deadline, FileFilter, FrameId, Ownership, PageEvent, PageId};

use super::{context::SessionContext, tabs::Notice};
use crate::{error::Result, page::Tab, timeouts};

/// The `file:` URL of each frame that holds one. A frame's own URL may be that of a load that was refused.
#[derive(Default)]
pub struct LocalDocuments(HashMap<PageId, HashMap<FrameId, String>>);

impl LocalDocuments {
    pub fn follow(&mut self, page: &PageId, event: &PageEvent) {
        match event {
            PageEvent::Committed { frame, url } if url.starts_with("file:") => {
                self.0.entry(page.clone()).or_default().insert(frame.clone(), url.clone());
            }
            PageEvent::Committed { frame, .. } | PageEvent::FrameDetached { frame } => {
                self.0.get_mut(page).map(|frames| frames.remove(frame));
            }
            PageEvent::Closed => drop(self.0.remove(page)),
            _ => {}
        }
    }
}

impl SessionContext {
    /// To be called before a local page is opened. Browsers keep every other page from files by themselves.
    pub(super) async fn filter_files(&self) -> Result<()> {
        let shared = Arc::downgrade(&self.shared);
        let allows = Arc::new(move |url: &str| {
            shared.upgrade().is_some_and(|shared| {
                let tell = |refusal: crate::egress::CannotOpen| {
                    shared.tabs.lock().unwrap().tell(Notice::FailedFetch(refusal.to_string()));
                };
                shared.policy.check_document(url, false, &shared.caller.get().files).map_err(tell).is_ok()
            })
        });
        Ok(self.context.filter_files(FileFilter(allows), Deadline::after(timeouts::tab_command())).await?)
    }

    /// Puts a blank tab in the place of the current one, if that shows a file which is not allowed: the client's roots
    /// have changed, or the browser's user opened it.
    pub(super) async fn leave_refused_file(&self) -> Result<Option<Arc<Tab>>> {
        let Some(tab) = self.tabs().current() else { return Ok(None) };
        let frames = tab.page.frames().into_iter().filter(|frame| frame.url.starts_with("file:"));
        let urls: Vec<_> = match tab.page.ownership() {
            Ownership::Own => {
                let documents = &self.shared.local_documents.lock().unwrap().0;
                frames.filter_map(|frame| documents.get(tab.page.id())?.get(&frame.id).cloned()).collect()
            }
            Ownership::Borrowed => frames.map(|frame| frame.url).collect(),
            Ownership::Untouched => Vec::new(),
        };
        let files = &self.shared.caller.get().files;
        let Some(refusal) = urls.iter().find_map(|url| self.shared.policy.check_document(url, false, files).err())
        else {
            return Ok(None);
        };
        self.tell(format!("{refusal}. A blank tab has taken its place."));
        self.replace_tab(&tab).await.map(Some)
    }
}
