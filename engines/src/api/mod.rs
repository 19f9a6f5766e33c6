//! The traits, events, options and errors that the crate offers.

pub mod deadline;
pub mod emulation;
pub mod error;
pub mod event;
pub mod id;
pub mod input;
pub mod kind;
pub mod network;
pub mod options;
pub mod traits;
