//! One browser process: routes its messages to contexts and pages, and ends it.

use std::sync::{Arc, atomic::Ordering};

use serde_json::json;

use super::{
    session::{self, Session},
    state::{Browser, CdpContext, CdpPage},
};
use crate::{
    Deadline, Error, FrameId, LaunchOptions, Result,
    core::{Target, attach::close_own_pages, lock},
    process::{Process, ProcessGroup},
    transport::{Channel, Ignored, Notification},
};

impl Browser {
    pub fn new(
        channel: Channel,
        group: ProcessGroup,
        process: Option<Process>,
        has_persistent_profile: bool,
        options: Option<&LaunchOptions>,
    ) -> Self {
        let (contexts, shared_workers, connection, shut_down_by_us, sessions) = Default::default();
        Self {
            channel,
            group,
            has_persistent_profile,
            color_scheme: options.and_then(|options| options.color_scheme),
            is_headless: options.is_some_and(|options| options.headless),
            contexts,
            shared_workers,
            connection,
            process,
            shut_down_by_us,
            sessions,
        }
    }

    /// Makes every new page wait, before it runs anything, until it has been set up.
    pub async fn attach_to_pages(&self, deadline: Deadline) -> Result<()> {
        let shared_workers = json!({ "discover": true, "filter": [{ "type": "shared_worker" }] });
        self.channel.post("Target.setDiscoverTargets", shared_workers);
        let mut params = session::auto_attach();
        params["filter"] = json!([{ "type": "page" }]);
        self.channel.run("Target.setAutoAttach", params, deadline).await
    }

    pub fn watch_for_freeze(self: &Arc<Self>) {
        let browser = Arc::downgrade(self);
        self.channel.watch_for_freeze("Browser.getVersion", move |cause| {
            browser.upgrade().inspect(|browser| browser.disconnect(Error::Disconnected(cause)));
        });
    }

    /// Takes the transport's next message, or why there will be none.
    pub fn receive(&self, message: Result<&[u8], String>) {
        match message {
            Ok(message) => self.channel.receive(message, |event| _ = self.route(&event)),
            Err(cause) => self.disconnect(Error::Disconnected(cause)),
        }
    }

    fn route(&self, event: &Notification) -> Option<()> {
        let source = event.session.and_then(|id| lock(&self.sessions).get(id).cloned());
        let text = |name| event.field::<String>(name);
        match event.method {
            "Target.attachedToTarget" => self.attached(text("sessionId")?, event.field("targetInfo")?, source),
            "Target.detachedFromTarget" => self.detached(&text("sessionId")?),
            "Target.targetCreated" => {
                _ = lock(&self.shared_workers).insert(event.field::<Target>("targetInfo")?.target_id)
            }
            "Target.targetDestroyed" => _ = lock(&self.shared_workers).remove(&text("targetId")?),
            "Browser.downloadWillBegin" => {
                let frame = FrameId(text("frameId")?);
                let context = self.context(|context| context.has_had(&frame))?;
                context.download_started(&frame, text("guid")?, text("url")?, text("suggestedFilename")?);
            }
            "Browser.downloadProgress" => {
                let (id, state) = (text("guid")?, text("state")?);
                let context = self.context(|context| lock(&context.downloads).contains_key(&id))?;
                if state == "inProgress" {
                    return lock(&context.downloads).insert(id, event.field::<f64>("receivedBytes")? as u64).map(drop);
                }
                lock(&context.downloads).remove(&id);
                context.download_ended(id, state == "completed", event.field("filePath")?);
            }
            _ => source.and_then(|(page, session)| page.handle(&session, event))?,
        }
        Some(())
    }

    fn context(&self, matches: impl Fn(&CdpContext) -> bool) -> Option<Arc<CdpContext>> {
        lock(&self.contexts).iter().find(|context| matches(context)).cloned()
    }

    fn attached(&self, session_id: String, target: Target, parent: Option<(Arc<CdpPage>, Session)>) {
        let adopted = match (target.kind.as_str(), &parent) {
            ("page", None) if target.subtype.is_none() && !target.url.starts_with("devtools:") => self
                .context(|context| context.id.is_none() || context.id == target.browser_context_id)
                .map(|context| context.adopt(&session_id, &target)),
            ("iframe" | "worker", Some((page, parent))) => {
                Some((page.clone(), page.adopt(&session_id, &target, parent)))
            }
            _ => None,
        };
        if let Some(adopted) = adopted {
            lock(&self.sessions).insert(session_id, adopted);
            return;
        }
        let owner = parent.map_or_else(|| self.channel.clone(), |(_, session)| session.channel);
        // A service worker that is left before it has answered stays paused.
        owner.for_session(&session_id).send_then::<Ignored>("Runtime.runIfWaitingForDebugger", json!({}), move |_| {
            owner.post("Target.detachFromTarget", json!({ "sessionId": session_id }));
        });
    }

    pub fn detached(&self, session_id: &str) {
        let Some((page, session)) = lock(&self.sessions).remove(session_id) else { return };
        for gone in page.release(&session) {
            lock(&self.sessions).remove(&gone.id);
        }
    }

    fn disconnect(&self, error: Error) {
        let contexts = std::mem::take(&mut *lock(&self.contexts));
        self.channel.close(error.clone());
        lock(&self.sessions).clear();
        lock(&self.connection).abort_all();
        contexts.iter().for_each(|context| context.disconnect(&error, !self.was_shut_down()));
    }

    pub fn is_attached(&self) -> bool {
        self.process.is_none()
    }

    /// Whether we ended it.
    pub fn was_shut_down(&self) -> bool {
        self.shut_down_by_us.load(Ordering::SeqCst)
    }

    pub async fn shut_down(&self, deadline: Deadline) {
        let attached_context = self.context(|_| self.is_attached());
        if let Some(context) = attached_context {
            close_own_pages(&*context, deadline).await;
        }
        if !self.shut_down_by_us.swap(true, Ordering::SeqCst)
            && let Some(process) = self.process.as_ref().filter(|_| self.has_persistent_profile)
        {
            if let Some(context) = self.context(|_| true) {
                let _ = context.write_out_storage(deadline.at_most(deadline.remaining() / 2)).await;
            }
            self.channel.post("Browser.close", json!({}));
            let _ = tokio::time::timeout_at(deadline.at(), process.exited()).await;
        }
        self.disconnect(Error::shut_down());
        self.group.shut_down().await;
    }

    pub fn kill(&self) {
        self.shut_down_by_us.store(true, Ordering::SeqCst);
        self.disconnect(Error::shut_down());
        self.group.kill();
    }
}
