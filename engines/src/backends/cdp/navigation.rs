//! Follows each frame's navigations, which the browser tells apart by their loader ids.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex},
    time::Duration,
};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::page::CdpPage;
use crate::{
    Deadline, Error, FrameId, Navigated, NavigationFailure, PageEvent, Result,
    core::{
        sync::lock,
        tracker::{PageTracker, Seen, Watch},
    },
    transport::Ignored,
};

const ABORTED: &str = "net::ERR_ABORTED";
/// The browser shows a page of its own for an error status with no body, or one that asks for a password.
const ERROR_STATUSES: [&str; 2] = ["net::ERR_HTTP_RESPONSE_CODE_FAILURE", "net::ERR_INVALID_AUTH_CREDENTIALS"];
/// A download is announced some time after its navigation is dropped, and nothing says that none will be.
const DOWNLOAD_NOTICE: Duration = Duration::from_secs(3);
const REMEMBERED_OUTCOMES: usize = 16;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WireFrame {
    pub id: String,
    pub parent_id: Option<String>,
    pub loader_id: String,
    url: String,
    #[serde(default)]
    url_fragment: String,
    /// Set on the browser's error page.
    unreachable_url: Option<String>,
}

impl WireFrame {
    /// False for the stand-in that a frame has in the process that it is moving to.
    pub fn has_committed(&self) -> bool {
        !matches!(self.url.as_str(), "" | ":")
    }
}

pub struct Navigations {
    tracker: Arc<PageTracker>,
    state: Mutex<State>,
    recorded: Notify,
}

#[derive(Default)]
struct State {
    pending: HashMap<FrameId, Pending>,
    /// The loader of each frame's document, unless that is an error page.
    shown: HashMap<FrameId, String>,
    /// The main frame's newest loader. Its outcome is recorded, or will be.
    latest: Option<String>,
    /// Of the main frame, newest first.
    outcomes: VecDeque<(String, Result<Navigated>)>,
}

#[derive(Default)]
struct Pending {
    loader: String,
    has_content: bool,
    failure: Option<String>,
}

impl Navigations {
    pub fn new(tracker: Arc<PageTracker>) -> Arc<Self> {
        Arc::new(Self { tracker, state: Mutex::default(), recorded: Notify::new() })
    }

    pub fn shows(&self, frame: &FrameId, loader: &str) -> bool {
        lock(&self.state).shown.get(frame).is_some_and(|shown| shown == loader)
    }

    pub fn is_pending(&self, frame: &FrameId, loader: &str) -> bool {
        lock(&self.state).pending.get(frame).is_some_and(|pending| pending.loader == loader)
    }

    pub fn started(&self, frame: FrameId, loader: &str) {
        if self.is_pending(&frame, loader) || self.shows(&frame, loader) {
            return;
        }
        let mut state = lock(&self.state);
        state.pending.insert(frame.clone(), Pending { loader: loader.into(), ..Pending::default() });
        if frame == self.tracker.main_frame {
            state.latest = Some(loader.into());
        }
        drop(state);
        self.tracker.emit(PageEvent::NavigationStarted { frame });
    }

    fn update<T>(&self, loader: &str, change: impl FnOnce(&FrameId, &mut Pending) -> T) -> Option<T> {
        let pending = &mut lock(&self.state).pending;
        pending.iter_mut().find(|(_, pending)| pending.loader == loader).map(|(frame, pending)| change(frame, pending))
    }

    pub fn answered(&self, loader: &str, status: u16) {
        self.update(loader, |_, pending| pending.has_content = !matches!(status, 204 | 205));
    }

    pub fn failed(self: &Arc<Self>, loader: &str, failure: &str) {
        let noted = self.update(loader, |frame, pending| {
            pending.failure = Some(failure.into());
            (frame.clone(), pending.has_content)
        });
        let Some((frame, has_content)) = noted else { return };
        if failure == ABORTED && has_content {
            let (navigations, loader) = (self.clone(), loader.to_owned());
            tokio::spawn(async move {
                tokio::time::sleep(DOWNLOAD_NOTICE).await;
                if navigations.is_pending(&frame, &loader) {
                    navigations.stopped(&frame);
                }
            });
        } else if failure == ABORTED {
            self.stopped(&frame);
        } else if frame != self.tracker.main_frame {
            // The main frame's ends with its error page, so that the next call doesn't run into that page's arrival.
            self.end(&frame, Some(navigation_error(failure)));
        }
    }

    pub fn stopped(&self, frame: &FrameId) {
        self.end(frame, None);
    }

    fn end(&self, frame: &FrameId, error: Option<Error>) {
        let Some(pending) = lock(&self.state).pending.remove(frame) else { return };
        self.tracker.emit(PageEvent::NavigationEnded { frame: frame.clone(), error: error.clone() });
        self.record(frame, pending.loader, Err(error.unwrap_or_else(|| navigation_error(ABORTED))));
    }

    /// Call it after the events. The caller that waits is on another thread, and relies on having had them.
    fn record(&self, frame: &FrameId, loader: String, outcome: Result<Navigated>) {
        if *frame == self.tracker.main_frame {
            let outcomes = &mut lock(&self.state).outcomes;
            outcomes.push_front((loader, outcome));
            outcomes.truncate(REMEMBERED_OUTCOMES);
            self.recorded.notify_waiters();
        }
    }

    pub fn download_started(&self, frame: &FrameId) {
        let became_it = |other: &FrameId, pending: &mut Pending| other == frame && pending.has_content;
        let Some((_, pending)) = lock(&self.state).pending.extract_if(became_it).next() else { return };
        if *frame == self.tracker.main_frame {
            self.tracker.navigation_became_download();
        } else {
            self.tracker.emit(PageEvent::NavigationEnded { frame: frame.clone(), error: None });
        }
        self.record(frame, pending.loader, Ok(Navigated::Download));
    }

    /// Notes a document that may have committed before anybody was listening.
    pub fn found(&self, document: WireFrame) {
        if document.url != "about:blank" && !self.shows(&FrameId(document.id.clone()), &document.loader_id) {
            // Its frames in other processes have sessions of their own, which may have answered first.
            self.show(document, PageTracker::emit_found);
        }
    }

    /// Whether this is the browser's page for an error status, where the site sent nothing to show.
    pub fn stands_in_for_site(&self, document: &WireFrame) -> bool {
        let is_status = |failure: &str| ERROR_STATUSES.contains(&failure);
        self.update(&document.loader_id, |_, pending| pending.failure.as_deref().is_some_and(is_status)) == Some(true)
    }

    pub fn committed(&self, document: WireFrame) {
        self.show(document, |tracker, frame, url| tracker.emit(PageEvent::Committed { frame, url }));
    }

    fn show(&self, document: WireFrame, announce: fn(&PageTracker, FrameId, String)) {
        let stands_in_for_site = self.stands_in_for_site(&document);
        let (frame, loader) = (FrameId(document.id), document.loader_id);
        let failure = self.update(&loader, |_, pending| pending.failure.take()).flatten();
        let url = match document.unreachable_url {
            None => document.url + &document.url_fragment,
            Some(url) if stands_in_for_site => url,
            Some(url) => {
                lock(&self.state).shown.remove(&frame);
                self.tracker.detach_children(&frame);
                self.tracker.set_url(&frame, &url);
                if self.is_pending(&frame, &loader) {
                    self.end(&frame, Some(navigation_error(failure.as_deref().unwrap_or("net::ERR_FAILED"))));
                }
                return;
            }
        };
        let mut state = lock(&self.state);
        state.shown.insert(frame.clone(), loader.clone());
        state.pending.retain(|_, pending| pending.loader != loader);
        let is_overtaken = state.pending.contains_key(&frame);
        drop(state);
        announce(&self.tracker, frame.clone(), url);
        if is_overtaken {
            self.tracker.emit(PageEvent::NavigationStarted { frame: frame.clone() });
        }
        self.record(&frame, loader, Ok(Navigated::NewDocument));
    }

    pub fn url_changed(&self, frame: FrameId, url: String) {
        self.tracker.emit(PageEvent::UrlChanged { frame, url });
    }

    pub fn forget(&self, is_gone: impl Fn(&FrameId) -> bool) {
        let mut state = lock(&self.state);
        state.pending.retain(|frame, _| !is_gone(frame));
        state.shown.retain(|frame, _| !is_gone(frame));
    }

    fn recorded_outcome(&self, loader: &str) -> Option<Result<Navigated>> {
        lock(&self.state).outcomes.iter().find(|(other, _)| other == loader).map(|(_, outcome)| outcome.clone())
    }

    fn will_have_outcome(&self, loader: &str) -> bool {
        let is_latest = lock(&self.state).latest.as_deref() == Some(loader);
        is_latest || self.recorded_outcome(loader).is_some()
    }

    /// Waits for the outcome of the main frame's navigation with this loader.
    async fn outcome(&self, loader: &str, deadline: Deadline) -> Result<Navigated> {
        let recorded = async {
            loop {
                let change = self.recorded.notified();
                match self.recorded_outcome(loader) {
                    Some(outcome) => return outcome,
                    None => change.await,
                }
            }
        };
        tokio::select! {
            biased;
            outcome = recorded => outcome,
            page_ended = self.tracker.watch("the navigation", |_| None).wait(deadline) => page_ended,
        }
    }
}

impl CdpPage {
    pub async fn go_to(&self, url: &str, deadline: Deadline) -> Result<Navigated> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Started {
            loader_id: Option<String>,
            error_text: Option<String>,
        }
        let main = &self.tracker.main_frame;
        let url_changed = self.watch_event({
            let main = main.clone();
            move |event| matches!(event, PageEvent::UrlChanged { frame, .. } if *frame == main)
        });
        let started = match self.main.channel.call::<Started>("Page.navigate", json!({ "url": url }), deadline).await {
            Err(Error::Protocol { message, .. }) => return Err(navigation_error(&message)),
            other => other?,
        };
        match (started.loader_id, started.error_text) {
            (Some(loader), None) => self.navigations.outcome(&loader, deadline).await,
            (None, None) => url_changed.wait(deadline).await.map(|()| Navigated::SameDocument),
            (loader, Some(failure)) => {
                let loader = loader.unwrap_or_default();
                self.navigations.failed(&loader, &failure);
                if self.navigations.will_have_outcome(&loader) {
                    self.navigations.outcome(&loader, deadline).await
                } else {
                    Err(navigation_error(&failure))
                }
            }
        }
    }

    pub async fn go_through_history(&self, delta: i32, deadline: Deadline) -> Result<Navigated> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct History {
            current_index: usize,
            entries: Vec<Entry>,
        }
        #[derive(Deserialize)]
        struct Entry {
            id: i64,
            url: String,
        }
        let history: History = self.between_commits("Page.getNavigationHistory", json!({}), deadline).await?;
        let index = history.current_index.checked_add_signed(delta as isize).ok_or(Error::NoHistory)?;
        let is_real = |entry: &&Entry| index > 0 || !matches!(entry.url.as_str(), "" | "about:blank");
        let entry = history.entries.get(index).filter(is_real).ok_or(Error::NoHistory)?;

        // An entry with the same URL may differ only in what an inner frame shows.
        let keeps_url = history.entries.get(history.current_index).is_some_and(|current| current.url == entry.url);
        let inner_frame_moved = self.tracker.watch_inner_step();
        let outcome = self.tracker.watch_navigation();
        self.between_commits::<Ignored>("Page.navigateToHistoryEntry", json!({ "entryId": entry.id }), deadline)
            .await?;
        tokio::select! {
            biased;
            outcome = outcome.wait(deadline) => outcome,
            moved = inner_frame_moved.wait(deadline), if keeps_url => moved,
        }
    }

    /// Runs a command that the browser refuses while the main frame is changing documents.
    pub async fn between_commits<T>(&self, method: &'static str, params: Value, deadline: Deadline) -> Result<T>
    where
        T: DeserializeOwned + Send + 'static,
    {
        loop {
            match self.main.channel.call(method, &params, deadline).await {
                Err(Error::Protocol { message, .. }) if message.contains("active page") && !deadline.has_passed() => {
                    // This is held back until the change is over.
                    let _ = self.main.channel.run("Runtime.getIsolateId", json!({}), deadline).await;
                }
                outcome => return outcome,
            }
        }
    }

    pub fn watch_event(&self, is_it: impl Fn(&PageEvent) -> bool + Send + 'static) -> Watch<()> {
        self.tracker.watch("the page", move |seen| matches!(seen, Seen::Event(event) if is_it(event)).then_some(Ok(())))
    }
}

fn navigation_error(detail: &str) -> Error {
    let cause = match detail.trim_start_matches("net::ERR_") {
        "CONNECTION_REFUSED" => NavigationFailure::Refused,
        "NAME_NOT_RESOLVED" | "NAME_RESOLUTION_FAILED" => NavigationFailure::NameNotResolved,
        "FILE_NOT_FOUND" => NavigationFailure::FileNotFound,
        "CACHE_MISS" => NavigationFailure::FormAnswer,
        "ABORTED" => NavigationFailure::Aborted,
        code if code.starts_with("CERT") => NavigationFailure::Certificate,
        code if code.contains("PROXY") || code.starts_with("TUNNEL") => NavigationFailure::Proxy,
        _ => NavigationFailure::Other,
    };
    Error::Navigation { cause, detail: detail.into() }
}

#[cfg(test)]
mod tests {
    use std::sync::{OnceLock, Weak};

    use super::*;
    use crate::PageId;

    fn document(unreachable_url: Option<&str>) -> WireFrame {
        let wire = json!({ "id": "main", "loaderId": "L", "url": "http://a.test/", "unreachableUrl": unreachable_url });
        serde_json::from_value(wire).unwrap()
    }

    #[test]
    fn an_outcome_is_awaited_until_its_event_has_been_delivered() {
        let endings: [fn(&Navigations); 4] = [
            |navigations| navigations.committed(document(None)),
            |navigations| navigations.committed(document(Some("http://a.test/"))),
            |navigations| navigations.stopped(&navigations.tracker.main_frame),
            |navigations| navigations.download_started(&navigations.tracker.main_frame),
        ];
        for end in endings {
            let (subject, seen) = (Arc::<OnceLock<Weak<Navigations>>>::default(), Arc::<Mutex<Vec<_>>>::default());
            let sink = Arc::new({
                let (subject, seen) = (subject.clone(), seen.clone());
                move |_| {
                    let navigations = subject.get().and_then(Weak::upgrade).unwrap();
                    lock(&seen).push((navigations.will_have_outcome("L"), navigations.recorded_outcome("L").is_some()));
                }
            });
            let main = FrameId("main".into());
            let navigations = Navigations::new(Arc::new(PageTracker::new(PageId("page".into()), main.clone(), sink)));
            subject.set(Arc::downgrade(&navigations)).unwrap();
            navigations.started(main, "L");
            navigations.answered("L", 200);
            end(&navigations);
            assert_eq!(*lock(&seen), [(true, false); 2]);
            assert!(navigations.recorded_outcome("L").is_some());
        }
    }
}
