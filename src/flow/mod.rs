//! Flows: their format, their export from a session, their replay on each engine, and the comparison of what those saw.

mod baseline;
mod compare;
mod export;
mod format;
mod layout;
mod observation;
mod ops;
mod outcome;
mod pixels;
mod plan;
mod player;
mod replay;
mod run_id;
#[cfg(test)]
mod schema;
mod steps;
mod unique;

pub use self::{
    baseline::{Baseline, Section},
    format::{Flow, FlowFile, Locate, Masks, Problem, Step, escape, is_other_data, shown_path},
    observation::{Observation, RequestLog},
    ops::tools,
    outcome::{
        Comparison, Difference, DifferenceKind, Highlight, Outcome, Run, Screenshot, Status, StepResult, listed, tally,
    },
    plan::{Plan, PlanContext, explain_problems},
    player::{Mode, Progress, Replay, Start},
    replay::Replayed,
    run_id::RunIds,
    steps::{INCLUDE, step_tools},
};
