//! The traits, events, options and errors that the crate offers.

pub mod context_options;
pub mod credentials;
pub mod deadline;
pub mod emulation;
pub mod error;
pub mod event;
pub mod id;
pub mod input;
pub mod kind;
pub mod launch_options;
pub mod network;
pub mod profiler;
pub mod traits;
