//! The contract of the `engines` crate: every primitive and every event, on every engine.
//!
//! A browser takes seconds to start, so each test checks a whole topic.

mod chromium;
mod contexts;
mod dialogs;
mod drivers;
mod files;
mod frames;
pub mod harness;
mod input;
mod lifetime;
mod navigation;
mod network;
mod popups;
mod quirks;
mod screen;
mod scripts;
