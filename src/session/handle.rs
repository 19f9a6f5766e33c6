//! A hold on a session's window that needs no turn, for the person who has taken it over.

use std::sync::{Arc, MutexGuard};

use async_trait::async_trait;
use engines::{Context, Deadline, Page};
use tokio::sync::watch;

use super::{
    Privacy,
    context::{SessionContext, not_saved},
    events::Shared,
    tabs::{Notice, Tabs},
};
use crate::{
    error::Result,
    storage_state::{PageOpener, PersistedState},
    timeouts,
};

pub struct ContextHandle {
    pub privacy: Arc<Privacy>,
    /// The engine reports addresses that a page can't forge.
    pub trusts_urls: bool,
    context: Arc<dyn Context>,
    shared: Arc<Shared>,
}

impl SessionContext {
    pub fn handle(&self) -> ContextHandle {
        ContextHandle {
            privacy: self.privacy.clone(),
            trusts_urls: self.capabilities().trusted_urls,
            context: self.context.clone(),
            shared: self.shared.clone(),
        }
    }
}

impl ContextHandle {
    pub fn tabs(&self) -> MutexGuard<'_, Tabs> {
        self.shared.tabs.lock().unwrap()
    }

    /// Marked whenever a tab opens, closes, navigates or shows a dialog.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.shared.changed.subscribe()
    }

    pub fn announce_change(&self) {
        self.shared.changed.send_replace(());
    }

    pub async fn until(&self, reached: impl Fn(&Tabs) -> bool) {
        self.shared.until(reached).await;
    }

    /// For the agent's next reply.
    pub fn tell(&self, line: String) {
        self.tabs().notices.push(Notice::Told(line));
    }

    /// Whether `line` still waits for a reply.
    pub fn has_notice(&self, line: &str) -> bool {
        self.tabs().notices.iter().any(|notices| matches!(notices, Notice::Told(told) if told == line))
    }

    pub async fn save_login(&self) -> Result<()> {
        let Some(login) = &self.shared.login else { return Ok(()) };
        let (deadline, has_dialog) = (Deadline::after(timeouts::state_save()), self.tabs().with_dialog().is_some());
        let saved = match has_dialog {
            true => login.save_cookies(&*self.context, deadline).await,
            false => login.save(&*self.context, self, deadline).await,
        };
        self.tell_left_out();
        saved.map_err(not_saved)
    }

    pub(super) fn tell_left_out(&self) {
        self.shared
            .login
            .iter()
            .flat_map(PersistedState::newly_left_out)
            .for_each(|thing| self.tell(thing.to_string()));
    }

    /// What saves have left out that no reply has told yet. It outlasts the window.
    pub fn unreported_left_out(&self) -> Vec<String> {
        let lines = self.shared.login.iter().flat_map(PersistedState::left_out).map(|thing| thing.to_string());
        lines.filter(|line| self.has_notice(line)).collect()
    }
}

#[async_trait]
impl PageOpener for ContextHandle {
    async fn open_helper_page(&self, deadline: Deadline) -> engines::Result<Arc<dyn Page>> {
        let page = self.context.new_page(deadline).await?;
        self.tabs().remove(page.id());
        Ok(page)
    }
}
