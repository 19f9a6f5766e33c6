//! Goes through a flow and those that it includes, each with its own variables, folder and ignored content.

use futures_util::{FutureExt, future::BoxFuture};
use serde_json::Value;

use super::{
    model::PlannedStep,
    planner::{Planner, Scope},
    step::check_ignored,
};
use crate::{
    Error, Result, fail,
    flow::{
        format::{Flow, FlowFile, Problem, Step, shown_path},
        run_id::{RUN_ID, SETUP_RUN_ID},
        steps::{COMPARE, INCLUDE},
    },
    text::brief,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Steps,
    After,
}

impl Planner<'_> {
    pub(super) fn add_flow<'a>(
        &'a mut self,
        FlowFile { path, flow }: &'a FlowFile,
        outer: Scope,
        phase: Phase,
        with_setup: bool,
    ) -> BoxFuture<'a, ()> {
        let adding = async move {
            let mut scope = Scope { path: path.clone(), ..outer };
            self.read_header(flow, &mut scope);
            for step in flow.setup.iter().filter(|_| with_setup) {
                self.include(step, &scope, phase, true).await;
            }
            for step in &flow.steps {
                self.add_step(step, &scope, phase).await;
            }
            // What was made last is removed first.
            let of_included = if phase == Phase::Steps { std::mem::take(&mut self.plan.after) } else { Vec::new() };
            for step in &flow.after {
                self.add_step(step, &scope, Phase::After).await;
            }
            self.plan.after.extend(of_included);
        };
        adding.boxed()
    }

    fn note(&mut self, scope: &Scope, problem: Problem) {
        self.problems.push(Problem { file: scope.is_included.then(|| scope.path.clone()), ..problem });
    }

    fn read_header(&mut self, flow: &Flow, scope: &mut Scope) {
        for variable in &flow.vars {
            let name = variable.name.clone();
            let value = match &*name {
                RUN_ID | SETUP_RUN_ID => {
                    Err(Error::failed(format!("Each run sets {name} itself. Choose another name.")))
                }
                _ if scope.value_of(&name).is_some() => continue,
                _ => self.fill(&variable.value, false, scope),
            };
            let value = value.map_err(|error| self.note(scope, self.context.problem(Some(variable.line), &error)));
            scope.vars.push((name, value.unwrap_or_default()));
        }
        if let Err(error) = self.read_base_and_ignore(flow, scope) {
            self.note(scope, self.context.problem(None, &error));
        }
    }

    fn read_base_and_ignore(&mut self, flow: &Flow, scope: &mut Scope) -> Result<()> {
        let base = match (self.context.base_url, &flow.base_url) {
            _ if scope.base.is_some() => None,
            (Some(given), _) => Some(given.to_owned()),
            (None, own) => own.as_ref().map(|own| self.fill(own, false, scope)).transpose()?,
        };
        if let Some(base) = base {
            self.hide_login(&base);
            let base = self.context.sessions.config().egress.policy.check_url(&base, &self.context.caller.files);
            scope.base = Some(base.map_err(|error| Error::failed(format!("The base URL is wrong. {error}")))?);
            self.plan.site = self.plan.site.take().or(scope.base.clone());
        }
        for entry in &flow.ignore {
            let entry = self.fill(entry, false, scope)?;
            check_ignored(&entry)?;
            scope.ignore.push(entry);
        }
        Ok(())
    }

    async fn add_step(&mut self, step: &Step, scope: &Scope, phase: Phase) {
        if step.tool == INCLUDE {
            return self.include(step, scope, phase, false).await;
        }
        let action = match phase {
            Phase::After if step.tool == COMPARE => {
                Err(Problem::at(step.line, "A comparison can't be among the `after` steps."))
            }
            _ => self.action(step, scope).await,
        };
        match action {
            Ok(action) => {
                let (shown, file) = (self.logins.apply(&step.to_string()), shown_path(&scope.path));
                let steps = if phase == Phase::After { &mut self.plan.after } else { &mut self.plan.steps };
                steps.push(PlannedStep { shown, file, line: step.line, action });
            }
            Err(problem) => self.note(scope, problem),
        }
    }

    async fn include(&mut self, step: &Step, scope: &Scope, phase: Phase, with_setup: bool) {
        let given = match self.parameters(step, scope) {
            Ok(given) => given,
            Err(problem) => return self.note(scope, problem),
        };
        // Reading it has failed, and has said why.
        let Some(file) = &step.included else { return };
        let inner = Scope { vars: [&given[..], &scope.vars].concat(), is_included: true, ..scope.clone() };
        let (used, problems) = (self.used.len(), self.problems.len());
        self.add_flow(file, inner, phase, with_setup).await;
        let unused = given.iter().find(|(name, _)| !self.used[used..].contains(name));
        if let Some((name, _)) = unused.filter(|_| self.problems.len() == problems) {
            let (file, name) = (shown_path(&file.path).unwrap_or_default(), brief(name, 60));
            self.note(scope, Problem::at(step.line, format!("{file} does not use the variable {name}.")));
        }
    }

    fn parameters(&mut self, step: &Step, scope: &Scope) -> Result<Vec<(String, String)>, Problem> {
        let parameter = |(name, value): (String, Value)| match value {
            Value::String(value) => Ok((name, value)),
            _ => fail!("The value of `{}` has to be text.", brief(&name, 60)),
        };
        let given: Result<_> = self.include_options(step, scope)?.with.into_iter().map(parameter).collect();
        given.map_err(|error| self.context.problem(step.line, &error))
    }
}
