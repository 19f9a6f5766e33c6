//! The mouse at coordinates, for what has no elements: canvases and maps.

use engines::{Button, Input, Point, PointerTarget};
use serde::Deserialize;
use serde_json::json;

use super::{Tab, script_rpc::unless_frame_lost, settle::Paint};
use crate::{Result, fail};

/// Pages follow a drag move by move.
const MOVES_OF_A_DRAG: u32 = 5;

#[derive(Clone, Copy)]
pub enum Gesture {
    Move,
    Down(Button),
    Up,
    Click { button: Button, double: bool },
    Wheel { dx: f64, dy: f64 },
}

#[derive(Deserialize)]
struct Found {
    what: String,
    /// The frame there, and the point within it.
    frame: Option<(u64, Point)>,
}

impl Tab {
    /// Without a point, where the last gesture left the mouse.
    pub async fn gesture(&self, gesture: Gesture, point: Option<Point>) -> Result<String> {
        let (last, held) = {
            let action = self.action.lock().unwrap();
            (action.mouse, action.button_held)
        };
        let Some(point) = point.or(last) else { fail!("Give `x` and `y`: the mouse has no place in this tab yet.") };
        let (verb, presses, held_after) = match (gesture, held) {
            (Gesture::Down(_) | Gesture::Click { .. }, Some(_)) => {
                fail!("A button is down already. Release it with the action up.")
            }
            (Gesture::Up, None) => fail!("No button is down. Press one with the action down."),
            (Gesture::Move, _) => ("Moved the mouse to", Vec::new(), held),
            (Gesture::Wheel { dx, dy }, _) => ("Turned the wheel at", vec![Input::Wheel { dx, dy }], held),
            (Gesture::Down(button), None) => {
                ("Pressed the button at", vec![Input::Down { button, clicks: 1 }], Some(button))
            }
            (Gesture::Up, Some(button)) => ("Released the button at", vec![Input::Up { button, clicks: 1 }], None),
            (Gesture::Click { button, double }, None) => {
                let click = |clicks| [Input::Down { button, clicks }, Input::Up { button, clicks }];
                let verb = if double { "Double-clicked at" } else { "Clicked at" };
                (verb, (1..=1 + u8::from(double)).flat_map(click).collect(), None)
            }
        };
        let (spot, what) = self.on_document(|| self.spot_at(point)).await?;
        let summary = format!("{verb} ({}, {}), over {what}.", point.x, point.y);
        let mut steps = Vec::new();
        if let Some(from) = last.filter(|last| held.is_some() && *last != point) {
            for part in (1..MOVES_OF_A_DRAG).map(|count| f64::from(count) / f64::from(MOVES_OF_A_DRAG)) {
                let between = |from: f64, to: f64| (from + (to - from) * part).round();
                let point = Point { x: between(from.x, point.x), y: between(from.y, point.y) };
                steps.push(Input::Move(self.spot_at(point).await?.0));
            }
        }
        // The page has had the move already, where the mouse stays in place with a button down.
        steps.extend((held.is_none() || last != Some(point)).then(|| Input::Move(spot.clone())));
        steps.extend(presses);

        self.begin();
        self.commit_whole(&summary);
        {
            let mut action = self.action.lock().unwrap();
            (action.mouse, action.button_held) = (Some(point), held_after);
        }
        self.send(&spot.frame, &steps).await?;
        if matches!(gesture, Gesture::Wheel { .. }) {
            // A wheel scrolls with the next frame, and its handlers run with the one after.
            unless_frame_lost(self.next_paint(&spot.frame).await)?;
        }
        self.settle_after(Paint::Await).await?;
        Ok(summary)
    }

    /// Also says what lies there.
    async fn spot_at(&self, in_page: Point) -> Result<(PointerTarget, String)> {
        let mut spot = PointerTarget { in_page, frame: self.page.main_frame(), in_frame: in_page };
        let mut found: Found = self.ask(&spot.frame, "lookAtPoint", json!({ "point": in_page })).await?;
        while let Some((owner, point)) = found.frame
            && let Some(frame) = self.frame_inside(&spot.frame, owner).await?
            // On its border, or where it does not answer, the frame itself is what lies there.
            && let Ok(inner) = self.ask(&frame, "lookAtPoint", json!({ "point": point })).await
        {
            (found, spot.frame, spot.in_frame) = (inner, frame, point);
        }
        Ok((spot, found.what))
    }
}
