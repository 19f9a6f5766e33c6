//! Scrolling a box or the page, and scrolling an element into view.

use engines::{FrameId, Input, Point, PointerTarget};
use serde::Deserialize;
use serde_json::json;

use super::{Element, Tab, Target, script_rpc::unless_frame_lost, settle::Paint};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Scrolled {
    Box {
        what: String,
        moved: u64,
        position: u64,
        end: u64,
    },
    /// Only the page's own script can move this box.
    Wheel {
        what: String,
        point: Point,
        pixels: f64,
    },
    /// What scrolls is inside this frame.
    Frame {
        frame: u64,
    },
}

#[derive(Deserialize)]
struct Revealed {
    point: Point,
    what: String,
}

impl Tab {
    /// Scrolls the box around the target, or the one that fills the view. Without `amount`, by most of a view.
    pub async fn scroll(&self, target: Option<&Target>, direction: Direction, amount: Option<u32>) -> Result<String> {
        let (vertical, sign, way, edge) = match direction {
            Direction::Up => (true, -1, "up", "top"),
            Direction::Down => (true, 1, "down", "bottom"),
            Direction::Left => (false, -1, "left", "left edge"),
            Direction::Right => (false, 1, "right", "right edge"),
        };
        let attempt = |mut scope: Option<Element>| async move {
            self.begin();
            let mut frame = self.frame_of(scope.as_ref());
            loop {
                let params = json!({ "target": scope.take(), "vertical": vertical, "sign": sign, "amount": amount });
                let mut if_ignored = None;
                let summary = match self.ask(&frame, "scroll", params).await? {
                    Scrolled::Frame { frame: owner } => {
                        frame = self.frame_inside(&frame, owner).await?.ok_or_else(Error::detached)?;
                        continue;
                    }
                    Scrolled::Wheel { what, point, pixels } => {
                        let [in_page] = self.points_in_page(&frame, [point]).await?;
                        let (dx, dy) = if vertical { (0.0, pixels) } else { (pixels, 0.0) };
                        let spot = PointerTarget { in_page, frame: frame.clone(), in_frame: point };
                        self.send(&frame, &[Input::Move(spot), Input::Wheel { dx, dy }]).await?;
                        if_ignored =
                            Some(format!("Nothing moved: the wheel was turned {way} over {what}, to no effect."));
                        format!(
                            "Turned the wheel {way} by {} px over {what}, which only the page can scroll.",
                            pixels.abs()
                        )
                    }
                    Scrolled::Box { what, moved: 0, position, end } => {
                        format!("Nothing moved: {what} is already at the {edge}, at {position} of {end} px.")
                    }
                    Scrolled::Box { what, moved, position, end } => {
                        format!("Scrolled {what} {way} by {moved} px, to {position} of {end} px.")
                    }
                };
                self.commit(&summary);
                return match self.next_paint(&frame).await {
                    Err(error) if !error.is_document_gone() => Err(error),
                    _ => Ok((summary, if_ignored, frame)),
                };
            }
        };
        let (summary, if_ignored, frame) = self.on_scope("scroll", target, attempt).await?;
        self.settle_after(Paint::Await).await?;
        let Some(if_ignored) = if_ignored else { return Ok(summary) };
        let is_ignored = unless_frame_lost(self.ask(&frame, "wasWheelIgnored", json!({})).await)?;
        Ok(if is_ignored == Some(true) { if_ignored } else { summary })
    }

    pub async fn scroll_into_view(&self, target: &Target) -> Result<String> {
        let what = self.when_ready("scroll to", target, |element| async move { self.reveal(&element).await }).await?;
        let summary = format!("Scrolled {what} into view.");
        self.commit(&summary);
        self.settle_after(Paint::Await).await?;
        Ok(summary)
    }

    /// Where points of a frame's viewport lie in the page's.
    pub(super) async fn points_in_page<const N: usize>(
        &self,
        frame: &FrameId,
        mut points: [Point; N],
    ) -> Result<[Point; N]> {
        for owner in self.owners_of(frame) {
            let outer: Vec<Point> = self.ask_about(&owner, "pointsThrough", json!({ "points": &points[..] })).await?;
            points = outer.try_into().map_err(|_| Error::detached())?;
        }
        Ok(points)
    }

    /// Brings an element to the middle of the view, through any frames. Returns its description.
    pub(super) async fn reveal(&self, element: &Element) -> Result<String> {
        let Revealed { mut point, what } = self.ask_about(element, "reveal", json!({})).await?;
        for owner in self.owners_of(&element.frame) {
            point = self.ask_about::<Revealed>(&owner, "reveal", json!({ "point": point })).await?.point;
        }
        Ok(what)
    }
}
