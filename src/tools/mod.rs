//! The tools: arguments in, reply out. What they do to a browser is in `session` and `page`.

mod agent_browser;
mod allowance;
mod arguments;
mod batch;
mod capture;
mod catalog;
mod dev;
mod flows;
mod human;
mod input;
mod logs;
mod navigation;
mod reading;
mod reply;
mod saving;
mod schema;
mod secret_guard;
mod standard;
mod tabs;
mod tool;
mod upload;
mod waiting;

pub use allowance::Allowance;
pub use catalog::Catalog;
pub use flows::{Plan, Progress, Replay, Setting, explain_problems};
pub use reply::Reply;
pub use tool::{Effect, Tool};
