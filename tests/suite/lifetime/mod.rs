//! The server from its start to its end, and what goes wrong in between.

mod ending;
mod failures;
mod starting;

use engines::EngineKind;
use serde_json::json;

use crate::support::{Agent, Home, Site, on_every_engine};
