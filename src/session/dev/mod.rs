//! What the tools for developers keep in a session. It outlasts a crash of the browser, and ends with a close.

mod routes;
pub mod trace;
mod tracer;

use std::{
    collections::{BTreeSet, HashSet},
    sync::{Arc, Mutex},
};

use engines::{Emulation, PageEvent, PageId};

pub use self::routes::{Answer, MOCK_HEADER, Route, Routes, header};
use self::trace::Recording;
use super::Privacy;
use crate::{
    page::{Passwords, Tab},
    storage_state,
};

const MOST_ORIGINS: usize = 1000;

#[derive(Default)]
pub struct DevState {
    pub routes: Arc<Mutex<Routes>>,
    pub emulation: Mutex<Emulation>,
    pub passwords: Passwords,
    pub recording: Mutex<Option<Recording>>,
    /// The origins whose storage belongs in a saved state.
    pub(super) origins: Mutex<BTreeSet<String>>,
    /// The pages whose document a person may have worked in.
    pub(super) handed_over: Mutex<HashSet<PageId>>,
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

    pub(super) fn note_origins(&self, new: impl IntoIterator<Item = String>) {
        let mut origins = self.origins.lock().unwrap();
        let room = MOST_ORIGINS.saturating_sub(origins.len());
        origins.extend(new.into_iter().take(room));
    }
}
