//! An origin's IndexedDB databases: their place in Playwright's format, and the scripts that read and write them.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use engines::{Call, Deadline, Error, Page, Result, World};
use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned, de::Error as _};
use serde_json::{Map, Value, value::RawValue};

use super::{left_out::LeftOut, state::ScriptString};
use crate::page::text::{brief, quoted};

/// Of one database, as JSON. Saves are frequent, and what is larger is a cache rather than a login.
pub const DATABASE_MEGABYTES: usize = 8;
/// Of all databases in a file. Sealed, they leave room for the rest.
pub const TOTAL_MEGABYTES: usize = 32;

macro_rules! with_structured_values {
    ($script:literal) => {
        concat!("(request) => (", include_str!($script), ")(request, (", include_str!("structured-value.js"), ")())")
    };
}
const READ: &str = with_structured_values!("indexed-db-read.js");
const WRITE: &str = with_structured_values!("indexed-db-write.js");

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

/// Kept as JSON, which only the page's script takes apart.
#[derive(Clone, Debug, Serialize)]
struct Record(Box<RawValue>);

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.0.get() == other.0.get()
    }
}

impl<'de> Deserialize<'de> for Record {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        let is_object = json.get().starts_with('{');
        is_object.then_some(Self(json)).ok_or_else(|| D::Error::custom("expected a record, with a \"value\""))
    }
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
        let mut hasher = DefaultHasher::new();
        serde_json::to_string(self).ok().hash(&mut hasher);
        hasher.finish()
    }
}

/// What came of reading one database.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Outcome {
    Read { database: Database, left_out: Option<Loss> },
    TooLarge,
    Skipped,
    Failed(String),
}

/// Records that could not be moved, and why the first could not.
#[derive(Deserialize)]
pub struct Loss {
    count: usize,
    cause: String,
}

impl std::fmt::Display for Loss {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let records = if self.count == 1 { "record" } else { "records" };
        write!(f, "{} {records} ({})", self.count, brief(&self.cause, 120))
    }
}

/// Every database of an origin, by name.
pub type Found = Vec<(String, Outcome)>;

/// The databases of an origin that the browser held at the last reading, with a digest unless one was too large.
#[derive(Clone, Default)]
pub struct Held(HashMap<String, Option<u64>>);

impl Held {
    /// Reading them again at every save would only waste time.
    pub fn too_large(&self) -> Vec<&str> {
        self.0.iter().filter(|(_, digest)| digest.is_none()).map(|(name, _)| &**name).collect()
    }

    /// Takes in a reading, and returns the databases that changed, with `None` for one that was deleted.
    pub fn update(
        &mut self,
        origin: &str,
        found: Found,
        left_out: &mut Vec<LeftOut>,
    ) -> Vec<(String, Option<Database>)> {
        let is_deleted = |name: &String, _: &mut _| found.iter().all(|(other, _)| other != name);
        let mut changes: Vec<_> = self.0.extract_if(is_deleted).map(|(name, _)| (name, None)).collect();
        for (name, outcome) in found {
            let what = describe(origin, &name);
            match outcome {
                Outcome::Read { database, left_out: loss } => {
                    left_out.extend(loss.map(|loss| LeftOut::new(format!("part of {what}"), loss)));
                    let digest = Some(database.digest());
                    if self.0.insert(name.clone(), digest) != Some(digest) {
                        changes.push((name, Some(database)));
                    }
                }
                Outcome::TooLarge => {
                    let limits = format!("the limit is {DATABASE_MEGABYTES} MB each, and {TOTAL_MEGABYTES} MB in all");
                    left_out.push(LeftOut::new(what, format!("it is too large; {limits}")));
                    self.0.insert(name, None);
                }
                Outcome::Skipped => {}
                Outcome::Failed(cause) => left_out.push(LeftOut::new(what, brief(&cause, 120))),
            }
        }
        changes
    }
}

pub fn describe(origin: &str, name: &str) -> String {
    format!("the IndexedDB database {} of {origin}", quoted(name, 80))
}

pub async fn read(page: &dyn Page, origin: &str, skip: &[&str], deadline: Deadline) -> Result<Found> {
    let request = serde_json::json!({
        "origin": origin,
        "skip": skip,
        "databaseLimit": DATABASE_MEGABYTES << 20,
        "totalLimit": TOTAL_MEGABYTES << 20,
        // A database that the site is upgrading may never open, and must leave time for the other origins.
        "timeout": deadline.remaining().as_secs_f64() * 1000.0 / 2.0,
    });
    run(page, READ, &request, deadline).await
}

pub async fn write(page: &dyn Page, origin: &str, database: &Database, deadline: Deadline) -> Result<Option<Loss>> {
    #[derive(Serialize)]
    struct Request<'a> {
        origin: &'a str,
        database: &'a Database,
    }
    run(page, WRITE, &Request { origin, database }, deadline).await
}

/// In the page's world, since Firefox hides some properties of the page's objects from any other.
async fn run<T: DeserializeOwned>(
    page: &dyn Page,
    function: &str,
    request: &impl Serialize,
    deadline: Deadline,
) -> Result<T> {
    let unreadable = |error: serde_json::Error| Error::Script(format!("unreadable IndexedDB: {error}"));
    let argument = serde_json::to_string(request).map_err(unreadable)?;
    let call = Call { frame: &page.main_frame(), world: World::Page, function, argument: &argument };
    serde_json::from_str(&page.call(call, deadline).await?).map_err(unreadable)
}
