//! Checks a whole flow against the tools, before any browser starts, and puts its steps in the form that they run in.

mod model;
mod planner;
mod step;
mod walk;

use futures_util::{FutureExt, future::BoxFuture};

pub(super) use self::model::{Action, PlannedStep};
pub use self::{model::Plan, planner::PlanContext};
use self::{
    planner::{Planner, Scope},
    walk::Phase,
};
use super::{
    RunIds,
    format::{Flow, FlowFile, Problem, Step, shown_path},
    run_id::{RUN_ID, SETUP_RUN_ID},
};

const MOST_PROBLEMS: usize = 20;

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
