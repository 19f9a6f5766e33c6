//! Calls the scripts that read and write storage, and carries their values unchanged.

use engines::{Call, Deadline, Error, Page, Result, World};
use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned, de::Error as _};
use serde_json::value::RawValue;

/// Sites store compressed data with lone surrogates, which a `String` can't hold.
pub type ScriptString = RawJson<'"'>;
/// An IndexedDB record, which only the page's script takes apart.
pub type Record = RawJson<'{'>;

/// JSON that is kept as text, and must begin with `FIRST`.
#[derive(Clone, Debug, Serialize)]
pub struct RawJson<const FIRST: char>(pub Box<RawValue>);

impl<const FIRST: char> PartialEq for RawJson<FIRST> {
    fn eq(&self, other: &Self) -> bool {
        self.0.get() == other.0.get()
    }
}

impl<'de, const FIRST: char> Deserialize<'de> for RawJson<FIRST> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        let expected = if FIRST == '"' { "expected a string" } else { "expected a record, with a \"value\"" };
        json.get().starts_with(FIRST).then_some(Self(json)).ok_or_else(|| D::Error::custom(expected))
    }
}

/// Runs `function` in the main frame. `storage` names the kind of storage in an error.
pub async fn call_json<T: DeserializeOwned>(
    page: &dyn Page,
    world: World,
    function: &str,
    request: &impl Serialize,
    storage: &str,
    deadline: Deadline,
) -> Result<T> {
    let unreadable = |error: serde_json::Error| Error::Script(format!("unreadable {storage}: {error}"));
    let argument = serde_json::to_string(request).map_err(unreadable)?;
    let call = Call { frame: &page.main_frame(), world, function, argument: &argument };
    serde_json::from_str(&page.call(call, deadline).await?).map_err(unreadable)
}
