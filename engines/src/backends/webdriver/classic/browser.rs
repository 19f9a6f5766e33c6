//! One session: its windows, and the polling that stands in for events.

use std::sync::{Arc, Mutex};

use http::Method;
use serde_json::{Value, json};
use tokio::{
    sync::{Notify, SetOnce},
    time::Instant,
};

use super::{
    script,
    state::{Browser, ClassicPage, Cursor},
};
use crate::{
    ColorScheme, ContextOptions, Deadline, EngineKind, Error, Event, EventSink, Page, PageEvent, PageId, Result,
    backends::{w3c::RemoteEndpoint, webdriver::lease::Lease, webkit::download_folder::DownloadFolder},
    core::lock,
    process::ProcessGroup,
    timeouts,
};

impl Browser {
    pub fn new(
        lease: Arc<Lease>,
        group: Option<ProcessGroup>,
        options: ContextOptions,
        sink: EventSink,
    ) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            lease,
            installer: script::installer(&options.init_scripts),
            options,
            sink,
            cursor: Default::default(),
            devices: Mutex::default(),
            jar: Mutex::default(),
            download_folder: group.as_ref().map(DownloadFolder::new).transpose()?.map(Mutex::new),
            ended: SetOnce::new(),
            spare: Mutex::default(),
            last_used_page: Mutex::default(),
            last_answer: Mutex::new(Instant::now()),
            pages: Mutex::default(),
            wake_poller: Notify::new(),
            group,
        }))
    }

    /// A driver ignores what it doesn't know, so the first window is asked whether the options took effect.
    pub async fn start(self: &Arc<Self>, color_scheme: Option<ColorScheme>, deadline: Deadline) -> Result<()> {
        let window = self.send(Method::GET, "window", Value::Null, deadline).await?;
        *lock(&self.spare) = window.as_str().map(str::to_owned);
        let script = "return [navigator.userAgent, navigator.language, devicePixelRatio,
            matchMedia('(prefers-color-scheme: dark)').matches]";
        let question = json!({ "script": script, "args": [] });
        let found = loop {
            let attempt = deadline.at_most(timeouts::script_resend());
            match self.send(Method::POST, "execute/sync", question.clone(), attempt).await {
                Err(Error::Timeout { .. }) if !deadline.has_passed() => {}
                found => break found?,
            }
        };
        let ContextOptions { user_agent, locale, pixel_density, .. } = &self.options;
        let language = found[1].as_str().unwrap_or_default();
        let missed = [
            ("--user-agent", user_agent.as_ref().is_some_and(|agent| found[0] != *agent)),
            ("--locale", locale.as_ref().is_some_and(|locale| !locale.eq_ignore_ascii_case(language))),
            ("--device-scale-factor", *pixel_density != 1 && found[2].as_f64() != Some((*pixel_density).into())),
            ("--color-scheme", color_scheme.is_some_and(|scheme| found[3] != (scheme == ColorScheme::Dark))),
        ];
        if let Some((option, _)) = missed.iter().find(|(_, is_missed)| *is_missed) {
            let cause = format!("classic WebDriver can't apply {option} to it; set that on the browser's machine");
            return Err(Error::Launch { engine: self.lease.kind, cause });
        }
        tokio::spawn(self.clone().poll());
        Ok(())
    }

    pub fn is_webkit(&self) -> bool {
        self.lease.kind == EngineKind::WebKit
    }

    pub fn unsupported(&self, what: &'static str) -> Error {
        let alternative =
            if self.lease.kind == EngineKind::Chromium { EngineKind::Firefox } else { EngineKind::Chromium };
        Error::Unsupported { engine: self.lease.kind, what, alternative }
    }

    /// Sends a command, and ends the context if the session turns out to be gone.
    pub async fn send(&self, method: Method, path: &str, body: Value, deadline: Deadline) -> Result<Value> {
        let answer = tokio::select! {
            biased;
            why = self.ended.wait() => return Err(why.clone()),
            answer = self.lease.send(method, path, body, deadline) => answer,
        };
        if !matches!(answer, Err(Error::Timeout { .. })) {
            *lock(&self.last_answer) = Instant::now();
        }
        let may_mean_lost = |error: &Error| {
            matches!(error, Error::Disconnected(_))
                || ["invalid session id", "unknown error"].iter().any(|code| error.has_code(code))
        };
        if answer.as_ref().is_err_and(may_mean_lost)
            && let Some(cause) = self.lease.why_lost().await
        {
            return Err(self.lose(cause));
        }
        answer
    }

    pub fn pages(&self) -> Vec<Arc<ClassicPage>> {
        lock(&self.pages).clone()
    }

    pub fn note_use(&self, page: &PageId) {
        let before = lock(&self.last_used_page).replace((page.clone(), Instant::now()));
        if before.is_none_or(|(_, at)| at.elapsed() > timeouts::classic_busy()) {
            self.wake_poller.notify_one();
        }
    }

    pub fn last_used(&self) -> Option<Arc<ClassicPage>> {
        let (id, _) = lock(&self.last_used_page).clone()?;
        self.pages().into_iter().find(|page| *page.id() == id)
    }

    pub async fn ensure_spare(&self, cursor: &mut Cursor, deadline: Deadline) -> Result<()> {
        if lock(&self.spare).is_none() {
            self.enter_any_window(cursor, deadline).await?;
            // A tab that is not in front gets no animation frames, and takes no input.
            let opened = self.send(Method::POST, "window/new", json!({ "type": "window" }), deadline).await?;
            *lock(&self.spare) = opened["handle"].as_str().map(str::to_owned);
        }
        Ok(())
    }

    pub fn add_page(self: &Arc<Self>, window: String, opener: Option<PageId>) -> Arc<ClassicPage> {
        let page = ClassicPage::new(self, window);
        lock(&self.pages).push(page.clone());
        (self.sink)(Event::PageOpened { page: page.clone(), opener });
        page
    }

    pub fn remove_page(&self, page: &ClassicPage) {
        lock(&self.pages).retain(|other| other.id() != page.id());
        page.tracker.emit(PageEvent::Closed);
    }

    /// Reports the windows that have opened and closed. The cursor keeps a window of our own from passing for a popup.
    pub async fn list_windows(self: &Arc<Self>, _: &mut Cursor, deadline: Deadline) -> Result<()> {
        let listed = self.send(Method::GET, "window/handles", Value::Null, deadline).await?;
        let mut windows: Vec<String> = serde_json::from_value(listed).unwrap_or_default();
        let opener = self.last_used().map(|page| page.id().clone());
        for page in self.pages() {
            if windows.extract_if(.., |window| *window == page.id().0).count() == 0 {
                self.remove_page(&page);
            }
        }
        let spare = lock(&self.spare).clone();
        for window in windows.into_iter().filter(|window| Some(window) != spare.as_ref()) {
            fit_popup(self.add_page(window, opener.clone()));
        }
        Ok(())
    }

    async fn poll(self: Arc<Self>) {
        while self.ended.get().is_none() {
            let is_busy =
                lock(&self.last_used_page).as_ref().is_some_and(|(_, at)| at.elapsed() < timeouts::classic_busy())
                    || self.pages().iter().any(|page| page.is_changing());
            let pause = if is_busy { timeouts::classic_busy_poll() } else { timeouts::classic_idle_poll() };
            let _ = tokio::time::timeout(pause, self.wake_poller.notified()).await;
            let round = Deadline::after(timeouts::classic_poll_round());
            let listed = match self.lock_cursor(round).await {
                Ok(mut cursor) => self.list_windows(&mut cursor, round).await,
                Err(error) => Err(error),
            };
            let is_silent = lock(&self.last_answer).elapsed() > timeouts::endpoint_silence();
            // Once more, in case it was this process that stood still.
            if listed.is_err() && is_silent && self.is_silent().await {
                let seconds = timeouts::endpoint_silence().as_secs();
                self.lose(format!("its WebDriver endpoint has not answered for {seconds} s"));
            }
            self.poll_downloads();
            // Entering a window takes the focus from the one in use, so the others are left alone once they have loaded.
            let used = self.last_used();
            for page in self.pages() {
                if page.is_changing() || used.as_ref().is_some_and(|used| used.id() == page.id()) {
                    page.poll_page(Deadline::after(timeouts::classic_poll_round())).await;
                }
            }
        }
    }

    async fn is_silent(&self) -> bool {
        let deadline = Deadline::after(timeouts::classic_window_command());
        matches!(self.send(Method::GET, "window/handles", Value::Null, deadline).await, Err(Error::Timeout { .. }))
    }

    fn lose(&self, cause: String) -> Error {
        let error = Error::Disconnected(cause.clone());
        if self.end(error.clone()) {
            (self.sink)(Event::Disconnected(cause));
        }
        error
    }

    /// Fails all calls and starts to give the session back. Returns whether it was still going.
    fn end(&self, why: Error) -> bool {
        let was_going = self.ended.set(why.clone()).is_ok();
        for page in std::mem::take(&mut *lock(&self.pages)) {
            page.tracker.end(why.clone());
        }
        self.lease.release();
        was_going
    }

    pub async fn shut_down(&self, why: Error, deadline: Deadline) {
        self.end(why);
        match &self.group {
            Some(group) => group.shut_down().await,
            None => self.lease.give_back(deadline).await,
        }
    }

    pub fn kill(&self, why: Error) {
        self.end(why);
        self.group.iter().for_each(ProcessGroup::kill);
    }
}

fn fit_popup(popup: Arc<ClassicPage>) {
    let deadline = Deadline::after(timeouts::classic_window_command());
    tokio::spawn(async move { popup.resize(popup.browser.options.viewport, deadline).await });
}
