//! Reports to the navigation machine how documents have changed since the last poll. Drivers call every navigation a success.

use std::collections::HashMap;

use http::Method;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{
    cookies,
    guard::SessionGuard,
    script::DocumentState,
    state::{ClassicPage, Counts, SeenDocument, Timing},
};
use crate::{
    Deadline, Error, FrameId, Navigated, NavigationFailure, Page, PageEvent, Request, RequestId, ResourceKind, Result,
    api::error::unless_document_gone,
    core::{Document, Navigation, NavigationWatch, Report, Stage, lock},
    timeouts,
};

const ERROR_PAGES: [&str; 4] = ["chrome-error:", "about:neterror", "about:certerror", "safari-resource:"];
/// Words of error pages, and of their URLs.
const FAILURES: [(NavigationFailure, &[&str]); 5] = [
    (NavigationFailure::Proxy, &["proxy"]),
    (NavigationFailure::Refused, &["refused", "connectionfailure"]),
    (NavigationFailure::NameNotResolved, &["resolv", "dnsnotfound"]),
    (NavigationFailure::Certificate, &["certificate", "certerror", "not private"]),
    (NavigationFailure::FileNotFound, &["no such file", "filenotfound"]),
];

impl ClassicPage {
    pub fn document_of(&self, frame: &FrameId) -> Option<u64> {
        lock(&self.polling).documents.get(frame).map(|document| document.id)
    }

    /// Whether the page is navigating or loading, or has never been seen.
    pub fn is_changing(&self) -> bool {
        let is_loading = |document: &SeenDocument| {
            let may_be_left_at_once =
                document.url == "about:blank" && document.seen_at.elapsed() < timeouts::unseen_navigation_end();
            may_be_left_at_once || (self.is_loading() && document.seen_at.elapsed() < timeouts::load_polling())
        };
        self.navigation().is_some() || self.main_document().as_ref().is_none_or(is_loading)
    }

    /// Whether the main frame holds a document from the web, and is not leaving it.
    pub fn is_settled_on_a_site(&self) -> bool {
        let is_on_a_site = self.main_document().is_some_and(|document| document.url.starts_with("http"));
        is_on_a_site && self.navigation().is_none() && lock(&self.polling).stuck_at.is_none()
    }

    pub fn navigation(&self) -> Option<Navigation> {
        self.tracker.navigation(&self.tracker.main_frame)
    }

    fn main_document(&self) -> Option<SeenDocument> {
        lock(&self.polling).documents.get(&self.tracker.main_frame).cloned()
    }

    fn is_loading(&self) -> bool {
        self.tracker.read(|all| all.stage(&self.tracker.main_frame)).is_some_and(|stage| stage < Stage::Loaded)
    }

    /// Reports what lies between a frame's last state and this one.
    pub fn observe(&self, frame: &FrameId, state: &DocumentState) {
        let is_main = *frame == self.tracker.main_frame;
        let mut polling = lock(&self.polling);
        polling.stuck_at = None;
        polling.documents.retain(|known, _| self.tracker.has_frame(known));
        let is_first = !polling.documents.contains_key(frame);
        let same = polling.documents.get(frame).filter(|before| before.id == state.document).cloned();
        // WebKit's error page is a blank one with a sentence in it.
        let is_blanked = is_main && !is_first && state.url == "about:blank";
        if same.is_none() && is_blanked && state.ready_state != "complete" {
            return;
        }
        let has_failed =
            (is_blanked && !state.text.is_empty()) || ERROR_PAGES.iter().any(|page| state.url.starts_with(page));
        let (url, counts) = (state.url.clone(), state.counts);
        let (seen_at, old) = same.as_ref().map_or((Instant::now(), Counts::default()), |it| (it.seen_at, it.counts));
        polling.documents.insert(frame.clone(), SeenDocument { id: state.document, url: url.clone(), seen_at, counts });
        drop(polling);

        let document = Document { frame: frame.clone(), key: None, url: url.clone() };
        match same {
            None if has_failed => self.report_error_page(frame, state),
            None if !is_first || url != "about:blank" => {
                if is_main || !is_first {
                    // Its start may have fallen between two polls.
                    self.tracker.report(Report::Scheduled(frame.clone()));
                }
                self.tracker.report(Report::Committed(document));
            }
            _ if same.is_some_and(|same| same.url != url) || counts.traversals > old.traversals => {
                self.tracker.report(Report::UrlChanged(frame.clone(), url));
            }
            _ => {}
        }
        let stage = match &*state.ready_state {
            // Nothing would come back to see the rest of a frame's load.
            _ if !is_main => Stage::Loaded,
            "complete" => Stage::Loaded,
            "interactive" => Stage::DomContentLoaded,
            _ => Stage::Committed,
        };
        self.tracker.report(Report::Progressed(frame.clone(), None, stage));
        if counts.downloads > old.downloads {
            self.browser.note_download_link(&state.link, &state.download_name);
        } else if is_main && counts.departures > old.departures && self.navigation().is_none() {
            self.start_navigation(Some(state.link.clone()).filter(|link| !link.is_empty()), false);
        }
        if counts.choosers > old.choosers {
            self.answer_chooser(frame.clone());
        }
    }

    fn report_error_page(&self, frame: &FrameId, state: &DocumentState) {
        let words = format!("{} {}", state.url.split('&').next().unwrap_or_default(), state.text).to_lowercase();
        let known = FAILURES.iter().find(|(_, marks)| marks.iter().any(|mark| words.contains(mark)));
        let detail = if state.url == "about:blank" { state.text.clone() } else { "an error page".into() };
        let error = Error::Navigation { cause: known.map_or(NavigationFailure::Other, |known| known.0), detail };
        self.tracker.report(Report::Scheduled(frame.clone()));
        let url = self.navigation().filter(|it| it.frame == *frame).map(|it| it.url.unwrap_or_default());
        self.tracker.report(Report::ErrorPage(frame.clone(), url));
        self.tracker.stop_navigation(frame, Some(error));
    }

    fn start_navigation(&self, url: Option<String>, is_ours: bool) {
        lock(&self.polling).timing = Some(Timing { is_ours, began: Instant::now(), last_moved: Instant::now() });
        self.tracker.report(Report::Started(self.main_frame(), None, None));
        url.into_iter().for_each(|url| self.report_request(url));
    }

    /// The one request that is known here. Messages about the navigation take their URL from it.
    fn report_request(&self, url: String) {
        let (id, frame) = (RequestId("document".into()), Some(self.main_frame()));
        self.navigation().inspect(|it| self.tracker.report(Report::Requested(it.id, id.0.clone(), url.clone())));
        let (kind, method, headers) = (ResourceKind::Document, "GET".into(), Vec::new());
        self.tracker.emit(PageEvent::Request(Request { id: id.clone(), frame, kind, method, url, headers }));
        self.tracker.emit(PageEvent::RequestEnded { id, failure: None });
    }

    /// WebKit gives the address of a navigation under way as the window's URL, and the old one again when it ends.
    fn follow_navigation(&self, address: Option<&str>) {
        let (navigation, shown) = (self.navigation(), self.main_document().map(|document| document.url));
        let mut polling = lock(&self.polling);
        let Some((Navigation { id, url, .. }, timing)) = navigation.zip(polling.timing.as_mut()) else { return };
        let is_visible = address.is_some() && url.is_some() && url != shown;
        // An error page has the address that failed.
        let moving_to = address.filter(|_| address != shown.as_deref());
        if moving_to.is_some() {
            timing.last_moved = Instant::now();
        }
        let (limit, download) = match self.browser.download_folder {
            Some(_) => (timeouts::download_notice(), ""),
            None => (timeouts::navigation_stall(), "a download, which stays on its machine, "),
        };
        let has_ended = is_visible && moving_to.is_none() && timing.last_moved.elapsed() > limit;
        let is_given_up = !is_visible && !timing.is_ours && timing.began.elapsed() > timeouts::unseen_navigation_end();
        drop(polling);
        moving_to.filter(|_| moving_to != url.as_deref()).inspect(|&url| self.report_request(url.into()));
        if has_ended {
            let detail = format!("classic WebDriver doesn't say why: {download}an untrusted certificate or no content");
            let error = Error::Navigation { cause: NavigationFailure::Aborted, detail };
            self.tracker.report(Report::Stopped(id, Some(error)));
        } else if is_given_up {
            self.tracker.report(Report::Stopped(id, None));
        }
    }

    /// Polls the main frame, or its dialog.
    pub async fn poll_page(&self, deadline: Deadline) {
        // More polls would only pile up in the driver, and keep other pages waiting.
        if lock(&self.polling).stuck_at.is_some_and(|at| at.elapsed() < timeouts::unseen_navigation_end()) {
            return;
        }
        let Ok(mut guard) = self.lock_window(deadline).await else { return };
        guard.deadline = deadline.at_most(timeouts::script_resend());
        if self.has_dialog() {
            self.poll_dialog(deadline).await;
        } else if let Err(Error::Timeout { .. }) = self.poll_main_frame(&mut guard).await {
            // Some drivers run no script while a navigation is under way.
            let is_changing = self.navigation().is_some() || self.is_loading() || self.main_document().is_none();
            lock(&self.polling).stuck_at = (!is_changing).then(Instant::now);
        }
    }

    async fn poll_main_frame(&self, guard: &mut SessionGuard<'_>) -> Result<()> {
        let main = &self.tracker.main_frame;
        guard.enter(main).await?;
        let is_followed = self.browser.is_webkit() && self.navigation().is_some();
        let address = if is_followed { guard.get("url").await? } else { Value::Null };
        guard.poll_frame(main).await?;
        self.follow_navigation(address.as_str());
        Ok(())
    }

    pub async fn go_to(&self, url: &str, deadline: Deadline) -> Result<Navigated> {
        let here = self.prepare_to_leave(deadline).await?;
        let is_within = url.split_once('#').is_some_and(|(document, _)| Some(document) == here.split('#').next());
        if !is_within {
            return self.run_navigation("url", url, deadline).await;
        }
        self.command(Method::POST, "url", json!({ "url": url }), deadline).await?;
        let watch = self.tracker.watch_navigation();
        if self.call_on_top("() => document.URL", "", deadline).await? == url {
            return Ok(Navigated::SameDocument);
        }
        self.await_outcome(watch, deadline).await
    }

    pub async fn traverse(&self, delta: i32, deadline: Deadline) -> Result<Navigated> {
        self.prepare_to_leave(deadline).await?;
        let before = self.poll_inner_frames(deadline).await;
        let watch = self.tracker.watch_navigation();
        // WebKit's own command skips the entries that scripts have added.
        unless_document_gone(self.call_on_top("delta => history.go(+delta)", &delta.to_string(), deadline).await)?;
        let stall = Deadline::after(timeouts::navigation_stall());
        let inner_step = async {
            loop {
                tokio::time::sleep(timeouts::classic_wait_poll()).await;
                let has_stalled = stall.has_passed();
                let now = self.poll_inner_frames(deadline).await;
                self.poll_page(deadline).await;
                if self.navigation().is_some() || self.has_dialog() {
                    std::future::pending::<()>().await;
                }
                let mut pairs = now.iter().filter_map(|(frame, now)| Some((before.get(frame)?, now)));
                if pairs.clone().any(|(old, new)| old.id != new.id || old.counts.traversals != new.counts.traversals) {
                    return Ok(Navigated::SameDocument);
                }
                if has_stalled && pairs.all(|(old, new)| old.counts.departures == new.counts.departures) {
                    return Err(Error::NoHistory);
                }
            }
        };
        tokio::select! {
            biased;
            outcome = self.await_outcome(watch, deadline) => outcome,
            outcome = inner_step => outcome,
        }
    }

    /// The documents of the inner frames that have been entered before, and can be now.
    async fn poll_inner_frames(&self, deadline: Deadline) -> HashMap<FrameId, SeenDocument> {
        let mut documents = HashMap::new();
        for frame in self.tracker.frames().into_iter().skip(1).map(|frame| frame.id) {
            let guard = self.lock_frame(&frame, deadline.at_most(timeouts::history_step())).await;
            if let Ok(mut guard) = guard
                && guard.poll_frame(&frame).await.is_ok()
            {
                documents.extend(lock(&self.polling).documents.get(&frame).cloned().map(|document| (frame, document)));
            }
        }
        documents
    }

    /// Catches up with the page, so that what happens next is the command's doing. Returns its URL.
    pub async fn prepare_to_leave(&self, deadline: Deadline) -> Result<String> {
        self.browser.note_use(self.id());
        self.poll_page(deadline).await;
        cookies::collect(self, deadline).await?;
        Ok(self.tracker.frames().swap_remove(0).url)
    }

    pub async fn run_navigation(&self, command: &str, url: &str, deadline: Deadline) -> Result<Navigated> {
        let mut guard = self.lock_frame(&self.tracker.main_frame, deadline).await?;
        self.tracker.stop_navigation(&self.tracker.main_frame, None);
        let watch = self.tracker.watch_navigation();
        self.start_navigation(Some(url.into()), true);
        if let Err(error) = guard.post(command, json!({ "url": url })).await {
            self.tracker.stop_navigation(&self.tracker.main_frame, None);
            return Err(error);
        }
        drop(guard);
        self.await_outcome(watch, deadline).await
    }

    async fn await_outcome(&self, watch: NavigationWatch, deadline: Deadline) -> Result<Navigated> {
        let mut outcome = std::pin::pin!(watch.outcome(deadline));
        loop {
            // The sooner a new document is seen, the more of its loading our scripts can follow.
            let poll_frame = async {
                lock(&self.polling).stuck_at = None;
                self.poll_page(deadline).await;
                tokio::time::sleep(timeouts::classic_wait_poll()).await;
            };
            tokio::select! {
                biased;
                outcome = &mut outcome => return outcome,
                () = poll_frame => {}
            }
        }
    }
}
