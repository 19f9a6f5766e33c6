//! Named sessions: each an isolated browser context with its tabs, logs, downloads and saved login state.

mod attached;
mod bypass;
mod context;
mod cookie_saver;
pub(crate) mod dev;
mod disk;
mod download_guard;
mod downloads;
mod events;
mod handle;
mod local_files;
mod logs;
mod pool;
mod privacy;
mod recording;
mod registry;
mod replay;
#[expect(clippy::module_inception, reason = "the folder is named after its main type")]
mod session;
mod tabs;
mod user_dir;
mod view;

pub(crate) use self::{
    disk::Disk,
    handle::ContextHandle,
    pool::Tenant,
    privacy::{Privacy, is_served},
    recording::Recorded,
    registry::Sessions,
    replay::ReplaySessions,
    session::Session,
    user_dir::{Folder, Saved, UserDir},
    view::{PageView, Report, Show},
};
