//! Checkboxes and lists of options.

use engines::{FrameId, Key};
use serde::Deserialize;
use serde_json::json;

use super::{
    Click, Element, Tab, Target, Typing, locate::Backoff, patience::Patience, read::ElementInfo,
    script_rpc::unless_frame_lost, settle::Paint, typing::FIELD_GONE,
};
use crate::{Error, ErrorKind, Result, fail, text::quoted};

#[derive(Deserialize)]
#[serde(untagged)]
enum OptionList {
    Native {
        what: String,
        handle: u64,
        indexes: Vec<u32>,
        labels: Vec<String>,
    },
    /// A field with a `datalist`.
    Suggesting {
        what: String,
        handle: u64,
        text: String,
    },
    Custom {
        what: String,
        handle: u64,
        open: bool,
    },
    Lacking {
        lack: String,
    },
}

/// How the search for an option in a custom list stands.
#[derive(Deserialize)]
#[serde(tag = "state", rename_all = "lowercase", rename_all_fields = "camelCase")]
enum Choice {
    Found {
        label: String,
        is_chosen: bool,
        /// As selected, which many lists also say of the option that the keys are on.
        #[serde(default)]
        is_marked: bool,
    },
    /// Typing into this field may bring the option.
    Filterable {
        field: u64,
        before: String,
    },
    /// The list draws more options as it is scrolled.
    Scrolled {
        lack: String,
    },
    Lacking {
        lack: String,
    },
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
        match self.find_list(target, values).await? {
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
            (OptionList::Suggesting { what, handle, text }, _) => self.fill_held(handle, &what, &text).await,
            (mut found, frame) => {
                let was_open = matches!(found, OptionList::Custom { open: true, .. });
                let mut sentences = Vec::new();
                let choose_all = async {
                    for (index, value) in values.iter().enumerate() {
                        if let (1.., OptionList::Custom { what, handle, .. }) = (index, &found) {
                            // A choice may change the name by which the list was found, or replace the list.
                            let held = Target::held(*handle, what);
                            let list = if self.matches(&held).await?.visible { &held } else { target };
                            found = self.find_list(list, values).await?.0;
                        }
                        let OptionList::Custom { what, handle, open } = &found else { return Err(Error::detached()) };
                        sentences.push(self.choose(&frame, *handle, what, *open, value).await?);
                    }
                    Ok(())
                };
                let chosen = choose_all.await;
                if !was_open && matches!(chosen, Ok(()) | Err(Error { kind: ErrorKind::Failed, .. })) {
                    self.close_list(&frame).await?;
                }
                match chosen {
                    Ok(()) => Ok(sentences.join(" ")),
                    Err(error) if sentences.is_empty() => Err(error),
                    Err(error) => Err(error.context(sentences.join(" ") + " ")),
                }
            }
        }
    }

    async fn find_list(&self, target: &Target, values: &[String]) -> Result<(OptionList, FrameId)> {
        let attempt = |element: Element| async move {
            match self.ask_about(&element, "findSelect", json!({ "values": values })).await? {
                OptionList::Lacking { lack } => Err(Error::new(ErrorKind::Absent, lack)),
                list => Ok((list, element.frame)),
            }
        };
        self.when_ready("select in", target, attempt).await
    }

    /// A list that stays open covers the next field, and some save their choices only as they close.
    async fn close_list(&self, frame: &FrameId) -> Result<()> {
        if unless_frame_lost(self.ask(frame, "escapeClosesList", json!({})).await)? == Some(true) {
            self.tap(frame, Key::Escape).await?;
            self.settle().await?;
        }
        Ok(())
    }

    /// Chooses in a list that the page draws itself, as a person does.
    async fn choose(&self, frame: &FrameId, list: u64, what: &str, is_open: bool, value: &str) -> Result<String> {
        if !is_open {
            self.click(&Target::held(list, what), &Click::PLAIN).await?;
        }
        let (mut patience, mut backoff) = (Patience::for_open_list(self.timeouts().element), Backoff::new());
        let mut filtered = None;
        loop {
            let params = json!({ "value": value, "isFiltered": filtered.is_some() });
            let lack = match self.ask(frame, "findChoice", params).await? {
                Choice::Found { label, is_chosen: true, .. } => {
                    return Ok(format!("The option {} of {what} was already chosen.", quoted(&label, 80)));
                }
                Choice::Found { label, is_marked, .. } => {
                    let is_refused = !self.click_option(frame, list, value, filtered.is_some()).await?;
                    // It was chosen already, in a list that doesn't say that it takes several.
                    if is_refused && is_marked && self.click_option(frame, list, value, filtered.is_some()).await? {
                        let label = quoted(&label, 80);
                        return Ok(format!(
                            "The option {label} of {what} was already chosen, so a second click undid the first."
                        ));
                    }
                    let doubt = if is_refused { ", but the page still marks it as not selected" } else { "" };
                    return Ok(format!("Clicked the option {} of {what}{doubt}.", quoted(&label, 80)));
                }
                Choice::Filterable { field, before } => {
                    self.fill_held(field, what, value).await?;
                    filtered = Some((field, before));
                    continue;
                }
                Choice::Scrolled { lack } => {
                    self.settle_after(Paint::Await).await?;
                    if !patience.deadline.has_passed() {
                        continue;
                    }
                    lack
                }
                Choice::Lacking { lack } => lack,
            };
            if let Some(waited) = patience.run_out(self, true).await {
                let failure = format!("Cannot select in {what}: {lack} ({waited}).");
                if let Some((field, before)) = filtered {
                    self.fill_held(field, what, &before).await.map_err(|error| error.context(format!("{failure} ")))?;
                }
                fail!("{failure}");
            }
            backoff.pause(patience.deadline).await;
        }
    }

    /// Returns false if the list then marks the option as not selected.
    async fn click_option(&self, frame: &FrameId, list: u64, value: &str, is_filtered: bool) -> Result<bool> {
        self.click(&Target::option(list, value, is_filtered), &Click::PLAIN).await?;
        let params = json!({ "value": value, "isFiltered": is_filtered });
        Ok(self.dialog().is_some() || !matches!(self.ask(frame, "isLeftUnchosen", params).await, Ok(true)))
    }

    async fn fill_held(&self, field: u64, what: &str, text: &str) -> Result<String> {
        self.type_text(&Target::held(field, what), &Typing { text, clear: true, slowly: false, submit: false }).await
    }
}
