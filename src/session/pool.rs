//! The browser processes that sessions share, and the proxy that they go through.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use engines::{Deadline, Engine, EngineKind};
use tokio::sync::{Mutex, OnceCell, OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use super::{UserDir, downloads::DownloadFolder};
use crate::{
    config::Config,
    egress::Proxy,
    error::{Error, Result},
    hint::Hint,
    page::Secrets,
};

/// A running browser, which ends with the last session that uses it.
pub struct Browser(
    pub Arc<dyn Engine>,
    #[expect(dead_code, reason = "held for its drop")] pub Option<OwnedSemaphorePermit>,
);

/// What holds for one user of a server that many share.
pub struct Tenant {
    pub user: String,
    /// Where that user last reached the server. Ends with a slash.
    pub address: Box<dyn Fn() -> String + Send + Sync>,
    /// Cancelled when their access ends.
    pub ended: CancellationToken,
    pub user_dir: Arc<UserDir>,
    /// The browser processes that all users together may still start.
    pub processes: Arc<Semaphore>,
    pub most_sessions: usize,
}

/// `None` once it is known that each session needs a browser of its own.
type Slot = Arc<Mutex<Option<Weak<Browser>>>>;

pub struct BrowserPool {
    pub config: Config,
    pub tenant: Option<Tenant>,
    pub downloads: Arc<DownloadFolder>,
    pub secrets: Secrets,
    /// By engine, and by whether it runs on the lasting profile.
    running: std::sync::Mutex<HashMap<(EngineKind, bool), Slot>>,
    proxy: OnceCell<Arc<Proxy>>,
}

impl BrowserPool {
    pub fn new(config: Config, tenant: Option<Tenant>) -> Self {
        let user_dir = tenant.as_ref().map(|tenant| tenant.user_dir.clone());
        let downloads = Arc::new(DownloadFolder::new(&config, user_dir));
        Self {
            config,
            tenant,
            downloads,
            secrets: Secrets::default(),
            running: Default::default(),
            proxy: OnceCell::new(),
        }
    }

    /// The one that the options name, or else the first that is installed.
    pub fn default_engine(&self) -> Result<EngineKind> {
        let installed = |kind: &EngineKind| match self.config.webdriver() {
            Some(webdriver) => webdriver.capabilities.is_empty() || webdriver.capabilities.contains_key(kind),
            None => engines::find_browser(*kind, &self.config.launch_options(*kind)).is_ok(),
        };
        // A browser that is attached to says for itself what it is.
        let any = self.config.connect.as_ref().map(|_| EngineKind::ALL[0]);
        self.config.browser.or_else(|| EngineKind::ALL.into_iter().find(installed)).or(any).ok_or_else(|| {
            Error::failed(
                "No browser was found. Install Chromium, Firefox or WebKitGTK (./geckodriver-setup does), or give \
                 --executable-path. `browser-mcp doctor` checks the result.",
            )
        })
    }

    pub async fn get(&self, kind: EngineKind, persistent: bool, deadline: Deadline) -> Result<Arc<Browser>> {
        let empty = || Arc::new(Mutex::new(Some(Weak::new())));
        let slot = self.running.lock().unwrap().entry((kind, persistent)).or_insert_with(empty).clone();
        // Those that share nothing start side by side.
        let mut slot = Some(slot.lock().await).filter(|slot| slot.is_some());
        if let Some(browser) =
            slot.as_ref().and_then(|slot| slot.as_ref()?.upgrade()).filter(|browser| browser.0.is_alive())
        {
            return Ok(browser);
        }
        let mut options = self.config.launch_options(kind);
        options.profile.take_if(|_| !persistent);
        options.first_context.proxy = self.proxy().await?.map(|proxy| proxy.url().clone());
        let place = self.tenant.as_ref().map(|tenant| tenant.processes.clone().try_acquire_owned()).transpose();
        let place = place.map_err(|_| {
            Error::failed("The server is running as many browsers as it may (--max-sessions).")
                .with_hint(Hint::CloseSessionOrWait)
        })?;
        let browser = Arc::new(Browser(engines::launch(kind, &options, deadline).await?, place));
        let capabilities = browser.0.capabilities();
        // A second context there would be a process that nobody counted.
        let is_counted = self.tenant.is_none() || !capabilities.process_per_context;
        if let Some(slot) = &mut slot {
            **slot = (is_counted && !capabilities.engine_per_context).then(|| Arc::downgrade(&browser));
        }
        Ok(browser)
    }

    /// `None` where browsers may connect by themselves.
    pub async fn proxy(&self) -> Result<Option<Arc<Proxy>>> {
        let settings = &self.config.egress;
        if !settings.needs_proxy() {
            return Ok(None);
        }
        let proxy = self.proxy.get_or_try_init(|| settings.start_proxy()).await;
        Ok(Some(proxy.map_err(|error| Error::failed(format!("Cannot start the network proxy: {error}.")))?.clone()))
    }
}
