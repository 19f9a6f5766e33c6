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

pub fn by_polling<'a, C, F>(capture: C, input_sent: &'a Notify) -> Screencast<'a>
where
    C: Fn(Deadline) -> F + Send + 'a,
    F: Future<Output = Result<ScreencastFrame>> + Send + 'a,
{
    let next = move |(capture, last, mut earliest): (C, Option<ScreencastFrame>, Instant)| async move {
        let mut gap = timeouts::screencast_min_gap();
        loop {
            sleep_until(earliest).await;
            earliest = Instant::now() + timeouts::screencast_min_gap();
            match capture(Deadline::after(timeouts::screencast_capture())).await {
                Ok(still) if last.as_ref() != Some(&still) => {
                    return Some((still.clone(), (capture, Some(still), earliest)));
                }
                Err(error) if is_final(&error) => return None,
                _ => {}
            }
            gap = tokio::select! {
                () = input_sent.notified() => timeouts::screencast_min_gap(),
                () = sleep(gap) => timeouts::screencast_max_gap().min(gap * 3 / 2),
            };
        }
    };
    stream::unfold((capture, None, Instant::now()), next).boxed()
}

/// For an engine that has no quicker way to a picture than [`Page::screenshot`].
pub fn of_screenshots<'a>(page: &'a dyn Page, input_sent: &'a Notify) -> Screencast<'a> {
    let capture = move |deadline| async move { page.screenshot(None, deadline).await.map(ScreencastFrame::Png) };
    by_polling(capture, input_sent)
}
