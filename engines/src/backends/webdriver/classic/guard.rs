//! Sole use of the session, with its current window and frame set to those of a call.

use futures_util::FutureExt;
use http::Method;
use serde_json::{Value, json};
use tokio::sync::MutexGuard;

use super::state::{Browser, ClassicPage, Cursor};
use crate::{
    Deadline, Error, FrameId, Page, Result,
    backends::w3c::OUTSIDE_WEB_PROCESS,
    core::{Report, lock},
    timeouts,
};

pub struct SessionGuard<'a> {
    pub page: &'a ClassicPage,
    pub cursor: MutexGuard<'a, Cursor>,
    pub deadline: Deadline,
}

/// Whether a command was not carried out because a dialog is open. It can be sent again later.
pub fn is_blocked(error: &Error) -> bool {
    error.has_code("unexpected alert open")
}

impl Browser {
    pub async fn lock_cursor(&self, deadline: Deadline) -> Result<MutexGuard<'_, Cursor>> {
        deadline.run("the browser", async { Ok(self.cursor.lock().await) }).await
    }

    pub async fn enter_window(&self, cursor: &mut Cursor, window: &str, deadline: Deadline) -> Result<()> {
        if cursor.window.as_deref() != Some(window) {
            *cursor = Cursor::default();
            self.send(Method::POST, "window", json!({ "handle": window }), deadline).await?;
            *cursor = Cursor { window: Some(window.into()), frame: Some(FrameId(window.into())) };
        }
        Ok(())
    }

    /// For commands that are about the whole browser, but need a window all the same.
    pub async fn enter_any_window(&self, cursor: &mut Cursor, deadline: Deadline) -> Result<()> {
        let page = self.last_used().or_else(|| self.pages().pop());
        let window = page.map(|page| page.id().0.clone()).or_else(|| lock(&self.spare).clone());
        self.enter_window(cursor, &window.ok_or(Error::PageClosed)?, deadline).await
    }
}

impl ClassicPage {
    /// Locks the session and enters the page's window, whether or not a dialog is open there.
    pub async fn lock_window(&self, deadline: Deadline) -> Result<SessionGuard<'_>> {
        self.ensure_open()?;
        let mut guard = SessionGuard { page: self, cursor: self.browser.lock_cursor(deadline).await?, deadline };
        self.ensure_open()?;
        match self.browser.enter_window(&mut guard.cursor, &self.id().0, deadline).await {
            Ok(()) => Ok(guard),
            Err(error) => Err(guard.explain(error).await),
        }
    }

    /// Locks the session and enters a frame, once no dialog is open.
    pub async fn lock_frame(&self, frame: &FrameId, deadline: Deadline) -> Result<SessionGuard<'_>> {
        loop {
            while self.has_dialog() && self.tracker.gone.get().is_none() {
                deadline.run("the page", tokio::time::sleep(timeouts::classic_wait_poll()).map(Ok)).await?;
            }
            let mut guard = self.lock_window(deadline).await?;
            match guard.enter(frame).await {
                Err(error) if is_blocked(&error) => {}
                entered => return entered.map(|()| guard),
            }
        }
    }

    /// Sends one command to the main frame, when dialogs allow.
    pub async fn command(&self, method: Method, path: &str, body: Value, deadline: Deadline) -> Result<Value> {
        self.browser.note_use(self.id());
        loop {
            let mut guard = self.lock_frame(&self.tracker.main_frame, deadline).await?;
            match guard.send(method.clone(), path, body.clone()).await {
                Err(error) if is_blocked(&error) => {}
                answer => return answer,
            }
        }
    }
}

impl SessionGuard<'_> {
    pub async fn get(&mut self, path: &str) -> Result<Value> {
        self.send(Method::GET, path, Value::Null).await
    }

    pub async fn post(&mut self, path: &str, body: Value) -> Result<Value> {
        self.send(Method::POST, path, body).await
    }

    pub async fn send(&mut self, method: Method, path: &str, body: Value) -> Result<Value> {
        let answer = tokio::select! {
            biased;
            why = self.page.tracker.gone.wait() => return Err(why.clone()),
            answer = self.page.browser.send(method, path, body, self.deadline) => answer,
        };
        match answer {
            Err(error) => Err(self.explain(error).await),
            answer => answer,
        }
    }

    pub async fn enter(&mut self, frame: &FrameId) -> Result<()> {
        if self.cursor.frame.as_ref() == Some(frame) {
            return Ok(());
        }
        let path = self.page.path_to(frame).ok_or(Error::DocumentGone)?;
        self.cursor.frame = None;
        self.post("frame", json!({ "id": null })).await?;
        for (inner, owner) in path {
            if let Err(error) = self.post("frame", json!({ "id": owner })).await {
                if matches!(error, Error::DocumentGone) {
                    self.page.tracker.report(Report::Detached(inner));
                }
                return Err(error);
            }
        }
        self.cursor.frame = Some(frame.clone());
        Ok(())
    }

    /// Reports what a refusal reveals, and puts it in the words of the other back ends.
    async fn explain(&mut self, error: Error) -> Error {
        let (page, inquiry) = (self.page, Deadline::after(timeouts::endpoint_inquiry()));
        if is_blocked(&error) {
            page.poll_dialog(inquiry).await;
            return error;
        }
        let Error::Protocol { message, .. } = &error else { return error };
        let lost_its_place = ["no such window", "no such frame", "no such element", "stale element reference"];
        let lost_its_document =
            ["document unloaded", "Document was unloaded", "aborted by navigation", OUTSIDE_WEB_PROCESS];
        if !lost_its_place.iter().any(|code| message.starts_with(code))
            && !lost_its_document.iter().any(|words| message.contains(words))
        {
            return error;
        }
        *self.cursor = Cursor::default();
        let _ = page.browser.list_windows(&mut self.cursor, inquiry).await;
        page.tracker.gone.get().cloned().unwrap_or(Error::DocumentGone)
    }
}
