//! What a context's events add up to: its tabs, its logs, and the news that the next reply will carry.

use std::{collections::HashMap, sync::Arc};

use engines::{Error as EngineError, Page, PageEvent, PageId, ResourceKind};

use super::{Privacy, Saved, logs::Logs};
use crate::{
    hint::Hint,
    page::{ContextEvent, Tab, TabSettings, is_withheld, text::brief},
    timeouts,
};

/// Of each kind that a page can make without end, a reply tells this many and counts the rest.
const MOST_NEWS_OF_A_KIND: usize = 3;
const MOST_NEWS: usize = 50;

#[derive(Debug)]
pub enum Notice {
    Told(String),
    PageError(String),
    FailedFetch(String),
    NavigationFailed { url: String, error: EngineError },
}

pub struct Download {
    pub name: String,
    /// A reply has said that it goes on, so no other waits for it.
    pub reported: bool,
}

pub struct Tabs {
    settings: TabSettings,
    pub(super) privacy: Arc<Privacy>,
    /// A remote one, for the log.
    user: Option<String>,
    pub list: Vec<Arc<Tab>>,
    pub current: usize,
    /// Tabs that no reply has mentioned yet.
    pub unannounced: Vec<PageId>,
    pub logs: Logs,
    pub notices: Vec<Notice>,
    pub untold_news: usize,
    /// Those that are unfinished.
    pub downloads: HashMap<String, Download>,
    /// Why the browser went, if it did.
    pub lost: Option<String>,
    /// The URL of the tab that was last current when it went.
    pub last_url: Option<String>,
}

impl Tabs {
    pub fn new(settings: TabSettings, privacy: Arc<Privacy>, user: Option<String>) -> Self {
        Self {
            settings,
            privacy,
            user,
            list: Vec::new(),
            current: 0,
            unannounced: Vec::new(),
            logs: Logs::default(),
            notices: Vec::new(),
            untold_news: 0,
            downloads: HashMap::new(),
            lost: None,
            last_url: None,
        }
    }

    pub fn index_of(&self, id: &PageId) -> Option<usize> {
        self.list.iter().position(|tab| tab.page.id() == id)
    }

    /// How many there are, less those of the browser's user that were never worked in.
    pub fn in_use(&self) -> usize {
        self.list.iter().filter(|tab| tab.page.ownership() != engines::Ownership::Untouched).count()
    }

    pub fn current(&self) -> Option<Arc<Tab>> {
        self.list.get(self.current).cloned()
    }

    /// The tab with a dialog, the current one first. Tabs of one site can share a thread, which a dialog stops.
    pub fn with_dialog(&self) -> Option<(usize, Arc<Tab>)> {
        let mut indexes = std::iter::once(self.current).chain(0..self.list.len());
        indexes.find_map(|index| Some((index, self.list.get(index).filter(|tab| tab.dialog().is_some())?.clone())))
    }

    pub fn tell(&mut self, notices: Notice) {
        let same_kind =
            self.notices.iter().filter(|told| std::mem::discriminant(*told) == std::mem::discriminant(&notices));
        let most = if let Notice::Told(_) = notices { MOST_NEWS } else { MOST_NEWS_OF_A_KIND };
        if same_kind.count() < most { self.notices.push(notices) } else { self.untold_news += 1 }
    }

    pub fn add(&mut self, page: Arc<dyn Page>) {
        self.record_context_event(ContextEvent::NewTab);
        self.unannounced.push(page.id().clone());
        self.list.push(Arc::new(Tab::new(page, self.settings.clone())));
    }

    /// Takes a tab off the list without a word. Returns the index that it had.
    pub fn remove(&mut self, id: &PageId) -> Option<usize> {
        let index = self.index_of(id)?;
        let tab = self.list.remove(index);
        if index == self.current {
            self.last_url = Some(tab.url());
        }
        self.unannounced.retain(|page| page != id);
        if index <= self.current {
            self.current = self.current.saturating_sub(1);
        }
        Some(index)
    }

    pub fn start_download(&mut self, id: String, suggested_name: String) {
        self.record_context_event(ContextEvent::Download);
        self.downloads.insert(id, Download { name: suggested_name, reported: false });
    }

    pub fn end_download(&mut self, id: &str, result: Result<Saved, String>) {
        let name = brief(&self.downloads.remove(id).map(|download| download.name).unwrap_or_default(), 100);
        let line = match &result {
            Ok(saved) => format!("Downloaded {saved}"),
            Err(cause) => format!("The download of {name} failed: {}", brief(cause, 200)),
        };
        let whose = self.user.as_ref().map(|user| format!("user={user} ")).unwrap_or_default();
        tracing::info!("{whose}{}", self.privacy.redact(&line));
        self.tell(Notice::Told(line + &result.map(|saved| saved.note_line()).unwrap_or_default()));
    }

    pub fn lose_browser(&mut self, cause: String) {
        self.list.iter().for_each(|tab| tab.record_end(EngineError::Disconnected(cause.clone())));
        self.last_url = self.current().map(|tab| tab.url()).or(self.last_url.take());
        for id in self.downloads.keys().cloned().collect::<Vec<_>>() {
            self.end_download(&id, Err(format!("the browser is gone: {cause}")));
        }
        self.lost.get_or_insert(cause);
    }

    fn record_context_event(&self, event: ContextEvent) {
        self.list.iter().for_each(|tab| tab.record_context_event(event));
    }

    /// Returns whether anybody may be waiting for this.
    pub fn record(&mut self, id: &PageId, event: &PageEvent) -> bool {
        let Some(index) = self.index_of(id) else { return false };
        let tab = self.list[index].clone();
        tab.record(event);
        let is_main = |frame: &engines::FrameId| *frame == tab.page.main_frame();
        match &*self.privacy.censor(event) {
            PageEvent::Closed => self.record_closing(id, index),
            PageEvent::NavigationStarted { frame } | PageEvent::UrlChanged { frame, .. } if is_main(frame) => {
                self.record_context_event(ContextEvent::TabMoved(index));
            }
            PageEvent::DialogOpened(_) => self.record_context_event(ContextEvent::Dialog),
            // The tab's own remark tells of it, but not of where a person has been.
            PageEvent::NavigationEnded { error: Some(error), .. }
                if is_withheld(error) && self.privacy.is_handed_over() =>
            {
                tab.take_remarks();
            }
            PageEvent::NavigationEnded { error: Some(error), .. } if is_withheld(error) => {}
            // Requests from before may still end.
            PageEvent::Console { .. }
            | PageEvent::UncaughtError { .. }
            | PageEvent::Request(_)
            | PageEvent::NavigationEnded { .. }
            | PageEvent::FileChooser { .. }
                if self.privacy.is_handed_over() => {}
            PageEvent::Console { level, text } => self.logs.log(*level, text),
            PageEvent::UncaughtError { text, place } => {
                self.logs.log_uncaught(text, place.as_deref());
                self.tell(Notice::PageError(brief(text, 200)));
            }
            PageEvent::Request(request) => {
                let is_confidential = self.privacy.was_filled(&request.url) || self.privacy.was_filled(&tab.url());
                self.logs.log_request(id, request, is_confidential);
            }
            PageEvent::Response(request, response) => {
                let Some(exchange) = self.logs.exchange(request) else { return false };
                exchange.set_response(response);
                let request = &exchange.request;
                let line = || {
                    format!("HTTP {} for {} {}", response.status, brief(&request.method, 20), brief(&request.url, 200))
                };
                let notices = match request.kind {
                    _ if response.status < 400 => return false,
                    ResourceKind::Document if request.frame.as_ref().is_some_and(is_main) => Notice::Told(line()),
                    ResourceKind::Fetch => Notice::FailedFetch(line()),
                    _ => return false,
                };
                self.tell(notices);
            }
            PageEvent::RequestEnded { id, failure } => {
                self.logs.exchange(id).into_iter().for_each(|exchange| exchange.set_failure(failure.as_deref()));
            }
            PageEvent::NavigationEnded { frame, error: Some(error) } if is_main(frame) => {
                self.tell(Notice::NavigationFailed { url: tab.requested_url(), error: error.clone() });
            }
            PageEvent::FileChooser { answered: false } => {
                self.tell(Notice::Told(format!(
                    "A file chooser opened and was dismissed. {}",
                    tab.word(Hint::UploadToOpener)
                )));
            }
            _ => {}
        }
        !matches!(event, PageEvent::Console { .. } | PageEvent::Request(_) | PageEvent::RequestEnded { .. })
    }

    fn record_closing(&mut self, id: &PageId, index: usize) {
        let (known, was_current) = (!self.unannounced.contains(id), index == self.current);
        let too_long = self.list[index].was_busy_too_long();
        self.remove(id);
        if too_long {
            let minutes = timeouts::busy_page().as_secs() / 60;
            self.tell(Notice::Told(format!(
                "The page in tab {index} was busy for {minutes} minutes, which is the limit."
            )));
        }
        if known {
            let now = if was_current && !self.list.is_empty() {
                format!(" Tab {} is now current.", self.current)
            } else {
                String::new()
            };
            self.tell(Notice::Told(format!("Tab {index} closed.{now}")));
        }
    }
}
