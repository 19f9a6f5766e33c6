//! The server from its start to its end, and what goes wrong in between.

mod clients;
mod crashes;
mod disks;
mod ending;
mod failures;
mod floods;
mod leftovers;
mod ports;
mod setup;
mod starting;
mod time_limits;
mod ubuntu;

use engines::EngineKind;
use serde_json::json;

use crate::support::{Agent, Home, Site, on_every_engine};
