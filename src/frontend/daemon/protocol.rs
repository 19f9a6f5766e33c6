//! What a command and the daemon say to each other, as lines of JSON. The daemon greets, the command sends one request,
//! and the daemon answers it. A command that hangs up cancels its call.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::{
    caller::Timeouts,
    config::{SnapshotMode, daemon::FixedOptions},
    tools::Arguments,
};

/// Holds a [`Start`]. Other users can't read a process's variables, as they can its arguments.
pub const START_VARIABLE: &str = "_BROWSER_MCP_DAEMON";

#[derive(Deserialize, Serialize)]
pub struct Start {
    pub binary: String,
    pub args: Vec<OsString>,
    pub project: OsString,
}

/// A daemon of any version has to be understood as far as `binary`, and has to understand [`Request::Stop`].
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Greeting {
    /// Tells one build of the program from another.
    pub binary: String,
    pub pid: u32,
    pub options: FixedOptions,
    pub sessions: Vec<OpenSession>,
    /// No session is open, and no other command is connected.
    pub is_unused: bool,
}

#[derive(Deserialize, Serialize)]
pub struct OpenSession {
    pub name: String,
    pub browser: String,
    /// Their URLs.
    pub tabs: Vec<String>,
}

#[derive(Deserialize, Serialize)]
pub enum Request {
    Call(Box<CallRequest>),
    /// The answer says what was saved or lost. The connection ends when the daemon has.
    Stop,
    /// The daemon only hangs up if another command has come since the greeting.
    StopIfUnused,
}

#[derive(Deserialize, Serialize)]
pub struct CallRequest {
    pub tool: String,
    pub arguments: Arguments,
    pub working_folder: OsString,
    pub temp_folder: OsString,
    pub browser: Option<String>,
    pub json: bool,
    pub reply_limit: usize,
    pub timeouts: Timeouts,
    pub snapshot_mode: SnapshotMode,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Answer {
    pub text: String,
    pub failed: bool,
    /// The arguments were at fault.
    pub was_invalid: bool,
    /// The engine of the session, if the call has opened it.
    pub opened: Option<String>,
}

pub fn line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("a message has only text for keys");
    line.push(b'\n');
    line
}
