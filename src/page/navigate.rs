//! Navigation, dialogs and the viewport: what is done to a tab as a whole.

use engines::{Deadline, DialogKind, Error as EngineError, Navigated, NavigationFailure, Size};
use url::Url;

use super::{
    Error, Result, Tab, fail,
    patience::{ANSWER_LIMIT, answer_deadline},
    settle::Paint,
    text::brief,
};

#[derive(Clone, Debug)]
pub enum Journey {
    To(Url),
    Back,
    Forward,
    Reload,
}

impl Tab {
    pub async fn travel(&self, journey: &Journey) -> Result<String> {
        let summary = match journey {
            Journey::To(_) => "Navigated.",
            Journey::Back => "Went back.",
            Journey::Forward => "Went forward.",
            Journey::Reload => "Reloaded.",
        };
        // Browsers can lose a navigation that begins as another commits. A stuck page won't stop, and is left anyway.
        let _ = self.stop_navigating(Deadline::after(ANSWER_LIMIT / 4)).await;
        let document = self.document();
        let deadline = Deadline::after(self.settings.navigation_timeout);
        self.begin();
        self.commit("Began to navigate.");
        self.step.lock().unwrap().travelling = true;
        let outcome = match journey {
            // A browser would only scroll, where the same address without a fragment loads again.
            Journey::To(url)
                if url.fragment().is_some() && url.as_str() == self.url() && !self.activity.borrow().shows_error =>
            {
                self.page.reload(deadline).await
            }
            Journey::To(url) => self.page.navigate(url.as_str(), deadline).await,
            Journey::Back => self.page.traverse_history(-1, deadline).await,
            Journey::Forward => self.page.traverse_history(1, deadline).await,
            Journey::Reload => self.page.reload(deadline).await,
        };
        self.step.lock().unwrap().travelling = false;
        if self.document() != document {
            self.remember_title("");
        }
        match outcome {
            Ok(Navigated::Download) => Ok("The address is a download, so the page stayed as it was.".into()),
            Ok(_) => self.settle().await.map(|()| summary.into()),
            Err(error) => Err(self.explain_failed(journey, error).await),
        }
    }

    /// Stops a navigation whose call was cancelled, which would hold up every later call.
    pub async fn drop_cancelled_journey(&self) -> Result<()> {
        let cancelled = std::mem::take(&mut self.step.lock().unwrap().travelling);
        if cancelled { self.stop_navigating(answer_deadline()).await } else { Ok(()) }
    }

    async fn stop_navigating(&self, deadline: Deadline) -> Result<()> {
        if self.is_navigating() {
            self.page.stop_loading(deadline).await?;
            self.until_or(deadline.at(), |activity| !activity.is_navigating()).await?;
        }
        Ok(())
    }

    async fn explain_failed(&self, journey: &Journey, error: EngineError) -> Error {
        let url = match journey {
            Journey::To(url) => brief(url.as_str(), 200),
            _ => brief(&self.requested_url(), 200),
        };
        Error::Failed(match error {
            EngineError::NoHistory if matches!(journey, Journey::Back) => {
                "This tab has no earlier page to go back to.".into()
            }
            EngineError::NoHistory => "This tab has no later page to go forward to.".into(),
            EngineError::Timeout { after, .. } => {
                let _ = self.page.stop_loading(Deadline::after(ANSWER_LIMIT / 4)).await;
                if !self.has_pulse().await {
                    return Error::Unresponsive;
                }
                format!(
                    "Cannot open {url}: no answer within {} ms. Try again, or raise --navigation-timeout.",
                    after.as_millis()
                )
            }
            EngineError::Navigation { cause, detail } => {
                let advice = match cause {
                    NavigationFailure::Certificate => "To accept it, start the server with --ignore-https-errors.",
                    NavigationFailure::Refused => "Check the port, and that the server is running.",
                    NavigationFailure::Aborted => "Take a snapshot to see where the tab is.",
                    _ => "Check the address.",
                };
                format!("Cannot open {url}: {cause} ({}). {advice}", brief(&detail, 200))
            }
            other => return other.into(),
        })
    }

    pub async fn answer_dialog(&self, accept: bool, text: Option<&str>) -> Result<String> {
        let Some(dialog) = self.dialog() else { fail!("No dialog is open.") };
        self.step.lock().unwrap().travelling = false;
        if dialog.kind == DialogKind::BeforeUnload && !accept {
            self.begin();
        }
        let text = (accept && dialog.kind == DialogKind::Prompt).then(|| text.unwrap_or(&dialog.default_text));
        self.page.answer_dialog(accept, text, answer_deadline()).await?;
        Ok(if accept { "Accepted the dialog." } else { "Dismissed the dialog." }.into())
    }

    /// Waits for the rest of the action that a dialog held up.
    pub async fn resume(&self, summary: &str) -> Result<()> {
        self.commit(summary);
        // Our scripts can run while the dialog is still closing, but frames resume only after the page's own script.
        self.settle_after(Paint::Await).await
    }

    pub async fn resize(&self, size: Size) -> Result<String> {
        self.begin();
        self.page.set_viewport(size, answer_deadline()).await?;
        let summary = format!("Resized the viewport to {}x{}.", size.width, size.height);
        self.commit(&summary);
        self.settle_after(Paint::Await).await?;
        Ok(summary)
    }
}
