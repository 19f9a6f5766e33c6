//! The one navigation model. Back ends translate their browser's events into [`Report`]s, and nothing else changes a
//! page's frames or navigations.

mod machine;
pub mod outcome;
#[cfg(test)]
mod tests;

pub use machine::{Document, Ending, Navigation, NavigationId, Navigations, Output, Report, Stage};
