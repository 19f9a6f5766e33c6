//! Clicks on a canvas's fallback controls, which have no place on the screen.

use engines::Button;
use serde::Deserialize;
use serde_json::json;

use super::{Chord, Click, Element, Tab};
use crate::Result;

#[derive(Deserialize)]
struct Focused {
    key: String,
    what: String,
}

impl Tab {
    /// Works a fallback control with the keyboard, as a person would. Gives `None` if no key stands for this click.
    pub(super) async fn press_fallback(&self, element: &Element, click: &Click) -> Result<Option<String>> {
        if click.button != Button::Left || click.double || click.offset.is_some() {
            return Ok(None);
        }
        let Some(Focused { key, what }) = self.ask_about(element, "focusFallback", json!({})).await? else {
            return Ok(None);
        };
        let summary = format!("Focused {what} and pressed {key}, since a canvas's fallback content can't be clicked.");
        self.commit(&summary);
        self.send(&element.frame, &click.modifiers.around(key.parse::<Chord>()?.press())).await?;
        Ok(Some(summary))
    }
}
