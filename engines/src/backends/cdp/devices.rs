//! The mouse and keyboard: what is held, and the command for each step.

use serde_json::{Value, json};

use super::{keys, session::Command};
use crate::{Button, FrameId, Input, Key, Point};

/// What is held, and where the pointer is.
#[derive(Default)]
pub struct Devices {
    pub at: Point,
    pub buttons: u8,
    pub modifiers: u8,
    /// The frame that the pointer is over, and the one where it was last pressed.
    pub over: Option<FrameId>,
    pub pressed_in: Option<FrameId>,
    /// The data of an HTML drag. The browser hands the drag to us, and takes drag events in place of mouse events.
    pub drag: Option<Value>,
}

const BUTTONS: [(Button, &str, u8); 3] =
    [(Button::Left, "left", 1), (Button::Right, "right", 2), (Button::Middle, "middle", 4)];

fn name_and_bit(button: Button) -> (&'static str, u8) {
    BUTTONS.into_iter().find(|known| known.0 == button).map_or(("none", 0), |(_, name, bit)| (name, bit))
}

impl Devices {
    pub fn may_start_drag(&self) -> bool {
        self.drag.is_none() && self.buttons & name_and_bit(Button::Left).1 != 0
    }

    pub fn take(&mut self, step: &Input) -> Command {
        match *step {
            Input::Move(ref spot) => {
                (self.at, self.over) = (spot.in_page, Some(spot.frame.clone()));
                let held = BUTTONS.iter().find(|(.., bit)| self.buttons & bit != 0).map_or("none", |held| held.1);
                self.drag_event("dragOver").unwrap_or_else(|| self.mouse_event("mouseMoved", held, 0))
            }
            Input::Down { button, clicks } => {
                let (name, bit) = name_and_bit(button);
                self.buttons |= bit;
                self.pressed_in = self.over.clone();
                self.mouse_event("mousePressed", name, clicks)
            }
            Input::Up { button, clicks } => {
                let (name, bit) = name_and_bit(button);
                self.buttons &= !bit;
                self.end_drag("drop").unwrap_or_else(|| self.mouse_event("mouseReleased", name, clicks))
            }
            Input::Wheel { dx, dy } => {
                let (method, mut params) = self.mouse_event("mouseWheel", "none", 0);
                (params["deltaX"], params["deltaY"]) = (dx.into(), dy.into());
                (method, params)
            }
            Input::KeyDown(key) => {
                self.modifiers |= keys::modifier_bit(key);
                let cancel = if key == Key::Escape { self.end_drag("dragCancel") } else { None };
                cancel.unwrap_or_else(|| ("Input.dispatchKeyEvent", keys::event(key, true, self.modifiers)))
            }
            Input::KeyUp(key) => {
                self.modifiers &= !keys::modifier_bit(key);
                ("Input.dispatchKeyEvent", keys::event(key, false, self.modifiers))
            }
        }
    }

    fn mouse_event(&self, kind: &str, button: &str, clicks: u8) -> Command {
        let params = json!({
            "type": kind, "x": self.at.x, "y": self.at.y, "modifiers": self.modifiers, "button": button,
            "buttons": self.buttons, "clickCount": clicks, "force": if self.buttons == 0 { 0.0 } else { 0.5 },
        });
        ("Input.dispatchMouseEvent", params)
    }

    pub fn drag_event(&self, kind: &str) -> Option<Command> {
        let Self { at: Point { x, y }, modifiers, drag, .. } = self;
        let params = json!({ "type": kind, "x": x, "y": y, "modifiers": modifiers, "data": drag.as_ref()? });
        Some(("Input.dispatchDragEvent", params))
    }

    fn end_drag(&mut self, kind: &str) -> Option<Command> {
        let command = self.drag_event(kind);
        self.drag = None;
        command
    }
}
