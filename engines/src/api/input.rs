//! Mouse and keyboard input.

use crate::FrameId;

/// In CSS pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

/// Where the pointer goes, in both the forms that engines need: some route input from the top, some can't cross frames.
#[derive(Clone, Debug, PartialEq)]
pub struct PointerTarget {
    /// From the corner of the page's viewport.
    pub in_page: Point,
    /// The innermost frame at that place.
    pub frame: FrameId,
    /// From the corner of that frame's viewport.
    pub in_frame: Point,
}

/// A mouse button.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Button {
    #[default]
    Left,
    Middle,
    Right,
}

/// One step of real input. Held keys and buttons and the pointer's place last from one call to the next.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Move(PointerTarget),
    /// `clicks` is 2 for the second press of a double click. Presses with 1 never add up to a double click.
    Down {
        button: Button,
        clicks: u8,
    },
    Up {
        button: Button,
        clicks: u8,
    },
    /// Turns the wheel where the pointer is, by CSS pixels.
    Wheel {
        dx: f64,
        dy: f64,
    },
    KeyDown(Key),
    KeyUp(Key),
}

/// A key, by what it means and not by its place on a keyboard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    /// Gives exactly this character, whatever its case or script, unless Control, Alt or Meta is held.
    Char(char),
    Shift,
    Control,
    Alt,
    Meta,
    Enter,
    Tab,
    Backspace,
    Delete,
    Escape,
    Insert,
    Home,
    End,
    PageUp,
    PageDown,
    ArrowLeft,
    ArrowRight,
    ArrowUp,
    ArrowDown,
    /// F1 to F12.
    Function(u8),
}
