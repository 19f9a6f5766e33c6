//! A person's input during a hand-off. They see the page, so nothing is waited for, checked or read back.

use engines::{FrameId, Input, Point, PointerTarget, Size};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Chord, Tab,
    keys::key_for,
    script_rpc::{Element, unless_frame_lost},
};
use crate::error::Result;

/// A page can embed itself.
const DEEPEST_FRAME: usize = 10;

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
struct Look {
    point: Point,
    /// The handle of a frame's element, and the place within it.
    frame: Option<(u64, Point)>,
    drop_down: Option<HeldDropDown>,
}

#[derive(Deserialize)]
struct HeldDropDown {
    handle: u64,
    choices: Vec<Choice>,
}

impl Tab {
    /// `share` goes from 0 to 1 across the viewport.
    pub async fn look_at(&self, share: Point) -> Result<(PointerTarget, Option<DropDown>)> {
        let mut frame = self.page.main_frame();
        let mut look: Look = self.ask(&frame, "whatIsAt", json!({ "point": share, "asShare": true })).await?;
        let in_page = look.point;
        for _ in 0..DEEPEST_FRAME {
            let Some((handle, point)) = look.frame else { break };
            let Some(child) = unless_frame_lost(self.frame_inside(&frame, handle).await)?.flatten() else { break };
            let inner = self.ask(&child, "whatIsAt", json!({ "point": point, "asShare": false })).await;
            let Some(inner) = unless_frame_lost(inner)? else { break };
            (frame, look) = (child, inner);
        }
        let hold = |held: HeldDropDown| DropDown { element: Element::held(&frame, held.handle), choices: held.choices };
        let drop_down = look.drop_down.map(hold);
        Ok((PointerTarget { in_page, frame, in_frame: look.point }, drop_down))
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
            self.send(&frame, &Chord::of(key_for(c)).press()).await?;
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
