//! Runs a page's navigation machine, sends the page's events, and wakes those who wait for them.

use std::sync::{Arc, Mutex};

use tokio::sync::{SetOnce, oneshot, watch};

use super::{
    navigation::{Navigation, NavigationId, Navigations, Output, Report, outcome},
    sync::lock,
};
use crate::{
    Deadline, Dialog, Error, Event, EventSink, Frame, FrameId, Navigated, Ownership, PageEvent, PageId, Result,
    timeouts,
};

/// Which event is awaited, and whom to tell.
type Watcher = (Box<dyn Fn(&PageEvent) -> bool + Send>, oneshot::Sender<Result<()>>);

/// The way out for a page's events.
pub struct PageTracker {
    pub id: PageId,
    pub main_frame: FrameId,
    /// Set once the page has closed or lost its browser. Unlike the watches, it outlasts a crash.
    pub gone: SetOnce<Error>,
    sink: EventSink,
    navigations: Mutex<Navigations>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    watchers: Vec<Watcher>,
    logs: Vec<watch::Sender<Log>>,
    ended: Option<Error>,
    ownership: Ownership,
    dialog: Option<Dialog>,
}

impl PageTracker {
    pub fn new(id: PageId, main_frame: FrameId, sink: EventSink) -> Arc<Self> {
        let navigations = Mutex::new(Navigations::new(main_frame.clone()));
        Arc::new(Self { id, main_frame, gone: SetOnce::new(), sink, navigations, state: Mutex::default() })
    }

    /// `question` must not call the tracker.
    pub fn read<T>(&self, question: impl FnOnce(&Navigations) -> T) -> T {
        question(&lock(&self.navigations))
    }

    pub fn frames(&self) -> Vec<Frame> {
        lock(&self.navigations).frames().to_vec()
    }

    pub fn frame(&self, id: &FrameId) -> Option<Frame> {
        lock(&self.navigations).frame(id).cloned()
    }

    pub fn has_frame(&self, id: &FrameId) -> bool {
        lock(&self.navigations).frame(id).is_some()
    }

    /// The frame's newest navigation, until that ends.
    pub fn navigation(&self, frame: &FrameId) -> Option<Navigation> {
        lock(&self.navigations).current(frame)
    }

    pub fn ownership(&self) -> Ownership {
        lock(&self.state).ownership
    }

    pub fn set_ownership(&self, ownership: Ownership) {
        lock(&self.state).ownership = ownership;
    }

    pub fn dialog(&self) -> Option<Dialog> {
        lock(&self.state).dialog.clone()
    }

    pub fn dialog_opened(&self, dialog: Dialog) {
        lock(&self.state).dialog = Some(dialog.clone());
        self.emit(PageEvent::DialogOpened(dialog));
    }

    pub fn dialog_closed(&self) {
        let was_open = lock(&self.state).dialog.take();
        was_open.inspect(|_| self.emit(PageEvent::DialogClosed));
    }

    /// Feeds the machine, and sends the events that come out. Hold no lock that the sink could need.
    pub fn report(&self, report: Report) {
        let outputs = lock(&self.navigations).apply(report);
        for output in outputs {
            if let Output::Event(event) = &output {
                self.emit(event.clone());
            }
            // Only now: a caller that waits on another thread relies on having had the events.
            let logs = &mut lock(&self.state).logs;
            logs.retain(|log| !log.is_closed());
            logs.iter().for_each(|log| log.send_modify(|log| log.outputs.push(output.clone())));
        }
    }

    /// Ends the frame's navigation, if it has one, without a document.
    pub fn stop_navigation(&self, frame: &FrameId, error: Option<Error>) {
        if let Some(navigation) = self.navigation(frame) {
            self.report(Report::Stopped(navigation.id, error));
        }
    }

    /// Chromium announces a download some time after it has dropped the navigation, and never says that none will be.
    pub fn stop_unless_download(self: &Arc<Self>, navigation: NavigationId) {
        let tracker = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(timeouts::download_notice()).await;
            tracker.report(Report::Stopped(navigation, None));
        });
    }

    /// Calls the sink, then wakes the watches. Nothing follows `Closed`. Hold no lock that the sink could need.
    /// Events about frames and navigations come from [`Self::report`] alone.
    pub fn emit(&self, event: PageEvent) {
        if matches!(self.ended(), Some(Error::PageClosed | Error::Disconnected(_))) {
            return;
        }
        if self.ownership() != Ownership::Untouched || matches!(event, PageEvent::Closed) {
            (self.sink)(Event::Page(self.id.clone(), event.clone()));
        }
        let is_over = |(matches, sender): &mut Watcher| sender.is_closed() || matches(&event);
        lock(&self.state).watchers.extract_if(.., is_over).for_each(|(_, sender)| _ = sender.send(Ok(())));
        match event {
            PageEvent::Closed => self.end(Error::PageClosed),
            PageEvent::Crashed => self.end(Error::PageCrashed),
            _ => {}
        }
    }

    /// Fails all watches, now and later. `Closed` and `Crashed` do so themselves.
    pub fn end(&self, error: Error) {
        let mut state = lock(&self.state);
        state.watchers.drain(..).for_each(|(_, sender)| _ = sender.send(Err(error.clone())));
        state.logs.drain(..).for_each(|log| log.send_modify(|log| log.ended = Some(error.clone())));
        state.ended = Some(error.clone());
        if !matches!(error, Error::PageCrashed) {
            let _ = self.gone.set(error);
        }
    }

    /// Why the page can no longer be used.
    pub fn ended(&self) -> Option<Error> {
        lock(&self.state).ended.clone()
    }

    /// Starts looking, now, for the first event that `matches`, which must not call the tracker.
    pub fn watch(&self, what: &'static str, matches: impl Fn(&PageEvent) -> bool + Send + 'static) -> Watch {
        let (sender, receiver) = oneshot::channel();
        let mut state = lock(&self.state);
        match &state.ended {
            Some(error) => _ = sender.send(Err(error.clone())),
            None => state.watchers.push((Box::new(matches), sender)),
        }
        Watch { what, receiver }
    }

    /// Call it before asking the browser for a navigation, whose events may come before the reply.
    pub fn watch_navigation(&self) -> NavigationWatch {
        let mut state = lock(&self.state);
        let (sender, log) = watch::channel(Log { outputs: Vec::new(), ended: state.ended.clone() });
        state.logs.push(sender);
        NavigationWatch { main_frame: self.main_frame.clone(), log }
    }
}

/// Writes the methods of [`crate::Page`] that a page's field `tracker` answers.
macro_rules! tracker_methods {
    () => {
        fn id(&self) -> &$crate::PageId {
            &self.tracker.id
        }

        fn main_frame(&self) -> $crate::FrameId {
            self.tracker.main_frame.clone()
        }

        fn frames(&self) -> Vec<$crate::Frame> {
            self.tracker.frames()
        }

        fn ownership(&self) -> $crate::Ownership {
            self.tracker.ownership()
        }
    };
}
pub(crate) use tracker_methods;

/// An event that a page is expected to send.
#[must_use]
pub struct Watch {
    what: &'static str,
    receiver: oneshot::Receiver<Result<()>>,
}

impl Watch {
    pub async fn wait(self, deadline: Deadline) -> Result<()> {
        deadline.run(self.what, async { self.receiver.await.unwrap_or(Err(Error::PageClosed)) }).await
    }
}

struct Log {
    outputs: Vec<Output>,
    ended: Option<Error>,
}

/// The machine's outputs since the watch began, to read with the functions of [`outcome`].
#[must_use]
pub struct NavigationWatch {
    main_frame: FrameId,
    log: watch::Receiver<Log>,
}

impl NavigationWatch {
    pub fn so_far<T>(&self, read: impl FnOnce(&[Output]) -> T) -> T {
        read(&self.log.borrow().outputs)
    }

    /// Waits until `read`, which is also given the main frame, has an answer, or the page ends.
    pub async fn until<T>(
        &self,
        read: impl Fn(&[Output], &FrameId) -> Option<Result<T>>,
        deadline: Deadline,
    ) -> Result<T> {
        let answer = |log: &Log| read(&log.outputs, &self.main_frame).or(log.ended.clone().map(Err));
        let mut log = self.log.clone();
        let answered = async { log.wait_for(|log| answer(log).is_some()).await.ok().and_then(|log| answer(&log)) };
        deadline.run("the navigation", async { answered.await.unwrap_or(Err(Error::PageClosed)) }).await
    }

    pub async fn outcome(&self, deadline: Deadline) -> Result<Navigated> {
        self.until(outcome::of_next, deadline).await
    }
}

#[cfg(test)]
mod tests {
    use std::sync::OnceLock;

    use super::*;
    use crate::core::navigation::Document;

    #[test]
    fn an_outcome_is_known_only_after_its_event_has_been_delivered() {
        let (main, key, id) = (FrameId("main".into()), Some("key".to_owned()), NavigationId(1));
        let commit = Report::Committed(Document { frame: main.clone(), key: key.clone(), url: "url".into() });
        for ending in
            [commit, Report::Stopped(id, Some(Error::NoHistory)), Report::Stopped(id, None), Report::BecameDownload(id)]
        {
            let (watch, seen) = (Arc::<OnceLock<NavigationWatch>>::default(), Arc::<Mutex<Vec<_>>>::default());
            let is_known = move |watch: &OnceLock<NavigationWatch>| {
                watch.wait().so_far(|log| outcome::ending_of(log, "key").is_some())
            };
            let (watched, noted) = (watch.clone(), seen.clone());
            let sink = Arc::new(move |_| lock(&noted).push(is_known(&watched)));
            let tracker = PageTracker::new(PageId("page".into()), main.clone(), sink);
            let _ = watch.set(tracker.watch_navigation());
            tracker.report(Report::Started(main.clone(), key.clone(), None));
            tracker.report(ending);
            assert_eq!((&lock(&seen)[..], is_known(&watch)), (&[false; 2][..], true));
        }
    }
}
