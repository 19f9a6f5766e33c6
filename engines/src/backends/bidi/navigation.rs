//! Gives each navigation one start and one end. Browsers report neither reliably, so requests fill the gaps.

use std::{
    collections::{HashMap, HashSet},
    sync::Mutex,
    time::Duration,
};

use serde_json::Value;
use url::Url;

use super::page::BidiPage;
use crate::{
    Deadline, Error, FrameId, Navigated, NavigationFailure, PageEvent, Response, Result, backends::w3c::has_code,
    core::sync::lock,
};

/// Going back from a fragment to a URL without one causes no event.
pub const REPORT_LOST_FRAGMENT: &str =
    "report => addEventListener('hashchange', () => document.URL.includes('#') || report(document.URL), true)";

/// Other URLs run a script or another program, and no end is reported for them.
const DOCUMENT_SCHEMES: [&str; 6] = ["http:", "https:", "file:", "data:", "blob:", "about:"];
const ERROR_PAGES: [&str; 5] =
    ["about:neterror", "about:certerror", "about:httpsonlyerror", "about:blocked", "about:framecrashed"];
/// Firefox gives up such a navigation before its error page comes.
const FRAMING_REFUSALS: [&str; 2] = ["NS_ERROR_XFO_VIOLATION", "NS_ERROR_CSP_FRAME_ANCESTOR_VIOLATION"];

/// How long Chromium may take to say that a navigation which it gave up was a download.
const DOWNLOAD_NOTICE: Duration = Duration::from_secs(3);

/// Parts of error codes, and of the URLs of Firefox's error pages.
const FAILURES: [(NavigationFailure, &[&str]); 7] = [
    (NavigationFailure::Proxy, &["PROXY", "ERR_TUNNEL", "e=proxy"]),
    (NavigationFailure::Refused, &["CONNECTION_REFUSED", "e=connectionFailure"]),
    (NavigationFailure::NameNotResolved, &["UNKNOWN_HOST", "NAME_NOT_RESOLVED", "e=dnsNotFound"]),
    (NavigationFailure::Certificate, &["e=nssBadCert", "ERR_CERT_"]),
    (NavigationFailure::FileNotFound, &["FILE_NOT_FOUND", "e=fileNotFound"]),
    (NavigationFailure::FormAnswer, &["DOCUMENT_NOT_CACHED", "e=notCached", "ERR_CACHE_MISS"]),
    (NavigationFailure::Aborted, &["NS_BINDING_", "ERR_ABORTED", "canceled", "interrupted", "Beforeunload"]),
];

/// The navigations that have started and not yet ended, by frame.
#[derive(Default)]
pub struct InFlight(Mutex<HashMap<FrameId, Flight>>, ErrorPages);

/// The frames that hold Chromium's error page, which loads under the URL that failed.
type ErrorPages = Mutex<HashSet<FrameId>>;

struct Flight {
    id: String,
    url: String,
    request: Option<String>,
    /// Why the request failed, while the error page is on its way.
    failure: Option<String>,
    status: Option<u16>,
}

/// A page's navigations.
pub struct Navigations<'a>(pub &'a BidiPage);

impl Navigations<'_> {
    /// Sends a command that navigates the main frame, and waits for the outcome.
    pub async fn run(&self, method: &'static str, params: Value, deadline: Deadline) -> Result<Navigated> {
        let page = self.0;
        let mut outcome = std::pin::pin!(page.tracker.watch_navigation().wait(deadline));
        let refusal = tokio::select! {
            biased;
            outcome = &mut outcome => return outcome,
            Err(refusal) = page.channel.run(method, params, deadline) => refusal,
        };
        match refusal {
            _ if has_code(&refusal, "no such history entry") => Err(Error::NoHistory),
            // Chromium's events tell more, such as that it was a download.
            Error::Protocol { message, .. } if message.contains("net::ERR_") => outcome.await,
            Error::Protocol { message, .. } if message.contains("canceled by a concurrent") => Err(failure(message)),
            Error::Protocol { message, .. } => {
                let error = failure(message);
                self.end(page.tracker.main_frame.clone(), |_| true, Some(error.clone()));
                Err(error)
            }
            other => Err(other),
        }
    }

    pub fn is_under_way(&self, frame: &FrameId) -> bool {
        lock(&self.0.in_flight.0).contains_key(frame)
    }

    /// `url` is empty while the page is being asked whether to leave.
    pub fn started(&self, frame: FrameId, id: String, url: String) {
        if url.is_empty() || brings_document(&url) {
            // Chromium may not have said yet that the one before was overtaken.
            self.end(frame.clone(), |flight| self.0.is_chromium() && flight.id != id, None);
            lock(&self.0.in_flight.0)
                .insert(frame.clone(), Flight { id, url, request: None, failure: None, status: None });
            self.0.tracker.emit(PageEvent::NavigationStarted { frame });
        }
    }

    /// A second try at a URL that brought no document has a request, but no start of its own.
    pub fn requested(&self, frame: &FrameId, id: String, url: &str, request: &str) {
        if !self.is_under_way(frame) {
            self.started(frame.clone(), id, url.to_owned());
        }
        if let Some(flight) = lock(&self.0.in_flight.0).get_mut(frame) {
            (flight.url, flight.request) = (url.to_owned(), Some(request.to_owned()));
        }
    }

    pub fn answered(&self, frame: &FrameId, request: &str, response: &Response) {
        let is_it = |flight: &Flight| flight.request.as_deref() == Some(request);
        if let Some(flight) = lock(&self.0.in_flight.0).get_mut(frame).filter(|flight| is_it(flight)) {
            flight.status = Some(response.status);
        }
        let mut locations = response.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("location"));
        let leaves_browser = locations.any(|(_, to)| Url::parse(to).is_ok_and(|to| !brings_document(to.as_str())));
        if leaves_browser && (300..400).contains(&response.status) {
            self.end(frame.clone(), is_it, None);
        }
    }

    /// A download link that meets an HTTP error shows it in a new tab, and its own frame hears no more.
    pub fn tab_opened(&self) {
        for frame in self.0.tracker.frames() {
            self.end(frame.id, |flight| flight.status >= Some(400), None);
        }
    }

    pub fn request_failed(&self, frame: FrameId, request: &str, code: &str) {
        let is_it = |flight: &Flight| flight.request.as_deref() == Some(request);
        if self.0.is_chromium() {
            self.failed_in_chromium(frame, is_it, code);
        } else if code.starts_with("NS_BINDING_") {
            self.end(frame, is_it, None);
        } else if code == "NS_ERROR_ABORT" || FRAMING_REFUSALS.contains(&code) {
            self.end(frame, is_it, Some(failure(code.to_owned())));
        } else if let Some(flight) = lock(&self.0.in_flight.0).get_mut(&frame).filter(|flight| is_it(flight)) {
            flight.failure = Some(code.to_owned());
        }
    }

    pub fn committed(&self, frame: FrameId, url: String) {
        let tracker = &self.0.tracker;
        lock(&self.0.in_flight.1).remove(&frame);
        let flight = lock(&self.0.in_flight.0).remove(&frame);
        if let Some(flight) = flight.as_ref().filter(|_| self.0.is_chromium() && frame == tracker.main_frame) {
            super::network::abandon_requests(self.0, flight.request.as_deref());
        }
        let is_new_url = || self.url_of(&frame).is_some_and(|old| old != url);
        // A covered tab that has crashed just goes blank.
        let went_blank = !self.0.is_chromium() && flight.is_none() && url == "about:blank" && is_new_url();
        if frame == tracker.main_frame && (went_blank || url.starts_with("about:tabcrashed")) {
            self.0.crashed();
        } else if is_error_page(&url) {
            tracker.detach_children(&frame);
            let Some(flight) = flight else { return };
            tracker.set_url(&frame, &flight.url);
            let reason = url.split(['?', '&']).find(|part| part.starts_with("e="));
            let detail = flight.failure.as_deref().into_iter().chain(reason).collect::<Vec<_>>().join(", ");
            tracker.emit(PageEvent::NavigationEnded { frame, error: Some(failure(detail)) });
        } else if flight.is_some() || is_new_url() {
            tracker.emit(PageEvent::Committed { frame, url });
        }
    }

    pub fn given_up(&self, frame: FrameId, id: &str) {
        let has_request = lock(&self.0.in_flight.0).get(&frame).is_some_and(|flight| flight.request.is_some());
        // Chromium may say why only afterwards, with the request's failure.
        if self.0.is_chromium() && has_request {
            self.end_unless_explained(frame, id.to_owned());
        } else {
            self.end(frame, |flight| flight.id == id, None);
        }
    }

    fn end_unless_explained(&self, frame: FrameId, id: String) {
        let session = self.0.session.clone();
        tokio::spawn(async move {
            tokio::time::sleep(DOWNLOAD_NOTICE).await;
            if let Some((_, page)) = session.owners(&frame) {
                page.navigations().end(frame, |flight| flight.id == id, None);
            }
        });
    }

    fn failed_in_chromium(&self, frame: FrameId, is_it: impl Fn(&Flight) -> bool, code: &str) {
        let flights = lock(&self.0.in_flight.0);
        let Some(flight) = flights.get(&frame).filter(|flight| is_it(flight)) else { return };
        let (id, url, status) = (flight.id.clone(), flight.url.clone(), flight.status);
        drop(flights);
        match code {
            // An error status with no body.
            "net::ERR_HTTP_RESPONSE_CODE_FAILURE" => self.committed(frame, url),
            "net::ERR_ABORTED" if matches!(status, None | Some(204 | 205)) => self.end(frame, is_it, None),
            "net::ERR_ABORTED" => self.end_unless_explained(frame, id),
            _ => {
                lock(&self.0.in_flight.1).insert(frame.clone());
                self.0.tracker.detach_children(&frame);
                self.0.tracker.set_url(&frame, &url);
                self.end(frame, is_it, Some(failure(code.to_owned())));
            }
        }
    }

    /// Chromium's error page comes a moment after the failure, with no event of its own.
    pub fn has_failed(&self, frame: &FrameId) -> bool {
        lock(&self.0.in_flight.1).contains(frame) && !self.is_under_way(frame)
    }

    pub fn became_download(&self, frame: FrameId, id: &str) {
        if frame != self.0.tracker.main_frame {
            self.end(frame, |flight| flight.id == id, None);
        } else if self.land(&frame, |flight| flight.id == id) {
            self.0.tracker.navigation_became_download();
        }
    }

    pub fn progressed(&self, url: &str, event: PageEvent) {
        let (PageEvent::DomContentLoaded { frame } | PageEvent::Loaded { frame }) = &event else { return };
        // Chromium reports no commit for the first document of a popup.
        let has_arrived = |flight: &Flight| flight.url == url && flight.status.is_some();
        if self.0.is_chromium() && lock(&self.0.in_flight.0).get(frame).is_some_and(has_arrived) {
            self.committed(frame.clone(), url.to_owned());
        }
        if !is_error_page(url) && !lock(&self.0.in_flight.1).contains(frame) {
            self.0.tracker.emit(event);
        }
    }

    pub fn fragment_lost(&self, frame: FrameId, url: String) {
        if self.url_of(&frame).is_some_and(|known| known.split_once('#').is_some_and(|(start, _)| start == url)) {
            self.0.tracker.emit(PageEvent::UrlChanged { frame, url });
        }
    }

    pub fn frame_removed(&self, frame: FrameId) {
        self.end(frame.clone(), |_| true, None);
        self.0.tracker.emit(PageEvent::FrameDetached { frame });
        lock(&self.0.in_flight.0).retain(|frame, _| self.0.tracker.has_frame(frame));
    }

    fn end(&self, frame: FrameId, is_it: impl Fn(&Flight) -> bool, error: Option<Error>) {
        if self.land(&frame, is_it) {
            self.0.tracker.emit(PageEvent::NavigationEnded { frame, error });
        }
    }

    /// Forgets the frame's navigation if it is the one meant, and says whether it was.
    fn land(&self, frame: &FrameId, is_it: impl Fn(&Flight) -> bool) -> bool {
        let mut flights = lock(&self.0.in_flight.0);
        flights.get(frame).is_some_and(is_it) && flights.remove(frame).is_some()
    }

    fn url_of(&self, frame: &FrameId) -> Option<String> {
        self.0.tracker.frame(frame).map(|known| known.url)
    }
}

fn brings_document(url: &str) -> bool {
    DOCUMENT_SCHEMES.iter().any(|scheme| url.starts_with(scheme))
}

fn is_error_page(url: &str) -> bool {
    ERROR_PAGES.iter().any(|page| url.starts_with(page))
}

fn failure(detail: String) -> Error {
    let known = FAILURES.iter().find(|(_, marks)| marks.iter().any(|mark| detail.contains(mark)));
    Error::Navigation { cause: known.map_or(NavigationFailure::Other, |(cause, _)| *cause), detail }
}
