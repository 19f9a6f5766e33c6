//! Asks for navigations, and reports them to the navigation machine. Browsers tell reliably of neither their start nor
//! their end, so requests fill the gaps.

use serde_json::{Value, json};
use url::Url;

use super::state::BidiPage;
use crate::{
    Deadline, Error, FrameId, Navigated, NavigationFailure, Response, Result,
    core::{Document, Navigation, NavigationWatch, Report, Stage, outcome},
    timeouts,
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

impl BidiPage {
    /// Sends a command that navigates the main frame, and waits for the outcome.
    pub async fn run_navigation(&self, method: &'static str, params: Value, deadline: Deadline) -> Result<Navigated> {
        let watch = self.tracker.watch_navigation();
        let refusal = tokio::select! {
            biased;
            outcome = watch.outcome(deadline) => return outcome,
            Err(refusal) = self.channel.run(method, params, deadline) => refusal,
        };
        self.explain_refusal(refusal, &watch, deadline).await
    }

    pub async fn step_in_history(&self, delta: i32, deadline: Deadline) -> Result<Navigated> {
        if self.is_chromium() && self.would_return_to_blank(delta, deadline).await? {
            return Err(Error::NoHistory);
        }
        let (watch, main) = (self.tracker.watch_navigation(), &self.tracker.main_frame);
        let params = json!({ "context": main.0, "delta": delta });
        // Until the reply, an inner frame that moves may be doing so by itself.
        let reply = tokio::select! {
            biased;
            outcome = watch.outcome(deadline) => return outcome,
            reply = self.channel.run("browsingContext.traverseHistory", params, deadline) => reply,
        };
        if let Err(refusal) = reply {
            return self.explain_refusal(refusal, &watch, deadline).await;
        }
        match watch.until(outcome::of_step, deadline.at_most(timeouts::history_step())).await {
            // The entry's frame is not in the page.
            Err(Error::Timeout { .. })
                if self.tracker.navigation(main).is_none() && self.tracker.dialog().is_none() =>
            {
                Ok(Navigated::SameDocument)
            }
            Err(Error::Timeout { .. }) => watch.until(outcome::of_step, deadline).await,
            outcome => outcome,
        }
    }

    async fn explain_refusal(&self, refusal: Error, watch: &NavigationWatch, deadline: Deadline) -> Result<Navigated> {
        match refusal {
            _ if refusal.has_code("no such history entry") => Err(Error::NoHistory),
            // Chromium's events tell more, such as that it was a download.
            Error::Protocol { message, .. } if message.contains("net::ERR_") => watch.outcome(deadline).await,
            Error::Protocol { message, .. } if message.contains("canceled by a concurrent") => Err(failure(message)),
            Error::Protocol { message, .. } => {
                let error = failure(message);
                self.tracker.stop_navigation(&self.tracker.main_frame, Some(error.clone()));
                Err(error)
            }
            other => Err(other),
        }
    }

    /// `url` is empty while the page is being asked whether to leave.
    pub fn on_started(&self, frame: FrameId, key: String, url: String) {
        if url.is_empty() || brings_document(&url) {
            // Chromium may not have said yet that the one before was overtaken.
            if self.is_chromium() && self.tracker.navigation(&frame).is_some_and(|earlier| !earlier.has_key(&key)) {
                self.tracker.stop_navigation(&frame, None);
            }
            self.tracker.report(Report::Started(frame, Some(key), Some(url)));
        }
    }

    /// A second try at a URL that brought no document has a request, but no start of its own.
    pub fn on_document_request(&self, frame: &FrameId, key: String, url: &str, request: &str) {
        if self.tracker.navigation(frame).is_none() {
            self.on_started(frame.clone(), key, url.to_owned());
        }
        if let Some(navigation) = self.tracker.navigation(frame) {
            self.tracker.report(Report::Requested(navigation.id, request.to_owned(), url.to_owned()));
        }
    }

    pub fn on_response(&self, frame: &FrameId, request: &str, response: &Response) {
        let Some(navigation) = self.tracker.navigation(frame).filter(|it| it.has_request(request)) else { return };
        self.tracker.report(Report::Answered(navigation.id, response.status));
        let mut locations = response.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("location"));
        let leaves_browser = locations.any(|(_, to)| Url::parse(to).is_ok_and(|to| !brings_document(to.as_str())));
        if leaves_browser && (300..400).contains(&response.status) {
            self.tracker.report(Report::Stopped(navigation.id, None));
        }
    }

    /// A download link that meets an HTTP error shows it in a new tab, and its own frame hears no more.
    pub fn on_other_tab_opened(&self) {
        while let Some(navigation) = self.tracker.read(|all| all.find(|navigation| navigation.status >= Some(400))) {
            self.tracker.report(Report::Stopped(navigation.id, None));
        }
    }

    pub fn on_request_failed(&self, frame: FrameId, request: &str, code: String) {
        let Some(navigation) = self.tracker.navigation(&frame).filter(|it| it.has_request(request)) else { return };
        let id = navigation.id;
        self.tracker.report(match code.as_str() {
            // An error status with no body.
            "net::ERR_HTTP_RESPONSE_CODE_FAILURE" => {
                return self.on_committed(frame, navigation.url.unwrap_or_default());
            }
            "net::ERR_ABORTED" if navigation.has_content() => return self.tracker.stop_unless_download(id),
            "net::ERR_ABORTED" => Report::Stopped(id, None),
            // Chromium's error page comes a moment later, under the URL that failed and with no event of its own.
            _ if self.is_chromium() => {
                self.tracker.report(Report::ErrorPage(frame, navigation.url));
                Report::Stopped(id, Some(failure(code)))
            }
            name if name.starts_with("NS_BINDING_") => Report::Stopped(id, None),
            name if name == "NS_ERROR_ABORT" || FRAMING_REFUSALS.contains(&name) => {
                Report::Stopped(id, Some(failure(code)))
            }
            _ => Report::RequestFailed(id, code),
        });
    }

    /// Whether Chromium's error page is in the frame, or is about to be.
    pub fn has_failed(&self, frame: &FrameId) -> bool {
        self.is_chromium() && self.tracker.read(|all| all.shows_error_page(frame) && all.current(frame).is_none())
    }

    pub fn on_committed(&self, frame: FrameId, url: String) {
        let (navigation, is_main) = (self.tracker.navigation(&frame), frame == self.tracker.main_frame);
        if let Some(navigation) = navigation.as_ref().filter(|_| self.is_chromium() && is_main) {
            super::network::abandon_requests(self, navigation.request.as_deref());
        }
        let is_new_url = self.tracker.frame(&frame).is_some_and(|old| old.url != url);
        // A covered tab that has crashed just goes blank.
        let went_blank = !self.is_chromium() && navigation.is_none() && url == "about:blank" && is_new_url;
        if is_main && (went_blank || url.starts_with("about:tabcrashed")) {
            self.crashed();
        } else if is_error_page(&url) {
            let (wanted, code) = navigation.map(|navigation| (navigation.url, navigation.failure)).unwrap_or_default();
            self.tracker.report(Report::ErrorPage(frame.clone(), wanted));
            let reason = url.split(['?', '&']).find(|part| part.starts_with("e="));
            let detail = code.as_deref().into_iter().chain(reason).collect::<Vec<_>>().join(", ");
            self.tracker.stop_navigation(&frame, Some(failure(detail)));
        } else if navigation.is_some() || is_new_url {
            // With no key, since Firefox may give the same one to the next navigation.
            self.tracker.report(Report::Committed(Document { frame, key: None, url }));
        }
    }

    pub fn on_given_up(&self, frame: &FrameId, key: &str) {
        match self.tracker.navigation(frame).filter(|navigation| navigation.has_key(key)) {
            // Chromium may say why only afterwards, with the request's failure.
            Some(Navigation { id, request: Some(_), .. }) if self.is_chromium() => {
                self.tracker.stop_unless_download(id)
            }
            Some(Navigation { id, .. }) => self.tracker.report(Report::Stopped(id, None)),
            None => {}
        }
    }

    pub fn on_progress(&self, frame: FrameId, url: String, stage: Stage) {
        if is_error_page(&url) {
            return;
        }
        // Chromium reports no commit for the first document of a popup, and may have reported nothing else of it.
        let has_arrived = match self.tracker.navigation(&frame) {
            Some(navigation) => navigation.url.as_ref() == Some(&url) && navigation.status.is_some(),
            None => self.tracker.read(|all| all.stage(&frame).is_none() && !all.shows_error_page(&frame)),
        };
        if self.is_chromium() && has_arrived {
            self.on_committed(frame.clone(), url);
        }
        self.tracker.report(Report::Progressed(frame, None, stage));
    }

    pub fn on_fragment_lost(&self, frame: FrameId, url: String) {
        if self.tracker.frame(&frame).is_some_and(|it| it.url.split_once('#').is_some_and(|(start, _)| start == url)) {
            self.tracker.report(Report::UrlChanged(frame, url));
        }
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
