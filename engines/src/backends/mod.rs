//! One implementation of the traits for each protocol.

pub mod bidi;
pub mod cdp;
mod w3c;
pub mod webdriver;
pub mod webkit;
