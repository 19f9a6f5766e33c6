//! A window: its life, and the way from the [`Page`] trait to the modules that do the work.

use std::{
    path::PathBuf,
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

use async_trait::async_trait;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::{Notify, watch};

use super::{
    forms::Reload,
    page_state::Nodes,
    pairing,
    protocol::closed_if_windowless,
    script,
    state::{Browser, Role, Status, WebKitPage},
    wire::{self, Address},
};
use crate::{
    Bodies, Call, Clip, Deadline, Error, FrameId, Input, Interceptor, Navigated, Page, PageEvent, PageId, RequestId,
    Result, Screencast, Size,
    core::{Frames, PageTracker, lock, screencast, tracker_methods, upload::existing_files},
    timeouts,
    transport::Ignored,
};

impl WebKitPage {
    pub fn new(browser: Arc<Browser>, address: Address, role: Role) -> Arc<Self> {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        let id = format!("page{}", LAST_ID.fetch_add(1, Ordering::Relaxed) + 1);
        let sink = if role == Role::Helper { Arc::new(drop) } else { browser.sink.clone() };
        let inner_target = Arc::<OnceLock<String>>::default();
        let (outbox, inner) = (browser.outbox.clone(), inner_target.clone());
        let inspector = browser.root.routed(move |command| {
            // No call has the id 0, so the answer to the wrapping goes nowhere.
            let params = json!({"targetId": inner.get(), "message": command});
            let wrapped = json!({"id": 0, "method": "Target.sendMessageToTarget", "params": params});
            let _ = outbox.send(wire::command(address, &wrapped.to_string()));
        });
        Arc::new_cyclic(|this| Self {
            tracker: PageTracker::new(PageId(id.clone()), FrameId(id), sink),
            automation: browser.automation.scoped(),
            browser,
            address,
            role,
            inspector,
            this: this.clone(),
            inner_target,
            main_frame_id: OnceLock::new(),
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

    /// Our id for a frame. The inspector's are unique only within a process, and a popup's is not known at first.
    pub fn frame_id(&self, id: &str) -> FrameId {
        let main = &self.tracker.main_frame;
        if self.main_frame_id.get().is_some_and(|main| main == id) {
            main.clone()
        } else {
            FrameId(format!("{}/{id}", main.0))
        }
    }

    pub async fn prepare(self: Arc<Self>) {
        let deadline = Deadline::after(timeouts::page_setup());
        let prepared = tokio::try_join!(self.attach(deadline), pairing::pair(&self, deadline));
        let prepared = match prepared {
            Ok(_) => pairing::retry_after_crashes(|| self.place_window(deadline)).await,
            Err(error) => Err(error),
        };
        self.status.send_modify(|status| status.prepared = Some(prepared));
    }

    async fn attach(&self, deadline: Deadline) -> Result<()> {
        if self.role != Role::Popup {
            // Otherwise the blank page might be reported as a navigation.
            let loaded = || async {
                let handle = self.handle(deadline).await?;
                let params = json!({"browsingContextHandle": handle, "pageLoadStrategy": "Normal"});
                self.automation.run("Automation.waitForNavigationToComplete", params, deadline).await
            };
            pairing::retry_after_crashes(loaded).await?;
            self.browser.send(wire::attach(self.address));
        }
        self.inspectable(deadline).await?;
        let build = || script::bootstrap(self, &self.browser.options.init_scripts, deadline);
        let source = if self.role == Role::Helper { "" } else { self.browser.bootstrap.get_or_try_init(build).await? };
        let (inspector, this) = (&self.inspector, self.this.clone());
        inspector.post("Page.setBootstrapScript", json!({"source": source}));
        inspector.post("Page.enable", json!({}));
        inspector.send_then("Page.getResourceTree", json!({}), move |tree: Result<Frames>| {
            if let (Some(page), Ok(tree)) = (this.upgrade(), tree) {
                page.on_first_tree(tree.frame_tree);
            }
        });
        inspector.post("Network.enable", json!({}));
        if self.interceptor().is_some() || lock(&self.browser.file_filter).is_some() {
            drop(self.switch_interception());
        }
        let scheme = self.browser.color_scheme.map(|scheme| super::emulation::color_scheme(Some(scheme)));
        drop(inspector.send_all(scheme.into_iter().chain(self.emulation_since(&Default::default()))));
        inspector.post("Runtime.enable", json!({}));
        inspector.run("Console.enable", json!({}), deadline).await?;
        self.bootstrap_existing_documents();
        Ok(())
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
        self.until("the inspector", deadline, |_| self.inner_target.get().map(drop)).await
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
        self.inspector.run("Runtime.releaseObjectGroup", json!({"objectGroup": "none"}), deadline).await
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
        self.call_hook(frame, "insertText", text, deadline).await.map(drop)
    }

    async fn set_files(&self, input: Call<'_>, paths: &[PathBuf], deadline: Deadline) -> Result<()> {
        self.give_files(input, paths, deadline).await
    }

    async fn choose_files(&self, paths: &[PathBuf], deadline: Deadline) -> Result<()> {
        self.handle(deadline).await?;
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
