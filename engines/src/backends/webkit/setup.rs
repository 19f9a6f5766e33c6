//! Turns on, in a page's process, what the back end needs of the inspector.

use serde_json::json;

use super::{
    emulation, pairing,
    protocol::NOTHING,
    script,
    state::{Role, WebKitPage},
    wire,
};
use crate::{
    Deadline, Error, Result,
    core::{Frames, lock},
    timeouts,
    transport::{Channel, Ignored},
};

impl WebKitPage {
    pub async fn prepare(self: std::sync::Arc<Self>) {
        let deadline = Deadline::after(timeouts::page_setup());
        let prepared = async {
            tokio::try_join!(self.attach(deadline), pairing::pair(&self, deadline))?;
            loop {
                match pairing::retry_after_crashes(|| self.place_window(deadline)).await {
                    // A popup has moved to another process.
                    Err(Error::DocumentGone) => {}
                    placed => return placed,
                }
            }
        };
        let prepared = prepared.await;
        self.status.send_modify(|status| status.prepared = Some(prepared));
    }

    async fn attach(&self, deadline: Deadline) -> Result<()> {
        if self.role != Role::Popup {
            // Otherwise the blank page might be reported as a navigation.
            let loaded = || async {
                let handle = self.handle(deadline).await?;
                let params = json!({"browsingContextHandle": handle, "pageLoadStrategy": "Normal"});
                self.automation.run("Automation.waitForNavigationToComplete", params, deadline).await
            };
            pairing::retry_after_crashes(loaded).await?;
            self.browser.send(wire::attach(self.address));
        }
        self.inspectable(deadline).await?;
        if self.role != Role::Helper {
            let build = || script::bootstrap(self, &self.browser.options.init_scripts, deadline);
            self.browser.bootstrap.get_or_try_init(build).await?;
        }
        self.command_targets("Target.setPauseOnStart", json!({"pauseOnStart": true}));
        self.catch_up_with_target();
        self.round_trip(deadline).await
    }

    /// For a target that has run without us.
    pub fn catch_up_with_target(&self) {
        self.set_up_target(&self.inspector, || {
            let this = self.this.clone();
            self.inspector.send_then("Page.getResourceTree", json!({}), move |tree: Result<Frames>| {
                if let (Some(page), Ok(tree)) = (this.upgrade(), tree) {
                    page.on_first_tree(tree.frame_tree);
                }
            });
        });
        if self.role == Role::Popup {
            self.find_early_requests();
        }
        self.restore_interception();
        let this = self.this.clone();
        self.inspector.send_then(NOTHING, json!({"objectGroup": "none"}), move |done: Result<Ignored>| {
            this.upgrade().filter(|_| done.is_ok()).inspect(|page| page.bootstrap_existing_documents());
        });
    }

    /// `read_frames` comes at the point after which every change to the frames is an event.
    pub fn set_up_target(&self, target: &Channel, read_frames: impl FnOnce()) {
        target.post("Page.setBootstrapScript", json!({"source": self.bootstrap_source()}));
        target.post("Page.enable", json!({}));
        read_frames();
        target.post("Network.enable", json!({}));
        self.restore_emulation(target);
        target.post("Runtime.enable", json!({}));
        target.post("Console.enable", json!({}));
    }

    pub fn restore_interception(&self) {
        let rules = self.rules_for_forms(None);
        rules.iter().for_each(|rule| self.inspector.post("Network.addInterception", rule));
        if !rules.is_empty() || self.interceptor().is_some() || lock(&self.browser.file_filter).is_some() {
            drop(self.switch_interception());
        }
    }

    pub fn restore_emulation(&self, target: &Channel) {
        let scheme = self.browser.color_scheme.map(|scheme| emulation::color_scheme(Some(scheme)));
        drop(target.send_all(scheme.into_iter().chain(self.emulation_since(&Default::default()))));
    }
}
