//! Named sessions: each an isolated browser context with its tabs, logs, downloads and saved login state.

mod browsers;
mod downloads;
mod journal;
pub mod login;
mod one;
mod registry;
mod tabs;
mod view;
mod window;

pub(crate) use self::{
    one::Session,
    registry::Sessions,
    view::{PageView, Report, Show},
};
