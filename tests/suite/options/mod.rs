//! Every local option, through the built binary, judged by its effect.

mod additions;
mod browser;
mod logins;
mod network;
mod pages;
mod refusals;
mod safety;

use engines::EngineKind;
use serde_json::{Value, json};

use crate::support::{Agent, Home, Site, eventually, on_engine, on_every_engine};
