//! Input steps as actions, which drivers route from the top of the page.

use std::time::Duration;

use http::Method;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::page::ClassicPage;
use crate::{
    Button, Call, Deadline, Error, FrameId, Input, Key, Page, Point, Result, World,
    backends::w3c::actions::{Batch, KEY_CODES, button_number},
    core::sync::lock,
};

/// Drivers add presses at one place up to a double click if they come within half a second, and take no count from us.
const DOUBLE_CLICK_TIME: Duration = Duration::from_millis(520);
const SHIFTED: &str = r#"~!@#$%^&*()_+{}|:"<>?"#;

/// The session's keyboard and mouse.
#[derive(Default)]
pub struct Devices {
    pointer: Point,
    last_press: Option<(Point, Button, Instant)>,
    modifiers: Vec<Key>,
    wheels: u64,
}

enum Piece {
    Actions(Value),
    /// A character that WebKit has no key for.
    Text(char),
    Pause(Instant),
}

impl Devices {
    /// Takes as many steps as fit into one command.
    fn next_piece(&mut self, steps: &mut &[Input], is_webkit: bool) -> Option<Piece> {
        let mut batch = Batch::default();
        while let [step, rest @ ..] = *steps {
            let lacks_key = |letter: char| is_webkit && !letter.is_ascii();
            match *step {
                Input::KeyDown(Key::Char(letter)) if lacks_key(letter) && batch.is_empty() => {
                    *steps = rest;
                    return Some(Piece::Text(letter));
                }
                Input::KeyDown(Key::Char(letter)) if lacks_key(letter) => break,
                Input::KeyUp(Key::Char(letter)) if lacks_key(letter) => {}
                Input::Down { button, clicks: ..=1 } if let Some(end) = self.end_of_double_click(button) => {
                    if !batch.is_empty() {
                        break;
                    }
                    return Some(Piece::Pause(end));
                }
                Input::Wheel { .. } if !batch.is_empty() => break,
                Input::Wheel { dx, dy } => {
                    *steps = rest;
                    return Some(Piece::Actions(self.turn_wheel(dx, dy)));
                }
                _ => self.add(step, &mut batch, is_webkit),
            }
            *steps = rest;
        }
        (!batch.is_empty()).then(|| Piece::Actions(batch.into_actions()))
    }

    fn end_of_double_click(&self, button: Button) -> Option<Instant> {
        let (_, _, at) = self.last_press.filter(|&(place, last, _)| (place, last) == (self.pointer, button))?;
        Some(at + DOUBLE_CLICK_TIME).filter(|end| *end > Instant::now())
    }

    /// WebKit scrolls by the difference from a wheel's last turn, so each turn has a wheel of its own.
    fn turn_wheel(&mut self, dx: f64, dy: f64) -> Value {
        self.wheels += 1;
        let [x, y, dx, dy] = [self.pointer.x, self.pointer.y, dx, dy].map(|length| length.round() as i64);
        let turn = json!({ "type": "scroll", "x": x, "y": y, "deltaX": dx, "deltaY": dy, "duration": 0 });
        json!([{ "type": "wheel", "id": format!("wheel {}", self.wheels), "actions": [turn] }])
    }

    fn add(&mut self, step: &Input, batch: &mut Batch, is_webkit: bool) {
        // WebKit presses the key that bears a character, and leaves Shift to us.
        let needs_shift = |key| match key {
            Key::Char(letter) if is_webkit && self.modifiers.is_empty() => {
                letter.is_ascii_uppercase() || SHIFTED.contains(letter)
            }
            _ => false,
        };
        match *step {
            Input::Move(ref spot) => {
                self.pointer = Point { x: spot.in_page.x.floor(), y: spot.in_page.y.floor() };
                let (x, y) = (self.pointer.x as i64, self.pointer.y as i64);
                batch.push("pointer", json!({ "type": "pointerMove", "x": x, "y": y, "duration": 0 }));
            }
            Input::Down { button, .. } => {
                batch.push("pointer", json!({ "type": "pointerDown", "button": button_number(button) }));
                self.last_press = Some((self.pointer, button, Instant::now()));
            }
            Input::Up { button, .. } => {
                batch.push("pointer", json!({ "type": "pointerUp", "button": button_number(button) }));
            }
            Input::KeyDown(key) => {
                if needs_shift(key) {
                    batch.key("keyDown", Key::Shift);
                }
                batch.key("keyDown", key);
                self.modifiers.extend(matches!(key, Key::Shift | Key::Control | Key::Alt | Key::Meta).then_some(key));
            }
            Input::KeyUp(key) => {
                batch.key("keyUp", key);
                if needs_shift(key) {
                    batch.key("keyUp", Key::Shift);
                }
                self.modifiers.retain(|held| *held != key);
            }
            Input::Wheel { .. } => {}
        }
    }
}

impl ClassicPage {
    pub async fn perform(&self, frame: &FrameId, mut steps: &[Input], deadline: Deadline) -> Result<()> {
        if steps.iter().any(|step| matches!(step, Input::KeyDown(Key::Char(letter)) if KEY_CODES.contains(letter))) {
            return Err(self.browser.unsupported("press a key for the private-use characters U+E000 to U+E05D"));
        }
        self.ensure_open()?;
        // Keys go to the frame that the driver entered last.
        if self.tracker.frames().len() > 1 && matches!(steps.first(), Some(Input::KeyDown(_))) {
            self.evaluate(Call { frame, world: World::Page, function: "() => window.focus()", argument: "" }, deadline)
                .await?;
        }
        loop {
            let (before, began) = (steps, Instant::now());
            let piece = lock(&self.browser.devices).next_piece(&mut steps, self.browser.is_webkit());
            let outcome = match piece {
                None => break,
                Some(Piece::Pause(end)) => {
                    tokio::time::sleep_until(end).await;
                    Ok(())
                }
                Some(Piece::Text(letter)) => self.insert_text(frame, &letter.to_string(), deadline).await,
                Some(Piece::Actions(actions)) => {
                    self.command(Method::POST, "actions", json!({ "actions": actions }), deadline).await.map(drop)
                }
            };
            let has_pressed = before[..before.len() - steps.len()].iter().any(|it| matches!(it, Input::Down { .. }));
            if let Some((.., at)) = lock(&self.browser.devices).last_press.as_mut().filter(|_| has_pressed) {
                // The driver's clock began when the press reached it.
                *at += began.elapsed();
            }
            match outcome {
                Ok(()) => {}
                Err(error @ Error::Timeout { .. }) => return Err(error),
                Err(error) => {
                    // The steps that would have let go of keys and buttons were not taken.
                    lock(&self.browser.devices).modifiers.clear();
                    let _ = self.browser.send(Method::DELETE, "actions", Value::Null, deadline).await;
                    return if matches!(error, Error::DocumentGone | Error::PageClosed) { Ok(()) } else { Err(error) };
                }
            }
        }
        // What the input began is reported before it returns.
        self.check_on(deadline).await;
        Ok(())
    }
}
