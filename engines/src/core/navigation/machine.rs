//! A page's frames and their navigations, as a state machine with no I/O, clock or lock.
//!
//! Browsers drop, repeat and reorder their events. Whatever comes in, a navigation has one start and then one ending, and
//! a document sends each of its load events once, in order.

use std::collections::HashMap;

use crate::{Error, Frame, FrameId, PageEvent};

/// Later navigations of a page have greater ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct NavigationId(pub u64);

/// A frame's attempt to load another document.
#[derive(Clone, Debug, Default)]
pub struct Navigation {
    pub id: NavigationId,
    pub frame: FrameId,
    /// The browser's own id for it, such as a loader id. WebKit and classic WebDriver have none.
    pub key: Option<String>,
    /// It has been asked for, and the browser has yet to begin.
    pub is_scheduled: bool,
    /// A newer one has started in its frame. It can still commit if it was about to, even after that one has been stopped.
    pub is_superseded: bool,
    pub url: Option<String>,
    /// The browser's id for its request, that request's status, and why it failed.
    pub request: Option<String>,
    pub status: Option<u16>,
    pub failure: Option<String>,
}

impl Navigation {
    pub fn has_key(&self, key: &str) -> bool {
        self.key.as_deref() == Some(key)
    }

    pub fn has_request(&self, request: &str) -> bool {
        self.request.as_deref() == Some(request)
    }

    /// Whether its answer could be a download.
    pub fn has_content(&self) -> bool {
        !matches!(self.status, None | Some(204 | 205))
    }
}

/// A document that a frame shows. `key` is that of its navigation; without one, the frame's newest is meant.
#[derive(Clone, Debug)]
pub struct Document {
    pub frame: FrameId,
    pub key: Option<String>,
    pub url: String,
}

/// How far a document has loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Committed,
    DomContentLoaded,
    Loaded,
}

/// What a back end has learnt. One about a navigation that has ended is ignored.
#[derive(Clone, Debug)]
pub enum Report {
    /// A frame, and its parent.
    Attached(FrameId, FrameId),
    Detached(FrameId),
    /// Starts a navigation, unless the frame has one.
    Scheduled(FrameId),
    /// With the browser's key, and the URL. Without a key, it continues a navigation that has sent no request yet.
    Started(FrameId, Option<String>, Option<String>),
    /// With the request's id and URL. It comes again for each redirect.
    Requested(NavigationId, String, String),
    Answered(NavigationId, u16),
    /// The navigation goes on, until an error page or a download ends it.
    RequestFailed(NavigationId, String),
    /// The navigation brings no document: it failed, or (`None`) was stopped or had no content.
    Stopped(NavigationId, Option<Error>),
    BecameDownload(NavigationId),
    /// It need not have had a start: Chromium commits a new frame's blank document, which is no navigation.
    Committed(Document),
    /// A document that was there before us. It keeps the frames that are known in it.
    Found(Document),
    /// The browser's own page has replaced the document, under this URL if one is known. It sends no events.
    ErrorPage(FrameId, Option<String>),
    /// With the key of the document's navigation, if the browser names it.
    Progressed(FrameId, Option<String>, Stage),
    UrlChanged(FrameId, String),
    /// Corrects a frame's URL, with no event.
    UrlRead(FrameId, String),
}

#[derive(Clone, Debug)]
pub enum Ending {
    Committed,
    Download,
    Failed(Error),
    /// It was stopped, had no content, or lost its frame or its place to another.
    Aborted,
}

/// `Started` and `Ended` come after the events that tell of them.
#[derive(Clone, Debug)]
pub enum Output {
    Event(PageEvent),
    Started(Navigation),
    Ended(Navigation, Ending),
}

/// What a frame shows once its first, blank document has gone.
enum Shown {
    ErrorPage,
    Document { key: Option<String>, request: Option<String>, stage: Stage },
}

#[derive(Default)]
pub struct Navigations {
    /// Parents come before their children.
    frames: Vec<Frame>,
    /// Oldest first, and at most two for a frame. WebKit navigates a frame before it names that frame's parent.
    pending: Vec<Navigation>,
    shown: HashMap<FrameId, Shown>,
    last_id: NavigationId,
    outputs: Vec<Output>,
}

impl Navigations {
    pub fn new(main_frame: FrameId) -> Self {
        Self { frames: vec![blank_frame(main_frame, None)], ..Self::default() }
    }

    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    pub fn frame(&self, id: &FrameId) -> Option<&Frame> {
        self.frames.iter().find(|frame| frame.id == *id)
    }

    /// The newest navigation that has not ended and that `matches`.
    pub fn find(&self, matches: impl Fn(&Navigation) -> bool) -> Option<Navigation> {
        self.pending.iter().rfind(|navigation| matches(navigation)).cloned()
    }

    pub fn current(&self, frame: &FrameId) -> Option<Navigation> {
        self.find(|navigation| navigation.frame == *frame && !navigation.is_superseded)
    }

    /// `None` for a frame's first, blank document and for an error page.
    pub fn stage(&self, frame: &FrameId) -> Option<Stage> {
        if let Shown::Document { stage, .. } = self.shown.get(frame)? { Some(*stage) } else { None }
    }

    pub fn shows_error_page(&self, frame: &FrameId) -> bool {
        matches!(self.shown.get(frame), Some(Shown::ErrorPage))
    }

    /// The frame whose document came by this request.
    pub fn frame_loaded_by(&self, id: &str) -> Option<FrameId> {
        let came_by_it = |shown: &Shown| matches!(shown, Shown::Document { request: Some(its), .. } if its == id);
        self.shown.iter().find(|(_, shown)| came_by_it(shown)).map(|(frame, _)| frame.clone())
    }

    fn shows(&self, frame: &FrameId, wanted: &Option<String>) -> bool {
        matches!(self.shown.get(frame), Some(Shown::Document { key, .. }) if key.is_some() && key == wanted)
    }

    pub fn apply(&mut self, report: Report) -> Vec<Output> {
        match report {
            Report::Attached(frame, _) if self.frame(&frame).is_some() => {}
            Report::Attached(frame, parent) => self.frames.push(blank_frame(frame, Some(parent))),
            Report::Detached(frame) => self.detach(frame),
            Report::Scheduled(frame) if self.current(&frame).is_some() => {}
            Report::Scheduled(frame) => self.supersede(Navigation { frame, is_scheduled: true, ..Default::default() }),
            Report::Started(frame, key, url) => self.start(frame, key, url),
            Report::Requested(id, request, url) => {
                self.update(id, |it| (it.is_scheduled, it.request, it.url) = (false, Some(request), Some(url)));
            }
            Report::Answered(id, status) => self.update(id, |it| it.status = Some(status)),
            Report::RequestFailed(id, failure) => self.update(id, |it| it.failure = Some(failure)),
            Report::Stopped(id, error) => self.stop(id, error.map_or(Ending::Aborted, Ending::Failed)),
            Report::BecameDownload(id) => self.stop(id, Ending::Download),
            Report::Committed(document) => {
                self.detach_children(&document.frame);
                self.commit(document);
            }
            Report::Found(document) if self.shows(&document.frame, &document.key) => {}
            Report::Found(document) => self.commit(document),
            Report::ErrorPage(frame, url) => {
                self.detach_children(&frame);
                url.inspect(|url| self.set_url(&frame, url));
                self.shown.insert(frame, Shown::ErrorPage);
            }
            Report::Progressed(frame, key, _) if key.is_some() && !self.shows(&frame, &key) => {}
            Report::Progressed(frame, _, stage) => self.progress(frame, stage),
            Report::UrlChanged(frame, url) => {
                self.set_url(&frame, &url);
                self.emit(PageEvent::UrlChanged { frame, url });
            }
            Report::UrlRead(frame, url) => self.set_url(&frame, &url),
        }
        std::mem::take(&mut self.outputs)
    }

    fn emit(&mut self, event: PageEvent) {
        self.outputs.push(Output::Event(event));
    }

    fn update(&mut self, id: NavigationId, change: impl FnOnce(&mut Navigation)) {
        self.pending.iter_mut().find(|navigation| navigation.id == id).map(change);
    }

    fn set_url(&mut self, frame: &FrameId, url: &str) {
        self.frames.iter_mut().filter(|known| known.id == *frame).for_each(|known| url.clone_into(&mut known.url));
    }

    fn start(&mut self, frame: FrameId, key: Option<String>, url: Option<String>) {
        match self.named(&frame, &key).filter(|same| key.is_some() || same.request.is_none()) {
            Some(same) => self.update(same.id, |same| same.is_scheduled = false),
            None if self.shows(&frame, &key) => {}
            None => self.supersede(Navigation { frame, key, url, ..Navigation::default() }),
        }
    }

    fn supersede(&mut self, mut new: Navigation) {
        self.abort(|other| other.frame == new.frame && other.is_superseded);
        self.pending.iter_mut().filter(|other| other.frame == new.frame).for_each(|other| other.is_superseded = true);
        self.last_id.0 += 1;
        new.id = self.last_id;
        self.emit(PageEvent::NavigationStarted { frame: new.frame.clone() });
        self.outputs.push(Output::Started(new.clone()));
        self.pending.push(new);
    }

    /// Ends navigations with no event.
    fn abort(&mut self, matches: impl Fn(&Navigation) -> bool) {
        let aborted = self.pending.extract_if(.., |navigation| matches(navigation));
        self.outputs.extend(aborted.map(|navigation| Output::Ended(navigation, Ending::Aborted)));
    }

    fn stop(&mut self, id: NavigationId, ending: Ending) {
        let Some(navigation) = self.find(|navigation| navigation.id == id) else { return };
        if !navigation.is_superseded {
            let error = if let Ending::Failed(error) = &ending { Some(error.clone()) } else { None };
            self.emit(PageEvent::NavigationEnded { frame: navigation.frame.clone(), error });
        }
        self.finish(navigation, ending);
    }

    fn finish(&mut self, navigation: Navigation, ending: Ending) {
        self.pending.retain(|other| other.id != navigation.id);
        self.outputs.push(Output::Ended(navigation, ending));
    }

    /// The navigation with this key, or without one the frame's newest.
    fn named(&self, frame: &FrameId, key: &Option<String>) -> Option<Navigation> {
        match key {
            Some(key) => self.find(|navigation| navigation.frame == *frame && navigation.has_key(key)),
            None => self.current(frame),
        }
    }

    fn commit(&mut self, Document { frame, key, url }: Document) {
        let navigation = self.named(&frame, &key);
        let (id, request) = navigation.clone().map(|it| (it.id, it.request)).unzip();
        self.abort(|other| other.frame == frame && other.is_superseded && Some(other.id) != id);
        self.shown.insert(frame.clone(), Shown::Document { key, request: request.flatten(), stage: Stage::Committed });
        self.set_url(&frame, &url);
        self.emit(PageEvent::Committed { frame: frame.clone(), url });
        // Readers of events take a commit for the end of the frame's newest navigation.
        if self.current(&frame).is_some_and(|newer| Some(newer.id) != id) {
            self.emit(PageEvent::NavigationStarted { frame });
        }
        navigation.into_iter().for_each(|navigation| self.finish(navigation, Ending::Committed));
    }

    fn progress(&mut self, frame: FrameId, reached: Stage) {
        let Some(Shown::Document { stage, .. }) = self.shown.get_mut(&frame) else { return };
        let before = std::mem::replace(stage, reached.max(*stage));
        // WebKit may report the load before the end of parsing.
        if before < Stage::DomContentLoaded && reached >= Stage::DomContentLoaded {
            self.emit(PageEvent::DomContentLoaded { frame: frame.clone() });
        }
        if before < Stage::Loaded && reached == Stage::Loaded {
            self.emit(PageEvent::Loaded { frame });
        }
    }

    fn detach(&mut self, frame: FrameId) {
        self.current(&frame).inspect(|navigation| self.stop(navigation.id, Ending::Aborted));
        self.abort(|other| other.frame == frame);
        self.shown.remove(&frame);
        if self.frames.extract_if(.., |known| known.id == frame).count() > 0 {
            self.detach_children(&frame);
            self.emit(PageEvent::FrameDetached { frame });
        }
    }

    /// Innermost first.
    fn detach_children(&mut self, frame: &FrameId) {
        while let Some(child) = self.frames.iter().rfind(|child| child.parent.as_ref() == Some(frame)) {
            self.detach(child.id.clone());
        }
    }
}

fn blank_frame(id: FrameId, parent: Option<FrameId>) -> Frame {
    Frame { id, parent, url: "about:blank".into() }
}
