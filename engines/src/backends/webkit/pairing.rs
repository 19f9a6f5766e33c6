//! Matches Automation's window handles to the inspector's pages, whose ids are unrelated.

use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::json;
use tokio::sync::watch;

use super::{
    protocol::{Evaluated, Window},
    script::KEY,
    state::{Browser, WebKitPage},
    wire::Address,
};
use crate::{Deadline, Error, Result, core::lock, timeouts};

type Pairs = Vec<(Arc<WebKitPage>, String)>;
type Session = watch::Receiver<Option<Address>>;

/// Finds the handle of a popup.
pub async fn pair(page: &WebKitPage, deadline: Deadline) -> Result<()> {
    let browser = &page.browser;
    while page.needs_handle() {
        let _guard = browser.pairing.lock().await;
        let mut session = browser.session.subscribe();
        if let Some(found) = find_in_session(browser, &mut session, deadline).await {
            assign_handles(found?.0, &session);
        }
    }
    Ok(())
}

/// Carries on in a new session after a web process died. It has new handles, and none for the pages that crashed.
/// The next death ends this task, and starts another.
pub async fn recover(browser: Arc<Browser>) {
    let _guard = browser.pairing.lock().await;
    let mut session = browser.session.subscribe();
    let Some(found) = find_in_session(&browser, &mut session, Deadline::after(timeouts::crash_recovery())).await else {
        return;
    };
    let (pairs, crashed) = found.unwrap_or_else(|_| (Vec::new(), browser.pages()));
    crashed.iter().for_each(|page| page.crashed());
    browser.automation.fail_pending(Error::Interrupted);
    lock(&browser.offered_files).clear();
    assign_handles(pairs, &session);
}

/// Does work that is harmless to repeat, again after each crash of another page that interrupts it.
pub async fn retry_after_crashes<T, F: Future<Output = Result<T>>>(work: impl Fn() -> F) -> Result<T> {
    loop {
        match work().await {
            Err(Error::Interrupted) => {}
            outcome => return outcome,
        }
    }
}

/// `None` if the session ends meanwhile, which leaves its commands unanswered and its handles void.
async fn find_in_session(
    browser: &Browser,
    session: &mut Session,
    deadline: Deadline,
) -> Option<Result<(Pairs, Vec<Arc<WebKitPage>>)>> {
    let started = session.wait_for(|session| session.is_some() || browser.root.closed().is_some());
    let _ = tokio::time::timeout_at(deadline.at(), started).await;
    tokio::select! {
        biased;
        _ = session.changed() => None,
        found = find_pairs(browser, deadline) => Some(found),
    }
}

fn assign_handles(pairs: Pairs, session: &Session) {
    // The session can't end while it is borrowed.
    let session = session.borrow();
    if !session.has_changed() {
        pairs.into_iter().for_each(|(page, handle)| page.set_handle(Some(handle)));
    }
}

/// Also returns the pages that are left without a handle.
async fn find_pairs(browser: &Browser, deadline: Deadline) -> Result<(Pairs, Vec<Arc<WebKitPage>>)> {
    let listing =
        browser.automation.get::<Vec<Window>>("Automation.getBrowsingContexts", json!({}), "contexts", deadline);
    let (mut windows, mut pages) = (listing.await?, browser.pages());
    windows.retain(|window| pages.iter().all(|page| !page.has_handle(&window.handle)));
    pages.retain(|page| page.needs_handle());
    let marks = match (&pages[..], &windows[..]) {
        (_, []) => return Ok((Vec::new(), pages)),
        ([page], [window]) => return Ok((vec![(page.clone(), window.handle.clone())], Vec::new())),
        _ => read_marks(browser, &pages, &windows, deadline).await,
    };
    let (mut pairs, mut unmarked, mut unpaired) = (Vec::new(), Vec::new(), Vec::new());
    for (page, mark) in pages.into_iter().zip(marks) {
        match windows.iter().position(|window| Some(&window.handle) == mark.as_ref()) {
            Some(index) => pairs.push((page, windows.remove(index).handle)),
            None => unmarked.push(page),
        }
    }
    for page in unmarked {
        let url = lock(&browser.windows).listed.iter().find(|it| it.id == page.address.target).map(|it| it.url.clone());
        match windows.iter().position(|window| Some(&window.url) == url.as_ref()) {
            Some(index) => pairs.push((page, windows.remove(index).handle)),
            None => unpaired.push(page),
        }
    }
    Ok((pairs, unpaired))
}

/// Writes each handle into its window, and reads it back from each page. Both take the same way, so they stay in order.
async fn read_marks(
    browser: &Browser,
    pages: &[Arc<WebKitPage>],
    windows: &[Window],
    deadline: Deadline,
) -> Vec<Option<String>> {
    for Window { handle, .. } in windows {
        // Reading the source sets the mark: a page that changed its builtins can keep the function from being called.
        // WebKit puts `async` before the source, so it has to begin with a function too.
        let function = format!("() => 0, window.{KEY}Mark = {}, () => 0", json!(handle));
        let params = json!({"browsingContextHandle": handle, "function": function, "arguments": []});
        browser.automation.post("Automation.evaluateJavaScriptFunction", params);
    }
    let deadline = deadline.at_most(timeouts::pairing_mark());
    let params = json!({"expression": format!("(mark => (delete window.{KEY}Mark, mark))(window.{KEY}Mark)")});
    let marks = pages.iter().map(|page| async {
        page.inspectable(deadline).await?;
        page.inspector.call::<Evaluated>("Runtime.evaluate", &params, deadline).await
    });
    join_all(marks).await.into_iter().map(|mark| Some(mark.ok()?.result.into_text())).collect()
}
