//! Code editors. They indent, close brackets and complete what is typed, but take a paste as it is. They draw only
//! some lines, but copy them all. So the text is pasted, and read back by selecting all and copying.

use engines::Key;
use serde::Deserialize;
use serde_json::json;

use super::{
    Chord, Element, Tab,
    keys::key_for,
    script_rpc::unless_frame_lost,
    settle::Paint,
    typing::{FIELD_GONE, Field, Typing},
};
use crate::{
    Result, fail,
    text::{first_difference, one_line},
};

/// What an editor draws.
#[derive(Deserialize)]
struct View {
    text: String,
    partial: bool,
    focused: bool,
}

impl View {
    /// Whether the view would have changed, had the editor taken `text`.
    fn would_show(&self, text: &str) -> bool {
        self.focused && !self.partial && !self.text.trim().is_empty() && !text.trim().is_empty()
    }
}

fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n")
}

impl Tab {
    pub(super) async fn type_in_editor(&self, editor: &Element, field: &Field, typing: &Typing<'_>) -> Result<()> {
        let before = self.copy_all(editor).await?;
        let old = with_line_feeds(before.as_deref().unwrap_or_default());
        let expected = if typing.clear { field.value.clone() } else { format!("{old}{}", field.value) };
        if !typing.clear {
            self.tap(&editor.frame, Key::ArrowRight).await?;
        } else if field.value.is_empty() && before.as_deref() != Some("") {
            self.tap(&editor.frame, Key::Backspace).await?;
        }
        if typing.slowly {
            for c in field.value.chars() {
                match key_for(c) {
                    // These keys would indent, or accept a completion.
                    Key::Enter | Key::Tab => self.paste(editor, &c.to_string()).await?,
                    key => self.tap(&editor.frame, key).await?,
                }
            }
        } else {
            self.paste(editor, &field.value).await?;
        }

        let mut may_retry = !field.value.is_empty();
        let mut may_read_again = true;
        let held = loop {
            let Some(view) = self.view_after_input(editor, field, typing).await? else {
                self.notify(FIELD_GONE.into());
                return Ok(());
            };
            // Selecting would close the completions that slow typing is for.
            if typing.slowly && !view.partial && view.text == expected {
                return Ok(());
            }
            let held = if view.focused { self.copy_all(editor).await? } else { None };
            let untouched = held == before && view.text == field.before;
            let is_wrong = match &held {
                Some(held) => with_line_feeds(held) != expected,
                None => untouched && view.would_show(&field.value) && view.text != expected,
            };
            if std::mem::take(&mut may_retry) && is_wrong && (typing.clear || untouched) {
                self.enter_again(editor, field, typing, untouched).await?;
                continue;
            }
            if view.focused {
                self.tap(&editor.frame, Key::ArrowRight).await?;
            }
            self.settle_after(Paint::Await).await?;
            // The page may format the text a moment later.
            let has_changed = self.view_of(editor).await?.is_some_and(|later| later.text != view.text);
            match held {
                _ if has_changed && std::mem::take(&mut may_read_again) => {}
                Some(held) => break held,
                None => return self.check_view(&view, field, typing),
            }
        };
        if with_line_feeds(&held) != expected {
            if Some(&held) == before.as_ref() {
                fail!("The editor behind {} took none of the text. It may be read-only.", field.what);
            }
            fail!("The editor changed the text: {}.", first_difference(&with_line_feeds(&held), &expected));
        }
        if typing.text.contains('\n') && held.contains("\r\n") != typing.text.contains("\r\n") {
            let ends = if held.contains("\r\n") { "CRLF" } else { "LF" };
            self.notify(format!("The editor ends its lines with {ends}, unlike the text given."));
        }
        Ok(())
    }

    /// With all of the editor's text selected.
    async fn enter_again(&self, editor: &Element, field: &Field, typing: &Typing<'_>, untouched: bool) -> Result<()> {
        if !untouched {
            // Over a selection, a pasted address or bracket may wrap it.
            self.tap(&editor.frame, Key::Backspace).await?;
            return self.paste(editor, &field.value).await;
        }
        // The page forbids pasting.
        if !typing.clear {
            self.tap(&editor.frame, Key::ArrowRight).await?;
        }
        self.insert(&editor.frame, &field.value).await
    }

    async fn paste(&self, editor: &Element, text: &str) -> Result<()> {
        if text.is_empty() || self.ask_about(editor, "paste", json!({ "text": text })).await? {
            return Ok(());
        }
        // The editor leaves pasting to the browser.
        self.insert(&editor.frame, text).await
    }

    /// Leaves all selected. `None` from an editor that gives nothing to copy, as some do when empty.
    async fn copy_all(&self, editor: &Element) -> Result<Option<String>> {
        self.send(&editor.frame, &"ControlOrMeta+a".parse::<Chord>()?.press()).await?;
        // Some learn of the selection from an event.
        self.next_paint(&editor.frame).await?;
        self.ask_about(editor, "copy", json!({})).await
    }

    async fn view_after_input(&self, editor: &Element, field: &Field, typing: &Typing<'_>) -> Result<Option<View>> {
        unless_frame_lost(self.next_paint(&editor.frame).await)?;
        match self.view_of(editor).await? {
            Some(view) if view.text != field.before && !typing.slowly => Ok(Some(view)),
            // A paste may take a while, and a new selection would cancel it.
            _ => {
                self.settle_after(Paint::Await).await?;
                self.view_of(editor).await
            }
        }
    }

    async fn view_of(&self, editor: &Element) -> Result<Option<View>> {
        unless_frame_lost(self.ask_about(editor, "viewEditor", json!({})).await)
    }

    /// For an editor that can be read only by what it draws.
    fn check_view(&self, view: &View, field: &Field, typing: &Typing<'_>) -> Result<()> {
        let typed = lines_of(&field.value);
        let without_gutter = |text: &str| {
            let mut lines = lines_of(text);
            lines.retain(|line| !line.trim().bytes().all(|byte| byte.is_ascii_digit()) || typed.contains(line));
            lines
        };
        let (shown, old) = (without_gutter(&view.text), without_gutter(&field.before));
        let alike = |a: &[String], b: &[String]| {
            // A tab is drawn as spaces.
            let alike = |(a, b): (&String, &String)| a == b || (b.contains('\t') && one_line(a) == one_line(b));
            a.len() == b.len() && a.iter().zip(b).all(alike)
        };
        let is_part = !shown.is_empty() && typed.windows(shown.len()).any(|part| alike(&shown, part));
        let holds_old = |lines: &[String]| !old.is_empty() && lines.join("\n").contains(&old.join("\n"));
        let notice = if view.text.trim().is_empty() && !field.value.trim().is_empty() {
            "The editor draws no text that can be read, so what it holds was not checked. Take a screenshot.".into()
        } else if typing.clear && alike(&shown, &typed) && !view.partial {
            if blank_lines_in(&view.text) == blank_lines_in(&field.value) {
                return Ok(());
            }
            "The editor shows the text, but with other blank lines than were typed.".into()
        } else if is_part && view.partial {
            format!("The editor draws only {} of the lines. They are as typed; the rest were not checked.", shown.len())
        } else if view.text == field.before && !field.value.trim().is_empty() && !view.partial {
            fail!("The editor behind {} took none of the text: it shows what it did before.", field.what)
        } else if typing.clear && holds_old(&shown) && !holds_old(&typed) {
            "The editor shows its old text too.".into()
        } else if typed.is_empty() || (!typing.clear && shown.join("\n").ends_with(&typed.join("\n"))) {
            return Ok(());
        } else if is_part {
            format!("The editor shows only {} of the {} lines typed.", shown.len(), typed.len())
        } else if typing.clear && !view.partial {
            let difference = first_difference(&shown.join("\n"), &typed.join("\n"));
            format!("The editor shows other text than was typed. Blank lines aside, {difference}.")
        } else {
            "The editor shows other text than was typed.".into()
        };
        self.notify(notice);
        Ok(())
    }
}

fn blank_lines_in(text: &str) -> usize {
    text.trim().lines().filter(|line| line.trim().is_empty()).count()
}

/// Without those that are blank.
fn lines_of(text: &str) -> Vec<String> {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    lines.map(|line| line.trim_end().replace('\u{a0}', " ")).collect()
}
