//! Checkboxes and lists of options.

use serde::Deserialize;
use serde_json::json;

use super::{Click, Element, Tab, Target, read::ElementInfo, script_rpc::unless_frame_lost, typing::FIELD_GONE};
use crate::{Result, fail, text::quoted};

#[derive(Deserialize)]
#[serde(untagged)]
enum OptionList {
    Native { what: String, handle: u64, indexes: Vec<u32>, labels: Vec<String> },
    Custom { what: String, open: bool },
}

fn list(items: impl IntoIterator<Item: AsRef<str>>) -> String {
    items.into_iter().take(20).map(|item| quoted(item.as_ref(), 80)).collect::<Vec<_>>().join(", ")
}

impl Tab {
    pub async fn set_checked(&self, target: &Target, wanted: bool) -> Result<String> {
        let (verb, state) = if wanted { ("check", "checked") } else { ("uncheck", "unchecked") };
        let attempt = |element: Element| async move {
            let ElementInfo { what, checked, radio, toggle, .. } = self.info_of(&element).await?;
            match checked {
                None => fail!("Cannot {verb} {what}: it is not a checkbox, radio button or switch. Click it instead."),
                Some(checked) if checked == wanted => return Ok((None, what)),
                Some(_) if radio && !wanted => fail!("Cannot uncheck {what}: check another radio button of its group."),
                Some(_) => {}
            }
            let toggle = toggle.map_or(element.clone(), |handle| Element::held(&element.frame, handle));
            self.press(Some(target), &toggle, &Click::PLAIN).await?;
            Ok((Some(toggle), what))
        };
        let (toggle, what) = self.when_ready(verb, target, attempt).await?;
        let Some(toggle) = toggle else { return Ok(format!("{what} was already {state}.")) };
        let document = self.document();
        self.settle().await?;
        let mut after = unless_frame_lost(self.info_of(&toggle).await)?;
        if after.is_none() && self.document() == document {
            // A render has replaced it; a selector finds its successor.
            after = self.info_now(target).await.ok().flatten();
        }
        match after {
            Some(ElementInfo { checked, .. }) if checked != Some(wanted) => {
                fail!("Clicked {what}, but it is not {state} now. The page may have refused, or may need longer.")
            }
            Some(_) => Ok(format!("{what} is now {state}.")),
            None => Ok(format!("Clicked {what}, which then left the page, so its state was not read back.")),
        }
    }

    pub async fn select_options(&self, target: &Target, values: &[String]) -> Result<String> {
        let find = || {
            self.when_ready("select in", target, move |element: Element| async move {
                let list: OptionList = self.ask_about(&element, "findSelect", json!({ "values": values })).await?;
                Ok((list, element.frame))
            })
        };
        match find().await? {
            (OptionList::Native { what, handle, indexes, labels }, frame) => {
                let choice = list(&labels);
                let summary = format!("Selected {} in {what}.", if labels.is_empty() { "nothing" } else { &choice });
                self.commit(&summary);
                let select = Element::held(&frame, handle);
                self.change(&select, json!({ "indexes": indexes })).await?;
                self.settle().await?;
                match unless_frame_lost(self.ask_about::<Vec<u32>>(&select, "chosenIndexes", json!({})).await)? {
                    Some(chosen) if chosen == indexes => {}
                    Some(_) => fail!("The page undid the choice of {choice} in {what}: the list does not hold it now."),
                    None => self.notify(FIELD_GONE.into()),
                }
                Ok(summary)
            }
            (OptionList::Custom { what, mut open }, _) => {
                if values.is_empty() {
                    fail!("Give at least one value for {what}.");
                }
                for (index, value) in values.iter().enumerate() {
                    if index > 0 {
                        open = matches!(find().await?.0, OptionList::Custom { open: true, .. });
                    }
                    if !open {
                        self.click(target, &Click::PLAIN).await?;
                    }
                    self.click(&Target::option(value), &Click::PLAIN).await?;
                }
                Ok(format!("Clicked the option {} of {what}.", list(values)))
            }
        }
    }
}
