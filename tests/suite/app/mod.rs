//! Kinds of fault that were met in real applications.

mod cells;
mod claims;
mod presses;
mod rows;
mod saved_login;
