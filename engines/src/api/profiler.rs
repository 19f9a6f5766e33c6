//! Performance profiles.

use async_trait::async_trait;
use serde_json::value::RawValue;

use crate::{Deadline, Result};

/// Records what a page's processes spend their time on.
#[async_trait]
pub trait Profiler: Send + Sync {
    /// False if the browser is recording already, for any page: it has one profiler.
    async fn start(&self, deadline: Deadline) -> Result<bool>;
    /// Ends what [`Self::start`] began. The recording is lost if the page has closed.
    async fn stop(&self, deadline: Deadline) -> Result<Profile>;
}

/// What a [`Profiler`] recorded. It holds nothing of the pages of other contexts.
pub struct Profile {
    /// In Chromium's Trace Event Format.
    pub events: Vec<Box<RawValue>>,
    /// The browser's buffer filled up, so the later events are missing.
    pub is_truncated: bool,
}
