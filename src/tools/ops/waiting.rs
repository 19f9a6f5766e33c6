//! Waiting for the page.

use std::time::Duration;

use crate::{
    page::{Condition, ElementState, LoadState, Target},
    timeouts,
    tools::prelude::*,
};

#[rustfmt::skip]
pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new::<WaitFor>("wait_for", "Wait", LITE,
            "Wait for text, an element, a URL, a load state or some time. Only for slow things: actions wait for their own effects."),
    ]
}

/// Pauses, then waits until the conditions hold. Returns them in words.
pub async fn wait(
    call: &mut Call<'_>,
    pause: Option<Duration>,
    conditions: &[Condition],
    timeout: Option<u64>,
) -> Result<Vec<String>> {
    let timeout = timeout.map(Duration::from_millis);
    if pause.max(timeout) > Some(timeouts::longest_wait()) {
        invalid!(
            "A wait lasts at most {} s. `time` is in seconds, and `timeout` in milliseconds.",
            timeouts::longest_wait().as_secs()
        );
    }
    let (timeout, tab) = (timeout.unwrap_or(call.session.caller().timeouts.element), call.session.tab().await?);
    let needs_requests = conditions.iter().any(|wanted| matches!(wanted, Condition::Load(LoadState::NetworkIdle)));
    if let Some(context) = call.session.running().filter(|_| needs_requests) {
        context.require_capability(|can| can.network, "whether the network is idle")?;
    }
    if let Some(pause) = pause {
        tokio::time::sleep(pause).await;
    }
    if !conditions.is_empty() {
        call.session.read(&tab, tab.wait_until(conditions, timeout)).await?;
    }
    let paused = pause.map(|pause| format!("{} s passed", pause.as_secs_f64()));
    Ok(paused.into_iter().chain(conditions.iter().map(Condition::to_string)).collect())
}

pub fn text_conditions(
    text: Option<String>,
    gone: Option<String>,
    any_case: bool,
    within: Option<&Target>,
) -> Vec<Condition> {
    let wanted =
        [(text, true), (gone, false)].into_iter().filter_map(|(text, present)| Some((unless_blank(text)?, present)));
    wanted.map(|(text, present)| Condition::Text { text, present, any_case, within: within.cloned() }).collect()
}

pub fn unless_blank(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WaitFor {
    text: Option<String>,
    text_gone: Option<String>,
    selector: Option<String>,
    /// Of the selector; default visible
    state: Option<ElementState>,
    load_state: Option<LoadState>,
    /// A part of it, or a pattern with *
    url: Option<String>,
    /// Seconds
    time: Option<f64>,
    /// Milliseconds
    timeout: Option<u64>,
}

impl Operation for WaitFor {
    const SPEC: Spec = Spec {
        effect: Reads,
        categories: &[Category::Wait],
        reveals: Text,
        flow: Assertion,
        trace: Shown,
        roles: &[("selector", Main)],
    };

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let mut conditions = text_conditions(self.text, self.text_gone, true, None);
        match (unless_blank(self.selector), self.state) {
            (Some(selector), state) => conditions
                .push(Condition::State(Target::from_selector(&selector)?, state.unwrap_or(ElementState::Visible))),
            // Models fill in the default.
            (None, None | Some(ElementState::Visible)) => {}
            (None, Some(_)) => invalid!("`state` needs a `selector`. To wait for text to go, give `textGone`."),
        }
        conditions
            .extend(self.load_state.map(Condition::Load).into_iter().chain(unless_blank(self.url).map(Condition::Url)));
        if conditions.is_empty() && self.time.is_none() {
            invalid!("Say what to wait for: text, textGone, selector, loadState, url or time.");
        }
        let reached = wait(call, self.time.map(Duration::from_secs_f64), &conditions, self.timeout).await?;
        Ok(Output::action(format!("Waited until {}.", reached.join(" and "))))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Wait {
    /// A selector, or a number of milliseconds
    target: String,
}

impl Wait {
    fn seconds(&self) -> Option<f64> {
        self.target.trim().parse::<u32>().ok().map(|milliseconds| f64::from(milliseconds) / 1000.0)
    }
}

impl Operation for Wait {
    const SPEC: Spec =
        Spec { effect: Reads, categories: &[Category::Wait], reveals: Text, flow: Gap, trace: Shown, roles: &[] };

    fn as_other_step(&self, _: &Arguments) -> Option<(&'static str, Arguments)> {
        let (name, value) =
            self.seconds().map_or(("selector", self.target.as_str().into()), |time| ("time", time.into()));
        Some(("wait_for", Arguments::from_iter([(name.into(), value)])))
    }

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let time = self.seconds();
        let selector = time.is_none().then_some(self.target);
        WaitFor { selector, time, ..WaitFor::default() }.run(call).await
    }
}
