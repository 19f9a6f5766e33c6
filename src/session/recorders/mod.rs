//! The video and the performance profile of a session, which record in the background until they are stopped.

pub mod profile;
mod task;
pub mod video;

pub use self::task::{Finished, Recorder};

/// Dropping one discards what it recorded.
#[derive(Default)]
pub struct Recorders {
    pub video: Option<Recorder<video::Video>>,
    pub profile: Option<Recorder<engines::Profile>>,
}
