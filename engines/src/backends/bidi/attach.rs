//! The user's own Firefox. Nothing is set for the whole browser, and a tab gets our scripts when it is first used.

use std::{
    path::PathBuf,
    sync::{Arc, atomic::Ordering},
};

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;

use super::{
    context::observing,
    emulation::bypass_cache,
    events::SUBSCRIPTIONS,
    state::{BidiContext, BidiPage, Session},
};
use crate::{
    Call, Capabilities, Context, ContextOptions, Deadline, Engine, EngineKind, Error, EventSink, FrameId, Ownership,
    Page, Result, World,
    core::{Report, attach::close_own_pages, lock},
    timeouts,
    transport::WebSocket,
};

/// A document with this listener stays out of the back-forward cache, from which it would come back with no event.
const STAY_UNCACHED: &str = "() => addEventListener('unload', () => {})";

struct AttachedFirefox(Arc<Session>);

#[derive(Deserialize)]
struct Tree {
    #[serde(default)]
    context: String,
    #[serde(default)]
    url: String,
    #[serde(alias = "contexts")]
    children: Vec<Tree>,
}

pub async fn attach(socket: &str, deadline: Deadline) -> Result<Arc<dyn Engine>> {
    let firefox = AttachedFirefox(Session::new(WebSocket::connect(socket, deadline).await?));
    let session = &firefox.0;
    session.is_attached.store(true, Ordering::Relaxed);
    let prompts = json!({ "default": "ignore", "beforeUnload": "ignore" });
    let params = json!({ "capabilities": { "alwaysMatch": { "unhandledPromptBehavior": prompts } } });
    match session.channel.run("session.new", params, deadline).await {
        Err(error) if error.has_code("session not created") => {
            let cause =
                "Firefox takes one session at a time. End the program that has it; if that was killed, restart Firefox";
            return Err(Error::Io(cause.into()));
        }
        started => started?,
    }
    let limit = deadline.at_most(timeouts::subscribe());
    match session.channel.run("session.subscribe", json!({ "events": SUBSCRIPTIONS }), limit).await {
        Ok(()) | Err(Error::Timeout { .. }) => session.watch_for_freeze(),
        Err(error) => return Err(error),
    }
    session.channel.post("network.addIntercept", json!({ "phases": ["authRequired"] }));
    Ok(Arc::new(firefox))
}

#[async_trait]
impl Engine for AttachedFirefox {
    fn kind(&self) -> EngineKind {
        EngineKind::Firefox
    }

    fn capabilities(&self) -> Capabilities {
        super::firefox::CAPABILITIES
    }

    fn is_alive(&self) -> bool {
        self.0.channel.closed().is_none()
    }

    async fn new_context(
        &self,
        options: ContextOptions,
        sink: EventSink,
        deadline: Deadline,
    ) -> Result<Arc<dyn Context>> {
        let options =
            ContextOptions { persistent: true, init_scripts: options.init_scripts, ..ContextOptions::default() };
        let context = BidiContext::open(&self.0, &options, PathBuf::new(), sink, deadline).await?;
        // Tabs that Firefox has unloaded are not in it. Each is announced if its user goes back to it.
        let (finder, (found, has_found)) = (context.clone(), tokio::sync::oneshot::channel());
        self.0.channel.send_then("browsingContext.getTree", json!({}), move |tree: Result<Tree>| {
            let _ = found.send(tree.map(|tree| tree.children.into_iter().for_each(|tab| finder.find(tab, None))));
        });
        deadline.run("the list of tabs", async { has_found.await.unwrap_or(Err(Error::PageClosed)) }).await?;
        Ok(context)
    }

    async fn shut_down(&self, deadline: Deadline) {
        if let Some(context) = self.0.attached_context() {
            close_own_pages(&*context, deadline).await;
            context.end_overrides();
        }
        // Without this, Firefox refuses the next session.
        let _ = self.0.channel.run("session.end", json!({}), Deadline::after(timeouts::session_end())).await;
        self.0.end("it was let go");
    }
}

impl Drop for AttachedFirefox {
    fn drop(&mut self) {
        self.0.channel.post("session.end", json!({}));
        self.0.end("it was let go");
    }
}

impl Session {
    pub fn is_attached(&self) -> bool {
        self.is_attached.load(Ordering::Relaxed)
    }

    /// It has the tabs of all containers.
    pub fn attached_context(&self) -> Option<Arc<BidiContext>> {
        lock(&self.contexts).values().next().filter(|_| self.is_attached()).cloned()
    }
}

impl BidiContext {
    fn find(&self, tree: Tree, parent: Option<&FrameId>) {
        let frame = FrameId(tree.context);
        if parent.is_none() {
            self.add_page(frame.clone(), None);
        }
        if let Some(page) = self.page_holding(parent.unwrap_or(&frame)) {
            parent.inspect(|&parent| page.tracker.report(Report::Attached(frame.clone(), parent.clone())));
            page.tracker.report(Report::UrlRead(frame.clone(), tree.url));
        }
        tree.children.into_iter().for_each(|child| self.find(child, Some(&frame)));
    }

    /// Begins to work in a tab. The commands need no waiting for: the browser takes them before any later one.
    pub fn start_using(&self, page: &BidiPage, ownership: Ownership) {
        page.tracker.set_ownership(ownership);
        let tab = &page.tracker.main_frame.0;
        let uncached = ("script.addPreloadScript", json!({ "functionDeclaration": STAY_UNCACHED }));
        for (method, mut params) in observing(&self.overrides.options).into_iter().chain([uncached]) {
            params["contexts"] = json!([tab]);
            page.channel.post(method, params);
        }
        let at_once =
            json!({ "functionDeclaration": STAY_UNCACHED, "target": { "context": tab }, "awaitPromise": false });
        page.channel.post("script.callFunction", at_once);
        // Its document may have come from that cache.
        let context = self.session.attached_context();
        page.channel.send_then("browsingContext.getTree", json!({ "root": tab }), move |tree: Result<Tree>| {
            if let (Some(context), Ok(tree)) = (context, tree) {
                tree.children.into_iter().for_each(|tab| context.find(tab, None));
            }
        });
        if lock(&self.overrides.interceptor).is_some() {
            bypass_cache(page, true);
        }
        page.tracker.dialog().into_iter().for_each(|dialog| page.tracker.dialog_opened(dialog));
    }
}

impl BidiPage {
    /// Ends if a document that was cached before we came takes the place of the one that we know.
    pub async fn restored_from_cache(&self) {
        if !self.session.is_attached() {
            return std::future::pending().await;
        }
        let known = self.frames()[0].url.clone();
        while !self.ask_main_frame("() => document.URL").await.is_ok_and(|url| url != known) {
            tokio::time::sleep(timeouts::cache_restore_poll()).await;
        }
    }

    pub async fn ask_main_frame(&self, function: &str) -> Result<String> {
        let call = Call { frame: &self.tracker.main_frame, world: World::Isolated, function, argument: "" };
        self.call(call, Deadline::after(timeouts::idle_tab_answer())).await
    }

    pub async fn is_visible(&self) -> bool {
        self.ask_main_frame("() => document.visibilityState").await.is_ok_and(|state| state == "visible")
    }
}
