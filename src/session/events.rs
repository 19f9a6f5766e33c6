//! Takes a context's events into a session's tabs, logs and downloads.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use engines::{Deadline, Event, Ownership, PageEvent};
use tokio::sync::watch;

use super::{
    context::MOST_TABS,
    dev::DevState,
    downloads::{DownloadFolder, DownloadNote},
    local_files::LocalDocuments,
    tabs::{Notice, Tabs},
};
use crate::{caller::LatestCaller, egress::Policy, storage_state::PersistedState, timeouts};

/// What the event sink writes to.
pub(super) struct Shared {
    pub tabs: Mutex<Tabs>,
    pub changed: watch::Sender<()>,
    pub login: Option<PersistedState>,
    pub downloads: Arc<DownloadFolder>,
    pub max_download: u64,
    /// By the id of an unfinished download.
    pub download_notes: Mutex<HashMap<String, DownloadNote>>,
    pub local_documents: Mutex<LocalDocuments>,
    pub is_downloading: watch::Sender<bool>,
    pub policy: Policy,
    pub caller: LatestCaller,
    /// The browser is the user's own, and so is its folder for downloads.
    pub is_users: bool,
    pub is_replay: bool,
    pub dev: Arc<DevState>,
}

impl Shared {
    pub async fn until(&self, reached: impl Fn(&Tabs) -> bool) {
        let mut changes = self.changed.subscribe();
        while !reached(&self.tabs.lock().unwrap()) && changes.changed().await.is_ok() {}
    }

    pub fn take_event(self: &Arc<Self>, event: Event) {
        let mut tabs = self.tabs.lock().unwrap();
        tabs.privacy.follow(&event);
        match event {
            Event::PageOpened { page, .. } if page.ownership() == Ownership::Own && tabs.in_use() >= MOST_TABS => {
                tabs.tell(Notice::PageError(format!("A new tab was closed again: a session has at most {MOST_TABS}.")));
                tokio::spawn(async move { page.close(Deadline::after(timeouts::tab_command())).await });
            }
            Event::PageOpened { page, .. } => tabs.add(page),
            Event::Page(id, PageEvent::Committed { frame, url })
                if let Some(tab) = tabs.index_of(&id).map(|index| tabs.list[index].clone())
                    && tab.page.ownership() != Ownership::Untouched
                    && let Err(refusal) =
                        self.policy.check_document(&url, tab.page.main_frame() == frame, &self.caller.get().files) =>
            {
                tabs.tell(Notice::Told(refusal.to_string()));
                tabs.record(&id, &PageEvent::Closed);
                // A tab of the browser's user only leaves the session.
                if tab.page.ownership() == Ownership::Own {
                    tokio::spawn(async move { tab.page.close(Deadline::after(timeouts::tab_command())).await });
                }
            }
            Event::Page(id, event) => {
                self.local_documents.lock().unwrap().follow(&id, &event);
                if let (Some(login), PageEvent::Committed { frame, url }) = (&self.login, &event)
                    && tabs.index_of(&id).is_some_and(|index| tabs.list[index].page.main_frame() == *frame)
                {
                    login.note_visit(url);
                }
                if let Some(index) = tabs.index_of(&id) {
                    self.dev.observe(&tabs.list[index], &event, &tabs.privacy);
                }
                if !tabs.record(&id, &event) {
                    return;
                }
            }
            Event::DownloadStarted { id, suggested_name, url } => {
                tabs.logs.note_download(&url);
                if url.starts_with("file:")
                    && let Err(refusal) = self.policy.check_document(&url, false, &self.caller.get().files)
                {
                    self.refuse_download(&id, refusal.cause.to_string());
                }
                tabs.start_download(id, suggested_name);
                self.is_downloading.send_replace(true);
            }
            Event::DownloadDoubted { id, doubt } => {
                self.download_notes.lock().unwrap().entry(id).or_insert(DownloadNote::Doubted(doubt));
            }
            Event::DownloadEnded { id, result } => {
                let (shared, name) =
                    (self.clone(), tabs.downloads.get(&id).map(|download| download.name.clone()).unwrap_or_default());
                tokio::task::spawn_blocking(move || {
                    let kept = shared.keep_download(&id, &name, result);
                    let mut tabs = shared.tabs.lock().unwrap();
                    tabs.end_download(&id, kept);
                    shared.is_downloading.send_replace(!tabs.downloads.is_empty());
                    drop(tabs);
                    shared.changed.send_replace(());
                });
            }
            Event::Disconnected(cause) => tabs.lose_browser(cause),
            _ => {}
        }
        drop(tabs);
        self.changed.send_replace(());
    }
}
