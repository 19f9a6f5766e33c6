//! Turns refs into selectors that another run can use. `injected/stable-selector.js` proposes them.

use serde_json::json;

use super::{Tab, Target};
use crate::Result;

/// A selector that is unique in its own frame may match in another too, so a page with frames needs spares.
const SPARES: usize = 6;

impl Tab {
    /// A selector that means only the target's element now. `None` if the page has no such selector.
    pub async fn stable_selector(&self, target: &Target) -> Result<Option<String>> {
        let element = self.locate(target).await?;
        let has_frames = self.page.frames().len() > 1;
        let most = if has_frames { SPARES } else { 1 };
        for selector in self.ask_about::<Vec<String>>(&element, "stableSelectors", json!({ "most": most })).await? {
            // The parser would take a tag such as `e1` for a ref, and refuses what is too long.
            let Some(parsed) = Target::from_selector(&selector).ok().filter(|parsed| !parsed.is_ref()) else {
                continue;
            };
            let is_alone = |found: super::locate::Matches| found.count == 1 && found.elements[0].frame == element.frame;
            if !has_frames || is_alone(self.matches(&parsed).await?) {
                return Ok(Some(selector));
            }
        }
        Ok(None)
    }

    /// Whether the last text went into a password field. `None` once it has been asked.
    pub fn take_typed_secret(&self) -> Option<bool> {
        self.action.lock().unwrap().typed_secret.take()
    }

    /// Whether a key that is pressed now, on the target if there is one, would go into a password field.
    pub async fn keys_are_secret(&self, target: Option<&Target>) -> Result<bool> {
        let focused = Target::from_selector("input:focus")?;
        Ok(self.info_now(target.unwrap_or(&focused)).await?.is_some_and(|info| info.secret))
    }
}
