//! A window: its life, and the way from the [`Page`] trait to the modules that do the work.

use std::{
    path::PathBuf,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use async_trait::async_trait;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::{Notify, watch};

use super::{
    forms::Reload,
    page_state::{Nodes, Targets},
    protocol::{NOTHING, closed_if_windowless},
    state::{Browser, Role, Status, WebKitPage},
    wire::{self, Address},
};
use crate::{
    Bodies, Call, Clip, Deadline, Error, FrameId, Input, Interceptor, Navigated, Page, PageEvent, PageId, RequestId,
    Result, Screencast, Size,
    core::{PageTracker, lock, screencast, tracker_methods, upload::existing_files},
    transport::Ignored,
};

impl WebKitPage {
    pub fn new(browser: Arc<Browser>, address: Address, role: Role) -> Arc<Self> {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        let id = format!("page{}", LAST_ID.fetch_add(1, Ordering::Relaxed) + 1);
        let sink = if role == Role::Helper { Arc::new(drop) } else { browser.sink.clone() };
        let targets = Arc::<Mutex<Targets>>::default();
        let (outbox, route) = (browser.outbox.clone(), targets.clone());
        let inspector = browser.root.routed(move |command| {
            let target = lock(&route).current.clone().unwrap_or_default();
            let _ = outbox.send(wire::command_for_target(address, &target, &command));
        });
        Arc::new_cyclic(|this| Self {
            tracker: PageTracker::new(PageId(id.clone()), FrameId(id), sink),
            automation: browser.automation.scoped(),
            browser,
            address,
            role,
            inspector,
            this: this.clone(),
            targets,
            status: watch::Sender::default(),
            hints: Mutex::default(),
            documents: Mutex::default(),
            requests: Mutex::default(),
            forms: Mutex::default(),
            dialogs: Mutex::default(),
            chooser: Mutex::default(),
            devices: Mutex::default(),
            nodes: Nodes::default(),
            last_message: Mutex::default(),
            border: Mutex::default(),
        })
    }

    /// Our id for a frame. The main frame keeps it in every process, and has it before the inspector has named a popup's.
    pub fn frame_id(&self, id: &str) -> FrameId {
        let (main, targets) = (&self.tracker.main_frame, lock(&self.targets));
        if targets.main_frame.as_deref() == Some(id) {
            return main.clone();
        }
        FrameId(format!("{}/{id}", targets.prefix(&self.tracker.id)))
    }

    /// Waits for something about the page's status, or for the page's end.
    async fn until<T>(&self, what: &str, deadline: Deadline, pick: impl Fn(&Status) -> Option<T>) -> Result<T> {
        let mut status = self.status.subscribe();
        let picked = async {
            loop {
                self.inspector.closed().map_or(Ok(()), Err)?;
                if let Some(value) = pick(&status.borrow_and_update()) {
                    return Ok(value);
                }
                let _ = status.changed().await;
            }
        };
        deadline.run(what, picked).await
    }

    /// Until then, a command for the inspector has nowhere to go and gets no answer.
    pub async fn inspectable(&self, deadline: Deadline) -> Result<()> {
        self.until("the inspector", deadline, |_| lock(&self.targets).current.as_ref().map(drop)).await
    }

    /// Every call that needs the document starts here.
    pub async fn ready(&self, deadline: Deadline) -> Result<()> {
        self.browser.poll_quickly();
        self.until("the new page", deadline, |status| status.prepared.clone()).await?
    }

    pub async fn handle(&self, deadline: Deadline) -> Result<String> {
        self.until("the page's window", deadline, |status| status.handle.clone()).await
    }

    pub fn known_handle(&self) -> Option<String> {
        self.status.borrow().handle.clone()
    }

    pub fn has_handle(&self, handle: &str) -> bool {
        self.status.borrow().handle.as_deref() == Some(handle)
    }

    pub fn needs_handle(&self) -> bool {
        self.known_handle().is_none() && self.inspector.closed().is_none()
    }

    pub fn set_handle(&self, handle: Option<String>) {
        self.status.send_modify(|status| status.handle = handle);
    }

    /// Sends an Automation command that names the window as `handle`.
    pub async fn automate<T>(&self, method: &'static str, mut params: Value, deadline: Deadline) -> Result<T>
    where
        T: DeserializeOwned + Send + 'static,
    {
        params["handle"] = self.handle(deadline).await?.into();
        self.automation.call(method, params, deadline).await.map_err(closed_if_windowless)
    }

    /// Returns once the web process has dealt with all that was sent to it before, and its events have been seen.
    pub async fn round_trip(&self, deadline: Deadline) -> Result<()> {
        match self.inspector.run(NOTHING, json!({"objectGroup": "none"}), deadline).await {
            // The page has moved to another process.
            Err(Error::DocumentGone) => Ok(()),
            answered => answered,
        }
    }

    pub fn closed(&self) {
        lock(&self.browser.windows).pages.remove(&self.address.target);
        self.tracker.emit(PageEvent::Closed);
        self.end(Error::PageClosed);
    }

    pub fn crashed(&self) {
        if self.tracker.ended().is_none() {
            self.tracker.emit(PageEvent::Crashed);
            self.end(Error::PageCrashed);
        }
    }

    pub fn end(&self, error: Error) {
        self.inspector.close(error.clone());
        self.automation.close(error.clone());
        self.tracker.end(error);
        self.status.send_modify(|_| {});
    }
}

#[async_trait]
impl Page for WebKitPage {
    tracker_methods!();

    async fn navigate(&self, url: &str, deadline: Deadline) -> Result<Navigated> {
        self.load_url(url, deadline).await
    }

    async fn reload(&self, deadline: Deadline) -> Result<Navigated> {
        self.load_again(Reload::Plain, deadline).await
    }

    async fn resend(&self, deadline: Deadline) -> Result<Navigated> {
        self.load_again(Reload::MayResend, deadline).await
    }

    async fn traverse_history(&self, delta: i32, deadline: Deadline) -> Result<Navigated> {
        self.traverse(delta, deadline).await
    }

    async fn stop_loading(&self, deadline: Deadline) -> Result<()> {
        self.call_hook(&self.tracker.main_frame, "stop", "", deadline).await?;
        self.round_trip(deadline).await
    }

    async fn interrupt_script(&self, _: Deadline) -> Result<()> {
        Err(Error::webkit_lacks("interrupt a script"))
    }

    async fn call(&self, call: Call<'_>, deadline: Deadline) -> Result<String> {
        let result = self.document(call.frame, deadline).await?.call(call, deadline).await?;
        match result.value {
            Some(Value::String(text)) => Ok(text),
            _ => Err(Error::Script(format!("TypeError: the function returned {}, not a string", result.kind))),
        }
    }

    async fn content_frame(&self, owner: Call<'_>, deadline: Deadline) -> Result<Option<FrameId>> {
        let document = self.document(owner.frame, deadline).await?;
        let element = document.call(owner, deadline).await?;
        Ok(self.enter_frames(owner.frame, &document, vec![element], deadline).await?.pop())
    }

    async fn reveal_closed_roots(&self, hosts: Call<'_>, receiver: &str, deadline: Deadline) -> Result<()> {
        self.pass_closed_roots(hosts, receiver, deadline).await
    }

    async fn input(&self, _: &FrameId, steps: &[Input], deadline: Deadline) -> Result<()> {
        self.send_input(steps, deadline).await
    }

    async fn insert_text(&self, frame: &FrameId, text: &str, deadline: Deadline) -> Result<()> {
        self.take_focus(deadline).await?;
        self.call_hook(frame, "insertText", text, deadline).await.map(drop)
    }

    async fn set_files(&self, input: Call<'_>, paths: &[PathBuf], deadline: Deadline) -> Result<()> {
        self.allow_files_in_folders(paths, deadline).await?;
        self.give_files(input, paths, deadline).await
    }

    async fn choose_files(&self, paths: &[PathBuf], deadline: Deadline) -> Result<()> {
        self.handle(deadline).await?;
        self.allow_files_in_folders(paths, deadline).await?;
        lock(&self.chooser).answer = existing_files(paths)?;
        self.offer_answer();
        Ok(())
    }

    async fn answer_dialog(&self, accept: bool, text: Option<&str>, deadline: Deadline) -> Result<()> {
        self.close_dialog(accept, text, deadline).await
    }

    async fn screenshot(&self, clip: Option<Clip>, deadline: Deadline) -> Result<Vec<u8>> {
        self.capture(clip, deadline).await
    }

    fn screencast<'a>(&'a self, input_sent: &'a Notify) -> Screencast<'a> {
        screencast::of_screenshots(self, input_sent)
    }

    async fn pdf(&self, _: Deadline) -> Result<Vec<u8>> {
        Err(Error::webkit_lacks("print to PDF"))
    }

    async fn set_viewport(&self, size: Size, deadline: Deadline) -> Result<()> {
        self.ready(deadline).await?;
        self.resize(size, deadline).await
    }

    async fn bodies(&self, request: &RequestId, deadline: Deadline) -> Result<Bodies> {
        self.read_bodies(request, deadline).await
    }

    async fn intercept(&self, interceptor: Option<Interceptor>, deadline: Deadline) -> Result<()> {
        lock(&self.requests).interceptor = interceptor;
        self.follow_interceptor(deadline).await
    }

    async fn activate(&self, deadline: Deadline) -> Result<()> {
        self.bring_to_front(deadline).await
    }

    async fn close(&self, deadline: Deadline) -> Result<()> {
        let closed = self.tracker.watch("closing", |event| matches!(event, PageEvent::Closed));
        let closing = async {
            self.handle(deadline).await?;
            // Once a tab has been closed, the last window can go at any time: a popup may close itself.
            if self.role == Role::Tab {
                self.browser.with_helper(deadline, async |_| Ok(())).await?;
            }
            self.automate::<Ignored>("Automation.closeBrowsingContext", json!({}), deadline).await?;
            closed.wait(deadline).await
        };
        match closing.await {
            // A crashed page has no handle to close its window by.
            Err(Error::PageClosed | Error::PageCrashed) => {
                self.closed();
                Ok(())
            }
            outcome => outcome,
        }
    }
}
