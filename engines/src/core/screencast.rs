//! A live picture of a page, for a person to watch.

use futures_util::{StreamExt, stream};
use tokio::{
    sync::Notify,
    time::{Instant, sleep, sleep_until},
};

use crate::{Deadline, Error, Page, Result, Screencast, ScreencastFrame, timeouts};

pub const JPEG_QUALITY: u8 = 70;

/// Whether the screencast ends. Other failures are temporary, such as a capture between two documents.
pub fn is_final(error: &Error) -> bool {
    matches!(error, Error::PageClosed | Error::PageCrashed | Error::Disconnected(_))
}

struct Polling<'a, C> {
    capture: C,
    input_sent: &'a Notify,
    last: Option<ScreencastFrame>,
    earliest: Instant,
}

pub fn by_polling<'a, C, F>(capture: C, input_sent: &'a Notify) -> Screencast<'a>
where
    C: Fn(Deadline) -> F + Send + 'a,
    F: Future<Output = Result<ScreencastFrame>> + Send + 'a,
{
    let next = |mut polling: Polling<'a, C>| async move {
        let mut gap = timeouts::screencast_min_gap();
        loop {
            sleep_until(polling.earliest).await;
            polling.earliest = Instant::now() + timeouts::screencast_min_gap();
            let capturing = (polling.capture)(Deadline::after(timeouts::screencast_capture()));
            match capturing.await {
                Ok(still) if polling.last.as_ref() != Some(&still) => {
                    polling.last = Some(still.clone());
                    return Some((still, polling));
                }
                Err(error) if is_final(&error) => return None,
                _ => {}
            }
            gap = tokio::select! {
                () = polling.input_sent.notified() => timeouts::screencast_min_gap(),
                () = sleep(gap) => timeouts::screencast_max_gap().min(gap * 3 / 2),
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
