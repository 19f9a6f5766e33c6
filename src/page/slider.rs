//! Sliders and spin buttons, moved with real keys and the real pointer: many pages keep a value only when one of those is let go.

use engines::{Input, Key, Point};
use serde::Deserialize;
use serde_json::json;

use super::{
    Chord, Element, Tab,
    keys::key_for,
    pointer::{Aim, Purpose, shifted},
    script_rpc::unless_frame_lost,
    settle::Paint,
    typing::{FIELD_GONE, Field, Focus},
};
use crate::{Error, ErrorKind, Hint, Result, fail, text::quoted};

/// The key that usually raises a value, and its opposite.
pub(super) type KeyPair = [Key; 2];
pub(super) const ARROWS: [KeyPair; 2] = [[Key::ArrowUp, Key::ArrowDown], [Key::ArrowRight, Key::ArrowLeft]];
const PAGES: KeyPair = [Key::PageUp, Key::PageDown];
/// A longer way is dragged.
const FEW_PRESSES: usize = 100;
const MOST_PRESSES: usize = 2000;
/// Each try measures the slider afresh, since its scale may not be linear.
const MOST_TRIES: usize = 10;
/// The first move of a drag, which shows what a pixel is worth.
const TRIAL_PIXELS: f64 = 24.0;

const SET_BY_SCRIPT: &str = "Neither keys nor the pointer took the slider there, so a script set it. \
    Check that the page kept the value.";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Slider {
    /// An `input`, not an element with the role.
    native: bool,
    /// A spin button, which has nothing to drag.
    spins: bool,
    /// As a segment of a date does.
    takes_digits: bool,
    focused: bool,
    now: Option<f64>,
    /// Its `aria-valuetext`.
    text: Option<String>,
    min: Option<f64>,
    max: Option<f64>,
    /// To the value asked for, among those that it says it takes.
    nearest: f64,
    vertical: bool,
    /// The size of its frame's viewport.
    view: Point,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// As near as these keys come.
    Near,
    TooFar,
    NoEffect,
}

/// But for the rounding of a page's sums.
fn same(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-12 * a.abs().max(b.abs()).max(1.0)
}

impl Tab {
    pub(super) async fn set_slider(&self, element: &Element, field: &Field) -> Result<()> {
        let set = async {
            match self.ask_about(element, "numberMeantBy", json!({ "text": field.value })).await? {
                Some(number) => self.set_number(element, field, number).await,
                None => self.step_to_text(element, field).await,
            }
        };
        match set.await {
            Err(error) if error.is_document_gone() || matches!(error.kind, ErrorKind::Detached) => {
                self.settle().await?;
                self.notify(FIELD_GONE.into());
                Ok(())
            }
            set => set,
        }
    }

    async fn set_number(&self, element: &Element, field: &Field, asked: f64) -> Result<()> {
        let slider = self.read_slider(element, asked).await?;
        if slider.spins {
            self.spin(element, &slider, asked).await?;
        } else if slider.now.is_none() {
            self.forget_done();
            fail!(Hint::PressArrowKeys => "Cannot set {}: it does not tell its value.", field.what)
        } else if slider.native {
            self.slide_range(element, slider.nearest, field.focused).await?;
        } else {
            self.slide_widget(element, &slider, field.focused).await?;
        }
        self.settle().await?;
        let Slider { now, text, .. } = self.read_slider(element, asked).await?;
        let Some(now) = now else { fail!("The page rejected the value: {} tells of no number.", field.what) };
        let bounds = slider.min.zip(slider.max).map(|(min, max)| format!(" It goes from {min} to {max}."));
        let bounds = bounds.unwrap_or_default();
        let text = text.filter(|text| !text.is_empty() && *text != now.to_string());
        let held = format!("\"{now}\"{}", text.map(|text| format!(" ({})", quoted(&text, 80))).unwrap_or_default());
        if same(now, asked) {
            return Ok(());
        } else if slider.now.is_some_and(|before| same(now, before)) && !same(now, slider.nearest) {
            fail!("The page rejected the value: {} still holds {held}.{bounds}", field.what);
        }
        let kind = if slider.spins { "spin button" } else { "slider" };
        self.notify(format!("The {kind} holds {held}, not \"{asked}\".{bounds}"));
        Ok(())
    }

    async fn read_slider(&self, slider: &Element, value: f64) -> Result<Slider> {
        self.ask_about(slider, "readSlider", json!({ "value": value })).await
    }

    async fn value_of(&self, slider: &Element) -> Result<f64> {
        self.read_slider(slider, 0.0).await?.now.ok_or_else(Error::detached)
    }

    async fn spin(&self, button: &Element, slider: &Slider, asked: f64) -> Result<()> {
        if slider.takes_digits {
            for digit in asked.to_string().chars() {
                // A segment that is full passes the focus to the next, which must not get the rest.
                if self.read_slider(button, asked).await?.focused {
                    self.tap(&button.frame, key_for(digit)).await?;
                }
            }
            self.settle_after(Paint::Await).await?;
        }
        let Slider { now, focused, .. } = self.read_slider(button, asked).await?;
        if now.is_some_and(|now| same(now, asked))
            || !(focused || self.ask_about::<Focus>(button, "focus", json!({})).await?.focused)
        {
            return Ok(());
        }
        // An empty one gets a value with the first key.
        if now.is_none() {
            self.tap(&button.frame, Key::ArrowUp).await?;
            self.settle_after(Paint::Await).await?;
        }
        if self.read_slider(button, asked).await?.now.is_some() {
            self.step_all_the_way(button, slider).await?;
        }
        Ok(())
    }

    /// Takes the last step by key, with the pointer held on the thumb, however long the way.
    async fn slide_range(&self, range: &Element, value: f64, focused: bool) -> Result<()> {
        let (frame, params) = (&range.frame, json!({ "value": value }));
        self.ask_about::<()>(range, "reachThumb", json!({})).await?;
        let aim = self.aim_if_in_reach(range).await?;
        let slid = async {
            let mut is_held = false;
            if let Some(aim) = &aim
                && let Some(thumb) = self.ask_about::<Option<Point>>(range, "holdThumb", params.clone()).await?
            {
                let at = aim.spot.in_frame;
                self.grab(aim, thumb.x - at.x, thumb.y - at.y).await?;
                is_held = true;
            }
            if focused {
                let key: String = self.ask_about(range, "slideBeside", params.clone()).await?;
                self.send(frame, &key.parse::<Chord>()?.press()).await?;
            }
            if self.ask(frame, "wasChangeHeard", json!({})).await? {
                return Ok(true);
            }
            // The page ignores keys, and would save the step before on the release.
            if is_held && !same(self.value_of(range).await?, value) {
                self.ask_about::<()>(range, "setValue", json!({ "value": value.to_string() })).await?;
            }
            Ok(false)
        };
        let was_heard: Result<bool> = slid.await;
        self.release_button(frame).await?;
        if let Some(aim) = &aim {
            self.lift_guards(aim).await?;
        }
        unless_frame_lost(self.ask::<()>(frame, "releaseThumb", json!({})).await)?;
        // Any other value is the page's answer, and each further step might be saved.
        if was_heard? {
            return Ok(());
        }
        self.settle().await?;
        // The page takes the keys itself, and has steps of its own.
        if focused && !same(self.value_of(range).await?, value) {
            self.step_by_arrows(range, value, FEW_PRESSES).await?;
        }
        if !same(self.value_of(range).await?, value) {
            self.ask_about::<()>(range, "setValue", json!({ "value": value.to_string() })).await?;
            self.tap(frame, Key::Shift).await?;
            if same(self.value_of(range).await?, value) {
                self.notify(SET_BY_SCRIPT.into());
            }
        }
        Ok(())
    }

    async fn slide_widget(&self, widget: &Element, slider: &Slider, focused: bool) -> Result<()> {
        let value = slider.nearest;
        if focused && self.step_by_arrows(widget, value, FEW_PRESSES).await? == Progress::Near {
            return Ok(());
        }
        self.drag_thumb(widget, slider).await?;
        if focused { self.step_all_the_way(widget, slider).await } else { Ok(()) }
    }

    /// Takes a long way by the keys for the ends and for large steps.
    async fn step_all_the_way(&self, widget: &Element, slider: &Slider) -> Result<()> {
        let value = slider.nearest;
        if self.step_by_arrows(widget, value, FEW_PRESSES).await? == Progress::TooFar {
            let end = [(slider.min, Key::Home), (slider.max, Key::End)]
                .into_iter()
                .filter_map(|(end, key)| end.map(|end| ((end - value).abs(), key)));
            let gap = (self.value_of(widget).await? - value).abs();
            if let Some((_, key)) = end.filter(|&(way, _)| way < gap).min_by(|a, b| a.0.total_cmp(&b.0)) {
                self.tap(&widget.frame, key).await?;
                self.settle().await?;
            }
            self.step_by(widget, value, PAGES, MOST_PRESSES).await?;
            self.step_by_arrows(widget, value, MOST_PRESSES).await?;
        }
        Ok(())
    }

    async fn step_by_arrows(&self, slider: &Element, value: f64, most: usize) -> Result<Progress> {
        match self.step_by(slider, value, ARROWS[0], most).await? {
            Progress::NoEffect => self.step_by(slider, value, ARROWS[1], most).await,
            progress => Ok(progress),
        }
    }

    /// One press shows which way a key moves the slider, and how far.
    async fn step_by(&self, slider: &Element, value: f64, [up, down]: KeyPair, most: usize) -> Result<Progress> {
        let mut now = self.value_of(slider).await?;
        let mut stride = None;
        for turn in 0..MOST_TRIES {
            let presses = match stride {
                _ if same(now, value) => return Ok(Progress::Near),
                Some(stride) => f64::round((value - now) / stride),
                // At its end, a slider that runs the other way ignores the first.
                None if turn < 2 => (value - now).signum() * if turn == 0 { 1.0 } else { -1.0 },
                None => return Ok(Progress::NoEffect),
            };
            if presses.abs() > most as f64 {
                return Ok(Progress::TooFar);
            }
            self.hold_key(&slider.frame, if presses > 0.0 { up } else { down }, presses.abs() as usize).await?;
            self.settle_after(Paint::Await).await?;
            let before = std::mem::replace(&mut now, self.value_of(slider).await?);
            // Halfway between two steps, it would go to and fro.
            let is_stuck = same(now, before) || (presses.abs() == 1.0 && same(now - value, value - before));
            if is_stuck && stride.is_some() {
                break;
            }
            stride = (!same(now, before)).then(|| (now - before) / presses);
        }
        Ok(Progress::Near)
    }

    /// Drags as near to the value as pixels allow.
    async fn drag_thumb(&self, thumb: &Element, slider: &Slider) -> Result<()> {
        let Some(aim) = self.aim_if_in_reach(thumb).await? else { return Ok(()) };
        let size = self.viewport_size().await?;
        let along = |point: Point| if slider.vertical { point.y } else { point.x };
        let page = along(Point { x: size.width.into(), y: size.height.into() });
        let (in_frame, in_page) = (along(aim.spot.in_frame), along(aim.spot.in_page));
        let (least, most) = (-in_frame.min(in_page), (along(slider.view) - in_frame).min(page - in_page) - 1.0);
        let spot = &aim.spot;
        let value_at = |offset: f64| async move {
            let (dx, dy) = if slider.vertical { (0.0, offset) } else { (offset, 0.0) };
            self.send(&thumb.frame, &[Input::Move(shifted(spot, dx, dy))]).await?;
            self.next_paint(&thumb.frame).await?;
            self.value_of(thumb).await
        };
        let dragged = async {
            self.grab(&aim, 0.0, 0.0).await?;
            self.next_paint(&thumb.frame).await?;
            let (mut at, mut now) = (0.0, self.value_of(thumb).await?);
            let mut next = TRIAL_PIXELS;
            let mut has_moved = false;
            for _ in 0..MOST_TRIES {
                next = next.round().min(most).max(least);
                if same(now, slider.nearest) || (has_moved && next == at) {
                    break;
                }
                let then = value_at(next).await?;
                if same(then, now) && has_moved {
                    break;
                } else if same(then, now) {
                    next *= -2.0;
                } else {
                    let further = (slider.nearest - then) * (next - at) / (then - now);
                    (at, now, next, has_moved) = (next, then, next + further, true);
                }
            }
            Ok(())
        };
        let dragged: Result<()> = dragged.await;
        self.release_button(&thumb.frame).await?;
        self.lift_guards(&aim).await?;
        dragged?;
        self.settle_after(Paint::Await).await
    }

    /// Keys work a slider that the pointer can't reach.
    async fn aim_if_in_reach(&self, slider: &Element) -> Result<Option<Aim>> {
        match self.aim(slider, Purpose::Drop).await {
            Err(Error { kind: ErrorKind::NotReady { .. }, .. }) => Ok(None),
            aim => aim.map(Some),
        }
    }

    /// Presses at that distance from the aim. The release may come anywhere, so the guard ends here.
    async fn grab(&self, aim: &Aim, dx: f64, dy: f64) -> Result<()> {
        self.hold_button(&shifted(&aim.spot, dx, dy)).await?;
        self.lift_guards(aim).await
    }
}
