//! Moves a whole state into a context, or out of one.

use std::collections::{BTreeSet, HashMap, HashSet};

use engines::{Context, Cookie, Deadline, Error};

use super::{
    LoginError, PageOpener, StorageState, by_key,
    local_storage::{self, Helper},
    state::{Changes, CookieKey, Item, StoredCookie, web_origin},
};

/// What a browser took of a state, and a line for each thing that it refused.
pub struct Given {
    pub(super) cookies: HashMap<CookieKey, Cookie>,
    pub(super) local_storage: HashMap<String, Vec<Item>>,
    pub refused: Vec<String>,
}

pub async fn give(
    state: StorageState,
    context: &dyn Context,
    opener: &dyn PageOpener,
    deadline: Deadline,
) -> Result<Given, LoginError> {
    let cookies: Vec<_> = state.cookies.iter().filter_map(StoredCookie::to_restore).collect();
    let held = give_cookies(context, &cookies, deadline).await?;
    let missing = cookies.iter().filter(|cookie| !held.contains_key(&CookieKey::of(cookie)));
    let mut refused: Vec<_> = missing
        .map(|cookie| format!("The browser refused the saved cookie {:?} of {}.", cookie.name, cookie.domain))
        .collect();

    let (mut helper, mut local_storage) = (Helper::new(opener), HashMap::new());
    for stored in state.origins {
        if stored.local_storage.is_empty() || web_origin(&stored.origin).is_none() {
            continue;
        }
        match helper.write(&stored.origin, &stored.local_storage, deadline).await {
            Ok(()) => drop(local_storage.insert(stored.origin, stored.local_storage)),
            Err(error) if local_storage::is_refusal(&error) => {
                refused.push(format!("The local storage of {} was not restored: {error}", stored.origin));
            }
            Err(error) => return Err(error.into()),
        }
    }
    helper.close().await;
    Ok(Given { cookies: held, local_storage, refused })
}

/// Returns those that the browser took, as it now has them.
async fn give_cookies(
    context: &dyn Context,
    cookies: &[Cookie],
    deadline: Deadline,
) -> Result<HashMap<CookieKey, Cookie>, Error> {
    // Even with none to give, this has an engine open the window that it reads cookies through. Later, that window
    // would take the focus from the page.
    let set = async |cookies| match context.set_cookies(cookies, deadline).await {
        Err(Error::Protocol { .. }) => Ok(false),
        other => other.map(|()| true),
    };
    // One bad cookie fails them all.
    if !set(cookies).await? {
        for cookie in cookies.chunks(1) {
            set(cookie).await?;
        }
    }
    let given: HashSet<_> = cookies.iter().map(CookieKey::of).collect();
    let mut held = by_key(context.cookies(deadline).await?);
    held.retain(|key, _| given.contains(key));
    Ok(held)
}

/// All cookies, and the local storage of `origins` and of the open tabs.
pub async fn capture(
    context: &dyn Context,
    opener: &dyn PageOpener,
    mut origins: BTreeSet<String>,
    deadline: Deadline,
) -> Result<StorageState, LoginError> {
    let cookies = context.cookies(deadline).await?;
    let reading = local_storage::read_all(context, opener, &mut origins, deadline).await;
    if let Some((origin, cause)) = reading.failure {
        return Err(LoginError::LocalStorage { origin, cause });
    }
    let mut state = StorageState::default();
    state.apply(&Changes { cookies, local_storage: reading.items, ..Changes::default() });
    Ok(state)
}
