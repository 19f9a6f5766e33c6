//! What the back ends share.

pub mod attach;
pub mod browser_set;
pub mod navigation;
pub mod remote_object;
pub mod request_bodies;
pub mod screencast;
pub mod sync;
pub mod tracker;
pub mod upload;
