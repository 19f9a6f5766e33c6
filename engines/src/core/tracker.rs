//! What every back end keeps about a page: its frames, and who is waiting for which of its events.

use std::sync::Mutex;

use tokio::sync::oneshot;

use crate::{
    Deadline, Error, Event, EventSink, Frame, FrameId, Navigated, NavigationFailure, Ownership, PageEvent, PageId,
    Result, core::sync::lock,
};

/// What a [`Watch`] is shown.
#[derive(Clone, Copy)]
pub enum Seen<'a> {
    Event(&'a PageEvent),
    /// The main frame's navigation became a download.
    Download,
}

/// Returns whether it wants to see more.
type Watcher = Box<dyn FnMut(Result<Seen<'_>, &Error>) -> bool + Send>;

/// The way out for a page's events.
pub struct PageTracker {
    pub id: PageId,
    pub main_frame: FrameId,
    sink: EventSink,
    state: Mutex<State>,
}

struct State {
    /// Parents come before their children.
    frames: Vec<Frame>,
    watchers: Vec<Watcher>,
    ended: Option<Error>,
    ownership: Ownership,
}

impl State {
    /// Removes all that lies within `frame`, and returns it innermost first.
    fn remove_descendants(&mut self, frame: &FrameId) -> Vec<FrameId> {
        let mut removed = Vec::new();
        self.frames.retain(|other| {
            let within = other.parent.as_ref().is_some_and(|parent| parent == frame || removed.contains(parent));
            removed.extend(within.then(|| other.id.clone()));
            !within
        });
        removed.reverse();
        removed
    }
}

impl PageTracker {
    pub fn new(id: PageId, main_frame: FrameId, sink: EventSink) -> Self {
        let frames = vec![blank_frame(main_frame.clone(), None)];
        Self {
            id,
            main_frame,
            sink,
            state: Mutex::new(State { frames, watchers: Vec::new(), ended: None, ownership: Ownership::Own }),
        }
    }

    pub fn frames(&self) -> Vec<Frame> {
        lock(&self.state).frames.clone()
    }

    pub fn frame(&self, id: &FrameId) -> Option<Frame> {
        lock(&self.state).frames.iter().find(|known| known.id == *id).cloned()
    }

    pub fn ownership(&self) -> Ownership {
        lock(&self.state).ownership
    }

    pub fn set_ownership(&self, ownership: Ownership) {
        lock(&self.state).ownership = ownership;
    }

    pub fn has_frame(&self, frame: &FrameId) -> bool {
        lock(&self.state).frames.iter().any(|known| known.id == *frame)
    }

    /// Adds a frame, unless it is known.
    pub fn attach_frame(&self, frame: FrameId, parent: FrameId) {
        let frames = &mut lock(&self.state).frames;
        if frames.iter().all(|known| known.id != frame) {
            frames.push(blank_frame(frame, Some(parent)));
        }
    }

    /// Changes a frame's URL with no event.
    pub fn set_url(&self, frame: &FrameId, url: &str) {
        if let Some(known) = lock(&self.state).frames.iter_mut().find(|known| known.id == *frame) {
            url.clone_into(&mut known.url);
        }
    }

    /// Sends `FrameDetached` for all that lies within `frame`. `Committed` and `FrameDetached` do so themselves.
    pub fn detach_children(&self, frame: &FrameId) {
        let removed = lock(&self.state).remove_descendants(frame);
        removed.into_iter().for_each(|frame| self.publish(PageEvent::FrameDetached { frame }));
    }

    /// Updates the frames, calls the sink, then wakes the watches. Nothing follows `Closed`, and a frame detaches once.
    /// Hold no lock that the sink could need.
    pub fn emit(&self, event: PageEvent) {
        if matches!(self.ended(), Some(Error::PageClosed | Error::Disconnected(_))) {
            return;
        }
        match &event {
            PageEvent::Committed { frame, url } => {
                self.detach_children(frame);
                self.set_url(frame, url);
            }
            PageEvent::UrlChanged { frame, url } => self.set_url(frame, url),
            PageEvent::FrameDetached { frame } if !self.has_frame(frame) => return,
            PageEvent::FrameDetached { frame } => {
                self.detach_children(frame);
                lock(&self.state).frames.retain(|known| known.id != *frame);
            }
            _ => {}
        }
        self.publish(event);
    }

    /// Sends `Committed` for a document that was there before us, which keeps the frames that are known in it.
    pub fn emit_found(&self, frame: FrameId, url: String) {
        if self.ended().is_none() {
            self.set_url(&frame, &url);
            self.publish(PageEvent::Committed { frame, url });
        }
    }

    fn publish(&self, event: PageEvent) {
        if self.ownership() != Ownership::Untouched || matches!(event, PageEvent::Closed) {
            (self.sink)(Event::Page(self.id.clone(), event.clone()));
        }
        self.show(Seen::Event(&event));
        match event {
            PageEvent::Closed => self.end(Error::PageClosed),
            PageEvent::Crashed => self.end(Error::PageCrashed),
            _ => {}
        }
    }

    /// Ends the main frame's navigation as a download. Call it after sending `DownloadStarted`, in place of emitting
    /// `NavigationEnded`.
    pub fn navigation_became_download(&self) {
        let ended = PageEvent::NavigationEnded { frame: self.main_frame.clone(), error: None };
        (self.sink)(Event::Page(self.id.clone(), ended));
        self.show(Seen::Download);
    }

    fn show(&self, seen: Seen<'_>) {
        lock(&self.state).watchers.retain_mut(|watcher| watcher(Ok(seen)));
    }

    /// Fails all watches, now and later. `Closed` and `Crashed` do so themselves.
    pub fn end(&self, error: Error) {
        let mut state = lock(&self.state);
        for mut watcher in state.watchers.drain(..) {
            watcher(Err(&error));
        }
        state.ended = Some(error);
    }

    /// Why the page can no longer be used.
    pub fn ended(&self) -> Option<Error> {
        lock(&self.state).ended.clone()
    }

    /// Starts looking, now, for the first thing that `pick` accepts. `pick` must not call the tracker.
    pub fn watch<T: Send + 'static>(
        &self,
        what: &'static str,
        mut pick: impl FnMut(Seen<'_>) -> Option<Result<T>> + Send + 'static,
    ) -> Watch<T> {
        let (sender, receiver) = oneshot::channel();
        let mut sender = Some(sender);
        let mut watcher: Watcher = Box::new(move |seen| {
            let outcome = seen.map_or_else(|error| Some(Err(error.clone())), &mut pick);
            if let Some((outcome, sender)) = outcome.and_then(|outcome| Some((outcome, sender.take()?))) {
                let _ = sender.send(outcome);
            }
            sender.as_ref().is_some_and(|sender| !sender.is_closed())
        });
        let mut state = lock(&self.state);
        match &state.ended {
            Some(error) => _ = watcher(Err(error)),
            None => state.watchers.push(watcher),
        }
        Watch { what, receiver }
    }

    /// Starts looking for the outcome of a navigation of the main frame that is about to be asked for. What ends before
    /// the next `NavigationStarted` belongs to an earlier one.
    pub fn watch_navigation(&self) -> Watch<Navigated> {
        let (main, mut started) = (self.main_frame.clone(), false);
        self.watch("the navigation", move |seen| match seen {
            Seen::Event(PageEvent::NavigationStarted { frame }) if *frame == main => {
                started = true;
                None
            }
            Seen::Event(PageEvent::UrlChanged { frame, .. }) if *frame == main && !started => {
                Some(Ok(Navigated::SameDocument))
            }
            _ if !started => None,
            Seen::Download => Some(Ok(Navigated::Download)),
            Seen::Event(PageEvent::Committed { frame, .. }) if *frame == main => Some(Ok(Navigated::NewDocument)),
            Seen::Event(PageEvent::NavigationEnded { frame, error }) if *frame == main => {
                let aborted = Error::Navigation { cause: NavigationFailure::Aborted, detail: "no document".into() };
                Some(Err(error.clone().unwrap_or(aborted)))
            }
            Seen::Event(_) => None,
        })
    }

    /// The same for a step in history that moves only an inner frame.
    pub fn watch_inner_step(&self) -> Watch<Navigated> {
        let (main, mut started) = (self.main_frame.clone(), Vec::new());
        self.watch("the navigation", move |seen| {
            let has_moved = match seen {
                Seen::Event(PageEvent::NavigationStarted { frame }) => {
                    started.push(frame.clone());
                    false
                }
                Seen::Event(PageEvent::UrlChanged { frame, .. }) => *frame != main,
                Seen::Event(PageEvent::Committed { frame, .. } | PageEvent::NavigationEnded { frame, .. }) => {
                    started.contains(frame)
                }
                _ => false,
            };
            (has_moved && !started.contains(&main)).then_some(Ok(Navigated::SameDocument))
        })
    }
}

fn blank_frame(id: FrameId, parent: Option<FrameId>) -> Frame {
    Frame { id, parent, url: "about:blank".into() }
}

/// Something that a page is expected to do.
#[must_use]
pub struct Watch<T> {
    what: &'static str,
    receiver: oneshot::Receiver<Result<T>>,
}

impl<T> Watch<T> {
    pub async fn wait(self, deadline: Deadline) -> Result<T> {
        deadline.run(self.what, async { self.receiver.await.unwrap_or(Err(Error::PageClosed)) }).await
    }
}
