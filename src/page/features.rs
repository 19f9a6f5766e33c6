//! Web APIs that every current browser has, but that some builds leave out, as WebKitGTK does.

use engines::{InitScript, World};
use serde_json::json;

use super::Tab;
use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Feature {
    pub name: &'static str,
    /// What pages look for. The first is a global.
    paths: &'static [&'static str],
}

const FEATURES: [Feature; 3] = [
    Feature { name: "WebAuthn", paths: &["PublicKeyCredential", "Navigator.prototype.credentials"] },
    Feature { name: "WebRTC", paths: &["RTCPeerConnection", "webkitRTCPeerConnection"] },
    Feature { name: "Web Push", paths: &["PushManager", "ServiceWorkerRegistration?.prototype.pushManager"] },
];

/// Makes a browser look like a build that lacks them.
pub fn script_that_hides(features: &[Feature]) -> Option<InitScript> {
    let source: String = features.iter().flat_map(|it| it.paths).map(|path| format!("delete window.{path};")).collect();
    (!source.is_empty()).then_some(InitScript { world: World::Page, source })
}

impl Tab {
    pub async fn missing_features(&self) -> Result<Vec<Feature>> {
        let names = json!({ "names": FEATURES.map(|feature| feature.paths[0]) });
        let present: Vec<bool> = self.ask(&self.page.main_frame(), "hasGlobals", names).await?;
        Ok(FEATURES.into_iter().zip(present).filter_map(|(feature, is_there)| (!is_there).then_some(feature)).collect())
    }
}
