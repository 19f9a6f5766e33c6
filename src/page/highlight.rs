//! Marks elements for a person who watches. `injected/highlight.js` draws the marks.

use serde_json::json;

use super::{Element, Tab, Target, script_rpc::unless_frame_lost};
use crate::Result;

impl Tab {
    /// Scrolls to the element and marks it. Returns what it is.
    pub async fn highlight(&self, target: &Target) -> Result<String> {
        let mark = |element: Element| async move {
            let what = self.reveal(&element).await?;
            self.ask_about::<()>(&element, "addHighlight", json!({})).await.map(|()| what)
        };
        self.when_ready("highlight", target, mark).await
    }

    /// Removes the target's mark, or those of every frame. Returns how many there were.
    pub async fn remove_highlights(&self, target: Option<&Target>) -> Result<usize> {
        let remove = |scope: Option<Element>| async move {
            if let Some(element) = scope {
                return self.ask_about(&element, "removeHighlights", json!({})).await;
            }
            let mut count = 0;
            for frame in self.page.frames() {
                let removed = self.ask::<usize>(&frame.id, "removeHighlights", json!({})).await;
                count += if frame.parent.is_none() { removed? } else { unless_frame_lost(removed)?.unwrap_or(0) };
            }
            Ok(count)
        };
        self.on_scope("find", target, remove).await
    }
}
