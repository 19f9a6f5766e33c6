//! A page that doesn't answer. Its script is left to run, and nothing more is sent to it until it answers again.

use std::{sync::Arc, time::Duration};

use engines::{Call, Deadline, Error as EngineError, Ownership, Page, World};
use futures_util::{FutureExt, future::BoxFuture};
use serde_json::json;
use tokio::time::Instant;

use super::{
    Tab,
    cpu_load::{answer_deadline, scale_for_load},
};
use crate::{Error, ErrorKind, Hint, Result, timeouts};

type PendingInput = BoxFuture<'static, engines::Result<()>>;

impl Tab {
    pub fn is_busy(&self) -> bool {
        self.activity.borrow().busy_since.is_some()
    }

    /// Whether the tab was closed at [`timeouts::busy_page()`].
    pub fn was_busy_too_long(&self) -> bool {
        self.activity.borrow().busy_too_long
    }

    /// Gives the page this long from now, in all, before a call gives up on it as busy.
    pub fn renew_busy_wait(&self, limit: Duration) {
        self.action.lock().unwrap().busy_deadline = Some(Instant::now() + scale_for_load(limit));
    }

    /// What is left of that time.
    pub(super) fn busy_wait_left(&self) -> Duration {
        self.action.lock().unwrap().busy_deadline.map_or(Duration::ZERO, |end| end - Instant::now())
    }

    pub fn busy_error(&self) -> Error {
        let silence = match self.activity.borrow().busy_since {
            Some(since) => format!("it has not answered for {} s", since.elapsed().as_secs()),
            None => "it did not answer in time".into(),
        };
        Error::failed(format!("The page is busy: {silence}. Nothing was stopped.")).with_hint(Hint::WaitForBusyPage)
    }

    /// The reply to work that a busy page cut short. An action that was sent whole is no failure.
    pub fn cut_short_by_busy(&self) -> Result<String> {
        let Some(summary) = self.done() else { return Err(self.busy_error()) };
        if self.action.lock().unwrap().is_whole {
            return Ok(format!("{summary} That was sent, but the page has not confirmed it yet: don't repeat it."));
        }
        // The reply is not to read the page, and say once more that it is busy.
        self.forget_done();
        Err(self.busy_error().context(format!(
            "The page became busy in the midst of this, so it may be only partly done. It was to be: {summary} \
             What was sent waits for the page, and the rest was not sent. Look before you repeat it.\n"
        )))
    }

    /// Comes before anything is sent, since a busy page would queue it, and act on it at some unknown time.
    pub async fn wait_until_responsive(&self) -> Result<()> {
        let Some(since) = self.activity.borrow().busy_since else { return Ok(()) };
        let end = (since + scale_for_load(timeouts::busy_page_wait())).max(Instant::now() + self.busy_wait_left());
        let is_free = self.until_or(end, |activity| activity.busy_since.is_none()).await?;
        if is_free { Ok(()) } else { Err(Error::unresponsive()) }
    }

    /// The page's title, or `None` if it doesn't answer soon.
    pub(super) async fn ping(&self) -> Option<Result<String>> {
        let (main, began) = (self.page.main_frame(), Instant::now());
        match tokio::time::timeout(scale_for_load(timeouts::page_ping()), self.ask(&main, "title", json!({}))).await {
            Ok(Err(Error { kind: ErrorKind::Unresponsive, .. })) | Err(_) => {
                self.note_busy(began, None);
                None
            }
            Ok(answer) => Some(answer),
        }
    }

    pub async fn is_responsive(&self) -> bool {
        self.ping().await.is_some()
    }

    /// Sends input. Once begun it is sent whole, however late the page takes it, so that no key or button stays down.
    pub(super) async fn send_input<F>(&self, input: impl FnOnce(Arc<dyn Page>, Deadline) -> F) -> Result<()>
    where
        F: Future<Output = engines::Result<()>> + Send + 'static,
    {
        self.wait_until_responsive().await.inspect_err(|_| self.action.lock().unwrap().is_whole = false)?;
        let began = Instant::now();
        let end = answer_deadline().at().max(began + self.busy_wait_left());
        let mut input = input(self.page.clone(), Deadline::after(timeouts::busy_page())).boxed();
        match tokio::time::timeout_at(end, &mut input).await {
            Ok(sent) => sent.map_err(super::script_rpc::unresponsive_on_timeout),
            Err(_) => {
                self.note_busy(began, Some(input));
                Err(Error::unresponsive())
            }
        }
    }

    /// Brings the page to the front. A busy one comes there too, but does not say so.
    pub async fn activate(&self, deadline: Deadline) -> Result<()> {
        let busy = async {
            while !self.is_busy() {
                tokio::time::sleep(timeouts::page_ping()).await;
                self.title().await;
            }
        };
        tokio::select! {
            biased;
            activated = self.page.activate(deadline) => Ok(activated?),
            () = busy => Ok(()),
        }
    }

    /// Counts the page as busy until it has taken `input` and answered, or an event shows that it runs.
    pub(super) fn note_busy(&self, since: Instant, input: Option<PendingInput>) {
        if self.dialog().is_some() || self.ended().is_some() || self.is_busy() && input.is_none() {
            return;
        }
        self.activity.send_modify(|activity| activity.busy_since = Some(since));
        let (page, activity) = (self.page.clone(), self.activity.clone());
        tokio::spawn(async move {
            let answered = async {
                if let Some(input) = input {
                    let _ = input.await;
                }
                while !responds(&*page, Deadline::after(timeouts::page_answer())).await {}
            };
            let mut changes = activity.subscribe();
            let too_long = tokio::select! {
                biased;
                _ = changes.wait_for(|activity| activity.busy_since != Some(since)) => return,
                () = tokio::time::sleep_until(since + timeouts::busy_page()), if page.ownership() == Ownership::Own => true,
                () = answered => false,
            };
            if too_long {
                activity.send_modify(|activity| activity.busy_too_long = true);
                let _ = page.interrupt_script(Deadline::after(timeouts::script_interrupt())).await;
                let _ = page.close(answer_deadline()).await;
            }
            activity.send_if_modified(|activity| activity.busy_since.take_if(|at| *at == since).is_some());
        });
    }

    /// Ends the script of a page that is being left, and drops the input that waits for it. Returns whether the page
    /// answers again, which it doesn't on an engine that has no such command.
    pub async fn interrupt(&self) -> bool {
        let deadline = Deadline::after(timeouts::script_interrupt());
        if self.page.interrupt_script(deadline).await.is_err() {
            return false;
        }
        self.activity.send_modify(|activity| activity.busy_since = None);
        self.is_responsive().await
    }
}

/// Pings the page directly, whatever state the tab is believed to be in. An error counts as an answer.
pub(super) async fn responds(page: &dyn Page, deadline: Deadline) -> bool {
    let call = Call { frame: &page.main_frame(), world: World::Isolated, function: "() => ''", argument: "" };
    // A driver may time out by itself, and must not be asked again at once.
    match page.call(call, deadline).await {
        Err(EngineError::Timeout { .. }) => {
            tokio::time::sleep_until(deadline.at()).await;
            false
        }
        _ => true,
    }
}
