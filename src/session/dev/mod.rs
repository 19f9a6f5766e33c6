//! What the tools for developers keep in a session. It outlasts a crash of the browser, and ends with a close.

mod routes;
pub mod trace;

use std::{
    collections::{BTreeSet, HashSet},
    sync::{Arc, Mutex},
};

use engines::{Deadline, Emulation, PageEvent, PageId};

pub use self::routes::{Answer, MOCK_HEADER, Route, Routes};
use self::trace::Recording;
use super::{Privacy, Session, context::SessionContext};
use crate::{
    error::{Error, ErrorKind, Result, fail},
    page::{Passwords, Tab},
    storage_state::{self, StorageState},
    timeouts,
};

const MOST_ORIGINS: usize = 1000;

#[derive(Default)]
pub struct DevState {
    pub routes: Arc<Mutex<Routes>>,
    pub emulation: Mutex<Emulation>,
    pub passwords: Passwords,
    pub recording: Mutex<Option<Recording>>,
    /// Those whose storage belongs in a saved state.
    origins: Mutex<BTreeSet<String>>,
    /// The pages whose document a person may have worked in.
    handed_over: Mutex<HashSet<PageId>>,
}

impl DevState {
    pub(super) fn observe(self: &Arc<Self>, tab: &Arc<Tab>, event: &PageEvent, privacy: &Privacy) {
        let id = tab.page.id();
        match event {
            PageEvent::Committed { frame, url } if *frame == tab.page.main_frame() => {
                self.note_origins(storage_state::web_origin(url));
                self.handed_over.lock().unwrap().remove(id);
            }
            PageEvent::Closed => return self.handed_over.lock().unwrap().retain(|page| page != id),
            _ => {}
        }
        if privacy.awaits_person() {
            self.handed_over.lock().unwrap().insert(id.clone());
        }
        if !self.was_handed_over(tab) {
            self.record(tab, event, privacy);
        }
    }

    pub fn was_handed_over(&self, tab: &Tab) -> bool {
        self.handed_over.lock().unwrap().contains(tab.page.id())
    }

    fn note_origins(&self, new: impl IntoIterator<Item = String>) {
        let mut origins = self.origins.lock().unwrap();
        let room = MOST_ORIGINS.saturating_sub(origins.len());
        origins.extend(new.into_iter().take(room));
    }
}

impl SessionContext {
    /// Returns a line for each trait of a device that the engine lacks.
    async fn emulate(&self, emulation: &Emulation) -> Result<Vec<String>> {
        let gaps = self.context.emulate(emulation, Deadline::after(timeouts::tab_command())).await?;
        Ok(gaps.iter().map(|gap| format!("Left out: {gap}.")).collect())
    }

    async fn intercept(&self, routes: Option<&Arc<Mutex<Routes>>>) -> Result<()> {
        let interceptor = routes
            .cloned()
            .map(|routes| self.privacy.guard_routes(Arc::new(move |request| routes.lock().unwrap().answer(request))));
        Ok(self.context.intercept(interceptor, Deadline::after(timeouts::tab_command())).await?)
    }

    /// Gives a new browser the session's emulation, and the routes of one that was lost.
    pub(super) async fn take_up(&self, dev: &DevState) -> Result<()> {
        let (emulation, patterns) = (dev.emulation.lock().unwrap().clone(), dev.routes.lock().unwrap().patterns());
        if emulation != Emulation::default() {
            self.emulate(&emulation).await?;
        }
        patterns.iter().for_each(|pattern| self.privacy.note_route(pattern));
        if patterns.is_empty() { Ok(()) } else { self.intercept(Some(&dev.routes)).await }
    }
}

impl Session {
    pub async fn add_route(&mut self, route: Route) -> Result<()> {
        let routes = self.dev.routes.clone();
        let window = self.start(None).await?;
        window.refuse_during_dialog()?;
        // Starting afresh after a crash forgets what was noted when the call was let in.
        window.privacy.note_route(&route.pattern);
        window.intercept(Some(&routes)).await?;
        routes.lock().unwrap().add(route)
    }

    /// Removes the routes with this pattern, or all. Returns how many there were.
    pub async fn remove_routes(&mut self, pattern: Option<&str>) -> Result<usize> {
        let Some(window) = self.running() else { return Ok(0) };
        window.refuse_during_dialog()?;
        let (removed, left) = self.dev.routes.lock().unwrap().remove(pattern);
        if removed > 0 && left == 0 && window.lost().is_none() {
            window.intercept(None).await?;
        }
        Ok(removed)
    }

    /// All of it takes effect, or none. Returns a line for each trait of a device that the engine lacks.
    pub async fn emulate(&mut self, wanted: Emulation) -> Result<Vec<String>> {
        let is_first = self.running().is_none();
        if !is_first {
            self.tab().await?;
        }
        // A browser that is about to start reads it from there.
        let before = std::mem::replace(&mut *self.dev.emulation.lock().unwrap(), wanted.clone());
        let outcome = self.apply_emulation(&wanted).await;
        if outcome.is_err() {
            *self.dev.emulation.lock().unwrap() = before.clone();
            match self.window.take_if(|_| is_first) {
                Some(window) => drop(window.close().await),
                None if let Some(window) = self.running() => drop(window.emulate(&before).await),
                None => {}
            }
        }
        outcome
    }

    async fn apply_emulation(&mut self, wanted: &Emulation) -> Result<Vec<String>> {
        let tab = self.tab().await?;
        let window = self.running().ok_or(engines::Error::PageClosed)?;
        let applied = window.emulate(wanted).await;
        match &wanted.time_zone {
            // Some engines refuse a name that they don't know, and some pass over it.
            Some(zone)
                if matches!(
                    applied,
                    Ok(_) | Err(Error { kind: ErrorKind::Engine(engines::Error::Protocol { .. }), .. })
                ) && !self.read(&tab, tab.is_in_time_zone(zone)).await? =>
            {
                fail!("The browser does not know the time zone {zone:?}. Give a name such as Asia/Seoul.")
            }
            _ => applied,
        }
    }

    /// The cookies, and the storage of every origin that the session has been to or was given.
    pub async fn storage_state(&mut self) -> Result<StorageState> {
        let mut origins = self.dev.origins.lock().unwrap().clone();
        let window = self.start(None).await?;
        window.refuse_during_dialog()?;
        if let Some(login) = window.login() {
            origins.extend(login.origins().await);
        }
        let state = storage_state::capture(
            &*window.context,
            &window.handle(),
            origins,
            Deadline::after(timeouts::tab_command() * 4),
        )
        .await;
        let (state, left_out) = state.map_err(|error| Error::failed(format!("The state was not saved: {error}.")))?;
        left_out.iter().for_each(|thing| window.tell(thing.to_string()));
        Ok(state)
    }

    /// Adds to what the session has. Returns a line for each thing that the browser refused.
    pub async fn load_storage_state(&mut self, state: StorageState) -> Result<Vec<String>> {
        let dev = self.dev.clone();
        let window = self.start(None).await?;
        window.refuse_during_dialog()?;
        dev.note_origins(state.origins());
        window.login().into_iter().for_each(|login| state.origins().for_each(|origin| login.note_visit(&origin)));
        let given = storage_state::load_into(
            state,
            &*window.context,
            &window.handle(),
            Deadline::after(timeouts::tab_command() * 4),
        )
        .await;
        given.map(|(_, refused)| refused).map_err(|error| Error::failed(format!("The state was not loaded: {error}.")))
    }

    /// Cookies and storage may be moved through a window of their own, which takes the focus.
    pub async fn refocus(&self) {
        let current = self.running().and_then(|window| window.tabs().current());
        if let Some(tab) =
            current.filter(|tab| tab.page.ownership() == engines::Ownership::Own && tab.dialog().is_none())
        {
            let _ = tab.page.activate(Deadline::after(timeouts::tab_command())).await;
        }
    }

    /// To be told just before and after a person is offered the session.
    pub fn note_hand_off(&self) {
        let pages = self.running().map(|window| window.context.pages()).unwrap_or_default();
        self.dev.handed_over.lock().unwrap().extend(pages.iter().map(|page| page.id().clone()));
    }
}
