//! A dialog shows itself by making commands fail.

use http::Method;
use serde_json::Value;

use super::state::ClassicPage;
use crate::{Deadline, Dialog, DialogKind};

/// `hooks.js` joins a dialog's message, kind and default text with this.
const SEPARATOR: char = '\u{2063}';

impl ClassicPage {
    pub fn has_dialog(&self) -> bool {
        self.tracker.dialog().is_some()
    }

    /// Reports a dialog that has opened, or that a person has closed. The session must be in the page's window.
    pub async fn poll_dialog(&self, deadline: Deadline) {
        match self.browser.send(Method::GET, "alert/text", Value::Null, deadline).await {
            Ok(text) if !self.has_dialog() => self.tracker.dialog_opened(read(text.as_str().unwrap_or_default())),
            Err(error) if error.has_code("no such alert") => self.tracker.dialog_closed(),
            _ => {}
        }
    }
}

/// One that opened before our hooks came is taken for a confirm, which can be answered either way.
fn read(text: &str) -> Dialog {
    let (kind, message, default_text) = match text.rsplitn(3, SEPARATOR).collect::<Vec<_>>()[..] {
        [_, "alert", message] => (DialogKind::Alert, message, ""),
        [_, "confirm", message] => (DialogKind::Confirm, message, ""),
        [preset, "prompt", message] => (DialogKind::Prompt, message, preset),
        _ => (DialogKind::Confirm, text, ""),
    };
    Dialog { kind, message: message.into(), default_text: default_text.into() }
}
