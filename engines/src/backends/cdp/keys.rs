//! Keys as a US keyboard reports them.

use serde_json::{Value, json};

use crate::Key;

const ALT: u8 = 1;
const CONTROL: u8 = 2;
const META: u8 = 4;
const SHIFT: u8 = 8;

/// The characters of a key without and with Shift, its `code` and its `keyCode`.
const PUNCTUATION: [(&str, &str, u32); 12] = [
    (" ", "Space", 32),
    (";:", "Semicolon", 186),
    ("=+", "Equal", 187),
    (",<", "Comma", 188),
    ("-_", "Minus", 189),
    (".>", "Period", 190),
    ("/?", "Slash", 191),
    ("`~", "Backquote", 192),
    ("[{", "BracketLeft", 219),
    ("\\|", "Backslash", 220),
    ("]}", "BracketRight", 221),
    ("'\"", "Quote", 222),
];
const SHIFTED_DIGITS: &str = ")!@#$%^&*(";

/// The key's bit in the protocol's `modifiers`.
pub fn modifier_bit(key: Key) -> u8 {
    match key {
        Key::Alt => ALT,
        Key::Control => CONTROL,
        Key::Meta => META,
        Key::Shift => SHIFT,
        _ => 0,
    }
}

/// The parameters of `Input.dispatchKeyEvent`.
pub fn event(key: Key, is_down: bool, modifiers: u8) -> Value {
    let key = match key {
        Key::Char('\n' | '\r') => Key::Enter,
        Key::Char('\t') => Key::Tab,
        other => other,
    };
    let (name, code, key_code) = identify(key);
    let text = match key {
        Key::Char(_) if is_down && modifiers & !SHIFT == 0 => name.as_str(),
        Key::Enter if is_down && modifiers & !SHIFT == 0 => "\r",
        _ => "",
    };
    let commands = editing_command(key, modifiers).filter(|_| is_down && cfg!(target_os = "macos"));
    json!({
        "type": if !is_down { "keyUp" } else if text.is_empty() { "rawKeyDown" } else { "keyDown" },
        "key": name, "code": code, "windowsVirtualKeyCode": key_code, "text": text, "unmodifiedText": text,
        "modifiers": modifiers, "location": u8::from(modifier_bit(key) != 0), "commands": commands.as_slice(),
    })
}

/// On macOS these belong to the menu bar, which injected keys never reach.
fn editing_command(key: Key, modifiers: u8) -> Option<&'static str> {
    let (Key::Char(letter), CONTROL | META) = (key, modifiers & !SHIFT) else { return None };
    match (letter.to_ascii_lowercase(), modifiers & SHIFT != 0) {
        ('a', false) => Some("selectAll"),
        ('c', false) => Some("copy"),
        ('x', false) => Some("cut"),
        ('v', _) => Some("paste"),
        ('z', false) => Some("undo"),
        ('z', true) | ('y', false) => Some("redo"),
        _ => None,
    }
}

/// The `key`, `code` and `keyCode` of the key's events.
fn identify(key: Key) -> (String, String, u32) {
    let (name, key_code) = match key {
        Key::Char(character) => {
            let (code, key_code) = locate(character).unwrap_or_default();
            return (character.into(), code, key_code);
        }
        Key::Function(number) => return (format!("F{number}"), format!("F{number}"), 111 + u32::from(number)),
        Key::Shift => ("Shift", 16),
        Key::Control => ("Control", 17),
        Key::Alt => ("Alt", 18),
        Key::Meta => ("Meta", 91),
        Key::Enter => ("Enter", 13),
        Key::Tab => ("Tab", 9),
        Key::Backspace => ("Backspace", 8),
        Key::Delete => ("Delete", 46),
        Key::Escape => ("Escape", 27),
        Key::Insert => ("Insert", 45),
        Key::Home => ("Home", 36),
        Key::End => ("End", 35),
        Key::PageUp => ("PageUp", 33),
        Key::PageDown => ("PageDown", 34),
        Key::ArrowLeft => ("ArrowLeft", 37),
        Key::ArrowUp => ("ArrowUp", 38),
        Key::ArrowRight => ("ArrowRight", 39),
        Key::ArrowDown => ("ArrowDown", 40),
    };
    let side = if modifier_bit(key) == 0 { "" } else { "Left" };
    (name.into(), format!("{name}{side}"), key_code)
}

fn locate(character: char) -> Option<(String, u32)> {
    let upper = character.to_ascii_uppercase();
    if upper.is_ascii_uppercase() {
        return Some((format!("Key{upper}"), upper.into()));
    }
    if let Some(digit) = character.to_digit(10).or_else(|| Some(SHIFTED_DIGITS.find(character)? as u32)) {
        return Some((format!("Digit{digit}"), u32::from('0') + digit));
    }
    let (_, code, key_code) = PUNCTUATION.into_iter().find(|(characters, ..)| characters.contains(character))?;
    Some((code.into(), key_code))
}
