//! What a tab is doing, as far as its events tell.

use std::collections::HashMap;

use engines::{Dialog, Error, FrameId, NavigationFailure, PageEvent, RequestId, ResourceKind};
use tokio::time::Instant;

use super::history::History;
use crate::timeouts;

/// What a page may cause outside its tab.
#[derive(Clone, Copy, Debug)]
pub enum ContextEvent {
    NewTab,
    Download,
    /// The tab with this index began to navigate.
    TabMoved(usize),
    /// It holds up every tab that shares its thread.
    Dialog,
}

#[derive(Debug, Default)]
struct FrameLoad {
    navigating_since: Option<Instant>,
    committed: Option<Instant>,
    parsed: Option<Instant>,
    loaded: bool,
    /// The frame holds the browser's own error page.
    failed: bool,
    /// Its last request for a document was a POST.
    posting: bool,
    /// The document that it holds came from a POST.
    posted: bool,
}

#[derive(Debug, Default)]
pub struct Activity {
    main: FrameId,
    frames: HashMap<FrameId, FrameLoad>,
    /// Unfinished requests, with their start where the page can't go on without them.
    requests: HashMap<RequestId, Option<Instant>>,
    /// When the last such request ended, of those that the document's `load` did not wait for.
    last_late_part: Option<Instant>,
    /// Counts the main frame's documents.
    pub document: u64,
    /// Counts what begins to load in any frame: documents, scripts and style sheets.
    pub loads: u64,
    /// The last URL that the main frame asked for.
    pub requested_url: String,
    /// The tab holds the browser's own error page, which differs on each engine.
    pub shows_error: bool,
    pub last_request: Option<Instant>,
    pub last_navigation: Option<Instant>,
    pub last_popup_or_download: Option<Instant>,
    pub last_download: Option<Instant>,
    pub last_moved_tab: Option<(Instant, usize)>,
    pub last_answered_chooser: Option<Instant>,
    pub history: History,
    /// Since when the page has left a call unanswered.
    pub busy_since: Option<Instant>,
    pub busy_too_long: bool,
    pub dialog: Option<Dialog>,
    pub ended: Option<Error>,
}

/// Whether loading keeps a reply waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LoadWait {
    No,
    Until(Instant),
    /// There is no document to show yet.
    Indefinitely,
}

impl Activity {
    pub fn new(main: FrameId) -> Self {
        Self { main, last_request: Some(Instant::now()), ..Self::default() }
    }

    /// Returns whether anything changed.
    pub fn record(&mut self, event: &PageEvent) -> bool {
        let now = Instant::now();
        match event {
            PageEvent::NavigationStarted { frame } => {
                self.load_of(frame).navigating_since = Some(now);
                self.last_navigation = Some(now);
                self.loads += 1;
            }
            PageEvent::Committed { frame, url } => {
                let posted = self.load_of(frame).posting;
                if *frame == self.main {
                    self.replace_document(url, false);
                } else if self.is_loaded() && self.committed(frame).is_some() {
                    self.history.moved_within();
                }
                *self.load_of(frame) = FrameLoad { committed: Some(now), posted, ..FrameLoad::default() };
                self.loads += 1;
            }
            PageEvent::NavigationEnded { frame, error } => {
                let leaves_page =
                    |error: &Error| !matches!(error, Error::Navigation { cause: NavigationFailure::Aborted, .. });
                let failed = error.as_ref().is_some_and(leaves_page);
                let load = self.load_of(frame);
                load.navigating_since = None;
                load.failed |= failed;
                if failed && *frame == self.main {
                    self.replace_document(&self.requested_url.clone(), true);
                }
            }
            PageEvent::UrlChanged { .. } => {
                self.history.moved_within();
                self.last_navigation = Some(now);
            }
            PageEvent::DomContentLoaded { frame } => self.load_of(frame).parsed = Some(now),
            PageEvent::Loaded { frame } => {
                let load = self.load_of(frame);
                load.parsed.get_or_insert(now);
                load.loaded = true;
            }
            PageEvent::FrameDetached { frame } => drop(self.frames.remove(frame)),
            PageEvent::Request(request) => {
                if let (ResourceKind::Document, Some(frame)) = (request.kind, &request.frame) {
                    self.load_of(frame).posting = request.method == "POST";
                    if *frame == self.main {
                        self.requested_url.clone_from(&request.url);
                        self.history.requested(request);
                    }
                }
                let needed = matches!(request.kind, ResourceKind::Script | ResourceKind::Stylesheet);
                self.loads += u64::from(needed);
                self.requests.insert(request.id.clone(), needed.then_some(now));
                self.last_request = Some(now);
            }
            PageEvent::Response(id, response) => {
                self.history.answered(id, response.status);
                return false;
            }
            PageEvent::RequestEnded { id, failure } => {
                if failure.is_some() {
                    self.history.failed(id);
                }
                if self.requests.remove(id).flatten().is_some() && self.is_loaded() {
                    self.last_late_part = Some(now);
                }
                self.last_request = Some(now);
            }
            PageEvent::DialogOpened(dialog) => self.dialog = Some(dialog.clone()),
            PageEvent::DialogClosed => self.dialog = None,
            PageEvent::FileChooser { answered: true } => self.last_answered_chooser = Some(now),
            PageEvent::Crashed => self.end(Error::PageCrashed),
            PageEvent::Closed => self.end(Error::PageClosed),
            _ => return false,
        }
        true
    }

    pub fn record_context_event(&mut self, event: ContextEvent) {
        let now = Instant::now();
        match event {
            ContextEvent::NewTab => self.last_popup_or_download = Some(now),
            ContextEvent::Download => (self.last_popup_or_download, self.last_download) = (Some(now), Some(now)),
            ContextEvent::TabMoved(index) => self.last_moved_tab = Some((now, index)),
            ContextEvent::Dialog => self.busy_since = None,
        }
    }

    pub fn end(&mut self, cause: Error) {
        (self.dialog, self.busy_since) = (None, None);
        self.ended.get_or_insert(cause);
    }

    fn replace_document(&mut self, url: &str, is_error_page: bool) {
        self.history.committed(url);
        self.frames.clear();
        self.requests.clear();
        (self.document, self.busy_since, self.shows_error) = (self.document + 1, None, is_error_page);
    }

    fn load_of(&mut self, frame: &FrameId) -> &mut FrameLoad {
        self.frames.entry(frame.clone()).or_default()
    }

    /// The main frame is waiting for another document. Some engines answer no call meanwhile.
    pub fn is_navigating(&self) -> bool {
        self.frames.get(&self.main).is_some_and(|load| load.navigating_since.is_some())
    }

    pub fn is_parsed(&self) -> bool {
        !self.is_navigating()
            && self.frames.get(&self.main).is_none_or(|load| load.committed.is_none() || load.parsed.is_some())
    }

    pub fn is_loaded(&self) -> bool {
        !self.is_navigating() && self.frames.get(&self.main).is_none_or(|load| load.committed.is_none() || load.loaded)
    }

    pub fn unfinished_requests(&self) -> usize {
        self.requests.len()
    }

    pub fn has_failed(&self, frame: &FrameId) -> bool {
        self.frames.get(frame).is_some_and(|load| load.failed)
    }

    pub fn came_by_post(&self, frame: &FrameId) -> bool {
        self.frames.get(frame).is_some_and(|load| load.posted)
    }

    pub fn committed(&self, frame: &FrameId) -> Option<Instant> {
        self.frames.get(frame)?.committed
    }

    /// How long a reply waits for the loading that has begun since `start`.
    pub fn load_wait(&self, start: Instant) -> LoadWait {
        let frames = self.frames.iter().map(|(frame, load)| {
            let committed = load.committed.filter(|&at| at >= start);
            match (*frame == self.main, load.navigating_since, committed, load.parsed) {
                (true, Some(_), ..) | (true, _, Some(_), None) => LoadWait::Indefinitely,
                (true, _, Some(_), Some(parsed)) if !load.loaded => LoadWait::Until(parsed + timeouts::load_event()),
                (false, Some(since), ..) if since >= start => LoadWait::Until(since + timeouts::subresource()),
                (false, _, Some(since), None) => LoadWait::Until(since + timeouts::subresource()),
                _ => LoadWait::No,
            }
        });
        let parts = self.requests.values().flatten().filter(|&&since| since >= start);
        let arrived =
            self.last_late_part.filter(|&at| at >= start).map(|at| LoadWait::Until(at + timeouts::after_subresource()));
        let waits = frames.chain(parts.map(|&since| LoadWait::Until(since + timeouts::subresource()))).chain(arrived);
        waits.max().filter(|wait| *wait > LoadWait::Until(Instant::now())).unwrap_or(LoadWait::No)
    }
}
