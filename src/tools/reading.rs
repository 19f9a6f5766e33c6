//! Tools that read the page.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    reply::{Output, Section},
    tool::{Call, Operation, TargetArguments},
};
use crate::{
    error::{Result, fail},
    page::{ElementState, text::quoted},
    session::Show,
};

#[derive(Deserialize, JsonSchema)]
pub struct TakeSnapshot {
    #[serde(flatten)]
    target: TargetArguments,
    /// Only what has a ref
    #[serde(default)]
    interactive: bool,
    /// No structure lines or link URLs
    #[serde(default)]
    compact: bool,
    /// Only lines with this text, and their ancestors
    find: Option<String>,
    /// Where a cut reply said to go on
    offset: Option<usize>,
}

impl Operation for TakeSnapshot {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (target, tab) = (self.target.optional()?, call.session.tab().await?);
        let most = call.session.caller().reply_limit;
        let mut snapshot = call.session.read(&tab, tab.snapshot(target.as_ref(), most)).await?;
        let find = self.find.filter(|words| !words.trim().is_empty());
        let whole = target.is_none() && find.is_none() && !self.interactive && !self.compact;
        if self.interactive {
            snapshot = snapshot.interactive(target.is_some());
        }
        if self.compact {
            snapshot = snapshot.compact(target.is_some());
        }
        if let Some(words) = &find {
            snapshot = snapshot.find(words);
            if snapshot.is_empty() {
                return Ok(Output::new(format!("No line holds {}.", quoted(words, 100)), Show::TitleAndUrl));
            }
        }
        let text = match self.offset {
            Some(offset) => snapshot.page(offset, most)?,
            None if whole => call.session.show_whole(&tab, snapshot),
            None => snapshot.cut(most, call.session.caller().wording).0,
        };
        Ok(Output { sections: vec![Section::snapshot("Snapshot", text)], show: Show::TitleAndUrl, ..Output::default() })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct GetText {
    #[serde(flatten)]
    target: TargetArguments,
    /// Where a cut reply said to go on
    offset: Option<usize>,
}

impl Operation for GetText {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (target, tab) = (self.target.optional()?, call.session.tab().await?);
        let text = call.session.read(&tab, tab.text(target.as_ref())).await?;
        Ok(call.page("Text", &text, self.offset)?.showing(Show::TitleAndUrl))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct GetHtml(GetText);

impl Operation for GetHtml {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (target, tab) = (self.0.target.optional()?, call.session.tab().await?);
        call.page("HTML", &call.session.read(&tab, tab.markup(target.as_ref())).await?, self.0.offset)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct GetAttribute {
    #[serde(flatten)]
    of: GetText,
    attribute: String,
}

impl Operation for GetAttribute {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (target, tab) = (self.of.target.required()?, call.session.tab().await?);
        let value = call.session.read(&tab, tab.attribute(&target, &self.attribute)).await?;
        call.page("Result", value.as_deref().unwrap_or("null"), self.of.offset)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct GetUrl {
    /// Where a cut reply said to go on
    offset: Option<usize>,
}

impl Operation for GetUrl {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let url = call.session.tab().await?.url();
        call.page("Result", &url, self.offset)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct GetTitle(GetUrl);

impl Operation for GetTitle {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let title = call.session.tab().await?.title().await;
        call.page("Result", &title, self.0.offset)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct IsInState {
    #[serde(flatten)]
    target: TargetArguments,
    state: ElementState,
}

impl Operation for IsInState {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (target, tab) = (self.target.required()?, call.session.tab().await?);
        let answer = async {
            if self.state == ElementState::Visible {
                return tab.is_visible(&target).await;
            }
            let element_info = tab.element_info(&target).await?;
            match (self.state, element_info.checked) {
                (ElementState::Enabled, _) => Ok(element_info.enabled),
                (_, Some(checked)) => Ok(checked),
                (_, None) => fail!("{} is not a checkbox, radio button or switch.", element_info.what),
            }
        };
        Ok(Output::value("Result", call.session.read(&tab, answer).await?.to_string()))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Evaluate {
    /// An expression, statements or a function; promises are awaited. A target is the function's argument
    script: String,
    #[serde(flatten)]
    target: TargetArguments,
    /// Pages through the last result without running again
    offset: Option<usize>,
}

impl Operation for Evaluate {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        if self.offset > Some(0) {
            return match &call.session.last_result {
                Some((script, value)) if *script == self.script => call.page("Result", value, self.offset),
                _ => fail!(
                    "`offset` pages through the result of the last script, and that was another. Call without it first."
                ),
            };
        }
        let (target, tab) = (self.target.optional()?, call.session.tab().await?);
        match call.session.race(&tab, tab.evaluate(&self.script, target.as_ref())).await? {
            Ok(value) => {
                let output = call.page("Result", &value, None)?.showing(Show::Changes);
                call.session.last_result = Some((self.script, value));
                Ok(output)
            }
            Err(summary) => Ok(Output::action(summary)),
        }
    }
}
