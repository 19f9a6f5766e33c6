//! The user's own Chromium. We get a session for each tab, and set one up only when the tab is first used.

use std::sync::{Arc, Mutex};

use serde_json::json;

use super::{
    Chromium,
    page::all_done,
    state::{Browser, CdpContext, CdpPage},
};
use crate::{
    Deadline, Engine, EngineKind, Error, FrameId, LaunchOptions, Ownership, Page, Result,
    core::{Target, lock},
    process::ProcessGroup,
    transport::WebSocket,
};

pub async fn attach(socket: &str, deadline: Deadline) -> Result<Arc<dyn Engine>> {
    let WebSocket { channel, writing, incoming } = WebSocket::connect(socket, deadline).await?;
    let browser = Arc::new(Browser::new(channel, ProcessGroup::new(EngineKind::Chromium)?, None, true, None));
    let receiver = Arc::downgrade(&browser);
    lock(&browser.connection).spawn(async move {
        let receive = |message: Result<&[u8], String>| receiver.upgrade().map(|browser| browser.receive(message));
        let reading = incoming.forward(|message| _ = receive(Ok(message)));
        let cause = tokio::select! { () = writing => "it closed its connection".into(), cause = reading => cause };
        receive(Err(cause));
    });
    browser.watch_for_freeze();
    Ok(Arc::new(Chromium {
        program: Default::default(),
        options: LaunchOptions::default(),
        shared: browser.clone().into(),
        started: Mutex::new(Some(vec![browser])),
    }))
}

impl CdpContext {
    pub fn ownership_of(&self, target: &Target) -> Ownership {
        let opener = target.opener_id.clone().and_then(|opener| self.page_with(&FrameId(opener)));
        match opener.map(|opener| opener.ownership()) {
            _ if !self.browser.is_attached() => Ownership::Own,
            Some(Ownership::Own | Ownership::Borrowed) => Ownership::Borrowed,
            Some(Ownership::Untouched) | None => Ownership::Untouched,
        }
    }
}

impl CdpPage {
    /// Begins to work in an untouched tab. Coming to the front thaws a frozen one, and reloads one that was discarded.
    pub async fn wake(&self, ownership: Ownership, deadline: Deadline) -> Result<()> {
        if self.ownership() == Ownership::Untouched {
            let this = self.context.page_with(&self.tracker.main_frame).ok_or(Error::PageClosed)?;
            let target = json!({ "targetId": self.tracker.id.0 });
            self.context.browser.channel.run("Target.activateTarget", target, deadline).await?;
            self.tracker.set_ownership(ownership);
            *lock(&self.setup) = this.set_up(&self.main);
        }
        let replies = std::mem::take(&mut *lock(&self.setup));
        all_done(replies, deadline).await
    }
}
