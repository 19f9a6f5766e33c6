//! The MCP server.

mod handler;
mod lines;
mod orphan;
mod roots;
mod stdio;

pub use stdio::serve_stdio;
pub(crate) use {
    handler::{Client, Handler},
    stdio::stop_signal,
};
