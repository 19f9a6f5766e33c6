//! A window, as a page.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};

use async_trait::async_trait;
use http::Method;
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::{
    screen,
    script::KEY,
    state::{Browser, ClassicPage},
};
use crate::{
    Bodies, Call, Clip, Deadline, DialogKind, Error, FrameId, Input, Interceptor, Navigated, Page, PageEvent, PageId,
    RequestId, Result, Screencast, Size, World,
    api::error::unless_document_gone,
    core::{PageTracker, Report, lock, screencast, tracker_methods, upload},
    timeouts,
};

impl ClassicPage {
    pub fn new(browser: &Arc<Browser>, window: String) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            browser: browser.clone(),
            tracker: PageTracker::new(PageId(window.clone()), FrameId(window), browser.sink.clone()),
            polling: Mutex::default(),
            owners: Mutex::default(),
            viewport: Mutex::new(browser.options.viewport),
            chosen_files: Mutex::default(),
            this: this.clone(),
        })
    }

    pub fn ensure_open(&self) -> Result<()> {
        self.tracker.gone.get().cloned().map_or(Ok(()), Err)
    }

    /// The frames from the top down to `frame`, each with its element.
    pub fn path_to(&self, frame: &FrameId) -> Option<Vec<(FrameId, Value)>> {
        let (frames, owners) = (self.tracker.frames(), lock(&self.owners));
        let (mut path, mut at) = (Vec::new(), frame);
        while let Some(parent) = &frames.iter().find(|known| known.id == *at)?.parent {
            path.insert(0, (at.clone(), owners.get(at)?.clone()));
            at = parent;
        }
        Some(path)
    }

    pub async fn call_on_top(&self, function: &str, argument: &str, deadline: Deadline) -> Result<Value> {
        self.evaluate(Call { frame: &self.tracker.main_frame, world: World::Page, function, argument }, deadline).await
    }

    /// The hooks have kept a file chooser from opening in this frame.
    pub fn answer_chooser(&self, frame: FrameId) {
        let files = std::mem::take(&mut *lock(&self.chosen_files));
        let Some(page) = self.this.upgrade().filter(|_| !files.is_empty()) else {
            return self.tracker.emit(PageEvent::FileChooser { answered: false });
        };
        tokio::spawn(async move {
            let function = format!("() => document.{KEY}.chooser()");
            let input = Call { frame: &frame, world: World::Page, function: &function, argument: "" };
            let given = upload::by_value(&*page, input, &files, Deadline::after(timeouts::file_upload())).await;
            page.tracker.emit(PageEvent::FileChooser { answered: given.is_ok() });
        });
    }
}

#[async_trait]
impl Page for ClassicPage {
    tracker_methods!();

    async fn navigate(&self, url: &str, deadline: Deadline) -> Result<Navigated> {
        self.go_to(url, deadline).await
    }

    async fn reload(&self, deadline: Deadline) -> Result<Navigated> {
        let here = self.prepare_to_leave(deadline).await?;
        self.run_navigation("refresh", &here, deadline).await
    }

    async fn traverse_history(&self, delta: i32, deadline: Deadline) -> Result<Navigated> {
        self.traverse(delta, deadline).await
    }

    async fn stop_loading(&self, deadline: Deadline) -> Result<()> {
        unless_document_gone(self.call_on_top("() => window.stop()", "", deadline).await)?;
        self.tracker.stop_navigation(&self.tracker.main_frame, None);
        Ok(())
    }

    async fn interrupt_script(&self, _: Deadline) -> Result<()> {
        Err(self.browser.unsupported("interrupt a script over classic WebDriver"))
    }

    async fn call(&self, call: Call<'_>, deadline: Deadline) -> Result<String> {
        match self.evaluate(call, deadline).await? {
            Value::String(text) => Ok(text),
            _ => Err(Error::Script("TypeError: the function did not return a string".into())),
        }
    }

    async fn content_frame(&self, owner: Call<'_>, deadline: Deadline) -> Result<Option<FrameId>> {
        let function = format!("argument => [({}\n)(argument)].find(owner => owner?.contentWindow)", owner.function);
        let element = self.evaluate(Call { function: &function, ..owner }, deadline).await?;
        let Some(reference) = element.as_object().and_then(|element| element.values().next()?.as_str()) else {
            return Ok(None);
        };
        let frame = FrameId(reference.to_owned());
        let is_new = !self.tracker.has_frame(&frame);
        self.tracker.report(Report::Attached(frame.clone(), owner.frame.clone()));
        {
            let mut owners = lock(&self.owners);
            owners.retain(|known, _| self.tracker.has_frame(known));
            owners.insert(frame.clone(), element);
        }
        if !is_new {
            return Ok(Some(frame));
        }
        // Learns its URL, and whether the driver can enter it at all.
        match self.evaluate(Call { frame: &frame, function: "() => null", ..owner }, deadline).await {
            Err(Error::DocumentGone | Error::Protocol { .. }) => Ok(None),
            entered => entered.map(|_| Some(frame)),
        }
    }

    /// No command shows a closed root.
    async fn reveal_closed_roots(&self, _: Call<'_>, _: &str, _: Deadline) -> Result<()> {
        Ok(())
    }

    async fn input(&self, frame: &FrameId, steps: &[Input], deadline: Deadline) -> Result<()> {
        self.perform(frame, steps, deadline).await
    }

    async fn insert_text(&self, frame: &FrameId, text: &str, deadline: Deadline) -> Result<()> {
        let function = "text => void document.execCommand('insertText', false, text)";
        self.evaluate(Call { frame, world: World::Page, function, argument: text }, deadline).await.map(drop)
    }

    async fn set_files(&self, input: Call<'_>, paths: &[PathBuf], deadline: Deadline) -> Result<()> {
        upload::by_value(self, input, paths, deadline).await
    }

    async fn choose_files(&self, paths: &[PathBuf], _: Deadline) -> Result<()> {
        *lock(&self.chosen_files) = paths.to_vec();
        self.ensure_open()
    }

    async fn answer_dialog(&self, accept: bool, text: Option<&str>, deadline: Deadline) -> Result<()> {
        let mut guard = self.lock_window(deadline).await?;
        let kind = self.tracker.dialog().ok_or(Error::NoDialog)?.kind;
        if let Some(text) = text.filter(|_| accept && kind == DialogKind::Prompt) {
            guard.post("alert/text", json!({ "text": text })).await?;
        }
        match guard.post(if accept { "alert/accept" } else { "alert/dismiss" }, json!({})).await {
            Err(error) if !error.has_code("no such alert") => return Err(error),
            _ => self.tracker.dialog_closed(),
        }
        Ok(())
    }

    async fn screenshot(&self, clip: Option<Clip>, deadline: Deadline) -> Result<Vec<u8>> {
        // A bar of the browser's, such as the one for downloads, may have taken some of the window.
        let size = *lock(&self.viewport);
        self.resize(size, deadline).await?;
        match clip {
            Some(clip) => self.capture_area(clip, deadline).await,
            None => self.capture_viewport(deadline).await,
        }
    }

    fn screencast<'a>(&'a self, input_sent: &'a Notify) -> Screencast<'a> {
        screencast::of_screenshots(self, input_sent)
    }

    async fn pdf(&self, deadline: Deadline) -> Result<Vec<u8>> {
        if self.browser.is_webkit() {
            return Err(self.browser.unsupported("print to PDF"));
        }
        screen::decode(&self.command(Method::POST, "print", json!({ "background": true }), deadline).await?)
    }

    async fn set_viewport(&self, size: Size, deadline: Deadline) -> Result<()> {
        self.browser.note_use(self.id());
        self.resize(size, deadline).await.inspect(|()| *lock(&self.viewport) = size)
    }

    async fn bodies(&self, _: &RequestId, _: Deadline) -> Result<Bodies> {
        Err(self.browser.unsupported("read requests over classic WebDriver"))
    }

    async fn intercept(&self, interceptor: Option<Interceptor>, _: Deadline) -> Result<()> {
        interceptor.map_or(Ok(()), |_| Err(self.browser.unsupported("intercept requests over classic WebDriver")))
    }

    async fn activate(&self, deadline: Deadline) -> Result<()> {
        self.browser.note_use(self.id());
        self.lock_window(deadline).await?;
        self.poll_page(deadline).await;
        Ok(())
    }

    async fn close(&self, deadline: Deadline) -> Result<()> {
        if self.has_dialog() {
            let _ = self.answer_dialog(false, None, deadline).await;
        }
        let closing = async {
            let mut guard = self.lock_window(deadline).await?;
            if self.browser.pages().len() == 1 {
                self.browser.ensure_spare(&mut guard.cursor, deadline).await?;
            }
            *guard.cursor = Default::default();
            guard.send(Method::DELETE, "window", Value::Null).await?;
            while self.tracker.gone.get().is_none() {
                self.browser.list_windows(&mut guard.cursor, deadline).await?;
            }
            Ok(())
        };
        closing.await.or_else(|error| if matches!(error, Error::PageClosed) { Ok(()) } else { Err(error) })
    }
}
