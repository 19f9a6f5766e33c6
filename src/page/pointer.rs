//! Clicking and hovering, with real input whose landing is checked.

use engines::{Button, Deadline, FrameId, Input, Point, PointerTarget};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Chord, Element, Tab, Target, locate::Backoff, script_rpc::unless_frame_lost, settle::Paint};
use crate::{Error, ErrorKind, Result, fail, timeouts};

/// A point of an element, in CSS pixels from its top left. A part that is left out means the middle.
#[derive(Clone, Copy, Serialize)]
pub struct Offset {
    x: Option<u32>,
    y: Option<u32>,
}

impl Offset {
    pub fn given(x: Option<u32>, y: Option<u32>) -> Option<Self> {
        x.or(y).map(|_| Self { x, y })
    }
}

pub struct Click {
    pub button: Button,
    pub double: bool,
    pub modifiers: Chord,
    pub offset: Option<Offset>,
}

impl Click {
    pub const PLAIN: Self = Self { button: Button::Left, double: false, modifiers: Chord::NONE, offset: None };
}

/// A place where a press reaches an element. Aiming sets a guard in its frame and in each frame around it.
pub(super) struct Aim {
    pub spot: PointerTarget,
    pub what: String,
    pub scrolled: bool,
    outer_frames: Vec<FrameId>,
}

#[derive(Deserialize)]
struct FrameAim {
    point: Point,
    scrolled: bool,
    #[serde(default)]
    what: String,
    /// Turns of the wheel at that point, which should bring the element into sight.
    #[serde(default)]
    wheel: Vec<Point>,
}

/// What `injected/guard.js` saw.
#[derive(Deserialize)]
pub(super) struct Guard {
    hovered: bool,
    framed: bool,
    landing: PressResult,
    pub dragged: bool,
    pub dropped: bool,
}

/// What became of a press; `guard.js` describes each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum PressResult {
    None,
    Missed,
    Pressed,
    Slipped,
    Consumed,
    Disabled,
    Clicked,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Press,
    /// The rest of a press that slipped.
    Release,
    Hover,
    Drop,
}

/// `spot`, moved within its frame.
pub(super) fn shifted(spot: &PointerTarget, dx: f64, dy: f64) -> PointerTarget {
    let shift = |point: Point| Point { x: (point.x + dx).max(0.0).round(), y: (point.y + dy).max(0.0).round() };
    PointerTarget { in_page: shift(spot.in_page), frame: spot.frame.clone(), in_frame: shift(spot.in_frame) }
}

impl Tab {
    pub async fn click(&self, target: &Target, click: &Click) -> Result<String> {
        let attempt = |element| async move { self.press(Some(target), &element, click).await };
        let (summary, scrolled) = self.when_ready("click", target, attempt).await?;
        self.settle_after(if scrolled { Paint::Await } else { Paint::Skip }).await?;
        Ok(summary)
    }

    /// One try at a click. Returns the summary, and whether it had to scroll. `target` finds the element again if the
    /// page replaces it in the middle of the click.
    pub(super) async fn press(
        &self,
        target: Option<&Target>,
        element: &Element,
        click: &Click,
    ) -> Result<(String, bool)> {
        let aim = match self.aim_at(element, click.offset, Purpose::Press).await {
            Err(error @ Error { kind: ErrorKind::Failed, .. }) => {
                return Ok((self.press_fallback(element, click).await?.ok_or(error)?, true));
            }
            aim => aim?,
        };
        // Browsers route input between frames by a picture of the page that can lag behind it.
        if self.page.frames().len() > 1 && self.move_to(&aim).await?.is_some_and(|guard| guard.framed) {
            return Err(Error::not_ready("a frame covers it when the pointer comes", false));
        }
        let verb = match click.button {
            _ if click.double => "Double-clicked",
            Button::Left => "Clicked",
            Button::Middle => "Middle-clicked",
            Button::Right => "Right-clicked",
        };
        let summary = format!("{verb} {}.", aim.what);
        // Without a target, the click is one step of another action.
        if target.is_some() {
            self.commit_whole(&summary)
        } else {
            self.commit(&summary)
        }
        let landing = match self.send_click(&aim, click).await? {
            PressResult::Slipped => self.finish_click(target, element, click).await?,
            landing => landing,
        };
        let cause = match landing {
            PressResult::Slipped => "The page moved or replaced it as the focus left the last field",
            PressResult::Consumed if click.button == Button::Left => {
                "The page reacted by moving, covering or disabling it"
            }
            PressResult::Pressed if click.button == Button::Left => "The browser took the press for something else",
            _ => return Ok((summary, aim.scrolled)),
        };
        let summary = format!("Pressed {}. {cause}, so no click followed.", aim.what);
        self.commit(&summary);
        Ok((summary, aim.scrolled))
    }

    async fn send_click(&self, aim: &Aim, click: &Click) -> Result<PressResult> {
        let button = click.button;
        let presses = (1..=1 + u8::from(click.double))
            .flat_map(|clicks| [Input::Down { button, clicks }, Input::Up { button, clicks }]);
        let steps = click.modifiers.around(std::iter::once(Input::Move(aim.spot.clone())).chain(presses));
        let (sent, what) = (self.send(&aim.spot.frame, &steps).await, &aim.what);
        if sent.as_ref().is_err_and(Error::is_document_gone) {
            fail!("The page navigated during the click on {what}, which may have landed. It was not sent again.");
        }
        sent?;
        self.confirm_press(aim, true).await
    }

    /// Follows an element that has had the press but not the release. The guard keeps the new press from the page,
    /// which so sees one whole click. Gives `Slipped` if the element can't be reached again.
    async fn finish_click(&self, target: Option<&Target>, element: &Element, click: &Click) -> Result<PressResult> {
        let (deadline, mut backoff) = (Deadline::after(timeouts::pointer_release()), Backoff::new());
        loop {
            let attempt = async {
                let aim = match (self.aim_at(element, click.offset, Purpose::Release).await, target) {
                    (Err(Error { kind: ErrorKind::Detached, .. }), Some(target)) => {
                        self.aim_at(&self.locate(target).await?, click.offset, Purpose::Release).await?
                    }
                    (aim, _) => aim?,
                };
                self.send_click(&aim, click).await
            };
            match attempt.await {
                Err(Error { kind: ErrorKind::NotReady { .. }, .. }) if !deadline.has_passed() => {
                    backoff.pause(deadline).await
                }
                Err(Error { kind: ErrorKind::NotReady { .. } | ErrorKind::Detached | ErrorKind::Failed, .. }) => {
                    return Ok(PressResult::Slipped);
                }
                Err(error) if error.is_document_gone() => return Ok(PressResult::Slipped),
                landing => return landing,
            }
        }
    }

    pub async fn hover(&self, target: &Target, offset: Option<Offset>) -> Result<String> {
        let attempt = |element| async move {
            let aim = self.aim_at(&element, offset, Purpose::Hover).await?;
            let summary = format!("Hovering over {}.", aim.what);
            self.commit(&summary);
            self.move_to(&aim).await?;
            self.lift_guards(&aim).await?;
            Ok(summary)
        };
        let summary = self.when_ready("hover over", target, attempt).await?;
        self.settle_after(Paint::Await).await?;
        Ok(summary)
    }

    pub(super) async fn aim(&self, element: &Element, purpose: Purpose) -> Result<Aim> {
        self.aim_at(element, None, purpose).await
    }

    pub(super) async fn aim_at(&self, element: &Element, offset: Option<Offset>, purpose: Purpose) -> Result<Aim> {
        if purpose != Purpose::Drop {
            self.release_button(&self.page.main_frame()).await?;
        }
        let needs = json!({
            "enabled": matches!(purpose, Purpose::Press | Purpose::Release),
            "still": purpose != Purpose::Drop,
            "resumed": purpose == Purpose::Release,
            "offset": offset,
        });
        let (deadline, mut has_turned) = (Deadline::after(self.timeouts().element), false);
        loop {
            let mut inner: FrameAim = self.ask_about(element, "aim", needs.clone()).await?;
            inner.scrolled |= has_turned;
            let wheel = std::mem::take(&mut inner.wheel);
            let aim = self.aim_through_frames(element, inner).await?;
            if wheel.is_empty() {
                return Ok(aim);
            }
            self.lift_guards(&aim).await?;
            if deadline.has_passed() {
                return Err(Error::not_ready("the wheel does not bring it into sight", false));
            }
            let turns = wheel.iter().map(|turn| Input::Wheel { dx: turn.x, dy: turn.y });
            let steps: Vec<_> = std::iter::once(Input::Move(aim.spot)).chain(turns).collect();
            self.send(&element.frame, &steps).await?;
            // A wheel scrolls with the next frame, and its handlers run with the one after.
            self.next_paint(&element.frame).await?;
            self.next_paint(&element.frame).await?;
            has_turned = true;
        }
    }

    async fn aim_through_frames(&self, element: &Element, inner: FrameAim) -> Result<Aim> {
        let spot = PointerTarget { in_page: inner.point, frame: element.frame.clone(), in_frame: inner.point };
        let mut aim = Aim { spot, what: inner.what, scrolled: inner.scrolled, outer_frames: Vec::new() };
        for owner in self.owners_of(&element.frame) {
            let outer: FrameAim = self.ask_about(&owner, "aimThrough", json!({ "point": aim.spot.in_page })).await?;
            aim.spot.in_page = outer.point;
            aim.scrolled |= outer.scrolled;
            aim.outer_frames.push(owner.frame);
        }
        Ok(aim)
    }

    /// Moves the pointer to the aim, and makes sure that the element felt it.
    async fn move_to(&self, aim: &Aim) -> Result<Option<Guard>> {
        // A pointer that is already there would send no event.
        let beside = shifted(&aim.spot, if aim.spot.in_frame.x < 1.0 { 1.0 } else { -1.0 }, 0.0);
        let steps = [Input::Move(beside), Input::Move(aim.spot.clone())];
        self.send(&aim.spot.frame, &steps).await?;
        match self.read_guard(&aim.spot.frame, false).await? {
            Some(guard) if !guard.hovered => Err(Error::not_ready("the pointer does not reach it", false)),
            guard => Ok(guard),
        }
    }

    /// Fails unless the press reached the element. A page that moved on before it could be asked has taken it.
    pub(super) async fn confirm_press(&self, aim: &Aim, disarm: bool) -> Result<PressResult> {
        let mut landing =
            self.read_guard(&aim.spot.frame, disarm).await?.map_or(PressResult::Clicked, |guard| guard.landing);
        for frame in &aim.outer_frames {
            let outer = self.read_guard(frame, true).await?;
            if landing == PressResult::None && outer.is_some_and(|guard| guard.landing == PressResult::Missed) {
                landing = PressResult::Missed;
            }
        }
        let what = &aim.what;
        match landing {
            PressResult::Missed => Err(Error::not_ready("it moves away or gets covered when the pointer comes", false)),
            // The press may have landed in another frame, so it is not sent again.
            PressResult::None => {
                fail!("The press did not reach {what}. Take a snapshot to see what the page shows now.")
            }
            PressResult::Disabled => fail!("{what} got no click: what lay under the pointer was disabled by then."),
            landing => Ok(landing),
        }
    }

    pub(super) async fn read_guard(&self, frame: &FrameId, disarm: bool) -> Result<Option<Guard>> {
        match self.ask(frame, "guard", json!({ "disarm": disarm })).await {
            Err(Error { kind: ErrorKind::Unresponsive, .. }) => Err(Error::unresponsive()),
            answer => Ok(unless_frame_lost(answer)?.flatten()),
        }
    }

    pub(super) async fn lift_guards(&self, aim: &Aim) -> Result<()> {
        for frame in aim.outer_frames.iter().chain([&aim.spot.frame]) {
            self.read_guard(frame, true).await?;
        }
        Ok(())
    }
}
