//! The trace tool, and what every other call adds to a recording.

use std::{path::PathBuf, time::Instant};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::given;
use crate::{
    error::{Result, fail},
    page::REDACTED,
    session::{
        Session, Show,
        dev::trace::{Recording, Step, default_path},
    },
    tools::{
        reply::Output,
        saving::{Kind, NewFile, save},
        schema::SESSION_ID,
        tool::{Call, Operation},
    },
};

#[derive(Deserialize, JsonSchema)]
pub struct Trace {
    action: Action,
    /// For stop: the HTML file. By default trace-<time>.html
    path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Start,
    Stop,
}

impl Operation for Trace {
    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let summary = match self.action {
            Action::Start if given(&self.path).is_some() => fail!("Give `path` with the action stop."),
            Action::Start if call.session.dev.is_recording() => {
                fail!("A trace is being recorded already. Stop it first.")
            }
            Action::Start => {
                let window = call.session.start(None).await?;
                let engine = window.engine;
                if !window.capabilities().network {
                    fail!("{engine} cannot be traced over classic WebDriver, which hides requests; chromium can.");
                }
                *call.session.dev.recording.lock().unwrap() = Some(Recording::new(engine));
                let (began, summary) = (Instant::now(), "Recording. The action stop saves the trace.");
                add_step(call.session, "browser_trace", Map::new(), began, ("The recording began.", false)).await;
                summary.into()
            }
            Action::Stop => match stop(call, given(&self.path)).await? {
                Some(summary) => summary,
                None => fail!("No trace is being recorded. Begin one with the action start."),
            },
        };
        Ok(Output::new(summary, Show::Notices))
    }
}

/// Saves and ends the recording, if there is one. Where saving fails it goes on, so that nothing is lost.
async fn stop(call: &Call<'_>, path: Option<&str>) -> Result<Option<String>> {
    let dev = call.session.dev.clone();
    let Some(files) = dev.clone().write_trace(call.session.privacy.secrets.clone()).await? else { return Ok(None) };
    let disk = call.session.disk();
    let mut path = path.map_or_else(|| default_path(&disk), PathBuf::from);
    if path
        .extension()
        .is_none_or(|given| !["html", "htm", "har", "zip"].iter().any(|end| given.eq_ignore_ascii_case(end)))
    {
        path.add_extension("html");
    }
    let html = NewFile { kind: Kind::Trace, path: path.with_extension("html"), bytes: files.html.into() };
    let har = NewFile { kind: Kind::Har, path: path.with_extension("har"), bytes: files.har.into() };
    let saved = save(disk, [html, har]).await?;
    *dev.recording.lock().unwrap() = None;
    Ok(Some(format!("The trace has ended ({}).\n{saved}", files.contents)))
}

/// A call under way, as a recording will have it.
pub struct Traced {
    arguments: Option<Map<String, Value>>,
    began: Instant,
}

impl Traced {
    pub fn begin(session: &Session, tool: &str, arguments: &Map<String, Value>) -> Self {
        if tool == "browser_request_human" {
            session.note_hand_off();
        }
        // A batch is there as its steps.
        let is_step = session.dev.is_recording() && !matches!(tool, "browser_batch" | "browser_trace");
        Self { arguments: is_step.then(|| arguments.clone()), began: Instant::now() }
    }

    pub async fn end(self, session: &Session, tool: &str, result: &Result<Output>) {
        if tool == "browser_request_human" {
            session.note_hand_off();
        }
        let Some(arguments) = self.arguments.filter(|_| session.dev.is_recording()) else { return };
        // Sections are left out: they hold cookies, storage and whole pages.
        let (outcome, failed) = match result {
            Ok(output) => (output.summary.clone(), output.failed()),
            Err(error) => (session.caller().explain(error), true),
        };
        add_step(session, tool, arguments, self.began, (&outcome, failed)).await;
    }
}

async fn add_step(
    session: &Session,
    tool: &str,
    mut arguments: Map<String, Value>,
    began: Instant,
    (outcome, failed): (&str, bool),
) {
    let (tool, took) = (tool.trim_start_matches("browser_"), began.elapsed());
    let observation = session.observation().await;
    arguments.shift_remove(SESSION_ID);
    // Whoever has a link has what it leads to.
    let mut outcome = outcome.lines().filter(|line| !line.starts_with("Link: ")).collect::<Vec<_>>().join("\n");
    if observation.is_private || tool.starts_with("request_") {
        (arguments, outcome) = Default::default();
    }
    for (name, value) in &mut arguments {
        let is_character =
            || value.as_str().and_then(|key| key.rsplit('+').next()).is_some_and(|key| key.chars().count() <= 1);
        let is_hidden = match (tool, name.as_str()) {
            // Text that never got to its field can't be known to be no password.
            ("type" | "fill", "text" | "value") => failed,
            // Nor is a password known that an assertion did not find.
            ("expect", "value") => observation.may_have_password_field,
            ("press" | "press_key", "key") if observation.may_have_password_field && is_character() => {
                outcome.clear();
                true
            }
            ("cookies" | "storage", "value") | (_, "promptText" | "files") => true,
            _ => false,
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
