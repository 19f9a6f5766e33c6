//! What a call does to a session's tabs: finding the current one, running an action in it, navigating and switching.

use std::{sync::Arc, time::Duration};

use engines::{Deadline, DialogKind, Error as EngineError, Ownership};

use super::{
    Session,
    context::{Notice, SessionContext},
    report::describe_dialog,
};
use crate::{
    Error, ErrorKind, Hint, Result, fail,
    page::{LoadScope, Navigation, Tab, Target},
    text::brief,
    timeouts,
};

impl Session {
    /// The current tab, ready for a tool.
    pub async fn tab(&mut self) -> Result<Arc<Tab>> {
        let context = self.start(None).await?;
        context.refuse_during_dialog()?;
        let current = context.tabs().current();
        let tab = match current {
            Some(tab) if tab.ended().is_some() => {
                let url = brief(&tab.url(), 500);
                context
                    .notify(format!("The page had crashed, so its tab was replaced with a blank one. It was on {url}"));
                context.replace_tab(&tab).await?
            }
            Some(tab) => {
                // The first use of a tab of the browser's user.
                if tab.page.ownership() == Ownership::Untouched {
                    tab.page.activate(Deadline::after(timeouts::tab_command())).await?;
                    self.read(&tab, tab.catch_up()).await?;
                }
                let context = self.running().ok_or(EngineError::PageClosed)?;
                let tab = context.leave_refused_file().await?.unwrap_or(tab);
                tab.drop_cancelled_navigation().await?;
                tab
            }
            None => context.new_tab().await?.1,
        };
        tab.renew_busy_wait(self.busy_timeout());
        Ok(tab)
    }

    /// Runs an action, which returns its summary. One that opens a dialog or closes its tab has still been done.
    pub async fn act(&self, tab: &Tab, action: impl Future<Output = Result<String>>) -> Result<String> {
        self.race(tab, action).await?.or_else(Ok)
    }

    /// Runs something that only reads the page.
    pub async fn read<T>(&self, tab: &Tab, reading: impl Future<Output = Result<T>>) -> Result<T> {
        self.race(tab, reading).await?.map_err(Error::failed)
    }

    /// Reads what the agent is shown of the page, and has the reply say if that was still loading.
    pub async fn look<T>(
        &self,
        tab: &Tab,
        target: Option<&Target>,
        reading: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let noted = async {
            tab.note_loading(LoadScope::Page).await;
            let seen = reading.await?;
            // The reading may have waited for its element.
            if target.is_some() && tab.take_loading_notice().is_some() {
                tab.note_loading(LoadScope::Page).await;
            }
            Ok(seen)
        };
        self.read(tab, noted).await
    }

    /// Races work against a dialog, the end of the tab and a busy page. The inner `Err` is the summary of an action
    /// that reached the page and was then cut short.
    pub async fn race<T>(&self, tab: &Tab, work: impl Future<Output = Result<T>>) -> Result<Result<T, String>> {
        let context = self.running().ok_or(EngineError::PageClosed)?;
        tab.forget_done();
        tab.take_loading_notice();
        let outcome = context.unless_dialog(work).await;
        // What has not arrived may be why an element is missing.
        if matches!(outcome, Some(Err(_))) && tab.ended().is_none() {
            context.unless_dialog(tab.note_loading(LoadScope::Page)).await;
        }
        match (outcome, tab.done()) {
            (None | Some(Err(Error { kind: ErrorKind::Engine(EngineError::PageClosed), .. })), Some(summary)) => {
                Ok(Err(summary))
            }
            (None, None) => {
                fail!(Hint::AnswerDialogAndRetry => "A dialog opened before this could be done.")
            }
            (Some(Err(Error { kind: ErrorKind::Unresponsive, .. })), _) => tab.cut_short_by_busy().map(Err),
            (Some(result), _) => result.map(Ok),
        }
    }

    pub(super) async fn navigate_tab(&mut self, navigation: &Navigation) -> Result<String> {
        let context = self.start(None).await?;
        // A tab that the agent has not even looked at may hold the user's unsaved work.
        let is_untouched = context.tabs().current().is_some_and(|tab| tab.page.ownership() == Ownership::Untouched);
        if is_untouched && matches!(navigation, Navigation::To(_)) {
            let (index, _) = context.new_tab().await?;
            context.notify(format!("New tab opened at index {index}, to leave the user's tab as it is."));
        }
        let tab = self.tab().await?;
        let context = self.running().ok_or(EngineError::PageClosed)?;
        if matches!(navigation, Navigation::To(url) if url.scheme() == "file") {
            context.filter_files().await?;
        }
        tab.check_navigation(navigation)?;
        let (tab, navigation) = match self.read(&tab, async { Ok(tab.prepare_to_leave().await) }).await? {
            true => (tab, navigation.clone()),
            false => self.leave_busy_page(context, tab, navigation).await?,
        };
        let result = self.act(&tab, tab.navigate(&navigation)).await;
        let failed_url = context
            .tabs()
            .notices
            .extract_if(.., |notice| result.is_err() && matches!(notice, Notice::NavigationFailed { .. }))
            .last();
        // To the browser, whatever the proxy refuses is just a network error.
        match (failed_url, &context.proxy) {
            (Some(Notice::NavigationFailed { url, .. }), Some(proxy)) => {
                proxy.failure(&url).map_or(result, |cause| Err(Error::failed(cause)))
            }
            _ => result,
        }
    }

    /// Returns the tab to go on in, and the navigation that leads to the same place from there.
    async fn leave_busy_page(
        &self,
        context: &SessionContext,
        tab: Arc<Tab>,
        navigation: &Navigation,
    ) -> Result<(Arc<Tab>, Navigation)> {
        let destination = match navigation {
            _ if tab.stays_in_document(navigation) => None,
            Navigation::To(url) => Some(url.clone()),
            Navigation::Back => tab.previous_url(),
            Navigation::Reload => tab.url().parse().ok(),
            Navigation::Forward | Navigation::Resend => None,
        };
        // The script may be about to save something.
        if self.read(&tab, async { Ok(tab.wait_until_responsive().await.is_ok()) }).await? {
            return Ok((tab, navigation.clone()));
        }
        // Only a navigation that is sure to leave the page may end its script.
        let Some(destination) = destination else {
            return Err(tab.busy_error().context("Did not navigate, since this step may need the page. "));
        };
        if tab.interrupt().await {
            tab.renew_busy_wait(self.busy_timeout());
            context.notify("The page was busy, so its script was ended to leave it.".into());
            return Ok((tab, navigation.clone()));
        }
        let new = context.replace_tab(&tab).await?;
        new.renew_busy_wait(self.busy_timeout());
        context.notify(
            "The page was busy, so its tab was replaced to leave it. The new one has no history or session storage."
                .into(),
        );
        Ok((new, Navigation::To(destination)))
    }

    /// How long a call waits for a busy page. A flow has nobody to decide to wait longer.
    fn busy_timeout(&self) -> Duration {
        if self.is_for_agent() { timeouts::busy_page_wait() } else { self.caller().timeouts.navigation }
    }

    pub async fn handle_dialog(&mut self, accept: bool, text: Option<&str>) -> Result<String> {
        self.stop_if_dry_run()?;
        let open = self.running().and_then(|context| context.tabs().with_dialog());
        let Some((_, tab)) = open else { fail!(Hint::ClickDrawnDialog => "No dialog is open.") };
        let dialog = tab.dialog().ok_or(EngineError::NoDialog)?;
        if text.is_some_and(|text| !text.is_empty()) && dialog.kind != DialogKind::Prompt {
            fail!("promptText is for a prompt, and this is {}. Call again without it.", describe_dialog(&dialog));
        }
        let summary = tab.answer_dialog(accept, text).await?;
        let rest = async {
            tab.resume(&summary).await?;
            Ok(summary.clone())
        };
        // The next of several dialogs may be open already.
        match self.act(&tab, rest).await {
            Err(_) if tab.dialog().is_some() => Ok(summary),
            result => result,
        }
    }

    fn tab_at(&self, index: Option<usize>) -> Result<(usize, Arc<Tab>)> {
        self.stop_if_dry_run()?;
        let Some(tabs) = self.running().map(|context| context.tabs()).filter(|tabs| !tabs.list.is_empty()) else {
            fail!(Hint::OpenTab => "No tab is open.");
        };
        let index = index.unwrap_or(tabs.current);
        match tabs.list.get(index) {
            Some(tab) => Ok((index, tab.clone())),
            None => fail!("There is no tab {index}. The indexes go from 0 to {}.", tabs.list.len() - 1),
        }
    }

    pub async fn select_tab(&mut self, index: usize) -> Result<String> {
        let (_, tab) = self.tab_at(Some(index))?;
        self.running().into_iter().for_each(|context| context.tabs().current = index);
        if tab.dialog().is_none() && tab.ended().is_none() {
            tab.activate(Deadline::after(timeouts::tab_command())).await?;
            // A notice reports a dialog that the loading page opens.
            self.read(&tab, tab.catch_up()).await.or_else(|error| tab.dialog().map(drop).ok_or(error))?;
        }
        Ok(format!("Selected tab {index}."))
    }

    /// A notice says which tab closed.
    pub async fn close_tab(&mut self, index: Option<usize>) -> Result<()> {
        let (_, tab) = self.tab_at(index)?;
        tab.finish_skipped_timers().await;
        // The script would outlive its tab in a process that other tabs share.
        if tab.is_busy() && tab.page.ownership() == Ownership::Own {
            tab.interrupt().await;
        }
        Ok(tab.page.close(Deadline::after(timeouts::tab_command())).await?)
    }
}
