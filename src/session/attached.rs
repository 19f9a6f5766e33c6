//! The default session under `--connect`, whose tabs are mostly the user's.

use std::sync::Arc;

use engines::{Deadline, Ownership};
use url::Url;

use super::{Session, context::SessionContext, pool::Browser};
use crate::{
    error::{Error, Result},
    hint::Hint,
    page::Tab,
    timeouts,
};

pub async fn attach(address: &Url, deadline: Deadline) -> Result<Arc<Browser>> {
    let engine = engines::attach(address, deadline).await.map_err(|cause| {
        Error::failed(format!(
            "Cannot attach to a browser at {} (--connect): {cause}. It has to be a Chromium or Firefox that was started \
             with --remote-debugging-port.",
            address.authority()
        ))
    })?;
    Ok(Arc::new(Browser(engine, None)))
}

impl SessionContext {
    /// Makes the tab that the user sees the current one.
    pub(super) async fn join_user(&self) {
        let front = self.context.page_in_front().await;
        let count = {
            let mut tabs = self.tabs();
            tabs.current = front.and_then(|page| tabs.index_of(&page)).unwrap_or(0);
            tabs.unannounced.clear();
            tabs.list.len()
        };
        let hint = self.shared.caller.get().word(Hint::ListUsersTabs { count });
        self.tell(format!("This is the user's own {}. {hint}", self.engine));
    }
}

impl Session {
    /// The user's browser has tabs before the session has started.
    pub async fn attach(&mut self) -> Result<()> {
        if self.config().connect.is_some() && self.name == self.config().default_session {
            self.start(None).await?;
        }
        Ok(())
    }

    /// Begins to work in a tab of the user's, if that is what it is.
    pub(super) async fn wake(&self, tab: &Tab) -> Result<()> {
        if tab.page.ownership() == Ownership::Untouched {
            tab.page.activate(Deadline::after(timeouts::tab_command())).await?;
            self.read(tab, tab.catch_up()).await?;
        }
        Ok(())
    }

    /// A tab that the agent has not even looked at may hold the user's unsaved work.
    pub(super) async fn spare_untouched_tab(&mut self) -> Result<()> {
        let window = self.start(None).await?;
        if window.tabs().current().is_some_and(|tab| tab.page.ownership() == Ownership::Untouched) {
            let (index, _) = window.new_tab().await?;
            window.tell(format!("New tab opened at index {index}, to leave the user's tab as it is."));
        }
        Ok(())
    }
}
