//! Flows at work: recording a session's steps, checking a flow against the tools, and replaying it on each engine.

mod compare;
mod flow;
mod plan;
mod player;
mod recorder;
mod replay;
#[cfg(test)]
mod schema;

pub(super) use self::{
    compare::Compare,
    flow::{FlowAction, is_flow},
    recorder::Note,
};
pub use self::{
    plan::{Plan, Setting, explain_problems},
    replay::{Progress, Replay},
};
