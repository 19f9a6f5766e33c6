//! Terminals. Their input line belongs to the program behind them, so it can be neither selected nor read back.

use engines::Key;
use serde_json::json;

use super::{
    Element, Tab,
    keys::key_for,
    settle::Paint,
    typing::{Field, Typing},
};
use crate::{Result, fail};

impl Tab {
    pub(super) async fn type_in_terminal(&self, proxy: &Element, field: &Field, typing: &Typing<'_>) -> Result<()> {
        let frame = &proxy.frame;
        let mut unsent: Option<usize> = self.ask_about(proxy, "unsentLength", json!({})).await?;
        let erased = match unsent {
            _ if !typing.clear => 0,
            Some(length) => length,
            None => {
                self.forget_done();
                fail!(
                    "Cannot replace the line of {}: keys may have edited it, and it can't be read or cleared. \
                     Clear it with the program's own key, such as Control+c, or add to it with `clear: false`.",
                    field.what
                )
            }
        };
        // Any other key that clears a line means something else to some program.
        self.hold_key(frame, Key::Backspace, erased).await?;
        unsent = unsent.map(|length| length - erased);
        for (index, line) in field.value.split('\n').enumerate() {
            if index > 0 {
                self.tap(frame, Key::Enter).await?;
                unsent = Some(0);
            }
            if typing.slowly {
                for c in line.chars() {
                    self.tap(frame, key_for(c)).await?;
                }
            } else if !line.is_empty() {
                self.insert(frame, line).await?;
            }
            unsent = unsent.filter(|_| !line.contains(char::is_control)).map(|length| length + line.chars().count());
        }
        self.ask_about::<()>(proxy, "noteUnsent", json!({ "length": unsent })).await?;
        self.settle_after(Paint::Await).await?;

        let shown = self.read_back(proxy).await?.unwrap_or_default();
        if erased > 0 {
            self.notify(format!(
                "Sent Backspace for each of the {erased} characters typed before and not entered. \
                 Anything else on a terminal's line can't be cleared."
            ));
        } else if typing.clear {
            self.notify("A terminal's line can't be cleared, so the text follows anything that was on it.".into());
        }
        if shown.trim().is_empty() {
            self.notify("What the terminal shows can't be read as text. Take a screenshot to see it.".into());
        }
        Ok(())
    }
}
