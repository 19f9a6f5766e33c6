//! An operation is written once. A tool is one spelling of it: a name, the arguments that it shows, and defaults.

use std::{any::TypeId, time::Duration};

use futures_util::{FutureExt, future::BoxFuture};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::{
    Allowance, Catalog, arguments, dev::trace::Traced, flows::Note, reply::Output, schema::Schema, secret_guard,
};
use crate::{
    error::ErrorKind,
    error::{Error, Result, fail},
    hint::Hint,
    page::{Tab, Target, text::page_of},
    session::{Session, Sessions, Show},
};

/// What an operation works with.
pub struct Call<'a> {
    pub session: &'a mut Session,
    pub sessions: &'a Sessions,
    pub catalog: &'a Catalog,
}

/// The arguments of an operation, whose doc comments are what the model reads.
pub trait Operation: DeserializeOwned + JsonSchema + Send + 'static {
    fn run(self, call: &mut Call<'_>) -> impl Future<Output = Result<Output>> + Send;
}

/// The most that a call can do, with any arguments. A client may run a tool that only reads without asking its user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Reads,
    /// Changes what the browser shows, loses nothing, and does no more if repeated.
    Moves,
    /// Can replace a file or delete something of the session's, and does no more if repeated.
    Replaces,
    /// Can do whatever a person on the site can.
    Acts,
}

type Run = for<'a> fn(&'a mut Call<'_>, Value) -> BoxFuture<'a, Result<Output>>;

#[derive(Clone)]
pub struct Tool {
    pub name: String,
    pub title: &'static str,
    pub description: &'static str,
    pub effect: Effect,
    /// It deals with sites, or returns what came from them.
    pub is_open_world: bool,
    pub schema: Schema,
    /// Other names for the operation's arguments.
    aliases: Vec<(&'static str, &'static str)>,
    defaults: Map<String, Value>,
    pub(super) time_limit: Option<Duration>,
    /// The reply is the value alone.
    pub(super) bare: bool,
    /// The same for all spellings of an operation.
    pub(super) operation: TypeId,
    run: Run,
}

impl Tool {
    pub(super) fn new<T: Operation>(
        name: &str,
        title: &'static str,
        effect: Effect,
        description: &'static str,
    ) -> Self {
        let run: Run = |call, arguments| {
            let operation =
                T::deserialize(arguments).map_err(|error| Error::failed(format!("Wrong arguments: {error}.")));
            async move { operation?.run(call).await }.boxed()
        };
        let (aliases, defaults) = Default::default();
        Self {
            name: format!("browser_{name}"),
            title,
            description,
            effect,
            is_open_world: true,
            schema: Schema::of::<T>(),
            aliases,
            defaults,
            time_limit: None,
            bare: false,
            operation: TypeId::of::<T>(),
            run,
        }
    }

    /// Also takes `alias` for an argument, without listing it.
    pub(super) fn alias(mut self, alias: &'static str, argument: &'static str) -> Self {
        self.aliases.push((alias, argument));
        self
    }

    /// Lists an argument under another name.
    pub(super) fn rename(mut self, argument: &'static str, name: &'static str) -> Self {
        self.schema.rename(argument, name);
        self.alias(name, argument)
    }

    /// Takes only these arguments.
    pub(super) fn taking(mut self, required: &[&str], optional: &[&str]) -> Self {
        self.schema.narrow(required, optional);
        self
    }

    pub(super) fn with_default(mut self, argument: &str, value: impl Into<Value>) -> Self {
        self.defaults.insert(argument.into(), value.into());
        self
    }

    pub(super) fn within_seconds(self, seconds: u64) -> Self {
        Self { time_limit: Some(Duration::from_secs(seconds)), ..self }
    }

    pub(super) fn closed_world(self) -> Self {
        Self { is_open_world: false, ..self }
    }

    pub(super) fn bare(self) -> Self {
        Self { bare: true, ..self }
    }

    /// Takes the arguments of another set's tool of the same name too.
    pub(super) fn absorb(&mut self, other: Self) {
        self.effect = self.effect.max(other.effect);
        self.schema.widen(other.schema);
        self.aliases.extend(other.aliases);
    }

    /// Checks what a model sent, and puts it in the form that the operation reads.
    pub(super) fn accept(&self, given: Map<String, Value>, allowance: &mut Allowance) -> Result<Map<String, Value>> {
        let real_name = |name: String| {
            self.aliases.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, real)| (*real).to_owned())
        };
        let listed_name =
            |name: String| if self.schema.properties.contains_key(&name) { name } else { real_name(name) };
        let given =
            given.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (listed_name(name), value));
        let checked = arguments::check(&self.name, &self.schema, given.collect(), allowance)?;
        let mut accepted = self.defaults.clone();
        accepted.extend(checked.into_iter().map(|(name, value)| (real_name(name), value)));
        Ok(accepted)
    }

    pub(super) async fn run(&self, call: &mut Call<'_>, accepted: Map<String, Value>) -> Result<Output> {
        let traced = Traced::begin(call.session, &self.name, &accepted);
        let result = self.run_guarded(call, accepted).await;
        traced.end(call.session, &self.name, &result).await;
        result
    }

    async fn run_guarded(&self, call: &mut Call<'_>, accepted: Map<String, Value>) -> Result<Output> {
        let privacy = call.session.privacy.clone();
        let work = async {
            secret_guard::admit(&self.name, &accepted, &privacy)?;
            let note = Note::before(self, &accepted, call).await?;
            let output = (self.run)(call, accepted.into()).await;
            note.after(call.session, output.as_ref().is_ok_and(|output| !output.failed()));
            output
        };
        if secret_guard::runs_during_hand_off(&self.name) {
            return work.await;
        }
        privacy.unless_handed_over(work).await.unwrap_or_else(|| Err(secret_guard::person_in_control()))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct TargetArguments {
    /// From the snapshot
    #[serde(rename = "ref")]
    reference: Option<String>,
    /// CSS, text=, role=, label=, testid=, xpath= or @ref
    selector: Option<String>,
}

impl TargetArguments {
    pub fn optional(&self) -> Result<Option<Target>> {
        target_from(self.reference.as_deref(), self.selector.as_deref())
    }

    pub fn required(&self) -> Result<Target> {
        match self.optional()? {
            Some(target) => Ok(target),
            None => fail!(Hint::GiveTarget => "Say which element:"),
        }
    }
}

/// Where both are given the ref wins, being exact.
pub fn target_from(reference: Option<&str>, selector: Option<&str>) -> Result<Option<Target>> {
    let given = |text: &&str| !text.trim().is_empty();
    reference.filter(given).map(Target::from_ref).or(selector.filter(given).map(Target::from_selector)).transpose()
}

impl Call<'_> {
    /// Runs an action, whose reply shows what it changed.
    pub async fn act(&self, tab: &Tab, action: impl Future<Output = Result<String>>) -> Result<Output> {
        match self.session.act(tab, action).await {
            // What a failed action did to the page is the agent's best clue.
            Err(error) if tab.done().is_some() || matches!(error.kind, ErrorKind::Stale) => {
                Ok(self.failure(&error).showing(Show::Changes))
            }
            result => result.map(Output::action),
        }
    }

    pub fn failure(&self, error: &Error) -> Output {
        Output::failure(error, &self.session.caller())
    }

    /// The page of a long text that starts at `offset`.
    pub fn page(&self, heading: &str, text: &str, offset: Option<usize>) -> Result<Output> {
        let text = self.session.privacy.redact(text);
        Ok(Output::value(heading, page_of(&text, offset.unwrap_or(0), self.session.caller().reply_limit)?))
    }
}
