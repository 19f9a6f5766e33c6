//! Decides when a wait for something to appear is over: at the timeout, or sooner if the page is at rest.

use std::time::Duration;

use engines::Deadline;
use serde_json::json;
use tokio::time::Instant;

use super::{Tab, script_rpc::unless_frame_lost};
use crate::timeouts;

pub(super) struct Patience {
    pub deadline: Deadline,
    began: Instant,
    resting_since: Option<Instant>,
    /// A timer that is due later than this is not taken for work.
    outlook: Duration,
}

impl Patience {
    pub fn new(timeout: Duration) -> Self {
        Self { deadline: Deadline::after(timeout), began: Instant::now(), resting_since: None, outlook: timeout }
    }

    /// A list's options come at once, or after a short pause. A long timer is for something else, such as a toast.
    pub fn for_open_list(timeout: Duration) -> Self {
        Self { outlook: timeouts::wait_at_rest(), ..Self::new(timeout) }
    }

    /// Is asked after each failed try. Once the wait is over, gives the words for how long it took. `ends_at_rest` says
    /// that only work of the page could mend the failure.
    pub async fn run_out(&mut self, tab: &Tab, ends_at_rest: bool) -> Option<String> {
        if self.deadline.has_passed() {
            return Some(format!("waited {} ms", self.deadline.budget().as_millis()));
        }
        let outlook = self.deadline.remaining().min(self.outlook);
        let may_give_up = ends_at_rest && tab.settings.gives_up_at_rest && !tab.timeouts().is_element_given;
        if !may_give_up || !tab.is_at_rest(outlook).await {
            self.resting_since = None;
            return None;
        }
        let has_rested = self.resting_since.get_or_insert_with(Instant::now).elapsed() >= timeouts::rest();
        (has_rested && self.began.elapsed() >= timeouts::wait_at_rest())
            .then(|| format!("waited {} s, and the page is at rest", self.began.elapsed().as_secs()))
    }
}

impl Tab {
    /// Whether nothing but clocks and polls is under way that could change the page `within` that time.
    async fn is_at_rest(&self, within: Duration) -> bool {
        if !self.activity.borrow().is_loaded() || !self.activity.borrow().missing_parts(None).is_empty() {
            return false;
        }
        for frame in self.page.frames().into_iter().map(|frame| frame.id) {
            if self.activity.borrow().has_failed(&frame) || self.activity.borrow().shows_error {
                continue;
            }
            let answer = self.ask(&frame, "isWorking", json!({ "within": within.as_millis() })).await;
            let answer = if frame == self.page.main_frame() { answer.map(Some) } else { unless_frame_lost(answer) };
            if !matches!(answer, Ok(None | Some(false))) {
                return false;
            }
        }
        true
    }
}
