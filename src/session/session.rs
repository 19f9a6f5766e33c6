//! One session. It starts on first use, and starts again after a close or a crash.

use std::{sync::Arc, time::Duration};

use engines::{Deadline, DialogKind, EngineKind, Error as EngineError, Ownership};

use url::Url;

use super::{
    Disk, Privacy,
    context::SessionContext,
    cookie_saver::CookieSaver,
    dev::DevState,
    pool::BrowserPool,
    recording::Recording,
    replay::Purpose,
    tabs::Notice,
    view::{Seen, describe_dialog},
};
use crate::{
    caller::{Caller, LatestCaller},
    config::Config,
    error::{Error, ErrorKind, Result, fail},
    hint::Hint,
    page::{Navigation, RefCounter, Tab, text::brief},
    timeouts,
};

pub struct Session {
    pub name: String,
    pub(super) caller: LatestCaller,
    pub privacy: Arc<Privacy>,
    pub dev: Arc<DevState>,
    pub recording: Recording,
    pub(super) purpose: Purpose,
    pub(super) pool: Arc<BrowserPool>,
    /// The engine of its last start.
    engine: Option<EngineKind>,
    pub(super) refs: RefCounter,
    pub(super) window: Option<SessionContext>,
    pub(super) cookie_saver: Arc<CookieSaver>,
    pub(super) seen: Option<Seen>,
    /// The last script and its result, so that paging through a result does not run the script again.
    pub last_result: Option<(String, String)>,
}

impl Session {
    pub(super) fn new(name: String, pool: Arc<BrowserPool>, caller: Arc<Caller>) -> Self {
        Self {
            name,
            caller: LatestCaller::new(caller),
            privacy: Arc::new(Privacy::new(pool.secrets.clone())),
            dev: Arc::default(),
            recording: Recording::default(),
            purpose: Purpose::Agent,
            pool,
            engine: None,
            refs: RefCounter::default(),
            window: None,
            cookie_saver: Arc::default(),
            seen: None,
            last_result: None,
        }
    }

    /// It has the default name, which is the one that loads `--storage-state`.
    pub(super) fn staged(pool: Arc<BrowserPool>, caller: Arc<Caller>, engine: EngineKind, purpose: Purpose) -> Self {
        Self { engine: Some(engine), purpose, ..Self::new(pool.config.default_session.clone(), pool, caller) }
    }

    pub fn is_for_agent(&self) -> bool {
        self.purpose == Purpose::Agent
    }

    /// Of the call under way, or else of the last one.
    pub fn caller(&self) -> Arc<Caller> {
        self.caller.get()
    }

    pub fn disk(&self) -> Disk {
        match &self.pool.tenant {
            Some(tenant) => Disk::Remote(tenant.user_dir.clone()),
            None => Disk::Local(self.caller().files.clone()),
        }
    }

    /// Reads a URL as a person would type it, and refuses one that the caller may not open.
    pub fn check_url(&self, text: &str) -> Result<Url> {
        self.config().egress.policy.check_url(text, &self.caller().files).map_err(Error::failed)
    }

    pub fn config(&self) -> &Config {
        &self.pool.config
    }

    /// The window, if the session is started.
    pub fn running(&self) -> Option<&SessionContext> {
        self.window.as_ref()
    }

    pub async fn start(&mut self, wanted: Option<EngineKind>) -> Result<&SessionContext> {
        let lost = self.running().and_then(|window| Some((window.lost()?, window.tabs().last_url.clone())));
        if lost.is_some() {
            let dev = self.dev.clone();
            let closed = self.close().await;
            self.dev = dev;
            closed?;
        }
        let window = match self.window.take() {
            Some(window) => window,
            None if self.purpose == Purpose::Rehearsal => {
                return Err(Error::new(ErrorKind::NeedsBrowser, "This needs a browser."));
            }
            None => {
                let engine = wanted.or(self.engine).map_or_else(|| self.pool.default_engine(), Ok)?;
                SessionContext::open(self, engine).await?
            }
        };
        self.engine = Some(window.engine);
        self.cookie_saver.follow(&window);
        let window = self.window.insert(window);
        if let Some((cause, url)) = lost {
            let logins = if window.keeps_login() {
                "Its tabs are lost; its saved logins were loaded."
            } else {
                "Its tabs and logins are lost."
            };
            let place = url.map(|url| format!(" It was on {}", brief(&url, 500))).unwrap_or_default();
            window.tell(format!("The browser had ended ({cause}), so a new one was started. {logins}{place}"));
        }
        match wanted {
            Some(wanted) if wanted != window.engine => {
                fail!(
                    Hint::SwitchEngine(wanted) => "This session runs on {}.",
                    window.engine
                )
            }
            _ => Ok(window),
        }
    }

    /// Returns whether there was anything to close.
    pub async fn close(&mut self) -> Result<bool> {
        (self.seen, self.last_result) = (None, None);
        self.privacy.start_afresh();
        self.dev = Arc::default();
        // A remote user may leave thousands of closed sessions behind.
        if self.pool.tenant.is_some() && self.name != self.config().default_session {
            self.recording = Recording::default();
        }
        match self.window.take() {
            Some(window) => window.close().await.map(|()| true),
            None => Ok(false),
        }
    }

    /// The current tab, ready for a tool.
    pub async fn tab(&mut self) -> Result<Arc<Tab>> {
        let tab = self.usable_tab().await?;
        tab.renew_busy_wait(self.patience());
        Ok(tab)
    }

    async fn usable_tab(&mut self) -> Result<Arc<Tab>> {
        let window = self.start(None).await?;
        window.refuse_during_dialog()?;
        let current = window.tabs().current();
        match current {
            Some(tab) if tab.ended().is_some() => {
                let url = brief(&tab.url(), 500);
                window.tell(format!("The page had crashed, so its tab was replaced with a blank one. It was on {url}"));
                window.replace_tab(&tab).await
            }
            Some(tab) => {
                self.wake(&tab).await?;
                let window = self.running().ok_or(EngineError::PageClosed)?;
                let tab = window.leave_refused_file().await?.unwrap_or(tab);
                tab.drop_cancelled_navigation().await.map(|()| tab.clone())
            }
            None => Ok(window.new_tab().await?.1),
        }
    }

    /// Runs an action, which returns its summary. One that opens a dialog or closes its tab has still been done.
    pub async fn act(&self, tab: &Tab, action: impl Future<Output = Result<String>>) -> Result<String> {
        self.race(tab, action).await?.map_or_else(Ok, Ok)
    }

    /// Runs something that only reads the page.
    pub async fn read<T>(&self, tab: &Tab, reading: impl Future<Output = Result<T>>) -> Result<T> {
        self.race(tab, reading).await?.map_err(Error::failed)
    }

    /// Races work against a dialog, the end of the tab and a busy page. The inner `Err` is the summary of an action
    /// that reached the page and was then cut short.
    pub async fn race<T>(&self, tab: &Tab, work: impl Future<Output = Result<T>>) -> Result<Result<T, String>> {
        let window = self.running().ok_or(EngineError::PageClosed)?;
        tab.forget_done();
        let outcome = tokio::select! {
            biased;
            () = window.until(|tabs| tabs.with_dialog().is_some()) => None,
            result = work => Some(result),
        };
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

    pub async fn navigate(&mut self, navigation: &Navigation) -> Result<String> {
        if let Navigation::To(_) = navigation {
            self.spare_untouched_tab().await?;
        }
        let tab = self.tab().await?;
        let window = self.running().ok_or(EngineError::PageClosed)?;
        if matches!(navigation, Navigation::To(url) if url.scheme() == "file") {
            window.filter_files().await?;
        }
        tab.check_navigation(navigation)?;
        let (tab, navigation) = match self.read(&tab, async { Ok(tab.prepare_to_leave().await) }).await? {
            true => (tab, navigation.clone()),
            false => self.leave_busy_page(window, tab, navigation).await?,
        };
        let result = self.act(&tab, tab.navigate(&navigation)).await;
        let failed_url = window
            .tabs()
            .notices
            .extract_if(.., |notices| result.is_err() && matches!(notices, Notice::NavigationFailed { .. }))
            .last();
        // To the browser, whatever the proxy refuses is just a network error.
        match (failed_url, &window.proxy) {
            (Some(Notice::NavigationFailed { url, .. }), Some(proxy)) => {
                proxy.failure(&url).map_or(result, |cause| Err(Error::failed(cause)))
            }
            _ => result,
        }
    }

    /// Returns the tab to go on in, and the journey that leads to the same place from there.
    async fn leave_busy_page(
        &self,
        window: &SessionContext,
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
        // Only a journey that is sure to leave the page may end its script.
        let Some(destination) = destination else {
            return Err(tab.busy_error().context("Did not navigate, since this step may need the page. "));
        };
        if tab.interrupt().await {
            tab.renew_busy_wait(self.patience());
            window.tell("The page was busy, so its script was ended to leave it.".into());
            return Ok((tab, navigation.clone()));
        }
        let new = window.replace_tab(&tab).await?;
        new.renew_busy_wait(self.patience());
        window.tell(
            "The page was busy, so its tab was replaced to leave it. The new one has no history or session storage."
                .into(),
        );
        Ok((new, Navigation::To(destination)))
    }

    /// How long a call waits for a busy page. A flow has nobody to decide to wait longer.
    fn patience(&self) -> Duration {
        if self.is_for_agent() { timeouts::busy_page_wait() } else { self.config().navigation_timeout }
    }

    pub async fn handle_dialog(&mut self, accept: bool, text: Option<&str>) -> Result<String> {
        let open = self.running().and_then(|window| window.tabs().with_dialog());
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
        let Some(tabs) = self.running().map(SessionContext::tabs).filter(|tabs| !tabs.list.is_empty()) else {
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
        self.running().into_iter().for_each(|window| window.tabs().current = index);
        if tab.dialog().is_none() && tab.ended().is_none() {
            tab.activate(Deadline::after(timeouts::tab_command())).await?;
            // The news tells of a dialog that the loading page opens.
            self.read(&tab, tab.catch_up()).await.or_else(|error| tab.dialog().map(drop).ok_or(error))?;
        }
        Ok(format!("Selected tab {index}."))
    }

    /// The reply's news tells which tab closed.
    pub async fn close_tab(&mut self, index: Option<usize>) -> Result<()> {
        let (_, tab) = self.tab_at(index)?;
        // The script would outlive its tab in a process that other tabs share.
        if tab.is_busy() && tab.page.ownership() == Ownership::Own {
            tab.interrupt().await;
        }
        Ok(tab.page.close(Deadline::after(timeouts::tab_command())).await?)
    }
}
