//! What WebDriver BiDi and classic WebDriver have in common.

pub mod actions;
mod faraway;

pub use self::faraway::Faraway;
use crate::Error;

/// Whether a command was refused with this error code, such as `no such alert`.
pub fn has_code(error: &Error, code: &str) -> bool {
    matches!(error, Error::Protocol { message, .. } if message.starts_with(code))
}
