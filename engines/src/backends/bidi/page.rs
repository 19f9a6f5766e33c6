//! A tab or popup.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, atomic::AtomicBool},
};

use async_trait::async_trait;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::{
    input, network, script,
    state::{BidiPage, Session},
    wire::{Rendering, lost_its_document},
};
use crate::{
    Bodies, Call, Clip, Deadline, EngineKind, Error, EventSink, FrameId, Input, Interceptor, Key, Navigated, Ownership,
    Page, PageEvent, PageId, RequestId, Result, Screencast, ScreencastFrame, Size, World,
    api::error::unless_document_gone,
    core::{
        PageTracker, Report,
        attach::check_closable,
        lock,
        screencast::{JPEG_QUALITY, by_polling},
        skip_dead_entries, tracker_methods, upload,
    },
    timeouts,
    transport::Ignored,
};

/// Gives up after half a second: on a desktop, the focus may be with another program.
const UNTIL_FOCUS: &str = "async (has, end = Date.now() + 500) => {
    while (document.hasFocus() !== has && Date.now() < end) await new Promise(go => setTimeout(go, 2));
}";
/// Past a page's last control, Tab takes the focus to Firefox's toolbar, from where nothing would bring it back.
const RECLAIM_FOCUS: &str =
    "if (document.activeElement === document.body) await untilFocus(false), window.focus(), await untilFocus(true)";

impl BidiPage {
    pub fn new(session: &Arc<Session>, tab: FrameId, sink: EventSink) -> Arc<Self> {
        Arc::new(Self {
            session: session.clone(),
            channel: session.channel.scoped(),
            tracker: PageTracker::new(PageId(tab.0.clone()), tab, sink),
            traffic: Mutex::default(),
            intercept: tokio::sync::Mutex::default(),
            devices: Mutex::default(),
            is_new_popup: AtomicBool::default(),
            chosen_files: Mutex::default(),
        })
    }

    /// Fails all that waits for the page, which has closed or lost its browser.
    pub fn gone(&self, why: Error) {
        self.tracker.end(why.clone());
        self.channel.close(why);
    }

    pub fn crashed(&self) {
        if self.tracker.ended().is_none() && self.ownership() != Ownership::Untouched {
            self.tracker.emit(PageEvent::Crashed);
            self.channel.close(Error::PageCrashed);
        }
    }

    /// Sends a command that needs a document.
    pub async fn command<T>(&self, method: &'static str, params: Value, deadline: Deadline) -> Result<T>
    where
        T: DeserializeOwned + Send + 'static,
    {
        let result = self.channel.call(method, params, deadline).await;
        result.map_err(|error| if lost_its_document(&error) { Error::DocumentGone } else { error })
    }

    /// Only the tab in front has the focus, and so gets `focus`, `blur` and `change` events.
    pub async fn ensure_in_front(&self, deadline: Deadline) -> Result<()> {
        let was_in_front = lock(&self.session.front).as_ref() == Some(&self.tracker.main_frame);
        // No event says that the user has switched tabs.
        if !was_in_front || self.session.is_attached() && !self.is_visible().await {
            self.activate(deadline).await?;
        }
        self.channel.closed().map_or(Ok(()), Err)
    }

    /// `params` with this page as their `context`.
    fn here(&self, mut params: Value) -> Value {
        params["context"] = json!(self.tracker.main_frame.0);
        params
    }

    /// Runs a function in the main frame, for which the end of the document is as good as its result.
    async fn run_unless_replaced(&self, function: &str, deadline: Deadline) -> Result<()> {
        let call = Call { frame: &self.tracker.main_frame, world: World::Isolated, function, argument: "" };
        unless_document_gone(self.call(call, deadline).await)
    }

    async fn follow_focus(&self, statement: &str, deadline: Deadline) -> Result<()> {
        let function = format!("async () => {{ const untilFocus = {UNTIL_FOCUS}; {statement}; return '' }}");
        self.run_unless_replaced(&function, deadline).await
    }

    async fn readable_files(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let reach = lock(&self.session.reach).clone();
        reach.readable(&absolute(paths)?).await
    }

    /// Answers a file chooser with what the protocol can't name: files by value, or a folder.
    pub async fn fill_chooser(&self, frame: &FrameId, input: Value, paths: &[PathBuf]) -> Result<()> {
        let deadline = Deadline::after(timeouts::file_upload());
        let call = Call { frame, world: World::Isolated, function: "() => globalThis.chooser", argument: "" };
        script::pass_nodes(self, call, "input => { globalThis.chooser = input }", vec![input], deadline).await?;
        self.set_files(call, paths, deadline).await
    }
}

#[async_trait]
impl Page for BidiPage {
    tracker_methods!();

    async fn peek_title(&self) -> Option<String> {
        let both = self.ask_main_frame("() => `${document.URL} ${document.title}`").await.ok()?;
        let (url, title) = both.split_once(' ').unwrap_or_default();
        self.tracker.report(Report::UrlRead(self.main_frame(), url.into()));
        Some(title.to_owned())
    }

    async fn navigate(&self, url: &str, deadline: Deadline) -> Result<Navigated> {
        lock(&self.session.reach).require_url(url)?;
        self.run_navigation("browsingContext.navigate", self.here(json!({ "url": url })), deadline).await
    }

    async fn reload(&self, deadline: Deadline) -> Result<Navigated> {
        self.run_navigation("browsingContext.reload", self.here(json!({})), deadline).await
    }

    async fn traverse_history(&self, delta: i32, deadline: Deadline) -> Result<Navigated> {
        let step = || self.step_in_history(delta, deadline);
        let traversal = async {
            if self.is_chromium() { skip_dead_entries(self, &self.tracker, deadline, step).await } else { step().await }
        };
        tokio::select! {
            biased;
            outcome = traversal => outcome,
            () = self.restored_from_cache() => self.reload(deadline).await,
        }
    }

    async fn stop_loading(&self, deadline: Deadline) -> Result<()> {
        // It runs no script while a navigation is under way.
        if self.is_chromium() {
            return self.devtools("Page.stopLoading", json!({}), deadline).await.map(drop);
        }
        self.run_unless_replaced("() => (window.stop(), '')", deadline).await
    }

    async fn interrupt_script(&self, deadline: Deadline) -> Result<()> {
        if self.is_chromium() {
            return self.devtools("Runtime.terminateExecution", json!({}), deadline).await.map(drop);
        }
        let (engine, alternative) = (EngineKind::Firefox, EngineKind::Chromium);
        Err(Error::Unsupported { engine, what: "interrupt a script", alternative })
    }

    async fn call(&self, call: Call<'_>, deadline: Deadline) -> Result<String> {
        script::call(self, call, deadline).await
    }

    async fn content_frame(&self, owner: Call<'_>, deadline: Deadline) -> Result<Option<FrameId>> {
        script::content_frame(self, owner, deadline).await
    }

    async fn reveal_closed_roots(&self, hosts: Call<'_>, receiver: &str, deadline: Deadline) -> Result<()> {
        script::reveal_closed_roots(self, hosts, receiver, deadline).await
    }

    async fn input(&self, frame: &FrameId, steps: &[Input], deadline: Deadline) -> Result<()> {
        input::perform(self, frame, steps, deadline).await?;
        let has_tab = steps.iter().any(|step| matches!(step, Input::KeyUp(Key::Tab)));
        if has_tab && !self.is_chromium() && self.tracker.dialog().is_none() {
            self.follow_focus(RECLAIM_FOCUS, deadline).await?;
        }
        Ok(())
    }

    async fn insert_text(&self, frame: &FrameId, text: &str, deadline: Deadline) -> Result<()> {
        self.ensure_in_front(deadline).await?;
        if self.is_chromium() {
            return self.devtools("Input.insertText", json!({ "text": text }), deadline).await.map(drop);
        }
        let call = Call { frame, world: World::Isolated, function: include_str!("insert-text.js"), argument: text };
        self.call(call, deadline).await.map(drop)
    }

    async fn set_files(&self, input: Call<'_>, paths: &[PathBuf], deadline: Deadline) -> Result<()> {
        if self.session.remote_endpoint.get().is_some() {
            return upload::by_value(self, input, paths, deadline).await;
        }
        let paths = &self.readable_files(paths).await?;
        // Giving an input the files that it has already would fire `cancel`.
        let prepare = if paths.is_empty() {
            "input => input"
        } else {
            "input => (input.type == 'file' && (input.value = ''), input)"
        };
        let element = script::evaluate(self, input, prepare, deadline).await?.reference();
        if let [folder] = &paths[..]
            && folder.is_dir()
        {
            return self.give_folder(input.frame, element, folder, deadline).await;
        }
        let params = json!({ "context": input.frame.0, "element": element, "files": paths });
        self.command::<Ignored>("input.setFiles", params, deadline).await.map(drop)
    }

    async fn choose_files(&self, paths: &[PathBuf], _: Deadline) -> Result<()> {
        let files = self.readable_files(paths).await?;
        *lock(&self.chosen_files) = files;
        self.channel.closed().map_or(Ok(()), Err)
    }

    async fn answer_dialog(&self, accept: bool, text: Option<&str>, deadline: Deadline) -> Result<()> {
        let closed = self.tracker.watch("the dialog", |event| matches!(event, PageEvent::DialogClosed));
        let dialog = self.tracker.dialog().ok_or_else(|| self.channel.closed().unwrap_or(Error::NoDialog))?;
        let params = self.here(json!({ "accept": accept, "userText": text.unwrap_or(&dialog.default_text) }));
        tokio::select! {
            biased;
            closed = closed.wait(deadline) => closed,
            Err(error) = self.channel.run("browsingContext.handleUserPrompt", params, deadline) => {
                Err(if error.has_code("no such alert") { Error::NoDialog } else { error })
            }
        }
    }

    async fn screenshot(&self, clip: Option<Clip>, deadline: Deadline) -> Result<Vec<u8>> {
        let area = clip.map_or(json!({}), |Clip { x, y, width, height }| {
            json!({ "origin": "document", "clip": { "type": "box", "x": x, "y": y, "width": width, "height": height } })
        });
        Ok(self.command::<Rendering>("browsingContext.captureScreenshot", self.here(area), deadline).await?.data)
    }

    /// JPEG takes a quarter of PNG's time.
    fn screencast<'a>(&'a self, input_sent: &'a Notify) -> Screencast<'a> {
        let capture = move |deadline| async move {
            let format = json!({ "format": { "type": "image/jpeg", "quality": f64::from(JPEG_QUALITY) / 100.0 } });
            let capturing = self.command::<Rendering>("browsingContext.captureScreenshot", self.here(format), deadline);
            Ok(ScreencastFrame::Jpeg(capturing.await?.data))
        };
        by_polling(capture, input_sent)
    }

    async fn pdf(&self, deadline: Deadline) -> Result<Vec<u8>> {
        let params = self.here(json!({ "background": true }));
        Ok(self.command::<Rendering>("browsingContext.print", params, deadline).await?.data)
    }

    async fn set_viewport(&self, size: Size, deadline: Deadline) -> Result<()> {
        self.channel.run("browsingContext.setViewport", self.here(json!({ "viewport": size })), deadline).await
    }

    async fn bodies(&self, request: &RequestId, deadline: Deadline) -> Result<Bodies> {
        network::bodies(self, request, deadline).await
    }

    async fn intercept(&self, interceptor: Option<Interceptor>, deadline: Deadline) -> Result<()> {
        let mut active = deadline.run("interception", async { Ok(self.intercept.lock().await) }).await?;
        let is_wanted = interceptor.is_some();
        lock(&self.traffic).interceptor = interceptor;
        if is_wanted && active.is_none() {
            let params = json!({ "phases": ["beforeRequestSent"], "contexts": [self.tracker.main_frame.0] });
            *active = Some(self.channel.get("network.addIntercept", params, "intercept", deadline).await?);
        } else if let Some(id) = active.take_if(|_| !is_wanted) {
            self.channel.run("network.removeIntercept", json!({ "intercept": id }), deadline).await?;
        }
        Ok(())
    }

    async fn activate(&self, deadline: Deadline) -> Result<()> {
        if let (Ownership::Untouched, Some(context)) = (self.ownership(), self.session.attached_context()) {
            context.start_using(self, Ownership::Borrowed);
        }
        // The reply waits for the covered tab to be hidden, and tabs are set to stay visible.
        self.channel.post("browsingContext.activate", self.here(json!({})));
        *lock(&self.session.front) = Some(self.main_frame());
        if self.tracker.dialog().is_some() {
            return Ok(());
        }
        self.follow_focus("await untilFocus(true)", deadline).await
    }

    async fn close(&self, deadline: Deadline) -> Result<()> {
        if let Some(context) = self.session.attached_context() {
            check_closable(self.ownership(), lock(&context.pages).len() == 1)?;
        }
        let closing = self.session.channel.run("browsingContext.close", self.here(json!({})), deadline);
        let closed = async {
            closing.await.or_else(|error| if lost_its_document(&error) { Ok(()) } else { Err(error) })?;
            self.tracker.gone.wait().await;
            self.session.channel.closed().map_or(Ok(()), Err)
        };
        tokio::select! {
            closed = deadline.run("closing the page", closed) => closed,
            never = self.keep_asking_to_close(), if self.is_chromium() => never,
        }
    }
}

/// The browser has another working folder, and takes paths as JSON text.
pub fn absolute(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let resolve = |path: &PathBuf| match std::path::absolute(path) {
        Ok(path) if path.to_str().is_some() => Ok(path),
        _ => Err(Error::Io(format!("{} is not a path that can be given to the browser", path.display()))),
    };
    paths.iter().map(resolve).collect()
}
