//! An engine in memory, for tests that need no browser. It is also the smallest example of a back end.
//!
//! Put a [`Fake`] in [`crate::LaunchOptions::fake`], and keep a clone to steer it with.

mod control;
mod engine;
mod page;

pub use control::{Fake, Hold, Live};
