//! What a browser needs that a WebDriver endpoint runs, perhaps on another machine.

use std::path::Path;

use async_trait::async_trait;

use crate::{EngineKind, Result};

#[async_trait]
pub trait RemoteEndpoint: Send + Sync {
    fn kind(&self) -> EngineKind;
    /// Asks the endpoint what became of the session. `None` where it finds no fault.
    async fn why_lost(&self) -> Option<String>;
    /// The endpoint has chosen the folder for downloads.
    fn keeps_downloads(&self) -> bool;
    async fn fetch_download(&self, name: &str, destination: &Path) -> Result<()>;
    /// Frees the names of the downloads so far.
    async fn clear_downloads(&self);
}
