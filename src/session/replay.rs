//! Fresh sessions that replay a flow. They share the user's browsers, network policy and limits, and no logins or tabs.

use std::sync::{Arc, Mutex};

use engines::{Deadline, EngineKind, Size};

use super::{
    Session, Sessions,
    pool::{Browser, BrowserPool},
    registry::Turn,
};
use crate::{
    caller::Caller,
    error::{Result, fail},
    storage_state, timeouts,
};

const PLACE_PREFIX: &str = "(comparison on ";

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Agent,
    /// With this viewport.
    Replay(Size),
    /// Lets a tool check its arguments, and starts nothing.
    Rehearsal,
}

impl Purpose {
    /// A replay starts from `--storage-state`, and saves nothing.
    pub(super) fn login_settings(self, all: &storage_state::Settings) -> storage_state::Settings {
        match self {
            Self::Agent => all.clone(),
            _ => storage_state::Settings { storage_state: all.storage_state.clone(), ..Default::default() },
        }
    }
}

pub type ReplaySession = Arc<tokio::sync::Mutex<Session>>;

pub struct ReplaySessions {
    pub caller: Arc<Caller>,
    pool: Arc<BrowserPool>,
    in_use: Mutex<InUse>,
}

#[derive(Default)]
struct InUse {
    sessions: Vec<ReplaySession>,
    /// Kept running from one replay to the next.
    pool: Vec<Arc<Browser>>,
}

impl Sessions {
    pub fn replay_sessions(&self, caller: Arc<Caller>) -> ReplaySessions {
        ReplaySessions { caller, pool: self.pool.clone(), in_use: Mutex::default() }
    }

    pub fn dry_run(&self, caller: Arc<Caller>) -> Session {
        Session::staged(self.pool.clone(), caller, EngineKind::ALL[0], Purpose::Rehearsal)
    }

    /// Counts a comparison's sessions against the limit, and makes the user's other comparisons wait for this one.
    pub async fn reserve_for_comparison(&self, asker: &Session, engines: &[EngineKind]) -> Result<Vec<Turn>> {
        if asker.name.starts_with(PLACE_PREFIX) {
            fail!("That sessionId is kept for comparisons. Use another.");
        }
        let mut places = Vec::new();
        // Always in one order, or two comparisons could wait for each other.
        for engine in EngineKind::ALL.into_iter().filter(|engine| engines.contains(engine)) {
            places.push(self.turn(Some(&format!("{PLACE_PREFIX}{engine})")), &asker.caller()).await?);
        }
        Ok(places)
    }
}

impl ReplaySessions {
    /// Starts a session, which is to be given to [`Self::close_session`].
    pub async fn open(&self, engine: EngineKind, viewport: Size) -> Result<ReplaySession> {
        let staged = Session::staged(self.pool.clone(), self.caller.clone(), engine, Purpose::Replay(viewport));
        let staged = Arc::new(tokio::sync::Mutex::new(staged));
        self.in_use.lock().unwrap().sessions.push(staged.clone());
        let browser = staged.lock().await.start(None).await?.browser.clone();
        let kept = &mut self.in_use.lock().unwrap().pool;
        kept.retain(|other| other.0.is_alive() && !Arc::ptr_eq(other, &browser));
        // One that `BrowserPool` has no hold on serves only this session.
        if Arc::weak_count(&browser) > 0 && !browser.0.capabilities().process_per_context {
            kept.push(browser);
        }
        Ok(staged)
    }

    pub async fn close_session(&self, staged: ReplaySession) {
        // There is no login to save, which is all that can fail.
        let _ = staged.lock().await.close().await;
        self.in_use.lock().unwrap().sessions.retain(|other| !Arc::ptr_eq(other, &staged));
    }

    /// Closes what is left. Replays under way must have been cancelled.
    pub async fn close(&self) {
        let in_use = std::mem::take(&mut *self.in_use.lock().unwrap());
        in_use.close().await;
    }
}

impl InUse {
    async fn close(self) {
        let sessions = self.sessions.iter().map(|staged| async { staged.lock().await.close().await });
        futures_util::future::join_all(sessions).await;
        let unshared = self.pool.into_iter().filter_map(Arc::into_inner);
        let ends = unshared
            .map(|browser| async move { browser.0.shut_down(Deadline::after(timeouts::browser_close())).await });
        futures_util::future::join_all(ends).await;
    }
}

/// A comparison that is cancelled leaves no context behind in a browser that goes on running.
impl Drop for ReplaySessions {
    fn drop(&mut self) {
        let in_use = std::mem::take(self.in_use.get_mut().unwrap());
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(in_use.close());
        }
    }
}
