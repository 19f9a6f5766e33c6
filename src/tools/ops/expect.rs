//! Assertions on the page.

use super::waiting::{text_conditions, unless_blank, wait};
use crate::{
    Hint,
    page::{Condition, ElementState, snapshot::Part},
    text::brief,
    tools::prelude::*,
};

#[rustfmt::skip]
pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new::<Expect>("expect", "Expect", STANDARD,
            "Assert on the page or a target, retrying until the timeout. Fails with what was found instead."),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Expect {
    text: Option<String>,
    text_gone: Option<String>,
    /// A part of it, or a pattern with *
    url: Option<String>,
    title: Option<String>,
    /// No uncaught error since the console was cleared
    no_errors: bool,
    /// No overlap or other layout fault
    layout: bool,
    /// Lines that the snapshot has, in order
    snapshot: Option<String>,
    #[serde(flatten)]
    target: TargetArguments,
    state: Option<ElementState>,
    value: Option<String>,
    /// Of visible matches
    count: Option<usize>,
    /// Milliseconds
    timeout: Option<u64>,
}

impl Operation for Expect {
    const SPEC: Spec = Spec {
        effect: Reads,
        categories: &[Category::Get],
        reveals: Text,
        flow: Assertion,
        trace: Shown,
        roles: &[("selector", Main), ("value", ExpectedValue), ("snapshot", ExpectedValue), ("layout", SoundLayout)],
    };

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let target = self.target.optional()?;
        let mut conditions = text_conditions(self.text, self.text_gone, false, target.as_ref());
        let part = unless_blank(self.snapshot).map(|text| Part::parse(&text)).transpose()?;
        conditions.extend(part.map(|part| Condition::Snapshot { part, within: target.clone() }));
        conditions.extend(self.layout.then(|| Condition::Layout { within: target.clone(), ignore: Vec::new() }));
        if let Some(target) = target {
            conditions.extend(self.value.map(|value| Condition::Value(target.clone(), value)));
            conditions.extend(self.count.map(|count| Condition::Count(target.clone(), count)));
            let state = self.state.or(conditions.is_empty().then_some(ElementState::Visible));
            conditions.extend(state.map(|state| Condition::State(target, state)));
        } else if self.state.is_some() || self.value.is_some() || self.count.is_some() {
            invalid!(Hint::NeedTarget => "`state`, `value` and `count` need");
        }
        conditions.extend(unless_blank(self.url).map(Condition::Url));
        conditions.extend(unless_blank(self.title).map(Condition::Title));
        if conditions.is_empty() && !self.no_errors {
            invalid!(
                "Say what to expect: text, textGone, url, title, noErrors, layout, snapshot, or a target with state, value or count."
            );
        }
        let mut held = wait(call, None, &conditions, self.timeout).await?;
        if let Some(context) = call.session.running().filter(|_| self.no_errors) {
            context.require_capability(|can| can.console, "page errors")?;
            if let Some((count, first)) = context.tabs().logs.uncaught.clone() {
                fail!("Expected: no uncaught errors. Found: {count}, the first being {}.", brief(&first, 300));
            }
            held.push("there is no uncaught error".into());
        }
        Ok(Output::new(format!("As expected, {}.", held.join(" and ")), Show::TitleAndUrl))
    }
}
