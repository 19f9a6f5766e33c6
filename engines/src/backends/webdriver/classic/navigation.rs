//! Makes a navigation's events out of what the documents report. Drivers call every navigation a success.

use std::{collections::HashMap, time::Duration};

use http::Method;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{
    cookies,
    page::ClassicPage,
    script::{Counts, LOST_AFTER, Report},
    turn::Turn,
};
use crate::{
    Deadline, Error, FrameId, Navigated, NavigationFailure, Page, PageEvent, Request, RequestId, ResourceKind, Result,
    core::{sync::lock, tracker::Watch},
};

const POLL: Duration = Duration::from_millis(10);
/// How long the browser has to show that it has begun to move, or that it is still moving.
const STANDSTILL: Duration = Duration::from_secs(1);
/// The same where a download may yet show up in the browser's folder.
const DOWNLOAD_NOTICE: Duration = Duration::from_secs(3);
/// When a page's own navigation stops holding calls back, if nothing shows how it ended. Longer than replies wait.
const UNSEEN_END: Duration = Duration::from_secs(6);
/// A page that is still loading after this long is no longer watched closely.
const LOAD_PATIENCE: Duration = Duration::from_secs(30);

const ERROR_PAGES: [&str; 4] = ["chrome-error:", "about:neterror", "about:certerror", "safari-resource:"];
/// Words of error pages, and of their URLs.
const FAILURES: [(NavigationFailure, &[&str]); 5] = [
    (NavigationFailure::Proxy, &["proxy"]),
    (NavigationFailure::Refused, &["refused", "connectionfailure"]),
    (NavigationFailure::NameNotResolved, &["resolv", "dnsnotfound"]),
    (NavigationFailure::Certificate, &["certificate", "certerror", "not private"]),
    (NavigationFailure::FileNotFound, &["no such file", "filenotfound"]),
];

#[derive(Default)]
pub struct Progress {
    documents: HashMap<FrameId, Document>,
    flight: Option<Flight>,
    /// When a look last got no answer.
    stuck_at: Option<Instant>,
}

struct Document {
    id: u64,
    url: String,
    seen_at: Instant,
    /// How many of the two load events have been sent.
    stage: usize,
    counts: Counts,
}

/// A navigation of the main frame that has brought no document yet.
struct Flight {
    url: Option<String>,
    is_ours: bool,
    began: Instant,
    /// When the browser last seemed to be on its way.
    last_sign: Instant,
}

impl ClassicPage {
    pub fn document_of(&self, frame: &FrameId) -> Option<u64> {
        lock(&self.progress).documents.get(frame).map(|document| document.id)
    }

    /// Whether the page is navigating or loading, or has never been seen.
    pub fn is_on_its_way(&self) -> bool {
        let progress = lock(&self.progress);
        let is_loading = |document: &Document| {
            let may_be_left_at_once = document.url == "about:blank" && document.seen_at.elapsed() < UNSEEN_END;
            may_be_left_at_once || (document.stage < 2 && document.seen_at.elapsed() < LOAD_PATIENCE)
        };
        progress.flight.is_some() || progress.documents.get(&self.tracker.main_frame).is_none_or(is_loading)
    }

    /// Whether the main frame holds a document from the web, and is not leaving it.
    pub fn is_settled_on_a_site(&self) -> bool {
        let progress = lock(&self.progress);
        let document = progress.documents.get(&self.tracker.main_frame);
        progress.flight.is_none()
            && progress.stuck_at.is_none()
            && document.is_some_and(|it| it.url.starts_with("http"))
    }

    /// Where the navigation under way goes, as far as that is known.
    pub fn destination(&self) -> Option<String> {
        lock(&self.progress).flight.as_ref().map(|flight| flight.url.clone().unwrap_or_default())
    }

    /// Sends the events that lie between the last report of a frame and this one.
    pub fn observe(&self, frame: &FrameId, report: &Report) {
        let is_main = *frame == self.tracker.main_frame;
        let mut progress = lock(&self.progress);
        progress.stuck_at = None;
        progress.documents.retain(|known, _| self.tracker.has_frame(known));
        let before = progress.documents.get(frame).map(|it| (it.id, it.url.clone(), it.seen_at, it.stage, it.counts));
        // WebKit's error page is a blank one with a sentence in it.
        let is_blanked = is_main && before.is_some() && report.url == "about:blank";
        let is_first = before.is_none();
        let same = before.filter(|(id, ..)| *id == report.document);
        if same.is_none() && is_blanked && report.ready_state != "complete" {
            return;
        }
        let has_failed =
            (is_blanked && !report.text.is_empty()) || ERROR_PAGES.iter().any(|page| report.url.starts_with(page));
        let is_silent = same.is_none() && (has_failed || (is_first && report.url == "about:blank"));
        let stage = match &*report.ready_state {
            // Nothing would come back to see the rest of a frame's load.
            _ if is_silent || !is_main => 2,
            "complete" => 2,
            "interactive" => 1,
            _ => 0,
        };
        let (is_new, url) = (same.is_none(), report.url.clone());
        let (_, old_url, seen_at, old_stage, old) =
            same.unwrap_or((0, url.clone(), Instant::now(), if is_silent { 2 } else { 0 }, Counts::default()));
        let (id, counts, stage) = (report.document, report.counts, stage.max(old_stage));
        progress.documents.insert(frame.clone(), Document { id, url: url.clone(), seen_at, stage, counts });
        drop(progress);

        if is_new && has_failed {
            self.show_failure(frame, report);
        } else if is_new && !is_silent {
            if is_main {
                self.begin_flight(None, false);
                lock(&self.progress).flight = None;
            }
            self.tracker.emit(PageEvent::Committed { frame: frame.clone(), url });
        } else if url != old_url || counts.traversals > old.traversals {
            self.tracker.emit(PageEvent::UrlChanged { frame: frame.clone(), url });
        }
        let events = [PageEvent::DomContentLoaded { frame: frame.clone() }, PageEvent::Loaded { frame: frame.clone() }];
        events[old_stage..stage].iter().for_each(|event| self.tracker.emit(event.clone()));
        if counts.downloads > old.downloads {
            self.browser.note_download_link(&report.link, &report.download_name);
        } else if is_main && counts.departures > old.departures {
            self.begin_flight(Some(report.link.clone()).filter(|link| !link.is_empty()), false);
        }
        if counts.choosers > old.choosers {
            self.answer_chooser(frame.clone());
        }
    }

    fn show_failure(&self, frame: &FrameId, report: &Report) {
        let words = format!("{} {}", report.url.split('&').next().unwrap_or_default(), report.text).to_lowercase();
        let known = FAILURES.iter().find(|(_, marks)| marks.iter().any(|mark| words.contains(mark)));
        let detail = if report.url == "about:blank" { report.text.clone() } else { "an error page".into() };
        let error = Some(Error::Navigation { cause: known.map_or(NavigationFailure::Other, |known| known.0), detail });
        self.tracker.detach_children(frame);
        if *frame != self.tracker.main_frame {
            return self.tracker.emit(PageEvent::NavigationEnded { frame: frame.clone(), error });
        }
        self.begin_flight(None, false);
        self.tracker.set_url(frame, &self.destination().unwrap_or_default());
        self.end_flight(error);
    }

    fn begin_flight(&self, url: Option<String>, is_ours: bool) {
        let mut progress = lock(&self.progress);
        if progress.flight.is_some() && !is_ours {
            return;
        }
        progress.flight = Some(Flight { url: url.clone(), is_ours, began: Instant::now(), last_sign: Instant::now() });
        drop(progress);
        self.tracker.emit(PageEvent::NavigationStarted { frame: self.main_frame() });
        url.into_iter().for_each(|url| self.name_destination(url));
    }

    /// The one request that is known here. Messages about the navigation take their URL from it.
    fn name_destination(&self, url: String) {
        let (id, frame) = (RequestId("document".into()), Some(self.main_frame()));
        let (kind, method) = (ResourceKind::Document, "GET".into());
        self.tracker.emit(PageEvent::Request(Request {
            id: id.clone(),
            frame,
            kind,
            method,
            url,
            headers: Vec::new(),
        }));
        self.tracker.emit(PageEvent::RequestEnded { id, failure: None });
    }

    pub fn end_flight(&self, error: Option<Error>) {
        if lock(&self.progress).flight.take().is_some() {
            self.tracker.emit(PageEvent::NavigationEnded { frame: self.main_frame(), error });
        }
    }

    pub fn flight_became_download(&self) {
        if lock(&self.progress).flight.take().is_some() {
            self.tracker.navigation_became_download();
        }
    }

    /// WebKit gives the address of a navigation under way as the window's URL, and the old one again when it ends.
    fn follow_flight(&self, address: Option<&str>) {
        let mut progress = lock(&self.progress);
        let shown = progress.documents.get(&self.tracker.main_frame).map(|document| document.url.clone());
        let Some(flight) = &mut progress.flight else { return };
        let is_visible = address.is_some() && flight.url.is_some() && flight.url != shown;
        // An error page has the address that failed.
        let is_moving = address.is_some() && address != shown.as_deref();
        let mut news = None;
        if is_moving {
            flight.last_sign = Instant::now();
            news = address.filter(|_| address != flight.url.as_deref()).map(str::to_owned);
            flight.url = address.map(str::to_owned);
        }
        let patience = if self.browser.inbox.is_some() { DOWNLOAD_NOTICE } else { STANDSTILL };
        let has_ended = is_visible && !is_moving && flight.last_sign.elapsed() > patience;
        let is_given_up = !is_visible && !flight.is_ours && flight.began.elapsed() > UNSEEN_END;
        drop(progress);
        news.into_iter().for_each(|url| self.name_destination(url));
        if has_ended {
            let download = if self.browser.inbox.is_some() { "" } else { "a download, which stays on its machine, " };
            let detail = format!("classic WebDriver doesn't say why: {download}an untrusted certificate or no content");
            self.end_flight(Some(Error::Navigation { cause: NavigationFailure::Aborted, detail }));
        } else if is_given_up {
            self.end_flight(None);
        }
    }

    /// Looks at the main frame, or at its dialog.
    pub async fn check_on(&self, deadline: Deadline) {
        // More looks would only pile up in the driver, and keep other pages waiting.
        if lock(&self.progress).stuck_at.is_some_and(|at| at.elapsed() < UNSEEN_END) {
            return;
        }
        let Ok(mut turn) = self.window_turn(deadline).await else { return };
        turn.deadline = deadline.at_most(LOST_AFTER);
        if self.has_dialog() {
            self.notice_dialog(deadline).await;
        } else if let Err(Error::Timeout { .. }) = self.look_closely(&mut turn).await {
            let mut progress = lock(&self.progress);
            // Some drivers run no script while a navigation is under way.
            progress.stuck_at = (progress.flight.is_none() && !self.is_loading(&progress)).then(Instant::now);
        }
    }

    fn is_loading(&self, progress: &Progress) -> bool {
        progress.documents.get(&self.tracker.main_frame).is_none_or(|document| document.stage < 2)
    }

    async fn look_closely(&self, turn: &mut Turn<'_>) -> Result<()> {
        let main = &self.tracker.main_frame;
        turn.enter(main).await?;
        let is_followed = self.browser.is_webkit() && self.destination().is_some();
        let address = if is_followed { turn.get("url").await? } else { Value::Null };
        turn.look(main).await?;
        self.follow_flight(address.as_str());
        Ok(())
    }

    pub async fn go_to(&self, url: &str, deadline: Deadline) -> Result<Navigated> {
        let here = self.prepare_to_leave(deadline).await?;
        let is_within = url.split_once('#').is_some_and(|(document, _)| Some(document) == here.split('#').next());
        if !is_within {
            return self.fly("url", url, deadline).await;
        }
        self.command(Method::POST, "url", json!({ "url": url }), deadline).await?;
        let outcome = self.tracker.watch_navigation();
        if self.call_on_top("() => document.URL", "", deadline).await? == url {
            return Ok(Navigated::SameDocument);
        }
        self.await_outcome(outcome, deadline).await
    }

    pub async fn load_again(&self, deadline: Deadline) -> Result<Navigated> {
        let here = self.prepare_to_leave(deadline).await?;
        self.fly("refresh", &here, deadline).await
    }

    pub async fn traverse(&self, delta: i32, deadline: Deadline) -> Result<Navigated> {
        self.prepare_to_leave(deadline).await?;
        let outcome = self.tracker.watch_navigation();
        // WebKit's own command skips the entries that scripts have added.
        match self.call_on_top("delta => history.go(+delta)", &delta.to_string(), deadline).await {
            Ok(_) | Err(Error::DocumentGone) => {}
            Err(error) => return Err(error),
        }
        let has_not_moved = async {
            tokio::time::sleep(STANDSTILL).await;
            self.check_on(deadline).await;
            if self.destination().is_some() || self.has_dialog() {
                std::future::pending::<()>().await;
            }
        };
        tokio::select! {
            biased;
            outcome = self.await_outcome(outcome, deadline) => outcome,
            () = has_not_moved => Err(Error::NoHistory),
        }
    }

    /// Catches up with the page, so that what happens next is the command's doing. Returns its URL.
    async fn prepare_to_leave(&self, deadline: Deadline) -> Result<String> {
        self.browser.note_use(self.id());
        self.check_on(deadline).await;
        cookies::collect(self, deadline).await?;
        Ok(self.tracker.frames().swap_remove(0).url)
    }

    async fn fly(&self, command: &str, url: &str, deadline: Deadline) -> Result<Navigated> {
        let mut turn = self.turn(&self.tracker.main_frame, deadline).await?;
        self.end_flight(None);
        let outcome = self.tracker.watch_navigation();
        self.begin_flight(Some(url.into()), true);
        if let Err(error) = turn.post(command, json!({ "url": url })).await {
            self.end_flight(None);
            return Err(error);
        }
        drop(turn);
        self.await_outcome(outcome, deadline).await
    }

    async fn await_outcome(&self, outcome: Watch<Navigated>, deadline: Deadline) -> Result<Navigated> {
        let mut outcome = std::pin::pin!(outcome.wait(deadline));
        loop {
            // The sooner a new document is seen, the more of its loading our scripts can follow.
            let look = async {
                lock(&self.progress).stuck_at = None;
                self.check_on(deadline).await;
                tokio::time::sleep(POLL).await;
            };
            tokio::select! {
                biased;
                outcome = &mut outcome => return outcome,
                () = look => {}
            }
        }
    }
}
