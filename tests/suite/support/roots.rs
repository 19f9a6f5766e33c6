//! The side of an MCP client that tells a server which folders it works in.
#![expect(deprecated, reason = "MCP has deprecated roots, but has nothing in their place")]

use std::{path::PathBuf, sync::Mutex};

use rmcp::{
    ClientHandler, ErrorData, Peer, RoleClient,
    model::{ClientConfig, ListRootsResult, Root, RootsCapabilities},
    service::RequestContext,
};
use url::Url;

pub struct Roots(Mutex<Option<Vec<PathBuf>>>);

impl Roots {
    pub fn new(folders: Option<Vec<PathBuf>>) -> Self {
        Self(Mutex::new(folders))
    }

    pub async fn change(&self, folders: Vec<PathBuf>, server: &Peer<RoleClient>) {
        *self.0.lock().unwrap() = Some(folders);
        server.notify_roots_list_changed().await.unwrap();
    }
}

impl ClientHandler for Roots {
    fn get_info(&self) -> ClientConfig {
        let (mut config, mut offer) = (ClientConfig::default(), RootsCapabilities::default());
        offer.list_changed = Some(true);
        config.capabilities.roots = self.0.lock().unwrap().is_some().then_some(offer);
        config
    }

    async fn list_roots(&self, _: RequestContext<RoleClient>) -> Result<ListRootsResult, ErrorData> {
        let folders = self.0.lock().unwrap().clone().unwrap_or_default();
        Ok(ListRootsResult::new(folders.iter().map(|folder| Root::new(Url::from_file_path(folder).unwrap())).collect()))
    }
}
