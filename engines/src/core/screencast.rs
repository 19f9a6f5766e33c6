//! A live picture of a page, for a person to watch.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use tokio::{
    sync::Notify,
    time::{Instant, sleep, sleep_until},
};

use crate::{Deadline, Error, Page, Result, Screencast, ScreencastFrame};

/// At most 25 pictures a second.
pub(crate) const SHORTEST_GAP: Duration = Duration::from_millis(40);
/// Polling slows down to this while nothing changes.
const LONGEST_GAP: Duration = Duration::from_millis(400);
pub(crate) const CAPTURE_LIMIT: Duration = Duration::from_secs(10);
pub(crate) const JPEG_QUALITY: u8 = 70;

/// Other failures pass, such as a capture between two documents.
pub(crate) fn is_final(error: &Error) -> bool {
    matches!(error, Error::PageClosed | Error::PageCrashed | Error::Disconnected(_))
}

struct Polling<'a, C> {
    capture: C,
    input_sent: &'a Notify,
    last: Option<ScreencastFrame>,
    earliest: Instant,
}

pub(crate) fn by_polling<'a, C, F>(capture: C, input_sent: &'a Notify) -> Screencast<'a>
where
    C: Fn(Deadline) -> F + Send + 'a,
    F: Future<Output = Result<ScreencastFrame>> + Send + 'a,
{
    let next = |mut polling: Polling<'a, C>| async move {
        let mut gap = SHORTEST_GAP;
        loop {
            sleep_until(polling.earliest).await;
            polling.earliest = Instant::now() + SHORTEST_GAP;
            let capturing = (polling.capture)(Deadline::after(CAPTURE_LIMIT));
            match capturing.await {
                Ok(still) if polling.last.as_ref() != Some(&still) => {
                    polling.last = Some(still.clone());
                    return Some((still, polling));
                }
                Err(error) if is_final(&error) => return None,
                _ => {}
            }
            gap = tokio::select! {
                () = polling.input_sent.notified() => SHORTEST_GAP,
                () = sleep(gap) => LONGEST_GAP.min(gap * 3 / 2),
            };
        }
    };
    stream::unfold(Polling { capture, input_sent, last: None, earliest: Instant::now() }, next).boxed()
}

/// For an engine that has no quicker way to a picture than [`Page::screenshot`].
pub fn of_screenshots<'a>(page: &'a dyn Page, input_sent: &'a Notify) -> Screencast<'a> {
    by_polling(
        move |deadline| async move { page.screenshot(None, deadline).await.map(ScreencastFrame::Png) },
        input_sent,
    )
}
