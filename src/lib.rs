//! An MCP server that lets AI agents use stock Chromium, Firefox and WebKit.

pub mod check;
pub mod config;
pub mod doctor;
pub mod egress;
mod flow;
mod human;
mod json_file;
pub mod mcp;
mod page;
mod private_file;
pub mod remote;
pub mod session;
mod tools;
mod web;

pub use json_file::FileError;

/// Settings for a property test that tries the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
