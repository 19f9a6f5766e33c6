//! WebKit has no event for dialogs, so they are polled for. It doesn't tell their kind either: our hooks do.

use serde_json::json;
use tokio::sync::oneshot;

use super::{protocol::DialogMessage, state::WebKitPage};
use crate::{Deadline, Dialog, DialogKind, Error, Result, core::lock, transport::Ignored};

const READ_MESSAGE: &str = "Automation.messageOfCurrentJavaScriptDialog";
const SET_TEXT: &str = "Automation.setUserInputForCurrentJavaScriptPrompt";
const NO_DIALOG: &str = "NoJavaScriptDialog";

impl WebKitPage {
    pub fn expect_dialog(&self, kind: DialogKind, default_text: String) {
        lock(&self.dialogs).expected = Some((kind, default_text));
        self.browser.poll_quickly();
        self.poll_dialog();
    }

    /// If a script has asked for a dialog, returns once it has been reported.
    pub async fn report_expected_dialog(&self, deadline: Deadline) {
        if lock(&self.dialogs).expected.is_some() {
            let _ = tokio::time::timeout_at(deadline.at(), self.ask_about_dialog()).await;
        }
    }

    pub fn poll_dialog(&self) {
        if !std::mem::replace(&mut lock(&self.dialogs).is_polling, true) {
            drop(self.ask_about_dialog());
        }
    }

    /// The answer is dealt with in the reader, so it can't overtake the closing of the dialog.
    fn ask_about_dialog(&self) -> oneshot::Receiver<()> {
        let (done, answered) = oneshot::channel();
        let (Some(handle), Some(page)) = (self.known_handle(), self.this.upgrade()) else {
            lock(&self.dialogs).is_polling = false;
            return answered;
        };
        self.automation.send_then(READ_MESSAGE, json!({"browsingContextHandle": handle}), move |answer| {
            lock(&page.dialogs).is_polling = false;
            match answer {
                Ok(DialogMessage { message }) => page.on_dialog(message),
                Err(error) if error.has_code(NO_DIALOG) => page.tracker.dialog_closed(),
                Err(_) => {}
            }
            let _ = done.send(());
        });
        answered
    }

    fn on_dialog(&self, message: String) {
        if self.tracker.dialog().is_none() {
            // A popup can open one before it has the hooks. Any kind can be answered like a confirmation.
            let expected = lock(&self.dialogs).expected.take();
            let (kind, default_text) = expected.unwrap_or((DialogKind::Confirm, String::new()));
            self.tracker.dialog_opened(Dialog { kind, message, default_text });
        }
    }

    pub async fn close_dialog(&self, accept: bool, text: Option<&str>, deadline: Deadline) -> Result<()> {
        let handle = self.handle(deadline).await?;
        self.browser.poll_quickly();
        if self.tracker.dialog().is_none() {
            let _ = tokio::time::timeout_at(deadline.at(), self.ask_about_dialog()).await;
        }
        let page = self.this.upgrade().filter(|page| page.tracker.dialog().is_some()).ok_or(Error::NoDialog)?;
        if let Some(text) = text.filter(|_| accept) {
            // Only a prompt takes it.
            self.automation.post(SET_TEXT, json!({"browsingContextHandle": handle, "userInput": text}));
        }
        let method = if accept {
            "Automation.acceptCurrentJavaScriptDialog"
        } else {
            "Automation.dismissCurrentJavaScriptDialog"
        };
        let (done, closed) = oneshot::channel();
        self.automation.send_then(method, json!({"browsingContextHandle": handle}), move |answer: Result<Ignored>| {
            page.tracker.dialog_closed();
            let _ = done.send(answer.map_err(|error| if error.has_code(NO_DIALOG) { Error::NoDialog } else { error }));
        });
        deadline.run(method, async { closed.await.unwrap_or(Err(Error::PageClosed)).map(drop) }).await
    }
}
