//! Chromium keeps the history entries of a frame that is gone, where Firefox drops them. A step to one changes nothing.

use super::{Output, PageTracker, outcome};
use crate::{Call, Deadline, Navigated, Page, PageEvent, Result, World, timeouts};

/// Repeats `step` until it moves a frame, or fails at the end of the history.
pub async fn skip_dead_entries<F: Future<Output = Result<Navigated>>>(
    page: &dyn Page,
    tracker: &PageTracker,
    deadline: Deadline,
    step: impl Fn() -> F,
) -> Result<Navigated> {
    let main = &tracker.main_frame;
    // A step to a dead entry is reported as one within the main frame, whose own entry stays the same.
    let function = "() => window.navigation?.currentEntry?.id ?? ''";
    let entry = || async move {
        let call = Call { frame: main, world: World::Isolated, function, argument: "" };
        page.call(call, deadline.at_most(timeouts::history_step())).await.ok().filter(|id| !id.is_empty())
    };
    loop {
        let (before, url) = (entry().await, tracker.frames().swap_remove(0).url);
        let watch = tracker.watch_navigation();
        let navigated = step().await?;
        // A router may have undone the step by now.
        let changes_url =
            |output: &Output| matches!(output, Output::Event(PageEvent::UrlChanged { url: new, .. }) if *new != url);
        let has_moved =
            || watch.so_far(|log| outcome::moved_frames(log).any(|frame| frame != main) || log.iter().any(changes_url));
        if navigated != Navigated::SameDocument || before.is_none() || entry().await != before || has_moved() {
            return Ok(navigated);
        }
    }
}
