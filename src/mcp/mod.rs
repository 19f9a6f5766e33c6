//! The MCP server.

mod handler;
mod stdio;

pub use stdio::serve_stdio;
