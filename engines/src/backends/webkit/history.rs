//! Navigations that we ask for. Automation's answers say nothing of how they went, so the events are watched.

use std::time::Duration;

use futures_util::FutureExt;
use serde_json::json;

use super::{
    navigation::Step,
    page::{Role, WebKitPage},
    protocol::Evaluated,
    resend::{Reload, Reloading},
    script::{KEY, evaluation},
};
use crate::{
    Deadline, Error, Navigated, NavigationFailure, PageEvent, Result,
    core::{
        sync::lock,
        tracker::{Seen, Watch},
    },
    transport::Ignored,
};

const ERROR_PAGE_TIME: Duration = Duration::from_secs(2);

impl WebKitPage {
    pub async fn load_url(&self, url: &str, deadline: Deadline) -> Result<Navigated> {
        let main = self.tracker.main_frame.clone();
        let outcome = self.expect_navigation(deadline).await?;
        let began = self.tracker.watch("the navigation", move |seen| match seen {
            Seen::Event(PageEvent::NavigationStarted { frame } | PageEvent::UrlChanged { frame, .. }) => {
                (*frame == main).then_some(Ok(()))
            }
            _ => None,
        });
        if url.contains('#') && self.tracker.frames()[0].url == url {
            // Asked from outside, WebKit would reload.
            self.inspector.post("Runtime.evaluate", evaluation("location.replace(location.href)", None));
        } else {
            let params = json!({"url": url, "pageLoadStrategy": "None"});
            self.automate::<Ignored>("Automation.navigateBrowsingContext", params, deadline).await?;
        }
        if url.contains('#') {
            let mut began = std::pin::pin!(tokio::task::unconstrained(began.wait(deadline)));
            // Nothing reports a move to the fragment that the page is at, or within a page that runs no scripts.
            if !self.starts_navigation(|| began.as_mut().now_or_never().is_some(), deadline).await? {
                self.tracker.emit(PageEvent::UrlChanged { frame: self.tracker.main_frame.clone(), url: url.into() });
            }
        }
        self.conclude(outcome, deadline).await
    }

    pub async fn load_again(&self, reload: Reload, deadline: Deadline) -> Result<Navigated> {
        let outcome = self.expect_navigation(deadline).await?;
        let ahead = lock(&self.navigations).entries_ahead;
        let params = json!({"pageLoadStrategy": "None"});
        let reloading = Reloading::begin(self, reload);
        self.automate::<Ignored>("Automation.reloadBrowsingContext", params, deadline).await?;
        let outcome = self.conclude(outcome, deadline).await;
        lock(&self.navigations).entries_ahead = ahead;
        if reloading.was_refused() {
            return Err(Error::Navigation { cause: NavigationFailure::FormAnswer, detail: "a reload".into() });
        }
        outcome
    }

    pub async fn traverse(&self, delta: i32, deadline: Deadline) -> Result<Navigated> {
        let ahead = lock(&self.navigations).entries_ahead;
        // WebKit keeps a tab's first blank page as an entry, and doesn't say which entry is the current one.
        let guard_blank = delta < 0 && self.role == Role::Tab;
        let length = self.call_hook(&self.tracker.main_frame, "historyLength", "", deadline).await?;
        if guard_blank && length.parse().is_ok_and(|length: u32| length <= ahead + 2) {
            return Err(Error::NoHistory);
        }
        let outcome = self.step(delta, deadline).await;
        if guard_blank && outcome.is_ok() && self.tracker.frames()[0].url == "about:blank" {
            // The page itself had moved in history, so the count was wrong.
            self.step(-delta, deadline).await?;
            return Err(Error::NoHistory);
        }
        if !matches!(outcome, Err(Error::NoHistory)) {
            lock(&self.navigations).entries_ahead = ahead.saturating_add_signed(-delta);
        }
        outcome
    }

    /// Goes through the page, because the browser's own back and forward skip entries that scripts made.
    async fn step(&self, delta: i32, deadline: Deadline) -> Result<Navigated> {
        let outcome = self.expect_navigation(deadline).await?;
        let main = self.tracker.main_frame.clone();
        let mut main_started = false;
        let subframe_moved = self.tracker.watch("the navigation", move |seen| match seen {
            Seen::Event(PageEvent::NavigationStarted { frame } | PageEvent::UrlChanged { frame, .. }) => {
                main_started |= *frame == main;
                (!main_started).then_some(Ok(Navigated::SameDocument))
            }
            _ => None,
        });
        let (asked, was_scheduled) = tokio::sync::oneshot::channel();
        let page = self.this.clone();
        let params = evaluation(&format!("document.{KEY}.go({delta})"), None);
        self.inspector.send_then("Runtime.evaluate", params, move |result: Result<Evaluated>| {
            let step = page.upgrade().map(|page| std::mem::take(&mut lock(&page.navigations).step));
            let _ = asked.send(result.map(|_| step == Some(Step::Scheduled)));
        });
        if !deadline.run("the history", async { was_scheduled.await.unwrap_or(Err(Error::PageClosed)) }).await? {
            return Err(Error::NoHistory);
        }
        tokio::select! {
            biased;
            outcome = self.conclude(outcome, deadline) => outcome,
            moved = subframe_moved.wait(deadline) => moved,
        }
    }

    async fn expect_navigation(&self, deadline: Deadline) -> Result<Watch<Navigated>> {
        self.ready(deadline).await?;
        self.browser.note_actor(&self.tracker.id);
        Ok(self.tracker.watch_navigation())
    }

    async fn conclude(&self, outcome: Watch<Navigated>, deadline: Deadline) -> Result<Navigated> {
        let outcome = outcome.wait(deadline).await;
        // Otherwise the error page could replace the document under the next call.
        let limit = deadline.at_most(ERROR_PAGE_TIME);
        while self.awaits_error_page() && !limit.has_passed() && self.round_trip(limit).await.is_ok() {}
        outcome
    }
}
