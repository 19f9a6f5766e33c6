//! One implementation of the traits for each protocol.

pub mod bidi;
pub mod cdp;
#[cfg(feature = "fake")]
pub mod fake;
mod w3c;
pub mod webdriver;
pub mod webkit;
