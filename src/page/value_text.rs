//! Sets a slider or spin button to a value that it tells in words, such as "March". Only stepping shows what it has.

use engines::Key;
use serde_json::json;

use super::{Element, Tab, settle::Paint, slider::ARROWS, typing::Field};
use crate::{
    Result, fail,
    text::{one_line, quoted},
};

/// In each direction.
const MOST_STEPS: usize = 200;
const MOST_LISTED: usize = 24;

/// A date's segment may say "3 – March".
fn says(text: &str, wanted: &str) -> bool {
    let wanted = one_line(wanted).to_lowercase();
    let text = one_line(text).to_lowercase();
    text == wanted || [" – ", " - ", ", "].iter().any(|gap| text.split(gap).any(|part| part == wanted))
}

impl Tab {
    pub(super) async fn step_to_text(&self, control: &Element, field: &Field) -> Result<()> {
        let start = self.value_text(control).await?;
        let (mut now, mut seen) = (start.clone(), vec![start.clone()]);
        for [up, down] in ARROWS.into_iter().filter(|_| field.focused) {
            for (key, back) in [(up, down), (down, up)] {
                let mut way = vec![now.clone()];
                while !says(&now, &field.value) && way.len() <= MOST_STEPS {
                    now = self.text_after(control, key, &now).await?;
                    // It has come to its end, or gone round.
                    if way.contains(&now) {
                        break;
                    }
                    way.push(now.clone());
                    if !seen.contains(&now) {
                        seen.insert(if key == up { seen.len() } else { 0 }, now.clone());
                    }
                }
                if says(&now, &field.value) {
                    return self.settle().await;
                }
                for _ in 0..way.iter().position(|text| *text == now).unwrap_or(0) {
                    now = self.text_after(control, back, &now).await?;
                }
            }
            if seen.len() > 1 {
                break;
            }
        }
        self.settle().await?;
        if says(&now, &field.value) {
            return Ok(());
        }
        let more = if seen.len() > MOST_LISTED { ", …" } else { "" };
        let seen: Vec<_> = seen.iter().take(MOST_LISTED).map(|text| quoted(text, 40)).collect();
        let (wanted, now, seen) = (quoted(&field.value, 80), quoted(&now, 80), seen.join(", "));
        fail!("The arrow keys did not bring {} to {wanted}, and it holds {now}. They gave: {seen}{more}.", field.what)
    }

    async fn value_text(&self, control: &Element) -> Result<String> {
        self.ask_about(control, "valueText", json!({})).await
    }

    async fn text_after(&self, control: &Element, key: Key, before: &str) -> Result<String> {
        self.tap(&control.frame, key).await?;
        let text = self.value_text(control).await?;
        if text != before {
            return Ok(text);
        }
        self.settle_after(Paint::Await).await?;
        self.value_text(control).await
    }
}

#[cfg(test)]
mod tests {
    use super::says;

    #[test]
    fn a_value_is_its_whole_text_or_a_whole_part() {
        assert!(says("Very\u{a0}high", " very high") && says("3 – March", "march"));
        assert!(!says("Very high", "high") && !says("15 GB", "5 GB"));
    }
}
