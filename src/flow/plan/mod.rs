//! Checks a whole flow against the tools, before any browser starts, and puts its steps in the form that they run in.

mod scope;
mod step;

use std::{path::Path, sync::Arc};

use futures_util::{FutureExt, future::BoxFuture};
use serde_json::{Value, json};
use url::Url;

use self::scope::{Phase, Scope};
use super::{
    Baseline, RunIds,
    format::{Flow, FlowFile, Masks, Problem, Step},
    run_id::{RUN_ID, SETUP_RUN_ID},
    steps::CompareOptions,
};
use crate::{
    Error, Hint,
    caller::Caller,
    log::escaped,
    session::Sessions,
    tools::{Arguments, Call, Role, Tool, for_each_text},
};

const MOST_PROBLEMS: usize = 20;

#[derive(Default)]
pub struct Plan {
    pub name: String,
    /// The path, as shown in messages.
    pub file: Option<String>,
    /// An HTTP error status fails a step that opens a page.
    pub fails_on_http_error: bool,
    pub baseline: Option<Baseline>,
    /// What has to run first, once on each engine.
    pub setup: Option<Box<Plan>>,
    /// It has names of its own for each run, or steps that undo it. Its runs would get in each other's way, as with SQLite.
    pub(super) changes_site: bool,
    pub(super) steps: Vec<PlannedStep>,
    pub(super) after: Vec<PlannedStep>,
    pub(super) masks: Masks,
    /// Where the site is, which a baseline leaves open.
    pub site: Option<Url>,
}

pub(super) struct PlannedStep {
    /// The step as written, with its variables not filled in.
    pub shown: String,
    /// That of the flow, or of one that it includes.
    pub file: Option<String>,
    pub line: Option<usize>,
    pub action: Action,
}

#[derive(Clone)]
pub(super) enum Action {
    /// With what the flow ignores.
    Tool(&'static Tool, Arguments, Vec<String>),
    Compare(CompareOptions),
}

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
    fn problem(&self, line: Option<usize>, error: &Error) -> Problem {
        let hint = match error.hint {
            Some(Hint::GiveTarget) => "give `selector`.",
            Some(Hint::GiveDragEnds) => "`startSelector`, and `endSelector`.",
            Some(Hint::NeedTarget) => "a `selector`.",
            _ => return Problem::at(line, self.caller.explain(error)),
        };
        Problem::at(line, format!("{} {hint}", error.message))
    }
}

struct Planner<'a> {
    context: &'a PlanContext<'a>,
    plan: Plan,
    problems: Vec<Problem>,
    /// The passwords in URLs, which are hidden even where the flow's text is quoted.
    logins: Masks,
    /// The names of the variables that were filled in, in their order.
    used: Vec<String>,
    filled_bytes: usize,
}

/// For a message. A flow that was made here has no path.
pub fn shown_path(path: &Path) -> Option<String> {
    (path != "").then(|| escaped(&path.to_string_lossy(), 1000))
}

impl Plan {
    /// Adds to `problems` all that is wrong. The plan is of use only if there are none.
    pub fn of<'a>(
        file: &'a FlowFile,
        context: &'a PlanContext<'_>,
        problems: &'a mut Vec<Problem>,
    ) -> BoxFuture<'a, Self> {
        let planning = async move {
            let plan = Self { file: shown_path(&file.path), ..Self::default() };
            let (found, logins, used, filled_bytes) = Default::default();
            let mut planner = Planner { context, plan, problems: found, logins, used, filled_bytes };
            if let Some(setup) = file.flow.setup.as_ref().filter(|_| context.shares_setup) {
                let setup = Self::of_setup(file, setup, context, problems).await;
                planner.plan.masks = setup.masks.clone();
                planner.plan.setup = Some(setup.into());
            }
            let RunIds { own, setup } = RunIds::stand_ins();
            let setup = if planner.plan.setup.is_some() { setup } else { own.clone() };
            let vars = context.vars.iter().rev().cloned().chain([(RUN_ID.into(), own), (SETUP_RUN_ID.into(), setup)]);
            planner.add_flow(file, Scope::outermost(vars.collect()), Phase::Steps, !context.shares_setup).await;

            let Planner { mut plan, problems: found, logins, used, .. } = planner;
            plan.changes_site = plan.has_after_steps() || used.iter().any(|name| name == RUN_ID);
            let unseen: Vec<_> = found.into_iter().filter(|problem| !problems.contains(problem)).collect();
            problems.extend(unseen);
            problems.iter_mut().for_each(|problem| problem.cause = plan.masks.apply(&problem.cause));
            problems.sort_by_key(|problem| (problem.file.clone(), problem.line));
            plan.site = plan.site.take().or_else(|| plan.first_url());
            plan.name = logins.apply(&file.flow.name);
            // Its address may be one that a page has made of a secret.
            if plan.file.is_none() {
                plan.name = plan.masks.apply(&plan.name);
                plan.steps.iter_mut().for_each(|step| step.shown = plan.masks.apply(&step.shown));
            }
            plan
        };
        planning.boxed()
    }

    /// It has the variables and the base URL of the flow that names it.
    async fn of_setup(file: &FlowFile, step: &Step, context: &PlanContext<'_>, problems: &mut Vec<Problem>) -> Self {
        let (base_url, vars, setup) = (file.flow.base_url.clone(), file.flow.vars.clone(), Some(step.clone()));
        let name = step.included.as_ref().map(|setup| setup.flow.name.clone()).unwrap_or_default();
        let alone = FlowFile { path: file.path.clone(), flow: Flow { name, base_url, vars, setup, ..Flow::default() } };
        let context = PlanContext { caller: context.caller.clone(), shares_setup: false, ..*context };
        let plan = Self::of(&alone, &context, problems).await;
        Self { file: step.included.as_ref().and_then(|setup| shown_path(&setup.path)), ..plan }
    }

    pub fn mask(&self, text: &str) -> String {
        self.masks.apply(text)
    }

    pub fn has_comparisons(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.action, Action::Compare(_)))
    }

    pub fn step_count(&self) -> usize {
        self.steps.len() + self.after.len()
    }

    pub fn has_after_steps(&self) -> bool {
        !self.after.is_empty()
    }

    /// Equal for plans that do the same.
    pub fn fingerprint(&self) -> Value {
        let of = |step: &PlannedStep| match &step.action {
            Action::Tool(tool, arguments, _) => json!([tool.name, arguments]),
            Action::Compare(options) => json!(options),
        };
        self.steps.iter().chain(&self.after).map(of).collect()
    }

    /// The first page that it opens.
    pub fn first_url(&self) -> Option<Url> {
        self.steps.iter().find_map(|step| match &step.action {
            Action::Tool(tool, arguments, _) => {
                arguments.get(tool.spec.argument(Role::PageUrl)?)?.as_str()?.parse().ok()
            }
            Action::Compare(_) => None,
        })
    }
}

impl Action {
    pub fn for_run(&self, ids: &RunIds) -> Self {
        let mut action = self.clone();
        match &mut action {
            Self::Tool(_, arguments, ignore) => {
                arguments.values_mut().for_each(|value| for_each_text(value, &mut |text| ids.fill(text)));
                ignore.iter_mut().for_each(|text| ids.fill(text));
            }
            Self::Compare(options) => {
                options.selector.iter_mut().chain(&mut options.ignore).for_each(|it| ids.fill(it))
            }
        }
        action
    }
}

/// One `file:line: cause` line for each problem.
pub fn explain_problems(file: &str, problems: &[Problem]) -> String {
    let line = |Problem { file: own, line, cause }: &Problem| {
        let file = own.as_deref().and_then(shown_path).unwrap_or(file.into());
        format!("{file}{}: {cause}", line.map(|line| format!(":{line}")).unwrap_or_default())
    };
    let more =
        (problems.len() > MOST_PROBLEMS).then(|| format!("{file}: And {} more.", problems.len() - MOST_PROBLEMS));
    problems.iter().take(MOST_PROBLEMS).map(line).chain(more).collect::<Vec<_>>().join("\n")
}
