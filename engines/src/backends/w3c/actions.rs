//! WebDriver's actions, which are the same in BiDi and in the classic protocol.

use serde_json::{Value, json};

use crate::{Button, Key, Point};

/// The characters that the protocol takes for keys.
pub const KEY_CODES: std::ops::RangeInclusive<char> = '\u{E000}'..='\u{E05D}';

/// The actions of one command, by source. Each has a tick of its own.
#[derive(Default)]
pub struct Batch {
    ticks: usize,
    sources: Vec<(&'static str, Vec<Value>)>,
}

impl Batch {
    pub fn has(&self, source: &str) -> bool {
        self.sources.iter().any(|(name, _)| *name == source)
    }

    pub fn push(&mut self, source: &'static str, action: Value) {
        if !self.has(source) {
            self.sources.push((source, Vec::new()));
        }
        for (_, actions) in self.sources.iter_mut().filter(|(name, _)| *name == source) {
            actions.resize(self.ticks, json!({ "type": "pause" }));
            actions.push(action.clone());
        }
        self.ticks += 1;
    }

    pub fn key(&mut self, action: &str, key: Key) {
        self.push("key", json!({ "type": action, "value": key_value(key) }));
    }

    pub fn button(&mut self, action: &str, button: Button) {
        let number = match button {
            Button::Left => 0,
            Button::Middle => 1,
            Button::Right => 2,
        };
        self.push("pointer", json!({ "type": action, "button": number }));
    }

    pub fn move_to(&mut self, Point { x, y }: Point) {
        self.push("pointer", json!({ "type": "pointerMove", "x": x, "y": y }));
    }

    pub fn is_empty(&self) -> bool {
        self.ticks == 0
    }

    pub fn into_actions(self) -> Value {
        let sources = self.sources.into_iter();
        sources.map(|(kind, actions)| json!({ "type": kind, "id": kind, "actions": actions })).collect()
    }
}

fn key_value(key: Key) -> char {
    match key {
        Key::Backspace => '\u{E003}',
        Key::Tab | Key::Char('\t') => '\u{E004}',
        Key::Enter | Key::Char('\n' | '\r') => '\u{E006}',
        Key::Shift => '\u{E008}',
        Key::Control => '\u{E009}',
        Key::Alt => '\u{E00A}',
        Key::Escape => '\u{E00C}',
        Key::PageUp => '\u{E00E}',
        Key::PageDown => '\u{E00F}',
        Key::End => '\u{E010}',
        Key::Home => '\u{E011}',
        Key::ArrowLeft => '\u{E012}',
        Key::ArrowUp => '\u{E013}',
        Key::ArrowRight => '\u{E014}',
        Key::ArrowDown => '\u{E015}',
        Key::Insert => '\u{E016}',
        Key::Delete => '\u{E017}',
        Key::Function(number) => ('\u{E030}'..='\u{E03C}').nth(number.into()).unwrap_or('\u{E000}'),
        Key::Meta => '\u{E03D}',
        Key::Char(letter) => letter,
    }
}
