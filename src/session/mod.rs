//! Named sessions: each an isolated browser context with its tabs, logs, downloads and saved login state.

mod attached;
mod bypass;
mod context;
mod controls;
mod cookie_saver;
pub(crate) mod dev;
mod disk;
mod download_guard;
mod downloads;
mod events;
mod journal;
mod local_files;
mod pool;
mod privacy;
mod recording;
mod registry;
#[expect(clippy::module_inception, reason = "the folder is named after its main type")]
mod session;
mod stage;
mod tabs;
mod user_dir;
mod view;

pub(crate) use self::{
    controls::Controls,
    disk::Disk,
    pool::Tenant,
    privacy::{Privacy, is_served},
    recording::Recorded,
    registry::Sessions,
    session::Session,
    stage::Stage,
    user_dir::{Folder, Saved, UserDir},
    view::{PageView, Report, Show},
};
