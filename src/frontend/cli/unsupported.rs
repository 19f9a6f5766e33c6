//! Stands in for `run.rs` where there are no Unix sockets.

use std::{ffi::OsString, process::ExitCode};

use super::output::{Exit, Output};
use crate::{config::Config, tools::Tool};

pub fn daemon() -> ExitCode {
    Output { json: false }.error(Exit::Failed, "the browser commands need Linux or macOS; here, use the MCP server")
}

pub fn call(tool: &Tool, args: Vec<OsString>) -> ExitCode {
    super::commands::read(tool, args).map_or_else(|error| error.report(), |_| daemon())
}

pub fn list_sessions(_: &Config) -> ExitCode {
    daemon()
}

pub fn stop(_: &Config) -> ExitCode {
    daemon()
}
