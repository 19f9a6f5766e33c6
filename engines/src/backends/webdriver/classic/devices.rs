//! Turns input steps into actions, which drivers route from the top of the page.

use serde_json::{Value, json};
use tokio::time::Instant;

use crate::{Button, Input, Key, Point, backends::w3c::actions::Batch, timeouts};

const SHIFTED: &str = r#"~!@#$%^&*()_+{}|:"<>?"#;

/// The session's keyboard and mouse.
#[derive(Default)]
pub struct Devices {
    pointer: Point,
    pub last_press: Option<(Point, Button, Instant)>,
    pub modifiers: Vec<Key>,
    wheels: u64,
}

pub enum Chunk {
    Actions(Value),
    /// A character that WebKit has no key for.
    Text(char),
    Pause(Instant),
}

impl Devices {
    /// Takes as many steps as fit into one command.
    pub fn next_chunk(&mut self, steps: &mut &[Input], is_webkit: bool) -> Option<Chunk> {
        let mut batch = Batch::default();
        while let [step, rest @ ..] = *steps {
            let lacks_key = |letter: char| is_webkit && !letter.is_ascii();
            match *step {
                Input::KeyDown(Key::Char(letter)) if lacks_key(letter) && batch.is_empty() => {
                    *steps = rest;
                    return Some(Chunk::Text(letter));
                }
                Input::KeyDown(Key::Char(letter)) if lacks_key(letter) => break,
                Input::KeyUp(Key::Char(letter)) if lacks_key(letter) => {}
                Input::Down { button, clicks: ..=1 } if let Some(end) = self.end_of_double_click(button) => {
                    if !batch.is_empty() {
                        break;
                    }
                    return Some(Chunk::Pause(end));
                }
                Input::Wheel { .. } if !batch.is_empty() => break,
                Input::Wheel { dx, dy } => {
                    *steps = rest;
                    return Some(Chunk::Actions(self.turn_wheel(dx, dy)));
                }
                _ => self.add(step, &mut batch, is_webkit),
            }
            *steps = rest;
        }
        (!batch.is_empty()).then(|| Chunk::Actions(batch.into_actions()))
    }

    fn end_of_double_click(&self, button: Button) -> Option<Instant> {
        let (_, _, at) = self.last_press.filter(|&(place, last, _)| (place, last) == (self.pointer, button))?;
        Some(at + timeouts::double_click()).filter(|end| *end > Instant::now())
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
                batch.button("pointerDown", button);
                self.last_press = Some((self.pointer, button, Instant::now()));
            }
            Input::Up { button, .. } => batch.button("pointerUp", button),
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
