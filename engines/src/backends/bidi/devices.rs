//! Turns input steps into as few `input.performActions` commands as will do.
//!
//! A command acts in one frame, cannot reach into a frame of another site, and has that frame's own held keys and
//! buttons. Within one command, presses at one place add up to a double click.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::{Button, FrameId, Input, Key, Point, PointerTarget, backends::w3c::actions::Batch};

/// A move to where the pointer is would be left out, so it goes this much further.
const NUDGE: f64 = 0.01;

/// A page's keyboard and mouse.
#[derive(Default)]
pub struct Devices {
    pointer: Option<PointerTarget>,
    /// With the frame that each went down in.
    buttons: Vec<(Button, FrameId)>,
    modifiers: Vec<Key>,
    /// What the browser remembers for each frame.
    frames: HashMap<FrameId, FrameDevices>,
}

#[derive(Default)]
struct FrameDevices {
    pointer: Point,
    modifiers: Vec<Key>,
}

impl Devices {
    /// The frame that pointer input at `spot` goes to, and the place in it.
    fn aim(&self, spot: Option<&PointerTarget>, frames: &[FrameId]) -> (FrameId, Point) {
        let main = &frames[0];
        let is_dragging_from_main = self.buttons.iter().any(|(_, frame)| frame == main);
        match spot {
            Some(spot) if frames.contains(&spot.frame) && !is_dragging_from_main => (spot.frame.clone(), spot.in_frame),
            _ => (main.clone(), spot.map(|spot| spot.in_page).unwrap_or_default()),
        }
    }

    fn frame_for(&self, step: &Input, focused: &FrameId, frames: &[FrameId]) -> FrameId {
        let pressed_in = |released| self.buttons.iter().find(|(button, _)| button == released);
        match step {
            Input::KeyDown(_) | Input::KeyUp(_) => focused.clone(),
            Input::Move(spot) => self.aim(Some(spot), frames).0,
            Input::Up { button, .. } if let Some((_, frame)) = pressed_in(button) => frame.clone(),
            _ => self.aim(self.pointer.as_ref(), frames).0,
        }
    }

    /// Takes as many steps as fit into one command, and gives its parameters. `frames` starts with the main frame.
    pub fn next_command(&mut self, steps: &mut &[Input], focused: &FrameId, frames: &[FrameId]) -> Option<Value> {
        self.frames.retain(|frame, _| frames.contains(frame));
        self.buttons.retain(|(_, frame)| frames.contains(frame));
        let frame = self.frame_for(steps.first()?, focused, frames);
        let mut there = self.frames.remove(&frame).unwrap_or_default();
        let mut batch = Batch::default();
        there.modifiers.iter().filter(|key| !self.modifiers.contains(key)).for_each(|&key| batch.key("keyUp", key));
        self.modifiers.iter().filter(|key| !there.modifiers.contains(key)).for_each(|&key| batch.key("keyDown", key));

        let mut has_clicked = false;
        while let [step, rest @ ..] = *steps
            && self.frame_for(step, focused, frames) == frame
            && !(has_clicked && matches!(step, Input::Down { clicks: ..=1, .. }))
        {
            has_clicked |= matches!(step, Input::Up { .. });
            self.add(step, &mut batch, &frame, &mut there.pointer, frames);
            *steps = rest;
        }
        there.modifiers.clone_from(&self.modifiers);
        self.frames.insert(frame.clone(), there);
        Some(json!({ "context": frame.0, "actions": batch.into_actions() }))
    }

    /// After a failed command in `frame`.
    pub fn release_all(&mut self, frame: &Value) {
        self.buttons.clear();
        self.modifiers.clear();
        self.frames.retain(|known, _| *frame != known.0);
    }

    fn add(&mut self, step: &Input, batch: &mut Batch, frame: &FrameId, pointer: &mut Point, frames: &[FrameId]) {
        match *step {
            Input::Move(ref spot) => {
                let (_, target) = self.aim(Some(spot), frames);
                *pointer = Point { x: target.x + if target == *pointer { NUDGE } else { 0.0 }, ..target };
                batch.move_to(*pointer);
                self.pointer = Some(spot.clone());
            }
            Input::Down { button, .. } => {
                // The browser forgets the place on some navigations.
                if !batch.has("pointer") {
                    batch.move_to(*pointer);
                }
                batch.button("pointerDown", button);
                self.buttons.push((button, frame.clone()));
            }
            Input::Up { button, .. } => {
                batch.button("pointerUp", button);
                self.buttons.retain(|(held, _)| *held != button);
            }
            Input::Wheel { dx, dy } => {
                let [x, y, dx, dy] = [pointer.x, pointer.y, dx, dy].map(|length| length.round() as i64);
                batch.push("wheel", json!({ "type": "scroll", "x": x, "y": y, "deltaX": dx, "deltaY": dy }));
            }
            Input::KeyDown(key) => {
                batch.key("keyDown", key);
                let is_modifier = matches!(key, Key::Shift | Key::Control | Key::Alt | Key::Meta);
                self.modifiers.extend(is_modifier.then_some(key));
            }
            Input::KeyUp(key) => {
                batch.key("keyUp", key);
                self.modifiers.retain(|held| *held != key);
            }
        }
    }
}
