//! The sessions of one user, by name. Calls in one session take turns; different sessions run side by side.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use engines::EngineKind;
use tokio::sync::OwnedMutexGuard;

use super::{Session, browsers::Browsers};
use crate::{
    config::Config,
    page::{Result, fail},
};

const MOST_OPEN_SESSIONS: usize = 32;
/// A closed session keeps only its ref counter, but must keep that.
const MOST_NAMES: usize = 10_000;
const LONGEST_NAME: usize = 100;
/// Login state is saved this long after a call, so that a burst of calls costs one save.
const SAVE_DELAY: Duration = Duration::from_secs(2);

pub struct Sessions {
    browsers: Arc<Browsers>,
    slots: Mutex<BTreeMap<String, Arc<Slot>>>,
}

struct Slot {
    /// Tokio's mutex is fair, which keeps calls in order.
    session: Arc<tokio::sync::Mutex<Session>>,
    /// Its engine while it is open, to be read without waiting for a turn.
    engine: Mutex<Option<EngineKind>>,
    save_due: AtomicBool,
}

/// The use of a session for one call.
pub struct Turn {
    pub session: OwnedMutexGuard<Session>,
    slot: Arc<Slot>,
}

impl Sessions {
    pub fn new(config: Config) -> Self {
        Self { browsers: Arc::new(Browsers::new(config)), slots: Mutex::default() }
    }

    pub fn config(&self) -> &Config {
        &self.browsers.config
    }

    pub async fn turn(&self, name: Option<&str>) -> Result<Turn> {
        let slot = self.slot(name.unwrap_or(&self.config().default_session))?;
        Ok(Turn { session: slot.session.clone().lock_owned().await, slot })
    }

    fn slot(&self, name: &str) -> Result<Arc<Slot>> {
        if name.chars().count() > LONGEST_NAME || name.contains(char::is_control) {
            fail!("A sessionId is a name of at most {LONGEST_NAME} characters, on one line.");
        }
        let mut slots = self.slots.lock().unwrap();
        let in_use = |slot: &&Arc<Slot>| slot.engine.lock().unwrap().is_some() || slot.session.try_lock().is_err();
        if slots.get(name).filter(in_use).is_none() && slots.values().filter(in_use).count() >= MOST_OPEN_SESSIONS {
            fail!("{MOST_OPEN_SESSIONS} sessions are open, which is the limit. Close one with browser_close.");
        }
        if !slots.contains_key(name) && slots.len() >= MOST_NAMES {
            fail!("{MOST_NAMES} session names have been used, which is the limit. Use one of them again.");
        }
        let slot = slots.entry(name.to_owned()).or_insert_with(|| {
            let session = Arc::new(Session::new(name.to_owned(), self.browsers.clone()).into());
            Arc::new(Slot { session, engine: Mutex::default(), save_due: AtomicBool::new(false) })
        });
        Ok(slot.clone())
    }

    /// The open sessions and their engines.
    pub fn list(&self) -> Vec<(String, EngineKind)> {
        let slots = self.slots.lock().unwrap();
        slots.iter().filter_map(|(name, slot)| Some((name.clone(), (*slot.engine.lock().unwrap())?))).collect()
    }

    /// Saves and closes every session. Calls under way must have been cancelled.
    pub async fn shut_down(&self) {
        let slots = std::mem::take(&mut *self.slots.lock().unwrap());
        let close = |slot: Arc<Slot>| async move {
            if let Err(error) = slot.session.lock().await.close().await {
                tracing::error!("{error}");
            }
        };
        futures_util::future::join_all(slots.into_values().map(close)).await;
        self.browsers.downloads.remove_temporary();
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let window = self.session.running();
        *self.slot.engine.lock().unwrap() = window.map(|window| window.engine);
        if window.is_some_and(|window| window.keeps_login()) && !self.slot.save_due.swap(true, Ordering::Relaxed) {
            tokio::spawn(save_soon(self.slot.clone()));
        }
    }
}

async fn save_soon(slot: Arc<Slot>) {
    tokio::time::sleep(SAVE_DELAY).await;
    let session = slot.session.lock().await;
    slot.save_due.store(false, Ordering::Relaxed);
    // A page that waits for a dialog can't be read; the call that answers it brings the next save.
    if let Some(window) = session.running().filter(|window| window.tabs().with_dialog().is_none())
        && let Err(error) = window.save_login().await
    {
        tracing::warn!("{error}");
        window.tell(error.to_string());
    }
}
