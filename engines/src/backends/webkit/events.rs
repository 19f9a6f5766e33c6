//! Hands each of the inspector's events to the part of the page that it concerns.

use super::{
    protocol::{ExecutionContext, PageTarget},
    state::{Role, WebKitPage},
};
use crate::{
    core::{FrameTree, Report, Stage, WireFrame, lock},
    transport::Notification,
};

impl WebKitPage {
    pub fn on_target_event(&self, event: &Notification<'_>) {
        match event.method {
            "Target.dispatchMessageFromTarget" if let Some(message) = event.field::<String>("message") => {
                let target = event.field::<String>("targetId");
                let is_current = lock(&self.targets).current == target;
                self.inspector.receive(message.as_bytes(), |event| match is_current {
                    true => _ = self.on_event(&event),
                    false => _ = target.map(|target| self.on_provisional_event(&target, &event)),
                });
            }
            "Target.targetCreated"
                if let Some(target) = event.field::<PageTarget>("targetInfo")
                    && target.kind == "page" =>
            {
                if target.is_provisional {
                    return self.on_provisional_target(target);
                }
                lock(&self.targets).current.get_or_insert(target.target_id);
                self.status.send_modify(|_| {});
            }
            "Target.didCommitProvisionalTarget" if let Some(target) = event.field("newTargetId") => {
                self.on_target_committed(target)
            }
            "Target.targetDestroyed" if let Some(target) = event.field::<String>("targetId") => {
                self.on_target_destroyed(&target)
            }
            _ => {}
        }
    }

    fn on_event(&self, event: &Notification<'_>) -> Option<()> {
        // The first frame tree sums up all that came before it.
        lock(&self.targets).main_frame.as_ref()?;
        let main = &self.tracker.main_frame;
        let text = |name| event.field::<String>(name);
        let frame = || text("frameId").map(|id| self.frame_id(&id));
        let delay_seconds = || event.field("delay").map(Option::<f64>::unwrap_or_default);
        match event.method {
            // Only up to WebKitGTK 2.50. Later versions have the Navigation API, which tells the hooks the same.
            "Page.frameScheduledNavigation" if delay_seconds()? == 0.0 => self.on_scheduled(frame()?),
            "Page.frameNavigated" => self.on_navigated(event.field("frame")?),
            "Page.domContentEventFired" => self.on_progress(main.clone(), Stage::DomContentLoaded),
            "Page.loadEventFired" => self.on_progress(main.clone(), Stage::Loaded),
            "Page.frameDetached" => {
                let frame = frame()?;
                lock(&self.documents).remove(&frame);
                lock(&self.hints).expired.remove(&frame);
                self.tracker.report(Report::Detached(frame));
            }
            "Runtime.executionContextCreated" => {
                let context = event.field::<ExecutionContext>("context")?;
                if context.kind == "normal" {
                    self.note_context(&self.frame_id(&context.frame_id), context.id);
                }
            }
            "Console.messageAdded" => self.on_console(event.field("message")?),
            "Console.messageRepeatCountUpdated" => {
                let repeated = lock(&self.last_message).take()?;
                self.on_console(repeated);
            }
            "DOM.setChildNodes" => self.nodes.note(event.field("nodes")?),
            "Network.requestWillBeSent" => self.on_request(event.parse()?),
            "Network.responseReceived" => self.on_response(event.parse()?),
            "Network.loadingFailed" if self.is_handed_over(&text("requestId")?) => {}
            "Network.loadingFinished" | "Network.loadingFailed" => self.on_request_ended(&event.parse()?),
            "Network.requestServedFromMemoryCache" => {
                self.on_cached(text("requestId")?, text("frameId")?, event.field("resource")?)
            }
            "Network.requestIntercepted" => self.on_intercepted(&text("requestId")?, &event.field("request")?),
            _ => {}
        }
        Some(())
    }

    /// Tells of what a popup did before the inspector was attached.
    pub fn on_first_tree(&self, tree: FrameTree) {
        let mut targets = lock(&self.targets);
        if targets.main_frame.is_some() {
            return;
        }
        targets.main_frame = Some(tree.frame.id.clone());
        drop(targets);
        match tree.frame.url.as_str() {
            "about:blank" if tree.child_frames.is_empty() => {}
            // The first document has yet to arrive.
            "" if self.role == Role::Popup => {
                self.tracker.report(Report::Started(self.tracker.main_frame.clone(), None, None))
            }
            _ => self.on_existing(tree),
        }
    }

    fn on_existing(&self, tree: FrameTree) {
        self.on_navigated(tree.frame);
        tree.child_frames.into_iter().for_each(|child| self.on_existing(child));
    }

    fn on_navigated(&self, info: WireFrame) {
        let frame = self.frame_id(&info.id);
        if let Some(parent) = &info.parent_id {
            self.tracker.report(Report::Attached(frame.clone(), self.frame_id(parent)));
        }
        lock(&self.documents).remove(&frame);
        if info.parent_id.is_none() {
            lock(&self.requests).early.clear();
        }
        self.note_cookie_place(&info.url);
        self.on_committed(frame, info.url);
    }
}
