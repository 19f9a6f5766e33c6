//! Browsers that their user started with a debugging port, and goes on using.

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, stream::FuturesUnordered};
use http_body_util::{BodyExt, Limited};
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use serde_json::Value;
use url::Url;

use crate::{Context, Deadline, Engine, Error, PageId, Result, bidi, cdp};

/// A tab that takes longer over a question is asleep or busy.
pub(crate) const GLANCE_LIMIT: Duration = Duration::from_secs(1);
const LONGEST_VERSION_ANSWER: usize = 64 << 10;

/// Whose a page is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ownership {
    /// We opened it, or started its browser.
    #[default]
    Own,
    /// The user's, which we work in but never close.
    Borrowed,
    /// The user's, which may be asleep. Until it is activated it takes no call but [`crate::Page::peek_title`], its only
    /// event is `Closed`, and [`Context::pages`] leaves it out.
    Untouched,
}

/// Attaches to the Chromium or Firefox at a host and port, or at the `ws:` URL that it printed when it started.
///
/// The engine has one context, the user's own, for which only the init scripts of the options count. Its downloads end
/// in the user's own folder, where they are to stay. Shutting down closes the pages that we opened, and nothing else.
pub async fn attach(address: &Url, deadline: Deadline) -> Result<Arc<dyn Engine>> {
    let path = match address.path() {
        "/" => deadline.run("the debugging port", socket_path(address)).await?,
        path => path.to_owned(),
    };
    let socket = format!("ws://{}{path}", address.authority());
    if path.starts_with("/devtools/") {
        cdp::attach::attach(&socket, deadline).await
    } else {
        bidi::attach::attach(&socket, deadline).await
    }
}

/// Chromium tells its own. Firefox has no such page, and a fixed path.
async fn socket_path(address: &Url) -> Result<String> {
    let unreachable = |_| Error::Io("nothing answers there".into());
    let page = format!("http://{}/json/version", address.authority()).parse::<http::Uri>();
    let client = Client::builder(TokioExecutor::new()).build_http::<String>();
    let answer = client.get(page.map_err(|error| Error::Io(error.to_string()))?).await.map_err(unreachable)?;
    let body = Limited::new(answer.into_body(), LONGEST_VERSION_ANSWER).collect().await;
    let version: Value = body.ok().and_then(|body| serde_json::from_slice(&body.to_bytes()).ok()).unwrap_or_default();
    let socket = version["webSocketDebuggerUrl"].as_str().and_then(|socket| Url::parse(socket).ok());
    Ok(socket.map_or("/session".into(), |socket| socket.path().to_owned()))
}

/// The first page that says that it is visible, however many never answer.
pub(crate) async fn first_visible(looks: impl IntoIterator<Item: Future<Output = (PageId, bool)>>) -> Option<PageId> {
    let mut looks: FuturesUnordered<_> = looks.into_iter().collect();
    while let Some((page, is_visible)) = looks.next().await {
        if is_visible {
            return Some(page);
        }
    }
    None
}

pub(crate) fn check_closable(ownership: Ownership, is_last: bool) -> Result<()> {
    match ownership {
        Ownership::Own if is_last => {
            Err(Error::Io("the last tab stays open, since the browser would end with it".into()))
        }
        Ownership::Own => Ok(()),
        _ => Err(Error::Io("the tab is the user's own, and only tabs that this session opened are closed".into())),
    }
}

pub(crate) async fn close_own_pages(context: &dyn Context, deadline: Deadline) {
    for page in context.pages().into_iter().filter(|page| page.ownership() == Ownership::Own) {
        let _ = page.close(deadline).await;
    }
}

pub(crate) fn keeps_its_cookies() -> Error {
    Error::Io("the cookies of the user's own browser are not cleared all at once, but only by domain or name".into())
}
