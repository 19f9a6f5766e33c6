//! An origin's IndexedDB databases: their place in Playwright's format, and the scripts that read and write them.

use std::{
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use engines::{Deadline, Page, Result, World};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    left_out::LeftOut,
    script::{Record, ScriptString, call_json},
};
use crate::text::{brief, quoted};

/// The limit for one database, as JSON. Saves are frequent, and what is larger is a cache rather than a login.
pub const DATABASE_MEGABYTES: usize = 8;
/// The limit for all databases in a file. It leaves room for the rest of the state, even once the file is encrypted.
pub const TOTAL_MEGABYTES: usize = 32;

macro_rules! with_structured_values {
    ($script:literal) => {
        concat!("(request) => (", include_str!($script), ")(request, (", include_str!("structured-value.js"), ")())")
    };
}
const READ: &str = with_structured_values!("indexed-db-read.js");
const WRITE: &str = with_structured_values!("indexed-db-write.js");
/// Firefox hides some properties of the page's objects from any other world.
const WORLD: World = World::Page;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(expecting = "a database, with a name, version and stores")]
pub struct Database {
    pub name: String,
    version: std::num::NonZeroU64,
    stores: Vec<ObjectStore>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object store, with a name and records")]
struct ObjectStore {
    name: ScriptString,
    #[serde(default)]
    auto_increment: bool,
    /// Its key path, and its key generator.
    #[serde(flatten)]
    other: Map<String, Value>,
    #[serde(default)]
    indexes: Vec<Map<String, Value>>,
    records: Vec<Record>,
}

impl Database {
    /// About how many bytes it takes in a file.
    pub fn size(&self) -> usize {
        const INDENTATION: usize = 16;
        let size = |store: &ObjectStore| {
            let schema = serde_json::to_string(&(&store.name, &store.indexes, &store.other)).map_or(0, |it| it.len());
            4 * schema + store.records.iter().map(|record| record.0.get().len() + INDENTATION).sum::<usize>()
        };
        self.name.len() + self.stores.iter().map(size).sum::<usize>()
    }

    fn digest(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(serde_json::to_string(self).ok())
    }
}

/// The result of reading one database.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ReadResult {
    Read { database: Database, left_out: Option<SkippedRecords> },
    TooLarge,
    Skipped,
    Failed(String),
}

/// Records that could not be read or written, and why the first could not.
#[derive(Deserialize)]
pub struct SkippedRecords {
    count: usize,
    cause: String,
}

impl std::fmt::Display for SkippedRecords {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let records = if self.count == 1 { "record" } else { "records" };
        write!(f, "{} {records} ({})", self.count, brief(&self.cause, 120))
    }
}

/// Every database of an origin, by name.
pub type Databases = Vec<(String, ReadResult)>;

/// The databases of an origin that the browser held when they were last read, with a digest unless one was too large.
#[derive(Clone, Default)]
pub struct DatabaseDigests(HashMap<String, Option<u64>>);

impl DatabaseDigests {
    /// Saves skip these, since reading them again would only waste time.
    pub fn too_large(&self) -> Vec<&str> {
        self.0.iter().filter(|(_, digest)| digest.is_none()).map(|(name, _)| &**name).collect()
    }

    /// Records what was read, and returns the databases that changed, with `None` for one that was deleted.
    pub fn update(
        &mut self,
        origin: &str,
        found: Databases,
        left_out: &mut Vec<LeftOut>,
    ) -> Vec<(String, Option<Database>)> {
        let is_deleted = |name: &String, _: &mut _| found.iter().all(|(other, _)| other != name);
        let mut changes: Vec<_> = self.0.extract_if(is_deleted).map(|(name, _)| (name, None)).collect();
        for (name, outcome) in found {
            let what = describe(origin, &name);
            match outcome {
                ReadResult::Read { database, left_out: skipped } => {
                    left_out.extend(skipped.map(|skipped| LeftOut::new(format!("part of {what}"), skipped)));
                    let digest = Some(database.digest());
                    if self.0.insert(name.clone(), digest) != Some(digest) {
                        changes.push((name, Some(database)));
                    }
                }
                ReadResult::TooLarge => {
                    let limits = format!("the limit is {DATABASE_MEGABYTES} MB each, and {TOTAL_MEGABYTES} MB in all");
                    left_out.push(LeftOut::new(what, format!("it is too large; {limits}")));
                    self.0.insert(name, None);
                }
                ReadResult::Skipped => {}
                ReadResult::Failed(cause) => left_out.push(LeftOut::new(what, brief(&cause, 120))),
            }
        }
        changes
    }
}

pub fn describe(origin: &str, name: &str) -> String {
    format!("the IndexedDB database {} of {origin}", quoted(name, 80))
}

pub async fn read(page: &dyn Page, origin: &str, skip: &[&str], deadline: Deadline) -> Result<Databases> {
    let request = serde_json::json!({
        "origin": origin,
        "skip": skip,
        "databaseLimit": DATABASE_MEGABYTES << 20,
        "totalLimit": TOTAL_MEGABYTES << 20,
        // A database that the site is upgrading may never open, and must leave time for the other origins.
        "timeout": deadline.remaining().as_secs_f64() * 1000.0 / 2.0,
    });
    call_json(page, WORLD, READ, &request, "IndexedDB", deadline).await
}

pub async fn write(
    page: &dyn Page,
    origin: &str,
    database: &Database,
    deadline: Deadline,
) -> Result<Option<SkippedRecords>> {
    #[derive(Serialize)]
    struct Request<'a> {
        origin: &'a str,
        database: &'a Database,
    }
    call_json(page, WORLD, WRITE, &Request { origin, database }, "IndexedDB", deadline).await
}
