//! What each call adds to a trace that is being recorded.

use std::time::Instant;

use serde_json::Value;

use super::{Arguments, InTrace, Output, Role, Spec, Tool, schema::SESSION_ID};
use crate::{
    Result,
    page::REDACTED,
    session::{Session, dev::trace::Step},
};

/// A call under way, as a recording will have it.
pub struct TracedCall {
    arguments: Option<Arguments>,
    began: Instant,
}

impl TracedCall {
    pub fn begin(session: &Session, tool: &Tool, arguments: &Arguments) -> Self {
        let is_step = session.dev.is_recording() && tool.spec.trace != InTrace::Omitted;
        Self { arguments: is_step.then(|| arguments.clone()), began: Instant::now() }
    }

    pub async fn end(self, session: &Session, tool: &Tool, result: &Result<Output>) {
        let Some(arguments) = self.arguments.filter(|_| session.dev.is_recording()) else { return };
        // Sections are left out: they hold cookies, storage and whole pages.
        let (outcome, failed) = match result {
            Ok(output) => (output.summary.clone(), output.failed()),
            Err(error) => (session.caller().explain(error), true),
        };
        add_step(session, (tool.short_name(), &tool.spec), arguments, self.began, (&outcome, failed)).await;
    }
}

pub async fn add_step(
    session: &Session,
    (tool, spec): (&str, &Spec),
    mut arguments: Arguments,
    began: Instant,
    (outcome, failed): (&str, bool),
) {
    let took = began.elapsed();
    let observation = session.observation().await;
    arguments.shift_remove(SESSION_ID);
    // Whoever has a link has what it leads to.
    let mut outcome = outcome.lines().filter(|line| !line.starts_with("Link: ")).collect::<Vec<_>>().join("\n");
    if observation.is_private || spec.trace == InTrace::NameOnly {
        (arguments, outcome) = Default::default();
    }
    for (name, role) in spec.roles {
        let Some(value) = arguments.get_mut(*name) else { continue };
        let is_character =
            || value.as_str().and_then(|key| key.rsplit('+').next()).is_some_and(|key| key.chars().count() <= 1);
        let is_hidden = match role {
            // Text that never got to its field can't be known to be no password.
            Role::TypedText => failed,
            // Nor is a password known that an assertion did not find.
            Role::ExpectedValue => observation.may_have_password_field,
            Role::Keystroke if observation.may_have_password_field && is_character() => {
                outcome.clear();
                true
            }
            role => matches!(role, Role::Secret | Role::Attachments),
        };
        if is_hidden {
            if let Some(text) = value.as_str().filter(|text| !text.is_empty()) {
                outcome = outcome.replace(&Value::from(text).to_string(), REDACTED);
            }
            *value = REDACTED.into();
        }
    }
    let arguments = if arguments.is_empty() { String::new() } else { Value::from(arguments).to_string() };
    session.dev.add_step(Step { tool: tool.into(), arguments, outcome, failed, began, took, observation });
}
