//! What the back ends share.

pub mod attach;
mod browser_set;
pub mod extension;
mod history;
mod http_auth;
mod inspector;
pub mod json;
mod navigation;
mod request_bodies;
pub mod screencast;
mod sync;
mod tracker;
pub mod upload;

pub use browser_set::BrowserSet;
pub use history::skip_dead_entries;
pub use http_auth::HttpAuth;
pub use inspector::{Body, FrameTree, Frames, LoadingEnded, Property, RemoteObject, Target, WireFrame};
pub use navigation::{Document, Ending, Navigation, NavigationId, Output, Report, Stage, outcome};
pub use request_bodies::RequestBodies;
pub use sync::lock;
pub(crate) use tracker::tracker_methods;
pub use tracker::{NavigationWatch, PageTracker, Watch};
