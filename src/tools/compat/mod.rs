//! Other servers' spellings of our operations.

pub mod agent_browser;
