//! Calls go through `hooks.js`, which answers each with the state of its document. A promise is awaited a little at a
//! time, since most drivers do nothing else meanwhile.

use std::sync::atomic::{AtomicU64, Ordering};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    guard::{SessionGuard, is_blocked},
    state::{ClassicPage, Counts},
};
use crate::{Call, Deadline, Error, FrameId, InitScript, Page, Result, timeouts};

/// The property of `document` that holds the hooks.
pub const KEY: &str = "browserMcpHooks";

/// geckodriver gives each script a global object of its own, where nothing would last.
const PAGE_GLOBALS: &str = "const globalThis = window;";

/// Numbers documents and calls.
static NUMBERS: AtomicU64 = AtomicU64::new(1);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentState {
    pub document: u64,
    pub url: String,
    pub ready_state: String,
    /// The start of what a document says, unless it is a site's.
    pub text: String,
    pub counts: Counts,
    /// The address of the link that was clicked last.
    pub link: String,
    pub download_name: String,
    outcome: Option<Outcome>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Pending,
    Value(Value),
    Thrown(String),
}

pub fn installer(init_scripts: &[InitScript]) -> String {
    let scripts = init_scripts.iter().map(|script| format!("try {{ (() => {{{}\n}})() }} catch {{}}", script.source));
    let hooks = include_str!("hooks.js");
    format!("{PAGE_GLOBALS} if (({hooks})('{KEY}', arguments[0])) {{ {} }}", scripts.collect::<String>())
}

impl SessionGuard<'_> {
    /// Asks the hooks of the current frame, and puts them there first if need be. `None` means that a dialog opened.
    async fn exchange(&mut self, request: &Value, function: &str) -> Result<Option<DocumentState>> {
        let script = format!(
            "{PAGE_GLOBALS} document.{KEY} ? document.{KEY}.run(arguments[0], arguments[1], ({function}\n)) \
             : arguments[1]('absent')"
        );
        loop {
            let answer = self.post("execute/async", json!({ "script": script, "args": [request] })).await?;
            if answer != "absent" {
                let unreadable =
                    |_| Error::protocol("a script", "the page has replaced builtins that its driver needs");
                return serde_json::from_value(answer).map_err(unreadable);
            }
            let number = NUMBERS.fetch_add(1, Ordering::Relaxed);
            self.post("execute/sync", json!({ "script": self.page.browser.installer, "args": [number] })).await?;
        }
    }

    /// Reports what has become of the current frame's document.
    pub async fn poll_frame(&mut self, frame: &FrameId) -> Result<()> {
        if let Some(report) = self.exchange(&json!({}), "null").await? {
            self.page.observe(frame, &report);
        }
        Ok(())
    }
}

impl ClassicPage {
    /// Calls a function, and gives its result as the driver writes it.
    pub async fn evaluate(&self, call: Call<'_>, deadline: Deadline) -> Result<Value> {
        self.browser.note_use(self.id());
        self.evaluate_in_background(call, deadline).await
    }

    /// The same, without making this the page in use.
    pub async fn evaluate_in_background(&self, call: Call<'_>, deadline: Deadline) -> Result<Value> {
        let ticket = NUMBERS.fetch_add(1, Ordering::Relaxed);
        // The hooks run a ticket once, and only in the document that it names.
        let (mut begun_in, mut limit) = (None, timeouts::script_resend());
        loop {
            let mut guard = self.lock_frame(call.frame, deadline).await?;
            guard.deadline = deadline.at_most(limit);
            let document = begun_in.or_else(|| self.document_of(call.frame));
            let request = json!({ "document": document, "ticket": ticket, "argument": call.argument });
            let report = match guard.exchange(&request, call.function).await {
                Ok(Some(report)) => report,
                Ok(None) => {
                    begun_in = document;
                    continue;
                }
                Err(Error::Timeout { .. }) if !deadline.has_passed() => {
                    (begun_in, limit) = (document, limit * 2);
                    continue;
                }
                Err(error) if is_blocked(&error) => continue,
                // The hooks catch what a function throws.
                Err(Error::Protocol { ref message, .. })
                    if let Some(text) = message.strip_prefix("javascript error: ") =>
                {
                    let text = text.trim_start_matches("javascript error: ").trim_start_matches("SyntaxError: ");
                    return Err(Error::Script(format!("SyntaxError: {text}")));
                }
                Err(error) => return Err(error),
            };
            self.observe(call.frame, &report);
            match report.outcome {
                Some(Outcome::Value(value)) => return Ok(value),
                Some(Outcome::Thrown(text)) => return Err(Error::Script(text)),
                Some(Outcome::Pending) => begun_in = document,
                None if begun_in.is_some() => return Err(Error::DocumentGone),
                None => {}
            }
        }
    }
}
