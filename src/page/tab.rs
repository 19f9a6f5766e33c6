use std::{
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use engines::{Button, Capabilities, Deadline, Dialog, Error as EngineError, FrameId, Input, Page, PageEvent};
use tokio::{sync::watch, time::Instant};

use super::{ContextEvent, RefCounter, ScriptWitness, Secrets, activity::Activity, script_rpc::FrameBook, text::brief};
use crate::{
    caller::LatestCaller,
    error::{Result, fail},
    hint::Hint,
};

/// What the tabs of a session have in common.
#[derive(Clone)]
pub struct TabSettings {
    pub caller: LatestCaller,
    pub capabilities: Capabilities,
    pub refs: RefCounter,
    /// Taken out of all that is read from a page, before anything cuts or searches it.
    pub secrets: Secrets,
    pub passwords: super::Passwords,
    pub witness: Arc<dyn ScriptWitness>,
    /// How long an action waits for its element.
    pub timeout: Duration,
    pub navigation_timeout: Duration,
}

/// A page, and all that can be done to it. One call at a time; any call may be dropped half way.
pub struct Tab {
    pub page: Arc<dyn Page>,
    pub(super) settings: TabSettings,
    pub(super) activity: watch::Sender<Activity>,
    pub(super) frames: Mutex<FrameBook>,
    pub(super) step: Mutex<Step>,
}

/// The action under way.
pub(super) struct Step {
    pub mark: Mark,
    /// What to report if a dialog or the tab's end cuts the action short. `None` until it has reached the page.
    done: Option<String>,
    /// The input that was last committed to is all of the action.
    pub is_whole: bool,
    /// Until when the call waits for a busy page.
    pub patient_until: Instant,
    remarks: Vec<String>,
    pub button_held: Option<Button>,
    /// Where the last gesture left it.
    pub mouse: Option<engines::Point>,
    pub typed_secret: Option<bool>,
    /// A navigation of ours has begun and nobody has seen its outcome.
    pub travelling: bool,
    /// No action has begun, so the mark is still the tab's opening.
    pub is_first: bool,
    /// The page gave an address to another tab, so a new one that is blank won't stay so.
    pub addressed_tab: bool,
    title: String,
}

/// The start of an action. Only work begun after it holds the reply.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub at: Instant,
    /// The same moment as `Date.now()` gives it.
    pub clock_ms: u128,
}

impl Mark {
    fn now() -> Self {
        // Browsers round their clocks down by up to a millisecond or two.
        let clock_ms = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis().saturating_sub(2);
        Self { at: Instant::now(), clock_ms }
    }
}

impl Tab {
    pub fn new(page: Arc<dyn Page>, settings: TabSettings) -> Self {
        let step = Step {
            mark: Mark::now(),
            done: None,
            is_whole: false,
            patient_until: Instant::now(),
            remarks: Vec::new(),
            button_held: None,
            mouse: None,
            typed_secret: None,
            travelling: false,
            is_first: true,
            addressed_tab: false,
            title: String::new(),
        };
        let activity = watch::Sender::new(Activity::new(page.main_frame()));
        Self { page, settings, activity, frames: Mutex::default(), step: Mutex::new(step) }
    }

    pub fn word(&self, hint: Hint) -> String {
        self.settings.caller.get().word(hint)
    }

    pub fn record(&self, event: &PageEvent) {
        if let PageEvent::FrameDetached { frame } = event {
            self.frames.lock().unwrap().forget(frame);
        }
        self.activity.send_if_modified(|activity| activity.record(event));
        self.follow_forms(event);
    }

    pub fn record_context_event(&self, event: ContextEvent) {
        self.activity.send_modify(|activity| activity.record_context_event(event));
    }

    /// Whether the page has given an address to another tab since this was last asked.
    pub fn take_addressed_tab(&self) -> bool {
        std::mem::take(&mut self.step.lock().unwrap().addressed_tab)
    }

    /// Whether a download has begun in the session since this tab opened.
    pub fn has_seen_download(&self) -> bool {
        self.activity.borrow().last_download.is_some()
    }

    pub fn record_end(&self, cause: EngineError) {
        self.activity.send_modify(|activity| activity.end(cause));
    }

    pub fn dialog(&self) -> Option<Dialog> {
        self.activity.borrow().dialog.clone()
    }

    /// Why the page is gone, if it is.
    pub fn ended(&self) -> Option<EngineError> {
        self.activity.borrow().ended.clone()
    }

    /// Changes with each document of the main frame.
    pub fn document(&self) -> u64 {
        self.activity.borrow().document
    }

    /// Changes whenever something begins to load.
    pub fn loads(&self) -> u64 {
        self.activity.borrow().loads
    }

    pub fn is_navigating(&self) -> bool {
        self.activity.borrow().is_navigating()
    }

    /// The last URL that the main frame asked for, whether or not it came.
    pub fn requested_url(&self) -> String {
        self.activity.borrow().requested_url.clone()
    }

    pub fn url(&self) -> String {
        if self.activity.borrow().shows_error && !self.requested_url().is_empty() {
            return self.requested_url();
        }
        self.page
            .frames()
            .into_iter()
            .next()
            .map(|frame| frame.url)
            .filter(|url| !url.is_empty())
            .unwrap_or("about:blank".into())
    }

    /// The last title seen, where the page can't be asked now.
    pub async fn title(&self) -> String {
        if self.activity.borrow().shows_error {
            return String::new();
        }
        if self.page.ownership() == engines::Ownership::Untouched {
            self.page.peek_title().await.inspect(|title| self.remember_title(title));
        } else if self.dialog().is_none()
            && !self.is_busy()
            && let Some(Ok(title)) = self.pulse().await
        {
            self.remember_title(&title);
        }
        self.last_title()
    }

    pub fn last_title(&self) -> String {
        self.step.lock().unwrap().title.clone()
    }

    pub(super) fn remember_title(&self, title: &str) {
        title.clone_into(&mut self.step.lock().unwrap().title);
    }

    /// Waits for a state of the tab, or for its end.
    pub(super) async fn until(&self, reached: impl Fn(&Activity) -> bool) {
        let _ = self.activity.subscribe().wait_for(|activity| activity.ended.is_some() || reached(activity)).await;
    }

    /// Like [`Self::until`], but gives up at `end`. Returns whether the state was reached.
    pub(super) async fn until_or(&self, end: Instant, reached: impl Fn(&Activity) -> bool) -> Result<bool> {
        let in_time = tokio::time::timeout_at(end, self.until(reached)).await.is_ok();
        self.ended().map_or(Ok(in_time), |cause| Err(cause.into()))
    }

    /// Waits out a navigation that has no document yet.
    pub(super) async fn await_document(&self, deadline: Deadline) -> Result<()> {
        if !self.until_or(deadline.at(), |activity| !activity.is_navigating()).await? {
            let url = brief(&self.requested_url(), 200);
            fail!(Hint::WaitOrNavigate => "The tab is still waiting for {url} to answer.");
        }
        Ok(())
    }

    /// Starts an action, or another try at it.
    pub(super) fn begin(&self) {
        let mut step = self.step.lock().unwrap();
        (step.mark, step.done, step.is_first) = (Mark::now(), None, false);
    }

    /// To be called just before the input that does the action is sent.
    pub(super) fn commit(&self, summary: &str) {
        let mut step = self.step.lock().unwrap();
        (step.done, step.is_whole) = (Some(summary.to_owned()), false);
    }

    /// Like [`Self::commit`], where nothing of the action is left after that input.
    pub(super) fn commit_whole(&self, summary: &str) {
        self.commit(summary);
        self.step.lock().unwrap().is_whole = true;
    }

    /// What the last action did, if it got as far as the page.
    pub fn done(&self) -> Option<String> {
        self.step.lock().unwrap().done.clone()
    }

    pub fn forget_done(&self) {
        self.step.lock().unwrap().done = None;
    }

    pub(super) fn remark(&self, text: String) {
        let remarks = &mut self.step.lock().unwrap().remarks;
        if !remarks.contains(&text) {
            remarks.push(text);
        }
    }

    /// What the agent should know beside an action's result.
    pub fn take_remarks(&self) -> Vec<String> {
        std::mem::take(&mut self.step.lock().unwrap().remarks)
    }

    pub(super) async fn send(&self, frame: &FrameId, steps: &[Input]) -> Result<()> {
        let (frame, steps) = (frame.clone(), steps.to_vec());
        self.deliver(|page, deadline| async move { page.input(&frame, &steps, deadline).await }).await
    }

    /// Lets go of the button, if a drag has it down.
    pub(super) async fn release_button(&self, frame: &FrameId) -> Result<()> {
        let held = self.step.lock().unwrap().button_held.take();
        if let Some(button) = held {
            self.send(frame, &[Input::Up { button, clicks: 1 }]).await?;
        }
        Ok(())
    }
}
