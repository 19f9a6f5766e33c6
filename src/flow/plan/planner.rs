//! What planning knows as it goes, and how it fills in variables.

use std::{path::PathBuf, sync::Arc};

use url::Url;

use super::model::Plan;
use crate::{
    Error, Hint, Result,
    caller::Caller,
    flow::format::{self, Masks, Problem},
    session::Sessions,
    tools::Call,
};

/// Of all that a flow's plain variables put in. Variables that are made of each other could grow without end.
const MOST_FILLED_BYTES: usize = 4 << 20;

/// What planning needs besides the flow.
pub struct PlanContext<'a> {
    pub sessions: &'a Sessions,
    pub caller: Arc<Caller>,
    /// Wins over the flow's own.
    pub base_url: Option<&'a str>,
    /// For comparisons that give none.
    pub max_pixel_diff: Option<f64>,
    /// Plain variables, which win over the flow's own.
    pub vars: &'a [(String, String)],
    pub secrets: &'a Secrets<'a>,
    /// Otherwise the setup's steps come before the flow's.
    pub shares_setup: bool,
}

/// Gives the value of a `${NAME}` that is no plain variable, or why it has none.
type Secrets<'a> = dyn Fn(&str) -> Result<String, String> + Sync + 'a;

impl<'a> PlanContext<'a> {
    /// For a tool call, which has none of the options of `check`.
    pub fn of(call: &Call<'a>, secrets: &'a Secrets<'a>) -> Self {
        let (sessions, caller) = (call.sessions, call.session.caller());
        Self { sessions, caller, base_url: None, max_pixel_diff: None, vars: &[], secrets, shares_setup: false }
    }

    /// A flow has no refs, so the hints that offer one are worded here.
    pub(super) fn problem(&self, line: Option<usize>, error: &Error) -> Problem {
        let hint = match error.hint {
            Some(Hint::GiveTarget) => "give `selector`.",
            Some(Hint::GiveDragEnds) => "`startSelector`, and `endSelector`.",
            Some(Hint::NeedTarget) => "a `selector`.",
            _ => return Problem::at(line, self.caller.explain(error)),
        };
        Problem::at(line, format!("{} {hint}", error.message))
    }
}

pub struct Planner<'a> {
    pub context: &'a PlanContext<'a>,
    pub plan: Plan,
    pub problems: Vec<Problem>,
    /// The passwords in URLs, which are hidden even where the flow's text is quoted.
    pub logins: Masks,
    /// The names of the variables that were filled in, in their order.
    pub used: Vec<String>,
    pub filled_bytes: usize,
}

/// What holds within one file.
#[derive(Clone, Default)]
pub struct Scope {
    /// The first of a name counts.
    pub vars: Vec<(String, String)>,
    pub base: Option<Url>,
    pub ignore: Vec<String>,
    pub path: PathBuf,
    pub is_included: bool,
}

impl Scope {
    pub fn outermost(vars: Vec<(String, String)>) -> Self {
        Self { vars, ..Self::default() }
    }

    pub fn value_of(&self, name: &str) -> Option<&String> {
        self.vars.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }
}

impl Planner<'_> {
    pub(super) fn hide_login(&mut self, url: &str) {
        if let Some(password) = Url::parse(url.trim()).ok().as_ref().and_then(Url::password) {
            let decoded = percent_encoding::percent_decode_str(password).decode_utf8_lossy();
            for masks in [&mut self.plan.masks, &mut self.logins] {
                [password, &decoded].into_iter().for_each(|value| masks.add("URL_PASSWORD", value));
            }
        }
    }

    pub(super) fn fill(&mut self, text: &str, is_script: bool, scope: &Scope) -> Result<String> {
        let mut missing = None;
        let filled = format::fill(text, is_script, &mut |name| {
            self.used.push(name.into());
            match scope.value_of(name).ok_or_else(|| (self.context.secrets)(name)) {
                Ok(plain) if self.filled_bytes + plain.len() <= MOST_FILLED_BYTES => {
                    self.filled_bytes += plain.len();
                    plain.clone()
                }
                Ok(_) => {
                    missing = Some(format!("The variables put in over the limit of {} MB.", MOST_FILLED_BYTES >> 20));
                    String::new()
                }
                Err(Ok(secret)) => {
                    self.plan.masks.add(name, &secret);
                    secret
                }
                Err(Err(cause)) => missing.get_or_insert(cause).clone(),
            }
        });
        missing.map_or(Ok(filled), |cause| Err(Error::failed(cause)))
    }
}
