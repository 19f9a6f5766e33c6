//! Rules for attached browsers, which their user started with a debugging port and goes on using.

use futures_util::{StreamExt, stream::FuturesUnordered};

use crate::{Context, Deadline, Error, Ownership, PageId, Result};

/// The first page that says that it is visible, however many never answer.
pub async fn first_visible(checks: Vec<impl Future<Output = Option<PageId>>>) -> Option<PageId> {
    FuturesUnordered::from_iter(checks).filter_map(std::future::ready).next().await
}

pub fn check_closable(ownership: Ownership, is_last: bool) -> Result<()> {
    match ownership {
        Ownership::Own if is_last => {
            Err(Error::Io("the last tab stays open, since the browser would end with it".into()))
        }
        Ownership::Own => Ok(()),
        _ => Err(Error::Io("the tab is the user's own, and only tabs that this session opened are closed".into())),
    }
}

pub async fn close_own_pages(context: &dyn Context, deadline: Deadline) {
    for page in context.pages().into_iter().filter(|page| page.ownership() == Ownership::Own) {
        let _ = page.close(deadline).await;
    }
}

pub fn cannot_clear_cookies() -> Error {
    Error::Io("the cookies of the user's own browser are not cleared all at once, but only by domain or name".into())
}
