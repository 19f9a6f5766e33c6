//! Moves a whole state into a context, or out of one.

use std::collections::{BTreeSet, HashMap, HashSet};

use engines::{Context, Cookie, Deadline, Error, Partition};

use super::{
    LoginError, PageOpener, StorageState, by_key,
    indexed_db::{self, Database, Held, Outcome},
    left_out::LeftOut,
    origin_storage::{self, Helper, Known, is_refusal},
    state::{Changes, CookieKey, StoredCookie, web_origin},
};
use crate::page::text::brief;

/// What a browser took of a state, and a line for each thing that it refused.
pub struct Given {
    pub(super) cookies: HashMap<CookieKey, Cookie>,
    pub(super) origins: Known,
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
        .map(|cookie| {
            let partition = match &cookie.partition {
                Some(Partition::Site { top_level_site, .. }) => format!(", partitioned under {top_level_site}"),
                Some(Partition::Unknown) => ", whose partitionKey is not a site such as https://example.com".into(),
                None => String::new(),
            };
            format!("The browser refused the saved cookie {:?} of {}{partition}.", cookie.name, cookie.domain)
        })
        .chain(state.unloadable())
        .collect();

    let (mut helper, mut origins) = (Helper::new(opener), Known::default());
    for stored in state.origins.into_iter().filter(|stored| web_origin(&stored.origin).is_some()) {
        if !stored.indexed_db.is_empty() {
            let held = give_databases(&mut helper, &stored.origin, &stored.indexed_db, &mut refused, deadline).await?;
            origins.databases.insert(stored.origin.clone(), held);
        }
        if stored.local_storage.is_empty() {
            continue;
        }
        match helper.write_items(&stored.origin, &stored.local_storage, deadline).await {
            Ok(()) => drop(origins.local_storage.insert(stored.origin, stored.local_storage)),
            Err(error) if is_refusal(&error) => {
                refused.push(format!("The local storage of {} was not restored: {error}", stored.origin));
            }
            Err(error) => return Err(error.into()),
        }
    }
    helper.close().await;
    Ok(Given { cookies: held, origins, refused })
}

/// Returns those that the browser took, as it now has them.
async fn give_databases(
    helper: &mut Helper<'_>,
    origin: &str,
    databases: &[Database],
    refused: &mut Vec<String>,
    deadline: Deadline,
) -> Result<Held, Error> {
    let mut failed = Vec::new();
    for database in databases {
        let what = indexed_db::describe(origin, &database.name);
        match helper.write_database(origin, database, deadline).await {
            Ok(loss) => refused.extend(loss.map(|loss| format!("The browser refused part of {what}: {loss}."))),
            Err(error) if is_refusal(&error) => {
                refused.push(format!("The browser refused {what}: {}", brief(&error.to_string(), 200)));
                failed.push(&*database.name);
            }
            Err(error) => return Err(error),
        }
    }
    let mut found = match helper.read_databases(origin, &failed, deadline).await {
        Err(error) if is_refusal(&error) => Vec::new(),
        found => found?,
    };
    found.retain(|(name, outcome)| {
        matches!(outcome, Outcome::Read { .. }) && databases.iter().any(|given| given.name == *name)
    });
    let mut held = Held::default();
    held.update(origin, found, &mut Vec::new());
    Ok(held)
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
    let cookies: Vec<_> = cookies.iter().filter(|it| it.partition != Some(Partition::Unknown)).cloned().collect();
    // One bad cookie fails them all.
    if !set(&cookies).await? {
        for cookie in cookies.chunks(1) {
            set(cookie).await?;
        }
    }
    let given: HashSet<_> = cookies.iter().map(CookieKey::of).collect();
    let mut held = by_key(context.cookies(deadline).await?);
    held.retain(|key, _| given.contains(key));
    Ok(held)
}

/// All cookies, and the storage of `origins` and of the open tabs.
pub async fn capture(
    context: &dyn Context,
    opener: &dyn PageOpener,
    mut origins: BTreeSet<String>,
    deadline: Deadline,
) -> Result<(StorageState, Vec<LeftOut>), LoginError> {
    let mut cookies = context.cookies(deadline).await?;
    let mut left_out = LeftOut::take_cookies(&mut cookies, |_| true);
    let (mut known, mut changes) = (Known::default(), Changes { cookies, ..Changes::default() });
    let mut reading = origin_storage::read_all(context, opener, &mut origins, &known, deadline).await;
    if let Some((origin, cause)) = reading.failure {
        return Err(LoginError::OriginStorage { origin, cause });
    }
    reading.compare(&mut known, &mut changes);
    let mut state = StorageState::default();
    left_out.extend([reading.left_out, state.apply(&changes)].concat());
    Ok((state, left_out))
}
