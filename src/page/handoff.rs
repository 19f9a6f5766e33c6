//! A person's input during a hand-off. They see the page, so nothing is waited for, checked or read back.

use engines::{FrameId, Input, Point, PointerTarget, Size};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Chord, Element, Tab, keys::key_for, read::DEEPEST_FRAME, script_rpc::unless_frame_lost};
use crate::Result;

/// A `select` whose list a press would open.
pub struct DropDown {
    element: Element,
    pub choices: Vec<Choice>,
}

#[derive(Serialize, Deserialize)]
pub struct Choice {
    index: u32,
    label: String,
    chosen: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HitTest {
    point: Point,
    /// The handle of a frame's element, and the place within it.
    frame: Option<(u64, Point)>,
    /// The handle of a `select`, and what it offers.
    drop_down: Option<(u64, Vec<Choice>)>,
}

impl Tab {
    /// `fraction` goes from 0 to 1 across the viewport.
    pub async fn hit_test(&self, fraction: Point) -> Result<(PointerTarget, Option<DropDown>)> {
        let mut frame = self.page.main_frame();
        let mut hit: HitTest = self.ask(&frame, "whatIsAt", json!({ "point": fraction, "isFraction": true })).await?;
        let in_page = hit.point;
        for _ in 0..DEEPEST_FRAME {
            let Some((handle, point)) = hit.frame else { break };
            let Some(child) = unless_frame_lost(self.frame_inside(&frame, handle).await)?.flatten() else { break };
            let inner = self.ask(&child, "whatIsAt", json!({ "point": point, "isFraction": false })).await;
            let Some(inner) = unless_frame_lost(inner)? else { break };
            (frame, hit) = (child, inner);
        }
        let drop_down =
            hit.drop_down.map(|(handle, choices)| DropDown { element: Element::held(&frame, handle), choices });
        Ok((PointerTarget { in_page, frame, in_frame: hit.point }, drop_down))
    }

    pub async fn pass_pointer(&self, frame: &FrameId, steps: &[Input]) -> Result<()> {
        if steps.iter().any(|step| matches!(step, Input::Down { .. })) {
            self.begin();
        }
        self.send(frame, steps).await
    }

    pub async fn pass_chord(&self, chord: &Chord) -> Result<()> {
        self.send(&self.focused_frame().await?, &chord.press()).await
    }

    /// Key by key, since login pages listen to keys.
    pub async fn pass_typing(&self, text: &str) -> Result<()> {
        let frame = self.focused_frame().await?;
        // Each key has a deadline of its own, or a slow page would lose the end of a long text.
        for c in text.chars() {
            self.tap(&frame, key_for(c)).await?;
        }
        Ok(())
    }

    pub async fn pass_paste(&self, text: &str) -> Result<()> {
        self.insert(&self.focused_frame().await?, &text.replace("\r\n", "\n")).await
    }

    pub async fn pass_choice(&self, drop_down: &DropDown, index: u32) -> Result<()> {
        self.begin();
        self.change(&drop_down.element, json!({ "indexes": [index] })).await
    }

    pub async fn viewport_size(&self) -> Result<Size> {
        let main = self.page.main_frame();
        let (width, height) = self.on_document(|| self.ask(&main, "viewportSize", json!({}))).await?;
        Ok(Size { width, height })
    }
}
