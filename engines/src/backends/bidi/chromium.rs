//! What Chromium's BiDi lacks, through the DevTools protocol that it passes on.

use std::sync::Arc;

use serde_json::{Value, json};

use super::state::BidiPage;
use crate::{Deadline, EngineKind, Result, timeouts};

impl BidiPage {
    pub fn is_chromium(&self) -> bool {
        self.session.kind() == EngineKind::Chromium
    }

    pub async fn devtools(&self, method: &str, params: Value, deadline: Deadline) -> Result<Value> {
        let page = json!({ "context": self.tracker.main_frame.0 });
        let found: Value = self.channel.call("goog:cdp.getSession", page, deadline).await?;
        let command = json!({ "method": method, "params": params, "session": found["session"] });
        Ok(self.channel.call::<Value>("goog:cdp.sendCommand", command, deadline).await?["result"].take())
    }

    /// A popup's first document can take over the window of its blank one. chromedriver then waits for ever for a new
    /// realm, unless it is shown the old ones again.
    pub fn resend_realms(self: Arc<Self>) {
        tokio::spawn(async move {
            let deadline = Deadline::after(timeouts::background_command());
            self.devtools("Runtime.disable", json!({}), deadline).await?;
            self.devtools("Runtime.enable", json!({}), deadline).await
        });
    }

    /// Chromium forgets that it was to close a page if a document commits meanwhile, and an error page does so unannounced.
    pub async fn keep_asking_to_close(&self) -> Result<()> {
        loop {
            tokio::time::sleep(timeouts::close_repeat()).await;
            self.session.channel.post("browsingContext.close", json!({ "context": self.tracker.main_frame.0 }));
        }
    }

    /// Chromium keeps the blank page that a tab starts on in the history.
    pub async fn would_return_to_blank(&self, delta: i32, deadline: Deadline) -> Result<bool> {
        let history = self.devtools("Page.getNavigationHistory", json!({}), deadline).await?;
        Ok(history["currentIndex"] == -delta && history["entries"][0]["url"] == "about:blank")
    }
}
