//! Tools that use the pointer and the keyboard.

use engines::Button;

use crate::{
    Hint,
    page::{self, Chord, Direction, Offset, Typing},
    tools::{prelude::*, target_from},
};

#[rustfmt::skip]
pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new::<Click>("click", "Click", LITE,
            "Click an element, by ref or selector. Waits for it, scrolls to it, and returns what changed."),
        Tool::new::<Type>("type", "Type", LITE,
            "Put text in a field or editor, replacing what is there. Also sets dates (2027-03-04), times, sliders and colours."),
        Tool::new::<PressKey>("press_key", "Press a key", LITE, "Press a key or chord on the focused element, or on a target."),
        Tool::new::<Hover>("hover", "Hover", STANDARD, "Move the pointer over an element, to open a menu or tooltip."),
        Tool::new::<SelectOption>("select_option", "Select options", LITE, "Choose options in a select or combobox.")
            .with_arguments(&["values"], &["ref", "selector"]),
        Tool::new::<Scroll>("scroll", "Scroll", LITE,
            "Scroll the page, or the box around a target, to load more. A target alone is scrolled into view."),
        Tool::new::<Drag>("drag", "Drag", STANDARD, "Drag one element onto another. Give each end as a ref or a selector."),
        Tool::new::<Focus>("focus", "Focus", FLOWS_ONLY, "Give an element the keyboard focus."),
        Tool::new::<SetChecked>("set_checked", "Check or uncheck", FLOWS_ONLY,
            "Check or uncheck a checkbox, radio button or switch, unless it is so already."),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
struct OffsetArguments {
    /// CSS px from the element's top left
    x: Option<u32>,
    y: Option<u32>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Click {
    #[serde(flatten)]
    target: TargetArguments,
    #[serde(flatten)]
    offset: OffsetArguments,
    button: Option<ButtonName>,
    double_click: bool,
    /// Alt, Control, Meta, Shift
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
    const SPEC: Spec = Spec {
        effect: Acts,
        categories: &[Category::Click],
        reveals: Text,
        flow: Step,
        trace: Shown,
        roles: &[("selector", Main)],
    };

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let button = self.button.map(Button::from).unwrap_or_default();
        let (modifiers, offset) = (Chord::modifiers(&self.modifiers)?, Offset::given(self.offset.x, self.offset.y));
        let click = page::Click { button, double: self.double_click, modifiers, offset };
        let (target, tab) = (self.target.required()?, call.session.tab().await?);
        call.act(&tab, tab.click(&target, &click)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Hover {
    #[serde(flatten)]
    target: TargetArguments,
    #[serde(flatten)]
    offset: OffsetArguments,
}

impl Operation for Hover {
    const SPEC: Spec = Spec {
        effect: Moves,
        categories: &[Category::Interact],
        reveals: Text,
        flow: Step,
        trace: Shown,
        roles: &[("selector", Main)],
    };

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let (target, tab) = (self.target.required()?, call.session.tab().await?);
        call.act(&tab, tab.hover(&target, Offset::given(self.offset.x, self.offset.y))).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Focus {
    #[serde(flatten)]
    target: TargetArguments,
}

impl Operation for Focus {
    const SPEC: Spec = Spec {
        effect: Moves,
        categories: &[Category::Interact],
        reveals: Text,
        flow: Step,
        trace: Shown,
        roles: &[("selector", Main)],
    };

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
    const SPEC: Spec =
        Spec { effect: Acts, categories: &[Category::Fill], reveals: Text, flow: Step, trace: Shown, roles: &[] };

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
    const SPEC: Spec = Spec {
        effect: Acts,
        categories: &[Category::Fill],
        reveals: Text,
        flow: Step,
        trace: Shown,
        roles: &[("text", TypedText)],
    };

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
    const SPEC: Spec = Spec {
        effect: Acts,
        categories: &[Category::Interact],
        reveals: Text,
        flow: Step,
        trace: Shown,
        roles: &[("key", Main), ("key", Keystroke)],
    };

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
    const SPEC: Spec = Spec {
        effect: Acts,
        categories: &[Category::Fill],
        reveals: Text,
        flow: Step,
        trace: Shown,
        roles: &[("value", ItemOf("values"))],
    };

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
    const SPEC: Spec = Spec {
        effect: Acts,
        categories: &[Category::Scroll],
        reveals: Text,
        flow: Step,
        trace: Shown,
        roles: &[("selector", Main), ("direction", Positional), ("amount", Positional)],
    };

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
    /// As browser_click's x
    start_x: Option<u32>,
    start_y: Option<u32>,
    end_x: Option<u32>,
    end_y: Option<u32>,
}

impl Operation for Drag {
    const SPEC: Spec = Spec {
        effect: Acts,
        categories: &[Category::Interact],
        reveals: Anything,
        flow: Step,
        trace: Shown,
        roles: &[],
    };

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let start = target_from(self.start_ref.as_deref(), self.start_selector.as_deref())?;
        let end = target_from(self.end_ref.as_deref(), self.end_selector.as_deref())?;
        let (Some(start), Some(end)) = (start, end) else {
            invalid!(Hint::GiveDragEnds => "Give both ends:");
        };
        let tab = call.session.tab().await?;
        let (from, to) = (Offset::given(self.start_x, self.start_y), Offset::given(self.end_x, self.end_y));
        call.act(&tab, tab.drag((&start, from), (&end, to))).await
    }
}
