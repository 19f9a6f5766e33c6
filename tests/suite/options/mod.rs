//! Every local option, through the built binary, judged by its effect.

mod browser;
mod logins;
mod network;
mod pages;
mod refusals;

use engines::EngineKind;
use serde_json::{Value, json};

use crate::support::{Agent, Home, Site, eventually, on_engine, on_every_engine};
