//! WebKit doesn't pause a new window, whose scripts may so send requests before the inspector or any init script is
//! there. The list of the page's resources still has them, and their answers come as events.

use serde::Deserialize;
use serde_json::json;

use super::{page_state::EarlyRequest, state::WebKitPage};
use crate::{
    PageEvent, ResourceKind, Result,
    core::{LoadingEnded, lock},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    frame_tree: Resources,
}

#[derive(Deserialize)]
struct Resources {
    resources: Vec<Resource>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Resource {
    url: String,
    #[serde(rename = "type")]
    kind: String,
    /// Empty until the response has come.
    mime_type: String,
    #[serde(default)]
    failed: bool,
    #[serde(default)]
    canceled: bool,
}

impl Resource {
    fn awaits_answer(&self) -> bool {
        ResourceKind::named(&self.kind) == ResourceKind::Fetch
            && self.mime_type.is_empty()
            && !self.failed
            && !self.canceled
    }
}

impl WebKitPage {
    /// Call it once the network's events are on.
    pub fn find_early_requests(&self) {
        let this = self.this.clone();
        self.inspector.send_then("Page.getResourceTree", json!({}), move |listing: Result<Listing>| {
            let (Some(page), Ok(listing)) = (this.upgrade(), listing) else { return };
            let mut requests = lock(&page.requests);
            let is_seen = |url: &str| requests.running.values().any(|running| running.url == url);
            let early = listing.frame_tree.resources.into_iter().filter(|it| it.awaits_answer() && !is_seen(&it.url));
            let early: Vec<_> = early.map(|it| EarlyRequest { url: it.url, id: None }).collect();
            if !early.is_empty() {
                requests.early = early;
                drop(requests);
                page.report_early_requests();
            }
        });
    }

    /// The inspector calls an XHR that it did not see begin `Other`, and a redirect changes the URL.
    pub fn on_early_response(&self, id: &str, url: &str, kind: ResourceKind) {
        let mut requests = lock(&self.requests);
        if !requests.running.contains_key(id) && matches!(kind, ResourceKind::Fetch | ResourceKind::Other) {
            let unanswered = requests.early.iter_mut().filter(|early| early.id.is_none());
            if let Some(early) = unanswered.min_by_key(|early| early.url != url) {
                early.id = Some(id.into());
            }
        }
    }

    /// For a request whose start went unseen. One that fails unanswered has nothing to tell it by.
    pub fn on_early_end(&self, ended: &LoadingEnded) {
        let mut requests = lock(&self.requests);
        let with_id = |id: Option<&String>| requests.early.iter().position(|early| early.id.as_ref() == id);
        let index = with_id(Some(&ended.request_id)).or_else(|| with_id(None).filter(|_| ended.error_text.is_some()));
        if let Some(index) = index {
            requests.early.remove(index);
            drop(requests);
            self.report_early_requests();
        }
    }

    fn report_early_requests(&self) {
        let urls = lock(&self.requests).early.iter().map(|early| early.url.clone()).collect();
        self.tracker.emit(PageEvent::EarlyRequests(urls));
    }
}
