//! Tools that wait for the page, or assert on it.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    reply::Output,
    tool::{Call, Operation, TargetArguments},
};
use crate::{
    error::{Result, fail},
    hint::Hint,
    page::{Condition, ElementState, LoadState, Target, text::brief},
    session::Show,
    timeouts,
};

/// Pauses, then waits until the conditions hold. Returns them in words.
async fn wait(
    call: &mut Call<'_>,
    pause: Option<Duration>,
    conditions: &[Condition],
    timeout: Option<u64>,
) -> Result<Vec<String>> {
    let timeout = timeout.map(Duration::from_millis);
    if pause.max(timeout) > Some(timeouts::longest_wait()) {
        fail!(
            "A wait lasts at most {} s. `time` is in seconds, and `timeout` in milliseconds.",
            timeouts::longest_wait().as_secs()
        );
    }
    let (timeout, tab) = (timeout.unwrap_or(call.session.config().timeout), call.session.tab().await?);
    let needs_requests = conditions.iter().any(|wanted| matches!(wanted, Condition::Load(LoadState::NetworkIdle)));
    if let Some(window) = call.session.running().filter(|_| needs_requests) {
        window.require_capability(|route| route.network, "whether the network is idle")?;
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

fn text_conditions(
    text: Option<String>,
    gone: Option<String>,
    any_case: bool,
    within: Option<&Target>,
) -> Vec<Condition> {
    let wanted = [(text, true), (gone, false)].into_iter().filter_map(|(text, present)| Some((given(text)?, present)));
    wanted.map(|(text, present)| Condition::Text { text, present, any_case, within: within.cloned() }).collect()
}

fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

#[derive(Deserialize, JsonSchema)]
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
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let mut conditions = text_conditions(self.text, self.text_gone, true, None);
        match (given(self.selector), self.state) {
            (Some(selector), state) => conditions
                .push(Condition::State(Target::from_selector(&selector)?, state.unwrap_or(ElementState::Visible))),
            // Models fill in the default.
            (None, None | Some(ElementState::Visible)) => {}
            (None, Some(_)) => fail!("`state` needs a `selector`. To wait for text to go, give `textGone`."),
        }
        conditions.extend(self.load_state.map(Condition::Load).into_iter().chain(given(self.url).map(Condition::Url)));
        if conditions.is_empty() && self.time.is_none() {
            fail!("Say what to wait for: text, textGone, selector, loadState, url or time.");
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

impl Operation for Wait {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let time = self.target.trim().parse::<u32>().ok().map(|milliseconds| f64::from(milliseconds) / 1000.0);
        let selector = time.is_none().then_some(self.target);
        WaitFor { text: None, text_gone: None, selector, state: None, load_state: None, url: None, time, timeout: None }
            .run(call)
            .await
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Expect {
    text: Option<String>,
    text_gone: Option<String>,
    /// A part of it, or a pattern with *
    url: Option<String>,
    title: Option<String>,
    /// No uncaught error since the console was cleared
    #[serde(default)]
    no_errors: bool,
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
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let target = self.target.optional()?;
        let mut conditions = text_conditions(self.text, self.text_gone, false, target.as_ref());
        if let Some(target) = target {
            conditions.extend(self.value.map(|value| Condition::Value(target.clone(), value)));
            conditions.extend(self.count.map(|count| Condition::Count(target.clone(), count)));
            let state = self.state.or(conditions.is_empty().then_some(ElementState::Visible));
            conditions.extend(state.map(|state| Condition::State(target, state)));
        } else if self.state.is_some() || self.value.is_some() || self.count.is_some() {
            fail!(Hint::NeedTarget => "`state`, `value` and `count` need");
        }
        conditions
            .extend(given(self.url).map(Condition::Url).into_iter().chain(given(self.title).map(Condition::Title)));
        if conditions.is_empty() && !self.no_errors {
            fail!("Say what to expect: text, textGone, url, title, noErrors, or a target with state, value or count.");
        }
        let mut held = wait(call, None, &conditions, self.timeout).await?;
        if let Some(window) = call.session.running().filter(|_| self.no_errors) {
            window.require_capability(|route| route.console, "page errors")?;
            if let Some((count, first)) = window.tabs().logs.uncaught.clone() {
                fail!("Expected: no uncaught errors. Found: {count}, the first being {}.", brief(&first, 300));
            }
            held.push("there is no uncaught error".into());
        }
        Ok(Output::new(format!("As expected, {}.", held.join(" and ")), Show::TitleAndUrl))
    }
}
