//! Navigations that we ask for. Automation's answers say nothing of how they went, so the events are watched.

use serde_json::json;

use super::{
    forms::Reload,
    resend::Reloading,
    script::{KEY, evaluation},
    state::{Role, WebKitPage},
};
use crate::{
    Call, Deadline, Error, FrameId, Navigated, NavigationFailure, Page, Result, World,
    core::{NavigationWatch, Output, Report, lock, outcome},
    timeouts,
    transport::Ignored,
};

impl WebKitPage {
    pub async fn load_url(&self, url: &str, deadline: Deadline) -> Result<Navigated> {
        let (main, watch) = (&self.tracker.main_frame, self.expect_navigation(deadline).await?);
        if url.contains('#') && self.tracker.frames()[0].url == url {
            // Asked from outside, WebKit would reload.
            self.inspector.post("Runtime.evaluate", evaluation("location.replace(location.href)", None));
        } else {
            let params = json!({"url": url, "pageLoadStrategy": "None"});
            self.automate::<Ignored>("Automation.navigateBrowsingContext", params, deadline).await?;
        }
        let has_moved = || watch.so_far(|log| outcome::moved_frames(log).any(|frame| frame == main));
        // Nothing reports a move to the fragment that the page is at, or within a page that runs no scripts.
        if url.contains('#') && !self.starts_navigation(has_moved, deadline).await? {
            self.tracker.report(Report::UrlChanged(main.clone(), url.into()));
        }
        self.await_outcome(watch, deadline).await
    }

    pub async fn load_again(&self, reload: Reload, deadline: Deadline) -> Result<Navigated> {
        let watch = self.expect_navigation(deadline).await?;
        let ahead = lock(&self.hints).entries_ahead;
        let params = json!({"pageLoadStrategy": "None"});
        let _reloading = Reloading::begin(self, reload);
        self.automate::<Ignored>("Automation.reloadBrowsingContext", params, deadline).await?;
        let outcome = self.await_outcome(watch, deadline).await;
        lock(&self.hints).entries_ahead = ahead;
        if lock(&self.forms).reload == Some(Reload::Refused) {
            return Err(Error::Navigation { cause: NavigationFailure::FormAnswer, detail: "a reload".into() });
        }
        outcome
    }

    pub async fn traverse(&self, delta: i32, deadline: Deadline) -> Result<Navigated> {
        let mut ahead = lock(&self.hints).entries_ahead;
        // WebKit keeps a tab's first blank page as an entry, and doesn't say which entry is the current one.
        let guard_blank = delta < 0 && self.role == Role::Tab;
        let length = self.call_hook(&self.tracker.main_frame, "historyLength", "", deadline).await?;
        let behind = length.parse().unwrap_or(0u32).saturating_sub(1 + u32::from(guard_blank));
        let outcome = loop {
            let is_expected = if delta < 0 { behind > ahead } else { ahead > 0 };
            if guard_blank && !is_expected {
                break Err(Error::NoHistory);
            }
            let outcome = self.step(delta, is_expected, deadline).await;
            if is_expected || !matches!(outcome, Err(Error::NoHistory)) {
                ahead = ahead.saturating_add_signed(-delta);
            }
            // The entry of a frame that is gone changes nothing.
            if !is_expected || !matches!(outcome, Err(Error::NoHistory)) {
                break outcome;
            }
        };
        if guard_blank && outcome.is_ok() && self.tracker.frames()[0].url == "about:blank" {
            // The page itself had moved in history, so the count was wrong.
            self.step(-delta, true, deadline).await?;
            lock(&self.hints).entries_ahead = behind;
            return Err(Error::NoHistory);
        }
        let last_step = self.tracker.read(|all| all.find(|_| true)).map(|it| it.id).unwrap_or_default();
        let mut hints = lock(&self.hints);
        (hints.entries_ahead, hints.last_step) = (ahead, last_step);
        outcome
    }

    /// Goes through the page, because the browser's own back and forward skip entries that scripts made. Nothing says
    /// that there is no entry, except that no frame moves.
    async fn step(&self, delta: i32, is_expected: bool, deadline: Deadline) -> Result<Navigated> {
        let urls = self.inner_urls(deadline).await;
        let watch = self.expect_navigation(deadline).await?;
        lock(&self.hints).stepped_frame = None;
        self.inspector.post("Runtime.evaluate", evaluation(&format!("document.{KEY}.go({delta})"), None));
        let first_moved =
            |_: &[Output], main: &FrameId| lock(&self.hints).stepped_frame.as_ref().map(|it| Ok(it == main));
        let has_moved = || lock(&self.hints).stepped_frame.is_some();
        if !self.starts_navigation(has_moved, deadline).await? && is_expected {
            let _ = watch.until(first_moved, deadline.at_most(timeouts::document_request())).await;
        }
        if !has_moved() {
            let now = self.inner_urls(deadline).await;
            let is_same = urls.iter().zip(&now).all(|(old, new)| old.is_none() || new.is_none() || old == new);
            return if is_same { Err(Error::NoHistory) } else { Ok(Navigated::SameDocument) };
        }
        match watch.until(first_moved, deadline).await? {
            true => self.await_outcome(watch, deadline).await,
            false => Ok(Navigated::SameDocument),
        }
    }

    /// Nothing reports a move to a fragment in a frame that runs no scripts.
    async fn inner_urls(&self, deadline: Deadline) -> Vec<Option<String>> {
        let mut urls = Vec::new();
        for frame in self.tracker.frames().iter().skip(1) {
            let call = Call { frame: &frame.id, world: World::Isolated, function: "() => document.URL", argument: "" };
            urls.push(self.call(call, deadline.at_most(timeouts::history_step())).await.ok());
        }
        urls
    }

    async fn expect_navigation(&self, deadline: Deadline) -> Result<NavigationWatch> {
        self.ready(deadline).await?;
        self.browser.note_last_used(&self.tracker.id);
        Ok(self.tracker.watch_navigation())
    }

    async fn await_outcome(&self, watch: NavigationWatch, deadline: Deadline) -> Result<Navigated> {
        let outcome = watch.outcome(deadline).await;
        // Otherwise the error page could replace the document under the next call.
        let limit = deadline.at_most(timeouts::error_page());
        while self.awaits_error_page() && !limit.has_passed() && self.round_trip(limit).await.is_ok() {}
        outcome
    }
}
