//! Moves a whole state into a context, or out of one.

use std::collections::{BTreeSet, HashMap, HashSet};

use engines::{Context, Cookie, Deadline, Error, Partition};

use super::{
    PageOpener, StorageState, StorageStateError,
    indexed_db::{self, Database, DatabaseDigests, ReadResult},
    left_out::LeftOut,
    origin_storage::{self, Baseline, HelperPage, is_origin_error},
    state::{Changes, CookieKey, StoredCookie, web_origin},
};
use crate::text::brief;

/// Returns what the browser now holds of the state, and a line for each item that it refused.
pub async fn load_into(
    state: StorageState,
    context: &dyn Context,
    opener: &dyn PageOpener,
    deadline: Deadline,
) -> Result<(Baseline, Vec<String>), StorageStateError> {
    let cookies: Vec<_> = state.cookies.iter().filter_map(StoredCookie::to_restore).collect();
    let loaded = load_cookies(context, &cookies, deadline).await?;
    let missing = cookies.iter().filter(|cookie| !loaded.contains_key(&CookieKey::of(cookie)));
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

    let (mut helper, mut baseline) = (HelperPage::new(opener), Baseline { cookies: loaded, ..Baseline::default() });
    for stored in state.origins.into_iter().filter(|stored| web_origin(&stored.origin).is_some()) {
        if !stored.indexed_db.is_empty() {
            let loaded =
                load_databases(&mut helper, &stored.origin, &stored.indexed_db, &mut refused, deadline).await?;
            baseline.databases.insert(stored.origin.clone(), loaded);
        }
        if stored.local_storage.is_empty() {
            continue;
        }
        match helper.write_items(&stored.origin, &stored.local_storage, deadline).await {
            Ok(()) => drop(baseline.local_storage.insert(stored.origin, stored.local_storage)),
            Err(error) if is_origin_error(&error) => {
                refused.push(format!("The local storage of {} was not restored: {error}", stored.origin));
            }
            Err(error) => return Err(error.into()),
        }
    }
    helper.close().await;
    Ok((baseline, refused))
}

/// Returns those that the browser took, as it now has them.
async fn load_databases(
    helper: &mut HelperPage<'_>,
    origin: &str,
    databases: &[Database],
    refused: &mut Vec<String>,
    deadline: Deadline,
) -> Result<DatabaseDigests, Error> {
    let mut failed = Vec::new();
    for database in databases {
        let what = indexed_db::describe(origin, &database.name);
        let write =
            async { indexed_db::write(&*helper.visit(origin, deadline).await?, origin, database, deadline).await };
        match write.await {
            Ok(skipped) => {
                refused.extend(skipped.map(|skipped| format!("The browser refused part of {what}: {skipped}.")))
            }
            Err(error) if is_origin_error(&error) => {
                refused.push(format!("The browser refused {what}: {}", brief(&error.to_string(), 200)));
                failed.push(&*database.name);
            }
            Err(error) => return Err(error),
        }
    }
    let read = async { indexed_db::read(&*helper.visit(origin, deadline).await?, origin, &failed, deadline).await };
    let mut found = match read.await {
        Err(error) if is_origin_error(&error) => Vec::new(),
        found => found?,
    };
    found.retain(|(name, outcome)| {
        matches!(outcome, ReadResult::Read { .. }) && databases.iter().any(|given| given.name == *name)
    });
    let mut loaded = DatabaseDigests::default();
    loaded.update(origin, found, &mut Vec::new());
    Ok(loaded)
}

/// Returns those that the browser took, as it now has them.
async fn load_cookies(
    context: &dyn Context,
    cookies: &[Cookie],
    deadline: Deadline,
) -> Result<HashMap<CookieKey, Cookie>, Error> {
    // Even with no cookies, this makes an engine open the window that it reads cookies through. Later, that window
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
    let mut loaded = CookieKey::index(context.cookies(deadline).await?);
    loaded.retain(|key, _| given.contains(key));
    Ok(loaded)
}

/// All cookies, and the storage of `origins` and of the open tabs.
pub async fn capture(
    context: &dyn Context,
    opener: &dyn PageOpener,
    mut origins: BTreeSet<String>,
    deadline: Deadline,
) -> Result<(StorageState, Vec<LeftOut>), StorageStateError> {
    let mut cookies = context.cookies(deadline).await?;
    let mut left_out = LeftOut::remove_unknown_partitions(&mut cookies, |_| true);
    let (mut baseline, mut changes) = (Baseline::default(), Changes { cookies, ..Changes::default() });
    let mut read = origin_storage::read_all(context, opener, &mut origins, &baseline, deadline).await;
    if let Some((origin, cause)) = read.failure {
        return Err(StorageStateError::OriginStorage { origin, cause });
    }
    read.compare(&mut baseline, &mut changes);
    let mut state = StorageState::default();
    left_out.extend([read.left_out, state.apply(&changes)].concat());
    Ok((state, left_out))
}
