//! Named sessions: each an isolated browser context with its tabs, logs, downloads and saved login state.

mod attached;
mod browsers;
mod bypass;
mod controls;
mod cookie_saver;
pub(crate) mod dev;
mod disk;
mod download_guard;
mod downloads;
mod events;
mod home;
mod journal;
mod local_files;
mod one;
mod privacy;
mod recording;
mod registry;
mod stage;
mod tabs;
mod view;
mod window;

pub(crate) use self::{
    browsers::Tenancy,
    controls::Controls,
    disk::Disk,
    home::{Folder, Home, Saved},
    one::Session,
    privacy::{Privacy, is_served},
    recording::Recorded,
    registry::{Sessions, Viewer},
    stage::{NEEDS_BROWSER, Stage},
    view::{PageView, Report, Show},
};
