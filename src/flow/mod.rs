//! Flows: their format, their export from a session, their replay on each engine, and the comparison of what those saw.

mod compare;
mod export;
mod format;
mod observation;
mod ops;
mod outcome;
mod pixels;
mod plan;
mod player;
mod replay;
#[cfg(test)]
mod schema;
mod steps;

pub use self::{
    format::{Flow, Masks, Problem, Step, escape, is_other_data},
    observation::{Observation, RequestLog},
    ops::tools,
    outcome::{
        Comparison, Difference, DifferenceKind, Highlight, Outcome, Run, Screenshot, Status, StepResult, listed, tally,
    },
    plan::{Plan, PlanContext, explain_problems},
    player::{Progress, Replay},
    steps::step_tools,
};
