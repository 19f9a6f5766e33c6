//! Kinds of fault that were met in real applications.

mod aria;
mod big_pages;
mod brevity;
mod cells;
mod claims;
mod editors;
mod finding;
mod folder_input;
mod frame_history;
mod gestures;
mod loading;
mod long_start;
pub mod media;

mod presses;
mod reading;
mod repeats;
mod repost;
mod rows;
mod saved_login;
mod sight;
mod values;
mod waiting;
