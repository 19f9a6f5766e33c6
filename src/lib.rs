//! An MCP server that lets AI agents use stock Chromium, Firefox and WebKit.

mod caller;
mod charset;
pub mod config;
pub mod egress;
mod error;
pub mod file_access;
mod flow;
pub mod frontend;
mod hint;
mod human;
mod json_file;
pub mod log;
mod nearest;
mod page;
mod private_file;
pub mod session;
pub mod storage_state;
pub mod temp_files;
mod text;
mod timeouts;
mod tools;
mod web;

pub use json_file::FileError;
pub(crate) use {
    error::{Error, ErrorKind, Result, fail, invalid},
    hint::Hint,
};

/// Runs work that blocks on files or the CPU, which would hold up every call.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.expect("blocking work does not panic")
}

/// Settings for a property test that tries the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
