//! Tools that use the pointer and the keyboard.

use engines::Button;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    reply::Output,
    tool::{Call, Operation, TargetArguments, target_from},
};
use crate::{
    error::{Result, fail},
    hint::Hint,
    page::{self, Chord, Direction, Typing},
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Click {
    #[serde(flatten)]
    target: TargetArguments,
    button: Option<ButtonName>,
    #[serde(default)]
    double_click: bool,
    /// Alt, Control, Meta, Shift
    #[serde(default)]
    modifiers: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ButtonName {
    Left,
    Right,
    Middle,
}

impl From<ButtonName> for Button {
    fn from(name: ButtonName) -> Self {
        match name {
            ButtonName::Left => Self::Left,
            ButtonName::Right => Self::Right,
            ButtonName::Middle => Self::Middle,
        }
    }
}

impl Operation for Click {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let button = self.button.map(Button::from).unwrap_or_default();
        let click = page::Click { button, double: self.double_click, modifiers: Chord::modifiers(&self.modifiers)? };
        let (target, tab) = (self.target.required()?, call.session.tab().await?);
        call.act(&tab, tab.click(&target, &click)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Hover {
    #[serde(flatten)]
    target: TargetArguments,
}

impl Operation for Hover {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (target, tab) = (self.target.required()?, call.session.tab().await?);
        call.act(&tab, tab.hover(&target)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Focus {
    #[serde(flatten)]
    target: TargetArguments,
}

impl Operation for Focus {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (target, tab) = (self.target.required()?, call.session.tab().await?);
        call.act(&tab, tab.focus(&target)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct SetChecked {
    #[serde(flatten)]
    target: TargetArguments,
    checked: bool,
}

impl Operation for SetChecked {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (target, tab) = (self.target.required()?, call.session.tab().await?);
        call.act(&tab, tab.set_checked(&target, self.checked)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Type {
    #[serde(flatten)]
    target: TargetArguments,
    text: String,
    /// Then press Enter
    #[serde(default)]
    submit: bool,
    /// Key by key, for masks and key handlers
    #[serde(default)]
    slowly: bool,
    /// false appends
    clear: Option<bool>,
}

impl Operation for Type {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let typing =
            Typing { text: &self.text, clear: self.clear != Some(false), slowly: self.slowly, submit: self.submit };
        let (target, tab) = (self.target.required()?, call.session.tab().await?);
        call.act(&tab, tab.type_text(&target, &typing)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct PressKey {
    /// Such as Enter, ArrowDown or Control+a
    key: String,
    #[serde(flatten)]
    target: TargetArguments,
}

impl Operation for PressKey {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (target, tab) = (self.target.optional()?, call.session.tab().await?);
        call.act(&tab, tab.press_key(&self.key, target.as_ref())).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct SelectOption {
    #[serde(flatten)]
    target: TargetArguments,
    /// Values or labels
    #[serde(default)]
    values: Vec<String>,
    /// A value or label
    value: Option<String>,
}

impl Operation for SelectOption {
    async fn run(mut self, call: &mut Call<'_>) -> Result<Output> {
        self.values.extend(self.value);
        let (target, tab) = (self.target.required()?, call.session.tab().await?);
        call.act(&tab, tab.select_options(&target, &self.values)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Scroll {
    direction: Option<Direction>,
    /// Pixels; by default most of a screen
    amount: Option<u32>,
    #[serde(flatten)]
    target: TargetArguments,
}

impl Operation for Scroll {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (target, tab) = (self.target.optional()?, call.session.tab().await?);
        match (target, self.direction, self.amount) {
            (Some(target), None, None) => call.act(&tab, tab.scroll_into_view(&target)).await,
            (target, direction, amount) => {
                call.act(&tab, tab.scroll(target.as_ref(), direction.unwrap_or(Direction::Down), amount)).await
            }
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Drag {
    start_ref: Option<String>,
    start_selector: Option<String>,
    end_ref: Option<String>,
    end_selector: Option<String>,
}

impl Operation for Drag {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let start = target_from(self.start_ref.as_deref(), self.start_selector.as_deref())?;
        let end = target_from(self.end_ref.as_deref(), self.end_selector.as_deref())?;
        let (Some(start), Some(end)) = (start, end) else {
            fail!(Hint::GiveDragEnds => "Give both ends:");
        };
        let tab = call.session.tab().await?;
        call.act(&tab, tab.drag(&start, &end)).await
    }
}
