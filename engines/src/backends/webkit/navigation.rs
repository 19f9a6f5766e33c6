//! Reports to the navigation machine what the inspector says about frames and their documents' requests.

use std::time::Duration;

use tokio::time::Instant;

use super::{
    page_state::ErrorPage,
    state::{Role, WebKitPage},
};
use crate::{
    Deadline, Error, FrameId, NavigationFailure, Result,
    core::{Document, LoadingEnded, Navigation, Report, Stage, lock},
    timeouts,
};

/// A navigation asks the browser's main process for permission, once or twice, before it starts.
const TRIPS_TO_START: usize = 4;
/// What WebKit calls a load that was turned into a download, or had no content.
pub const INTERRUPTED: &str = "Frame load interrupted";
/// The one failure that brings no error page.
const BAD_CERTIFICATE: &str = "TLS certificate";

/// Whether the main frame's navigation could be behind a new file.
pub enum DownloadSource {
    None,
    Possible,
    Certain { url: String, since: Instant, length: Option<u64> },
}

/// Whether the load has begun, and no request has been seen for it.
fn awaits_request(navigation: &Navigation) -> bool {
    !navigation.is_scheduled && navigation.request.is_none()
}

impl WebKitPage {
    /// Comes while the script that asked is still running. The page may yet cancel it, or keep it within the document.
    pub fn on_scheduled(&self, frame: FrameId) {
        // A step in history may move any frame.
        if !lock(&self.hints).in_history_call {
            self.tracker.report(Report::Scheduled(frame.clone()));
            self.stop_unless_it_goes_on(&frame, Duration::ZERO);
        }
    }

    /// The browser has allowed a navigation, and is about to begin. The frames within that one get the event too.
    pub fn on_before_unload(&self, frame: FrameId) {
        let parent = |frame: &FrameId| self.tracker.frame(frame)?.parent;
        let mut ancestors = std::iter::successors(parent(&frame), parent);
        // After a failure only the request tells whether this is the error page.
        let may_be_error_page = frame == self.tracker.main_frame && self.awaits_error_page();
        if !may_be_error_page && ancestors.all(|frame| self.tracker.navigation(&frame).is_none()) {
            self.note_step(&frame);
            self.tracker.report(Report::Started(frame.clone(), None, None));
            self.stop_unless_it_goes_on(&frame, timeouts::document_request());
        }
    }

    /// Call it before the move is reported. A page's own navigations are scheduled first, and a step's are not.
    pub fn note_step(&self, frame: &FrameId) {
        let is_new_frame = *frame != self.tracker.main_frame
            && self.tracker.read(|all| all.stage(frame).is_none() && !all.shows_error_page(frame));
        if !is_new_frame && self.tracker.navigation(frame).is_none_or(|it| it.request.is_some()) {
            lock(&self.hints).stepped_frame.get_or_insert(frame.clone());
        }
    }

    /// WebKit says nothing when it drops a navigation that has sent no request.
    fn stop_unless_it_goes_on(&self, frame: &FrameId, grace: Duration) {
        let navigation = self.tracker.navigation(frame).filter(|it| it.request.is_none());
        let Some(Navigation { id, is_scheduled, .. }) = navigation else { return };
        let page = self.this.clone();
        tokio::spawn(async move {
            tokio::time::sleep(grace).await;
            let Some(page) = page.upgrade() else { return };
            let is_stuck = |it: &Navigation| it.id == id && it.is_scheduled == is_scheduled && it.request.is_none();
            let went_on = || page.tracker.read(|navigations| navigations.find(is_stuck)).is_none();
            if let Ok(false) = page.starts_navigation(went_on, Deadline::after(timeouts::scheduled_navigation())).await
            {
                page.tracker.report(Report::Stopped(id, None));
            }
        });
    }

    /// Whether a navigation that was asked for `has_started`, by the time that the browser would have allowed it.
    pub async fn starts_navigation(&self, mut has_started: impl FnMut() -> bool, deadline: Deadline) -> Result<bool> {
        for trip in 0..2 * TRIPS_TO_START {
            if has_started() {
                return Ok(true);
            }
            // For a new site the network process is asked too, and reading cookies is a round trip to that.
            if trip == TRIPS_TO_START {
                let _ = self.inspector.run("Page.getCookies", serde_json::json!({}), deadline).await;
            }
            self.round_trip(deadline).await?;
        }
        Ok(has_started())
    }

    pub fn on_document_request(&self, frame: FrameId, request: &str, url: &str) {
        let mut hints = lock(&self.hints);
        hints.expired.remove(&frame);
        if frame == self.tracker.main_frame {
            // A real blank page is loaded without a request.
            if url == "about:blank" && hints.error_page == ErrorPage::Expected {
                return hints.error_page = ErrorPage::Loading;
            }
            hints.error_page = ErrorPage::None;
        }
        drop(hints);
        if !self.tracker.navigation(&frame).is_some_and(|navigation| navigation.has_request(request)) {
            self.note_step(&frame);
            self.tracker.report(Report::Started(frame.clone(), None, None));
        }
        if let Some(navigation) = self.tracker.navigation(&frame) {
            self.tracker.report(Report::Requested(navigation.id, request.into(), url.into()));
        }
    }

    pub fn on_document_response(&self, frame: &FrameId, request: &str, url: &str, status: u16, length: Option<u64>) {
        // A popup's first request may have gone out unseen.
        let navigation = self.tracker.navigation(frame).filter(|it| it.has_request(request) || awaits_request(it));
        let Some(Navigation { id, .. }) = navigation else { return };
        self.tracker.report(Report::Requested(id, request.into(), url.into()));
        self.tracker.report(Report::Answered(id, status));
        if *frame == self.tracker.main_frame {
            lock(&self.hints).content_length = length;
        }
    }

    pub fn on_document_ended(&self, ended: &LoadingEnded) {
        let (request, main) = (&ended.request_id, &self.tracker.main_frame);
        let is_its = |it: &Navigation| it.has_request(request) && !it.is_superseded && it.failure.is_none();
        let Some(navigation) = self.tracker.read(|navigations| navigations.find(is_its)) else {
            // A popup's first request may have gone out unseen.
            let is_empty = self.role == Role::Popup && self.tracker.read(|it| it.stage(main)).is_none();
            if is_empty
                && ended.error_text.is_some()
                && self.tracker.navigation(main).is_some_and(|it| awaits_request(&it))
            {
                return self.tracker.stop_navigation(main, None);
            }
            // A subframe that runs no scripts can't report its progress.
            let frame = self.tracker.read(|navigations| navigations.frame_loaded_by(request));
            let frame = frame.filter(|frame| frame != main && !lock(&self.documents).has_context(frame));
            return frame.into_iter().for_each(|frame| self.on_progress(frame, Stage::Loaded));
        };
        let (id, is_main) = (navigation.id, navigation.frame == *main);
        let unanswered = lock(&self.hints).unanswered_commit.take_if(|(held, _)| *held == id);
        let Some(text) = &ended.error_text else {
            // Otherwise its commit is to come: a document that is handed over whole can finish first.
            let Some((_, url)) = unanswered else { return };
            self.commit(navigation.frame.clone(), url);
            return self.on_progress(navigation.frame, Stage::Loaded);
        };
        // WebKit's own words blame a port for any such refusal.
        let is_refused = unanswered.is_some();
        let detail = if is_refused { "it redirects to an address that WebKit refuses" } else { text }.to_owned();
        let error = (is_refused || !ended.canceled).then(|| Error::Navigation { cause: cause_of(text), detail });
        self.browser.poll_quickly();
        if is_main && error.is_none() && text == INTERRUPTED && navigation.has_content() {
            lock(&self.hints).download = Some((id, Instant::now()));
            return self.tracker.report(Report::RequestFailed(id, text.clone()));
        }
        if is_main && error.is_some() && !text.contains(BAD_CERTIFICATE) {
            lock(&self.hints).error_page = ErrorPage::Expected;
        }
        self.tracker.report(Report::Stopped(id, error));
    }

    /// WebKit refuses some ports with only a line in the console, and shows a blank page.
    pub fn on_port_refused(&self, detail: &str) {
        if let Some(navigation) = self.tracker.navigation(&self.tracker.main_frame).filter(awaits_request) {
            lock(&self.hints).error_page = ErrorPage::Loading;
            let error = Error::Navigation { cause: NavigationFailure::Other, detail: detail.into() };
            self.tracker.report(Report::Stopped(navigation.id, Some(error)));
        }
    }

    /// The same for a page that may not be framed. The line comes just before an empty document under that page's URL.
    pub fn on_framing_refused(&self, detail: &str) {
        if detail.starts_with("Refused to") {
            lock(&self.hints).framing_refusal = Some(detail.into());
        }
    }

    pub fn awaits_error_page(&self) -> bool {
        lock(&self.hints).error_page != ErrorPage::None
    }

    pub fn on_committed(&self, frame: FrameId, url: String) {
        match self.tracker.navigation(&frame).filter(|_| frame == self.tracker.main_frame && url.starts_with("http")) {
            Some(Navigation { id, request: Some(_), status: None, .. }) => {
                lock(&self.hints).unanswered_commit = Some((id, url));
            }
            _ => self.commit(frame, url),
        }
    }

    fn commit(&self, frame: FrameId, url: String) {
        let (navigation, had_document) = self.tracker.read(|all| (all.current(&frame), all.stage(&frame).is_some()));
        let (is_main, mut hints) = (frame == self.tracker.main_frame, lock(&self.hints));
        let names_it = |line: &String| line.contains(url.split('#').next().unwrap_or_default());
        let refusal = hints.framing_refusal.take().filter(|line| !is_main && names_it(line));
        let expiry = hints.expired.remove(&frame).then(|| (NavigationFailure::FormAnswer, "it was not kept".into()));
        let failure = refusal.map(|detail| (NavigationFailure::Other, detail)).or(expiry);
        let is_error_page = is_main && std::mem::take(&mut hints.error_page) == ErrorPage::Loading;
        // An inner frame's later documents make entries too, which take the place of those ahead.
        if is_main || had_document && navigation.is_none_or(|it| it.id > hints.last_step) {
            hints.entries_ahead = 0;
        }
        if is_main {
            self.expect_no_form();
        }
        drop(hints);
        if let Some((cause, detail)) = failure {
            self.tracker.report(Report::Scheduled(frame.clone()));
            self.tracker.report(Report::ErrorPage(frame.clone(), Some(url)));
            return self.tracker.stop_navigation(&frame, Some(Error::Navigation { cause, detail }));
        }
        if is_error_page {
            return self.tracker.report(Report::ErrorPage(frame, Some(url)));
        }
        // A popup's first request may have gone out unseen, and may have been a form's.
        if self.role == Role::Popup && is_main && !lock(&self.forms).has_seen_request {
            self.watch_address(&url);
        }
        // Its start may have gone unseen.
        if self.tracker.navigation(&frame).is_none() {
            self.note_step(&frame);
        }
        self.tracker.report(Report::Scheduled(frame.clone()));
        self.tracker.report(Report::Committed(Document { frame, key: None, url: url.clone() }));
        if is_main && self.browser.challenges.take_declined(&url) && self.role == Role::Popup {
            self.tracker.emit(crate::PageEvent::PasswordAsked { url });
        }
    }

    pub fn on_progress(&self, frame: FrameId, stage: Stage) {
        self.tracker.report(Report::Progressed(frame, None, stage));
    }

    pub fn download_source(&self) -> DownloadSource {
        let navigation = self.tracker.navigation(&self.tracker.main_frame).filter(|it| !it.is_scheduled);
        let hints = lock(&self.hints);
        match (navigation, hints.download) {
            (Some(navigation), Some((id, since))) if navigation.id == id => {
                DownloadSource::Certain { url: navigation.url.unwrap_or_default(), since, length: hints.content_length }
            }
            // The file can be there before the event for its response.
            (Some(_), _) => DownloadSource::Possible,
            (None, _) => DownloadSource::None,
        }
    }

    pub fn navigation_became_download(&self) {
        let download = lock(&self.hints).download.take();
        download.inspect(|(id, _)| self.tracker.report(Report::BecameDownload(*id)));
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
