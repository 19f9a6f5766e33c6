//! What each call adds to a trace that is being recorded.

use std::time::Instant;

use serde_json::Value;

use super::{Arguments, InTrace, Output, Role, Spec, schema::SESSION_ID};
use crate::{
    Result,
    page::REDACTED,
    session::{Session, dev::trace::Step},
};

/// To be called as a call ends.
pub async fn add_step(
    session: &Session,
    name: &str,
    spec: Spec,
    mut arguments: Arguments,
    began: Instant,
    result: &Result<Output>,
) {
    if !session.dev.is_recording() {
        return;
    }
    // Sections are left out: they hold cookies, storage and whole pages.
    let (outcome, failed) = match result {
        Ok(output) => (output.summary.clone(), output.failed()),
        Err(error) => (session.caller().explain(error), true),
    };
    let took = began.elapsed();
    let observation = session.observation().await;
    arguments.shift_remove(SESSION_ID);
    // A link is a credential: whoever has it can open its page or file.
    let mut outcome = outcome.lines().filter(|line| !line.starts_with("Link: ")).collect::<Vec<_>>().join("\n");
    if observation.is_private || spec.trace == InTrace::NameOnly {
        (arguments, outcome) = Default::default();
    }
    for (name, role) in spec.roles {
        let Some(value) = arguments.get_mut(*name) else { continue };
        let is_character =
            || value.as_str().and_then(|key| key.rsplit('+').next()).is_some_and(|key| key.chars().count() <= 1);
        let is_hidden = match role {
            // A password can't be found in a URL that it has made invalid.
            Role::PageUrl => value.as_str().is_some_and(|url| url.contains('@') && session.check_url(url).is_err()),
            // Text that never reached its field may have been a password.
            Role::TypedText => failed,
            // An expected value may be a password that was never typed, and so is not known as one.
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
    session.dev.add_step(Step { tool: name.into(), arguments, outcome, failed, began, took, observation });
}
