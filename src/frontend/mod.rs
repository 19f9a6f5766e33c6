//! The ways in. Each parses a request, makes a `Caller`, and words the result.

mod caller;
mod catalog;
pub mod check;
pub mod cli;
#[cfg(unix)]
mod daemon;
pub mod doctor;
pub mod http;
pub mod mcp;
pub(crate) mod wording;

pub(crate) use caller::configured_caller;
