//! Makes navigation events of what the inspector says about frames and their documents' requests.

use std::{collections::HashMap, time::Duration};

use tokio::time::Instant;

use super::{
    page::{Role, WebKitPage},
    protocol::LoadingEnded,
};
use crate::{Deadline, Error, FrameId, NavigationFailure, PageEvent, core::sync::lock};

/// A navigation asks the browser's main process for leave, once or twice, before it starts.
const TRIPS_TO_START: usize = 4;
const SETTLING_TIME: Duration = Duration::from_secs(60 * 60);
/// What WebKit calls a load that was turned into a download, or had no content.
const INTERRUPTED: &str = "Frame load interrupted";
/// The one failure that brings no error page.
const BAD_CERTIFICATE: &str = "TLS certificate";

#[derive(Default)]
pub struct Navigations {
    frames: HashMap<FrameId, Loading>,
    /// How many have started, in any frame.
    pub started: u64,
    /// History entries after the current one, as far as they are known.
    pub entries_ahead: u32,
    pub step: Step,
    framing_refusal: Option<String>,
}

/// How far a step in history that we asked for has come. WebKit schedules one only if the entry exists.
#[derive(Default, PartialEq)]
pub enum Step {
    #[default]
    None,
    Asked,
    Scheduled,
}

#[derive(Default)]
struct Loading {
    phase: Phase,
    /// Events that the document has yet to send.
    awaits_content: bool,
    awaits_load: bool,
    document_request: Option<String>,
    /// WebKit meets a redirect that it refuses with an empty document, and only then fails the request.
    unanswered_commit: Option<String>,
    error_page: ErrorPage,
    /// The coming document only stands in for a form's answer.
    is_expired: bool,
}

#[derive(Default, PartialEq)]
enum Phase {
    #[default]
    Idle,
    Scheduled,
    Started,
    Requested(String),
    Answered {
        request: String,
        url: String,
        status: u16,
        length: Option<u64>,
    },
    /// Waiting for the file to appear.
    Download {
        url: String,
        since: Instant,
        length: Option<u64>,
    },
}

#[derive(Clone, Copy, Default, PartialEq)]
enum ErrorPage {
    #[default]
    None,
    Expected,
    Loading,
}

/// Whether the main frame's navigation could be behind a new file.
pub enum DownloadSign {
    None,
    Possible,
    Certain { url: String, since: Instant, length: Option<u64> },
}

impl Loading {
    fn request(&self) -> Option<&str> {
        match &self.phase {
            Phase::Requested(request) | Phase::Answered { request, .. } => Some(request),
            _ => None,
        }
    }

    /// Moves on to `phase`. Returns whether that begins a navigation, rather than carrying one on.
    fn advance(&mut self, phase: Phase) -> bool {
        !matches!(std::mem::replace(&mut self.phase, phase), Phase::Scheduled | Phase::Started)
    }
}

impl WebKitPage {
    fn with_loading<T>(&self, frame: &FrameId, change: impl FnOnce(&mut Loading) -> T) -> T {
        change(lock(&self.navigations).frames.entry(frame.clone()).or_default())
    }

    fn announce(&self, frame: FrameId) {
        lock(&self.navigations).started += 1;
        self.tracker.emit(PageEvent::NavigationStarted { frame });
    }

    /// Ends the navigation without a document, if `applies`.
    fn give_up(&self, frame: FrameId, error: Option<Error>, applies: impl FnOnce(&Phase) -> bool) {
        if self.with_loading(&frame, |loading| applies(&loading.phase).then(|| loading.phase = Phase::Idle)).is_some() {
            self.tracker.emit(PageEvent::NavigationEnded { frame, error });
        }
    }

    /// Comes while the script that asked is still running, well before the load starts.
    pub fn on_scheduled(&self, frame: FrameId) {
        lock(&self.forms).note_scheduled(&frame);
        // Our own step may stay within the document.
        if let step @ Step::Asked = &mut lock(&self.navigations).step {
            return *step = Step::Scheduled;
        }
        let is_idle = |loading: &mut Loading| (loading.phase == Phase::Idle).then(|| loading.phase = Phase::Scheduled);
        if self.with_loading(&frame, is_idle).is_some() {
            self.announce(frame);
        }
    }

    /// Comes whether the navigation goes ahead or not.
    pub fn on_schedule_cleared(&self, frame: FrameId) {
        let Some(page) = self.this.upgrade() else { return };
        tokio::spawn(async move {
            let started = lock(&page.navigations).started;
            let moved_on = || {
                let navigations = lock(&page.navigations);
                navigations.started != started
                    || navigations.frames.get(&frame).is_none_or(|loading| loading.phase != Phase::Scheduled)
            };
            if page.starts_navigation(moved_on, Deadline::after(SETTLING_TIME)).await.is_ok_and(|starts| !starts) {
                page.give_up(frame, None, |phase| *phase == Phase::Scheduled);
            }
        });
    }

    /// Whether a navigation that was asked for shows a `sign`, by the time that it would have had its leave to start.
    pub async fn starts_navigation(&self, mut sign: impl FnMut() -> bool, deadline: Deadline) -> crate::Result<bool> {
        for trip in 0..2 * TRIPS_TO_START {
            if sign() {
                return Ok(true);
            }
            // Leave for a new site is asked of the network process too, which is where cookies come from.
            if trip == TRIPS_TO_START {
                let _ = self.inspector.run("Page.getCookies", serde_json::json!({}), deadline).await;
            }
            self.round_trip(deadline).await?;
        }
        Ok(sign())
    }

    pub fn on_started(&self, frame: FrameId) {
        // After a failure only the request tells whether this is the error page.
        let begins = |loading: &mut Loading| loading.error_page == ErrorPage::None && loading.advance(Phase::Started);
        if self.with_loading(&frame, begins) {
            self.announce(frame);
        }
    }

    /// Where there is a request, its failure follows and says more.
    pub fn on_stopped(&self, frame: FrameId) {
        self.give_up(frame, None, |phase| *phase == Phase::Started);
    }

    pub fn on_document_request(&self, frame: FrameId, request: &str, url: &str) {
        let begins = self.with_loading(&frame, |loading| {
            // A real blank page is loaded without a request.
            let is_error_page = url == "about:blank" && loading.error_page == ErrorPage::Expected;
            loading.is_expired = false;
            loading.error_page = if is_error_page { ErrorPage::Loading } else { ErrorPage::None };
            !is_error_page && loading.request() != Some(request) && loading.advance(Phase::Requested(request.into()))
        });
        if begins {
            self.announce(frame);
        }
    }

    pub fn on_document_response(&self, frame: &FrameId, request: &str, url: &str, status: u16, length: Option<u64>) {
        self.with_loading(frame, |loading| {
            // A popup's first request may have gone out unseen.
            if loading.request() == Some(request) || loading.phase == Phase::Started {
                loading.phase = Phase::Answered { request: request.into(), url: url.into(), status, length };
            }
        });
    }

    pub fn on_document_ended(&self, ended: &LoadingEnded) {
        let id = Some(ended.request_id.as_str());
        let concerned = |loading: &Loading| loading.request() == id || loading.document_request.as_deref() == id;
        let frame = lock(&self.navigations).frames.iter().find(|(_, it)| concerned(it)).map(|(frame, _)| frame.clone());
        let Some(frame) = frame else { return };
        let is_main = frame == self.tracker.main_frame;
        if self.with_loading(&frame, |loading| loading.request() != id) {
            // A subframe that runs no scripts can't report its progress.
            if !is_main && !lock(&self.documents).has_context(&frame) {
                self.on_progress(&frame, true);
            }
            return;
        }
        let unanswered = self.with_loading(&frame, |loading| loading.unanswered_commit.take());
        let is_refused = unanswered.is_some();
        if let Some(url) = unanswered.filter(|_| ended.error_text.is_none()) {
            self.commit(frame.clone(), url);
            return self.on_progress(&frame, true);
        }
        // A document that is handed over whole can finish before it commits.
        let Some(text) = &ended.error_text else { return };
        // WebKit's own words blame a port for any such refusal.
        let detail = if is_refused { "it redirects to an address that WebKit refuses" } else { text }.to_owned();
        let error = (is_refused || !ended.canceled).then(|| Error::Navigation { cause: cause_of(text), detail });
        self.with_loading(&frame, |loading| match (&loading.phase, &error) {
            (Phase::Answered { url, status, length, .. }, None)
                if is_main && text == INTERRUPTED && !matches!(status, 204 | 205) =>
            {
                loading.phase = Phase::Download { url: url.clone(), since: Instant::now(), length: *length };
            }
            (_, Some(_)) if is_main && !text.contains(BAD_CERTIFICATE) => {
                loading.error_page = ErrorPage::Expected;
            }
            _ => {}
        });
        self.browser.stir();
        self.give_up(frame, error, |phase| !matches!(phase, Phase::Download { .. }));
    }

    /// WebKit refuses some ports with only a line in the console, and shows a blank page.
    pub fn on_port_refused(&self, detail: &str) {
        let main = self.tracker.main_frame.clone();
        let error = Error::Navigation { cause: NavigationFailure::Other, detail: detail.into() };
        if self
            .with_loading(&main, |it| (it.phase == Phase::Started).then(|| it.error_page = ErrorPage::Loading))
            .is_some()
        {
            self.give_up(main, Some(error), |_| true);
        }
    }

    /// The same for a page that may not be framed. The line comes just before an empty document under that page's URL.
    pub fn on_framing_refused(&self, detail: &str) {
        if detail.starts_with("Refused to") {
            lock(&self.navigations).framing_refusal = Some(detail.into());
        }
    }

    pub fn expect_expired(&self, frame: &FrameId) {
        self.with_loading(frame, |loading| loading.is_expired = true);
    }

    pub fn awaits_error_page(&self) -> bool {
        self.with_loading(&self.tracker.main_frame, |loading| loading.error_page != ErrorPage::None)
    }

    pub fn on_committed(&self, frame: FrameId, url: String) {
        let is_unanswered = |loading: &mut Loading| matches!(loading.phase, Phase::Requested(_));
        if frame == self.tracker.main_frame && url.starts_with("http") && self.with_loading(&frame, is_unanswered) {
            return self.with_loading(&frame, |loading| loading.unanswered_commit = Some(url));
        }
        self.commit(frame, url);
    }

    fn commit(&self, frame: FrameId, url: String) {
        let names_it = |line: &String| line.contains(url.split('#').next().unwrap_or_default());
        let refusal = lock(&self.navigations).framing_refusal.take().filter(names_it);
        if let Some(detail) = refusal.filter(|_| frame != self.tracker.main_frame) {
            self.with_loading(&frame, |loading| loading.error_page = ErrorPage::Loading);
            self.give_up(frame.clone(), Some(Error::Navigation { cause: NavigationFailure::Other, detail }), |_| true);
        }
        if self.with_loading(&frame, |loading| loading.is_expired) {
            self.with_loading(&frame, |loading| loading.error_page = ErrorPage::Loading);
            let error = Error::Navigation { cause: NavigationFailure::FormAnswer, detail: "it was not kept".into() };
            self.tracker.set_url(&frame, &url);
            self.give_up(frame.clone(), Some(error), |_| true);
        }
        let (is_error_page, unannounced) = self.with_loading(&frame, |loading| {
            let is_error_page = loading.error_page == ErrorPage::Loading;
            let unannounced = loading.phase == Phase::Idle;
            let document_request = loading.request().map(str::to_owned);
            let awaits = !is_error_page;
            *loading = Loading { awaits_content: awaits, awaits_load: awaits, document_request, ..Loading::default() };
            (is_error_page, unannounced)
        });
        if frame == self.tracker.main_frame {
            lock(&self.navigations).entries_ahead = 0;
        }
        if is_error_page {
            self.tracker.detach_children(&frame);
            return self.tracker.set_url(&frame, &url);
        }
        // A popup's first request may have gone out unseen, and may have been a form's.
        if self.role == Role::Popup && frame == self.tracker.main_frame && !lock(&self.forms).has_seen_request {
            self.watch_address(&url);
        }
        if unannounced {
            self.announce(frame.clone());
        }
        self.tracker.emit(PageEvent::Committed { frame, url });
    }

    /// WebKit may report the load before the end of parsing.
    pub fn on_progress(&self, frame: &FrameId, loaded: bool) {
        let (content, load) = self.with_loading(frame, |loading| {
            (std::mem::take(&mut loading.awaits_content), loaded && std::mem::take(&mut loading.awaits_load))
        });
        self.emit_all(content.then(|| PageEvent::DomContentLoaded { frame: frame.clone() }));
        self.emit_all(load.then(|| PageEvent::Loaded { frame: frame.clone() }));
    }

    pub fn forget_navigation(&self, frame: &FrameId) {
        self.give_up(frame.clone(), None, |phase| *phase != Phase::Idle);
        lock(&self.navigations).frames.remove(frame);
        lock(&self.forms).forget_frame(frame);
    }

    pub fn download_sign(&self) -> DownloadSign {
        self.with_loading(&self.tracker.main_frame, |loading| match &loading.phase {
            // The file can be there before the news of its response.
            Phase::Started | Phase::Requested(_) | Phase::Answered { .. } => DownloadSign::Possible,
            Phase::Download { url, since, length } => {
                DownloadSign::Certain { url: url.clone(), since: *since, length: *length }
            }
            _ => DownloadSign::None,
        })
    }

    pub fn navigation_became_download(&self) {
        let is_waiting = |loading: &mut Loading| {
            matches!(loading.phase, Phase::Download { .. }).then(|| loading.phase = Phase::Idle)
        };
        if self.with_loading(&self.tracker.main_frame, is_waiting).is_some() {
            self.tracker.navigation_became_download();
        }
    }
}

/// The inspector gives only the text of the error, which comes from GLib or libsoup.
fn cause_of(text: &str) -> NavigationFailure {
    let signs = [
        ("Error resolving ", NavigationFailure::NameNotResolved),
        (": No such file", NavigationFailure::FileNotFound),
        ("proxy server", NavigationFailure::Proxy),
        ("HTTP proxy", NavigationFailure::Proxy),
        ("Connection refused", NavigationFailure::Refused),
        (BAD_CERTIFICATE, NavigationFailure::Certificate),
        // WebKit connects ahead of a request. Where that early connection meets the bad certificate, it is cancelled, and
        // the request that has taken it over hears only of that. A load that is really stopped is marked as such.
        ("Operation was cancelled", NavigationFailure::Certificate),
    ];
    signs.into_iter().find(|(sign, _)| text.contains(sign)).map_or(NavigationFailure::Other, |(_, cause)| cause)
}
