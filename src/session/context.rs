//! A started session: its browser context, from the start to the close.

use std::sync::{Arc, Mutex, MutexGuard};

use engines::{Bodies, Capabilities, Context, ContextOptions, Deadline, EngineKind, EventSink, Ownership};
use tokio::sync::watch;

use super::{
    Privacy, Session,
    download_guard::guard_downloads,
    events::Shared,
    logs::Exchange,
    pool::Browser,
    replay::Purpose,
    tabs::{Notice, Tabs},
};
use crate::{
    egress::Proxy,
    error::{Error, Result, fail},
    hint::Hint,
    page::{Tab, TabSettings, init_scripts},
    storage_state::{PersistedState, StorageStateError},
    timeouts,
};

pub(super) const MOST_TABS: usize = 100;

pub struct SessionContext {
    pub engine: EngineKind,
    pub context: Arc<dyn Context>,
    pub proxy: Option<Arc<Proxy>>,
    pub privacy: Arc<Privacy>,
    pub(super) browser: Arc<Browser>,
    pub(super) shared: Arc<Shared>,
}

impl SessionContext {
    pub async fn open(session: &Session, engine: EngineKind) -> Result<Self> {
        let (pool, refs, privacy, dev) =
            (&session.pool, session.refs.clone(), session.privacy.clone(), session.dev.clone());
        let (purpose, caller, session) = (session.purpose, session.caller.clone(), &*session.name);
        let config = &pool.config;
        let is_default = session == config.default_session;
        let logins = purpose.login_settings(&config.storage);
        let login = PersistedState::open(&logins, session, is_default, engine).map_err(Error::failed)?;
        let persistent = is_default && logins.profile.is_some();
        let deadline = Deadline::after(timeouts::browser_start());
        let proxy = pool.proxy().await?;
        let users_browser = config.connect.as_ref().filter(|_| is_default && purpose == Purpose::Agent);
        let browser = match users_browser {
            Some(address) => super::attached::attach(address, deadline).await?,
            None => pool.get(engine, persistent, deadline).await?,
        };
        let engine = browser.0.kind();

        let capabilities = browser.0.capabilities();
        let settings = TabSettings {
            capabilities,
            caller: caller.clone(),
            refs,
            secrets: privacy.secrets.clone(),
            passwords: dev.passwords.clone(),
            witness: privacy.clone(),
            timeout: config.timeout,
            navigation_timeout: config.navigation_timeout,
        };
        let tabs = Mutex::new(Tabs::new(settings, privacy.clone(), pool.downloads.user().map(Into::into)));
        let shared = Arc::new(Shared {
            tabs,
            changed: watch::Sender::new(()),
            login,
            downloads: pool.downloads.clone(),
            max_download: config.max_download,
            download_notes: Mutex::default(),
            local_documents: Mutex::default(),
            is_downloading: watch::Sender::new(false),
            policy: config.egress.policy.clone(),
            caller,
            is_users: users_browser.is_some(),
            is_replay: purpose != Purpose::Agent,
            dev: dev.clone(),
        });
        // The pages hold the sink, and the sink would hold the pages.
        let receiver = Arc::downgrade(&shared);
        let sink: EventSink = Arc::new(move |event| {
            if let Some(shared) = receiver.upgrade() {
                shared.take_event(event);
            }
        });
        let options = ContextOptions {
            persistent,
            proxy: proxy.as_ref().map(|proxy| proxy.url().clone()),
            init_scripts: init_scripts(capabilities),
            emulation: dev.emulation.lock().unwrap().clone(),
            viewport: if let Purpose::Replay(size) = purpose { size } else { config.context.viewport },
            ..config.context.clone()
        };
        let context = browser.0.new_context(options, sink, deadline).await?;
        guard_downloads(&context, &shared);
        let window = Self { engine, context, proxy, privacy, browser, shared };
        if let Some(proxy) = window.proxy.as_ref().filter(|_| config.webdriver().is_some())
            && let Err(error) = super::bypass::rule_out(&window, proxy, deadline).await
        {
            let _ = window.close().await;
            return Err(error);
        }
        if let Some(login) = &window.shared.login {
            match login.restore(&*window.context, &window.handle(), capabilities, deadline).await {
                Ok(refusals) => refusals.into_iter().for_each(|line| window.tell(line)),
                Err(error) => {
                    let _ = window.close().await;
                    fail!("The saved login state was not loaded: {error}");
                }
            }
        }
        if users_browser.is_some() {
            window.join_user().await;
        }
        if let Err(error) = window.take_up(&dev).await {
            let _ = window.close().await;
            return Err(error);
        }
        Ok(window)
    }

    pub fn capabilities(&self) -> Capabilities {
        self.browser.0.capabilities()
    }

    /// Fails where the browser's route is blind to `what`, so that silence doesn't pass for a clean result.
    pub fn require_capability(&self, sees: fn(Capabilities) -> bool, what: &str) -> Result<()> {
        if !sees(self.capabilities()) {
            let engine = self.engine;
            return Err(Error::not_observable(format!(
                "this {engine} is driven through classic WebDriver, which can't see {what}"
            )));
        }
        Ok(())
    }

    pub fn tabs(&self) -> MutexGuard<'_, Tabs> {
        self.shared.tabs.lock().unwrap()
    }

    pub fn tell(&self, line: String) {
        self.tabs().tell(Notice::Told(line));
    }

    /// Why the browser is gone, if it is.
    pub fn lost(&self) -> Option<String> {
        self.tabs().lost.clone().or_else(|| (!self.browser.0.is_alive()).then(|| "it exited".into()))
    }

    pub async fn until(&self, reached: impl Fn(&Tabs) -> bool) {
        self.shared.until(reached).await;
    }

    pub fn refuse_during_dialog(&self) -> Result<()> {
        if self.tabs().with_dialog().is_some() {
            fail!(Hint::AnswerDialogFirst => "A dialog is open, and the page waits for it.");
        }
        Ok(())
    }

    /// Opens a blank tab and makes it the current one.
    pub async fn new_tab(&self) -> Result<(usize, Arc<Tab>)> {
        if self.tabs().in_use() >= MOST_TABS {
            fail!("A session has at most {MOST_TABS} tabs. Close some first.");
        }
        let page = self.context.new_page(Deadline::after(timeouts::browser_start())).await?;
        let mut tabs = self.tabs();
        tabs.current = tabs.index_of(page.id()).ok_or(engines::Error::PageClosed)?;
        tabs.unannounced.retain(|id| id != page.id());
        Ok((tabs.current, tabs.list[tabs.current].clone()))
    }

    /// Puts a blank tab in the place of one that is past saving.
    pub async fn replace_tab(&self, old: &Tab) -> Result<Arc<Tab>> {
        let index = self.tabs().remove(old.page.id());
        old.record_end(engines::Error::PageClosed);
        if old.page.ownership() == Ownership::Own {
            old.page.close(Deadline::after(timeouts::tab_command())).await?;
        }
        let (last, tab) = self.new_tab().await?;
        let mut tabs = self.tabs();
        tabs.current = index.unwrap_or(last).min(last);
        let current = tabs.current;
        tabs.list.get_mut(current..=last).into_iter().for_each(|moved| moved.rotate_right(1));
        Ok(tab)
    }

    /// What the browser still holds of a request and its response, less what may not be shown.
    pub async fn bodies(&self, exchange: &Exchange, deadline: Deadline) -> Result<Bodies> {
        let tab = {
            let tabs = self.tabs();
            let index = tabs.index_of(&exchange.page).filter(|_| tabs.with_dialog().is_none());
            index.map(|index| tabs.list[index].clone())
        };
        let Some(tab) = tab else { return Ok(Bodies::default()) };
        let Bodies { request, response } = tab.page.bodies(&exchange.request.id, deadline).await?;
        let withheld = |_| b"(withheld: the vault filled a login on this site)".to_vec();
        let redacted = |bytes: Vec<u8>| match String::from_utf8(bytes) {
            Ok(text) => self.privacy.redact(&text).into_owned().into_bytes(),
            Err(binary) => binary.into_bytes(),
        };
        let request = if exchange.is_confidential { request.map(withheld) } else { request.map(redacted) };
        Ok(Bodies { request, response: response.map(redacted) })
    }

    pub(super) fn login(&self) -> Option<&PersistedState> {
        self.shared.login.as_ref()
    }

    pub fn keeps_login(&self) -> bool {
        self.shared.login.is_some()
    }

    pub async fn save_login(&self) -> Result<()> {
        let Some(login) = self.shared.login.as_ref().filter(|_| self.lost().is_none()) else { return Ok(()) };
        let saved = login.save(&*self.context, &self.handle(), Deadline::after(timeouts::state_save())).await;
        self.handle().tell_left_out();
        saved.map_err(not_saved)
    }

    /// Closes even where saving fails.
    pub async fn close(self) -> Result<()> {
        let saved = self.save_login().await;
        if let Some(login) = &self.shared.login {
            login.stop_saving().await;
        }
        let deadline = Deadline::after(timeouts::browser_close());
        match Arc::into_inner(self.browser) {
            Some(browser) => browser.0.shut_down(deadline).await,
            None => drop(self.context.close(deadline).await),
        }
        saved
    }
}

pub(super) fn not_saved(error: StorageStateError) -> Error {
    Error::failed(format!("The login state was not saved: {error}"))
}
