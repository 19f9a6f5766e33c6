//! The ways in. Each parses a request, makes a `Caller`, and words the result.

pub mod check;
pub mod doctor;
pub mod http;
pub mod mcp;
