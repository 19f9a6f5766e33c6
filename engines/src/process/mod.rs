//! Finding browsers, and owning their processes and temporary files.

mod advice;
mod child;
pub mod display;
mod find;
mod folder;
mod fonts;
mod group;
mod package;
#[cfg_attr(not(unix), path = "windows.rs")]
#[cfg_attr(unix, path = "unix.rs")]
mod platform;
#[cfg(target_os = "linux")]
mod port;
mod profile;
mod reach;
mod snap;
mod utility;
mod version;

pub use child::Process;
pub use find::{find_browser, find_program};
pub use folder::TempFolder;
pub use group::ProcessGroup;
#[cfg(unix)]
pub use platform::Watchdog;
pub use platform::is_root;
pub use profile::{describe_process, profile_holder, profile_owner};
pub use reach::Reach;
pub use utility::Utility;
pub use version::browser_version;
