//! What WebDriver BiDi and classic WebDriver have in common.

pub mod actions;
mod remote_endpoint;

pub use self::remote_endpoint::RemoteEndpoint;

/// Firefox refuses a script with these words in a page of its own, such as its settings. It says the same of a document
/// that has just left its process, since it closed, crashed or was replaced.
pub const OUTSIDE_WEB_PROCESS: &str = "not supported for parent process browsing contexts";
