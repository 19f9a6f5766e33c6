//! Logins that last: cookies, local storage and IndexedDB, restored into a context and saved from it.

mod indexed_db;
mod left_out;
mod origin_storage;
mod profile;
mod seal;
mod state;
mod store;
#[cfg(test)]
mod tests;
mod transfer;

use std::{
    collections::{BTreeSet, HashMap},
    path::PathBuf,
    sync::{Arc, Mutex},
};

use engines::{Capabilities, Context, Cookie, Deadline, EngineKind, Error};

pub(crate) use self::seal::Envelope;
pub(crate) use self::state::web_origin;
pub use self::{
    left_out::LeftOut,
    origin_storage::PageOpener,
    profile::{Profile, ProfileLock},
    seal::EncryptionKey,
    state::StorageState,
    transfer::{capture, give},
};
use self::{
    origin_storage::{Known, Reading},
    state::{Changes, CookieKey},
    store::Store,
};
use crate::{FileError, off_thread};

/// A session says no more than this of what it left out.
const MOST_LEFT_OUT: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Loaded by the default session, and never written.
    pub storage_state: Option<Arc<StorageState>>,
    /// Used by the default session.
    pub profile: Option<Profile>,
    pub named: Option<NamedState>,
    /// Loaded and saved by the default session, in the place of its `named` file.
    pub state_file: Option<PathBuf>,
    pub encryption_key: Option<EncryptionKey>,
}

/// `--session-name`: a file in `folder` for each session.
#[derive(Clone, Debug)]
pub struct NamedState {
    pub name: String,
    pub folder: PathBuf,
}

impl NamedState {
    pub fn file(&self, session_id: &str) -> Result<PathBuf, LoginError> {
        Ok(self.folder.join(store::session_file_name(&self.name, session_id).ok_or(LoginError::NameTooLong)?))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LoginError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(
        "The profile {} is in use by {holder}. Close that program, or give this one another --user-data-dir. \
         --session-name keeps logins for several programs at once.",
        folder.display()
    )]
    ProfileInUse { folder: PathBuf, holder: String },
    #[error("--session-name and sessionId are too long for a file name; keep them under 200 bytes together")]
    NameTooLong,
    #[error("the storage of {origin} was not saved: {cause}")]
    OriginStorage { origin: String, cause: Error },
    #[error(transparent)]
    Engine(#[from] Error),
}

/// The saved state of one session.
pub struct Login {
    seed: Option<Arc<StorageState>>,
    named: Option<Store>,
    profile: Option<(Store, Arc<ProfileLock>)>,
    /// Origins whose storage may have changed since the last save.
    visited: Mutex<BTreeSet<String>>,
    /// `None` until a restore has finished.
    saved: tokio::sync::Mutex<Option<Saved>>,
    /// Each thing once, and how many of them have been told.
    left_out: Mutex<(Vec<LeftOut>, usize)>,
}

/// What the browser held when it last agreed with the stores. What has gone from it since was deleted; what it never
/// held is left alone.
#[derive(Default)]
struct Saved {
    stores: Vec<Store>,
    cookies: HashMap<CookieKey, Cookie>,
    origins: Known,
}

impl Login {
    /// `None` if the session has nothing to load or save. Fails, before any browser starts, on a profile in use, a
    /// broken file or a wrong key.
    pub fn open(
        settings: &Settings,
        session_id: &str,
        is_default: bool,
        engine: EngineKind,
    ) -> Result<Option<Self>, LoginError> {
        let store = |path| Store {
            path,
            key: settings.encryption_key.clone(),
            only_session_cookies: false,
            hides_folder: settings.state_file.is_some(),
        };
        let seed = settings.storage_state.clone().filter(|_| is_default);
        let named = match (&settings.state_file, &settings.named) {
            (Some(file), _) if is_default => Some(store(file.clone())),
            (_, Some(named)) => Some(store(named.file(session_id)?)),
            (_, None) => None,
        };
        let profile = match settings.profile.as_ref().filter(|_| is_default) {
            Some(profile) => {
                let lock = profile.claim()?;
                Some((store(profile.state_file(engine)), lock))
            }
            None => None,
        };
        // A remote user's file is first read by `restore`, off the thread that all users share.
        if settings.state_file.is_none() {
            named.iter().chain(profile.iter().map(|(store, _)| store)).try_for_each(|store| store.read().map(drop))?;
        }
        let has_state = seed.is_some() || named.is_some() || profile.is_some();
        Ok(has_state.then(|| Self {
            seed,
            named,
            profile,
            visited: Mutex::default(),
            saved: Default::default(),
            left_out: Mutex::default(),
        }))
    }

    /// Fills a new context, which may replace one that crashed. Returns a line for each thing that the browser refused.
    pub async fn restore(
        &self,
        context: &dyn Context,
        opener: &dyn PageOpener,
        capabilities: Capabilities,
        deadline: Deadline,
    ) -> Result<Vec<String>, LoginError> {
        let mut saved = self.saved.lock().await;
        *saved = None;
        self.visited.lock().unwrap().clear();
        let only_session_cookies = capabilities.persistent_profile;
        let profile = self.profile.iter().map(|(store, _)| Store { only_session_cookies, ..store.clone() });
        let stores: Vec<_> = self.named.iter().cloned().chain(profile).collect();
        let state = self.load(stores.clone()).await?;

        let transfer::Given { cookies, origins, refused } = give(state, context, opener, deadline).await?;
        *saved = Some(Saved { stores, cookies, origins });
        Ok(refused)
    }

    /// Those with storage that was restored or saved.
    pub async fn origins(&self) -> Vec<String> {
        self.saved
            .lock()
            .await
            .iter()
            .flat_map(|saved| saved.origins.local_storage.keys().chain(saved.origins.databases.keys()))
            .cloned()
            .collect()
    }

    /// All that saves have left out so far.
    pub fn left_out(&self) -> Vec<LeftOut> {
        self.left_out.lock().unwrap().0.clone()
    }

    /// What they have left out since the last call.
    pub fn newly_left_out(&self) -> Vec<LeftOut> {
        let (all, told) = &mut *self.left_out.lock().unwrap();
        all[std::mem::replace(told, all.len())..].to_vec()
    }

    fn note_left_out(&self, things: Vec<LeftOut>) {
        let all = &mut self.left_out.lock().unwrap().0;
        for thing in things {
            if all.len() < MOST_LEFT_OUT && all.iter().all(|known| known.what != thing.what) {
                tracing::warn!("{thing}");
                all.push(thing);
            }
        }
    }

    /// To be told of every document that a tab's main frame commits.
    pub fn note_visit(&self, url: &str) {
        self.visited.lock().unwrap().extend(web_origin(url));
    }

    /// Writes what changed, if anything did. When an origin can't be read, the rest is saved all the same.
    pub async fn save(
        &self,
        context: &dyn Context,
        opener: &dyn PageOpener,
        deadline: Deadline,
    ) -> Result<(), LoginError> {
        self.save_with(context, Some(opener), deadline).await
    }

    /// Touches no tab, so it can run beside a call or a dialog.
    pub async fn save_cookies(&self, context: &dyn Context, deadline: Deadline) -> Result<(), LoginError> {
        self.save_with(context, None, deadline).await
    }

    /// Waits for a save under way, and makes later ones do nothing: a closing context may seem to have no cookies.
    pub async fn stop_saving(&self) {
        *self.saved.lock().await = None;
    }

    /// Without an `opener`, the storage of origins is left for later.
    async fn save_with(
        &self,
        context: &dyn Context,
        opener: Option<&dyn PageOpener>,
        deadline: Deadline,
    ) -> Result<(), LoginError> {
        let mut saved = self.saved.lock().await;
        let Some(saved) = saved.as_mut().filter(|saved| !saved.stores.is_empty()) else { return Ok(()) };
        let only_session_cookies = saved.stores.iter().all(|store| store.only_session_cookies);
        let mut cookies = context.cookies(deadline).await?;
        self.note_left_out(LeftOut::take_cookies(&mut cookies, |it| !only_session_cookies || it.expires.is_none()));
        let cookies = by_key(cookies);
        let mut changes = Changes {
            cookies: cookies
                .iter()
                .filter(|&(key, now)| saved.cookies.get(key) != Some(now))
                .map(|(_, now)| now.clone())
                .collect(),
            deleted_cookies: saved.cookies.keys().filter(|key| !cookies.contains_key(key)).cloned().collect(),
            ..Changes::default()
        };
        changes.cookies.sort_by(|a, b| (&a.domain, &a.name, &a.path).cmp(&(&b.domain, &b.name, &b.path)));

        let mut unsaved = Unsaved::take(&self.visited);
        let mut reading = match opener {
            _ if only_session_cookies => Reading::default(),
            Some(opener) => {
                origin_storage::read_all(context, opener, &mut unsaved.origins, &saved.origins, deadline).await
            }
            None => Reading { still_due: unsaved.origins.clone(), ..Reading::default() },
        };
        let mut origins = saved.origins.clone();
        reading.compare(&mut origins, &mut changes);
        self.note_left_out(reading.left_out);

        if !changes.is_empty() {
            let stores = saved.stores.clone();
            let write = move || {
                let mut left_out = Vec::new();
                stores.iter().try_for_each(|store| store.update(|state| left_out.extend(state.apply(&changes))))?;
                Ok::<_, FileError>(left_out)
            };
            self.note_left_out(off_thread(write).await?);
        }
        (saved.cookies, saved.origins) = (cookies, origins);
        unsaved.origins = reading.still_due;
        reading.failure.map_or(Ok(()), |(origin, cause)| Err(LoginError::OriginStorage { origin, cause }))
    }

    /// All that there is to restore, with saved state over `--storage-state`, which is the older. Each store gets what it
    /// lacks of that, since saves write only changes.
    async fn load(&self, stores: Vec<Store>) -> Result<StorageState, FileError> {
        let seed = self.seed.clone();
        off_thread(move || {
            let mut state = StorageState::default();
            for store in &stores {
                state.fill_from(&store.read()?.0);
            }
            seed.inspect(|seed| state.fill_from(seed));
            stores.iter().try_for_each(|store| store.update(|stored| stored.fill_from(&state)))?;
            Ok(state)
        })
        .await
    }
}

/// Origins taken for a save. Those left in it are due again, even if the save is cancelled.
struct Unsaved<'a> {
    origins: BTreeSet<String>,
    visited: &'a Mutex<BTreeSet<String>>,
}

impl<'a> Unsaved<'a> {
    fn take(visited: &'a Mutex<BTreeSet<String>>) -> Self {
        Self { origins: std::mem::take(&mut visited.lock().unwrap()), visited }
    }
}

impl Drop for Unsaved<'_> {
    fn drop(&mut self) {
        self.visited.lock().unwrap().append(&mut self.origins);
    }
}

fn by_key(cookies: Vec<Cookie>) -> HashMap<CookieKey, Cookie> {
    cookies.into_iter().map(|cookie| (CookieKey::of(&cookie), cookie)).collect()
}
