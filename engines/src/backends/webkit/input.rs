//! Trusted input. WebKit routes it from the top of the page, into frames of any origin.

use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::{protocol::closed_if_windowless, state::WebKitPage};
use crate::{Button, Deadline, Error, Input, Key, Point, Result, core::lock, timeouts, transport::Ignored};

const MOUSE: &str = "Automation.performMouseInteraction";
const KEYBOARD: &str = "Automation.performKeyboardInteractions";
const SEQUENCE: &str = "Automation.performInteractionSequence";

type Command = (&'static str, Value);

fn button_name(button: Button, uses_other_name: bool) -> &'static str {
    match button {
        Button::Left if uses_other_name => "None",
        Button::Left => "Left",
        Button::Middle => "Middle",
        Button::Right => "Right",
    }
}

impl WebKitPage {
    pub async fn send_input(&self, mut steps: &[Input], deadline: Deadline) -> Result<()> {
        self.ready(deadline).await?;
        self.take_focus(deadline).await?;
        self.browser.note_last_used(&self.tracker.id);
        self.offer_answer();
        // A frame that runs no scripts has no hooks to report its forms.
        if steps.iter().any(|step| !matches!(step, Input::Move(_) | Input::Wheel { .. })) {
            self.expect_form();
        }
        let scrolls = steps.iter().any(|step| matches!(step, Input::Wheel { .. }));
        let sending = async {
            while let Some((method, mut params)) = self.next_command(&mut steps) {
                params["handle"] = self.handle(deadline).await?.into();
                self.perform(method, params, deadline).await?;
            }
            if scrolls {
                // Scrolling happens on another thread, and the page learns of it with the next frame.
                self.call_hook(&self.tracker.main_frame, "nextFrame", "", deadline).await?;
            }
            Ok(())
        };
        let sent = sending.await;
        self.browser.poll_quickly();
        self.report_expected_dialog(deadline).await;
        sent.or_else(|error| if matches!(error, Error::PageClosed | Error::DocumentGone) { Ok(()) } else { Err(error) })
    }

    /// WebKit refuses input while earlier input is unacknowledged, which it may be if its caller gave up.
    async fn perform(&self, method: &'static str, params: Value, deadline: Deadline) -> Result<()> {
        let in_progress = lock(&self.devices).in_progress.clone();
        let in_progress =
            tokio::time::timeout_at(deadline.at_most(timeouts::earlier_input()).at(), in_progress.lock_owned()).await;
        let (done, acknowledged) = oneshot::channel();
        self.automation.send_then(method, params, move |result: Result<Ignored>| {
            drop(in_progress);
            let _ = done.send(result.map(drop).map_err(closed_if_windowless));
        });
        deadline.run(method, async { acknowledged.await.unwrap_or(Err(Error::PageClosed)) }).await
    }

    /// Takes as many steps as fit one command.
    fn next_command(&self, steps: &mut &[Input]) -> Option<Command> {
        let keys: Vec<_> = std::iter::from_fn(|| next_keystroke(steps)).collect();
        if !keys.is_empty() {
            return Some((KEYBOARD, json!({"interactions": keys})));
        }
        let (mut devices, mut uses_other_name) = (lock(&self.devices), lock(&self.browser.uses_other_name));
        let mouse = |interaction, button, at: Point| {
            (MOUSE, json!({"interaction": interaction, "button": button, "position": whole(at), "modifiers": []}))
        };
        Some(match *steps.split_off_first()? {
            Input::Move(ref spot) => {
                devices.pointer = spot.in_page;
                mouse("Move", "None", devices.pointer)
            }
            Input::Down { button, clicks } => {
                // However slow the page is, these make a double click.
                if let [Input::Up { .. }, Input::Down { clicks: 2, .. }, Input::Up { .. }, rest @ ..] = *steps {
                    *steps = rest;
                    return Some(mouse("DoubleClick", button_name(button, *uses_other_name), devices.pointer));
                }
                *uses_other_name ^= clicks <= 1;
                mouse("Down", button_name(button, *uses_other_name), devices.pointer)
            }
            Input::Up { button, .. } => mouse("Up", button_name(button, *uses_other_name), devices.pointer),
            Input::Wheel { dx, dy } => {
                devices.wheel = Point { x: devices.wheel.x + dx, y: devices.wheel.y + dy };
                let total = whole(devices.wheel);
                let state = json!({"location": whole(devices.pointer), "delta": {"width": total.x, "height": total.y}});
                sequence(format!("{} wheel", self.tracker.id.0), "Wheel", state)
            }
            Input::KeyDown(Key::Char(letter)) => {
                sequence(format!("key {letter}"), "Keyboard", json!({"pressedCharKey": letter}))
            }
            Input::KeyUp(Key::Char(letter)) => sequence(format!("key {letter}"), "Keyboard", json!({})),
            Input::KeyDown(_) | Input::KeyUp(_) => return None,
        })
    }
}

/// A named key, or a character that is pressed and released at once.
fn next_keystroke(steps: &mut &[Input]) -> Option<Value> {
    let (stroke, rest) = match *steps {
        [Input::KeyDown(Key::Char(down)), Input::KeyUp(Key::Char(up)), rest @ ..] if down == up => {
            (json!({"type": "InsertByKey", "text": down}), rest)
        }
        [Input::KeyDown(key), rest @ ..] => (json!({"type": "KeyPress", "key": virtual_key(*key)?}), rest),
        [Input::KeyUp(key), rest @ ..] => (json!({"type": "KeyRelease", "key": virtual_key(*key)?}), rest),
        _ => return None,
    };
    *steps = rest;
    Some(stroke)
}

/// Moves one input source to a new state.
fn sequence(source: String, kind: &str, mut state: Value) -> Command {
    state["sourceId"] = source.as_str().into();
    (SEQUENCE, json!({"inputSources": [{"sourceId": source, "sourceType": kind}], "steps": [{"states": [state]}]}))
}

fn whole(point: Point) -> Point {
    Point { x: point.x.floor(), y: point.y.floor() }
}

fn virtual_key(key: Key) -> Option<String> {
    let name = match key {
        Key::Char(_) => return None,
        Key::Function(number) => return Some(format!("Function{number}")),
        Key::Alt => "Alternate",
        Key::Enter => "Return",
        Key::ArrowLeft => "LeftArrow",
        Key::ArrowRight => "RightArrow",
        Key::ArrowUp => "UpArrow",
        Key::ArrowDown => "DownArrow",
        // WebKit names the others as we do.
        _ => return Some(format!("{key:?}")),
    };
    Some(name.into())
}
