//! Navigations that we ask for. Automation's answers say nothing of how they went, so the events are watched.

use std::time::Duration;

use futures_util::FutureExt;
use serde_json::{Value, json};

use super::page::{Role, WebKitPage};
use crate::{Deadline, Error, Navigated, PageEvent, Result, lock, rpc::Ignored};

/// How long the browser may wait for a step in history before we look at whether there was one.
const STEP_TIME_MS: u32 = 300;
const ERROR_PAGE_TIME: Duration = Duration::from_secs(2);

impl WebKitPage {
    pub async fn load_url(&self, url: &str, deadline: Deadline) -> Result<Navigated> {
        let params = json!({"url": url, "pageLoadStrategy": "None"});
        let outcome = self.drive("Automation.navigateBrowsingContext", params, url.contains('#'), deadline).await?;
        Ok(outcome.unwrap_or_else(|| {
            self.tracker.emit(PageEvent::UrlChanged { frame: self.tracker.main_frame.clone(), url: url.into() });
            Navigated::SameDocument
        }))
    }

    pub async fn load_again(&self, deadline: Deadline) -> Result<Navigated> {
        let ahead = lock(&self.navigations).entries_ahead;
        let outcome =
            self.drive("Automation.reloadBrowsingContext", json!({"pageLoadStrategy": "None"}), false, deadline);
        let outcome = outcome.await?.ok_or(Error::NoHistory);
        lock(&self.navigations).entries_ahead = ahead;
        outcome
    }

    pub async fn traverse(&self, delta: i32, deadline: Deadline) -> Result<Navigated> {
        let back = delta < 0;
        let ahead = lock(&self.navigations).entries_ahead;
        // WebKit keeps a tab's first blank page as an entry, and doesn't say which entry is the current one.
        let guard_blank = back && self.role == Role::Tab;
        if guard_blank {
            let length = self.call_hook(&self.tracker.main_frame, "historyLength", "", deadline).await?;
            if length.parse().is_ok_and(|length: u32| length <= ahead + 2) {
                return Err(Error::NoHistory);
            }
        }
        let outcome = self.step(back, deadline).await;
        if guard_blank && outcome.is_ok() && self.tracker.frames()[0].url == "about:blank" {
            // The page itself had moved in history, so the count was wrong.
            self.step(false, deadline).await?;
            return Err(Error::NoHistory);
        }
        if !matches!(outcome, Err(Error::NoHistory)) {
            lock(&self.navigations).entries_ahead = ahead.saturating_add_signed(-delta.signum());
        }
        outcome
    }

    async fn step(&self, back: bool, deadline: Deadline) -> Result<Navigated> {
        let method = if back { "Automation.goBackInBrowsingContext" } else { "Automation.goForwardInBrowsingContext" };
        let params = json!({"pageLoadStrategy": "Normal", "pageLoadTimeout": STEP_TIME_MS});
        let started = lock(&self.navigations).started;
        let outcome = self.drive(method, params, true, deadline).await?;
        let subframe_moved = lock(&self.navigations).started != started;
        outcome.or(subframe_moved.then_some(Navigated::SameDocument)).ok_or(Error::NoHistory)
    }

    /// Gives `None` if the command `may_do_nothing`, and the main frame shows no sign of it.
    async fn drive(
        &self,
        method: &'static str,
        params: Value,
        may_do_nothing: bool,
        deadline: Deadline,
    ) -> Result<Option<Navigated>> {
        self.ready(deadline).await?;
        self.browser.note_actor(&self.tracker.id);
        let main = self.tracker.main_frame.clone();
        let started = self.tracker.watch("the navigation", move |seen| {
            matches!(seen, crate::tracker::Seen::Event(PageEvent::NavigationStarted { frame }) if *frame == main)
                .then_some(Ok(()))
        });
        let outcome = self.tracker.watch_navigation();
        let nothing_happened = async {
            match self.automate::<Ignored>(method, params, deadline).await {
                Err(Error::Protocol { message, .. }) if message.starts_with("Timeout") => {}
                asked => drop(asked?),
            }
            if may_do_nothing {
                self.let_navigation_start(deadline).await?;
                if started.wait(deadline).now_or_never().is_none() {
                    return Ok(None);
                }
            }
            std::future::pending().await
        };
        let outcome = tokio::select! {
            biased;
            outcome = outcome.wait(deadline) => outcome.map(Some),
            nothing = nothing_happened => nothing,
        };
        // Otherwise the error page could replace the document under the next call.
        let limit = deadline.at_most(ERROR_PAGE_TIME);
        while self.awaits_error_page() && !limit.has_passed() && self.round_trip(limit).await.is_ok() {}
        outcome
    }
}
