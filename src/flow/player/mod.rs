//! Plays a plan's steps in a fresh session on one engine, and notes what each did and what the comparisons need.

mod look;

use std::{
    collections::BTreeMap,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use engines::{EngineKind, Request, ResourceKind};
use serde_json::Value;

use super::{
    Observation, Outcome, RequestLog, Run, RunIds, Status, StepResult,
    plan::{Action, Plan, PlannedStep},
};
use crate::{
    Error, ErrorKind, Result,
    config::Viewport,
    fail,
    page::{ActiveCall, Feature, Link},
    session::{ReplayOptions, ReplaySessions, Session, Sessions},
    storage_state::StorageState,
    text::{brief, keep_first, one_line},
    tools::{Arguments, Call, Catalog, InFlow, Role, Tool},
};

/// The limit for a step's console messages, and for its failed requests.
const MOST_LOG_LINES: usize = 50;

#[derive(Clone, Copy)]
pub struct Replay<'a> {
    pub plan: &'a Plan,
    pub sessions: &'a Sessions,
    pub replay_sessions: &'a ReplaySessions,
    pub engines: &'a [EngineKind],
    pub viewport: Viewport,
    pub mode: Mode,
    /// What the plan's setup has left, on each engine where it worked.
    pub starts: Option<&'a [Start]>,
    /// For a report, which also gets pictures of where the pixels differ.
    pub screenshots_each_step: bool,
    pub screenshots_comparisons: bool,
    pub on_step: &'a (dyn Fn(Progress) + Sync),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Check,
    /// Learns a baseline.
    Update,
    /// Keeps the state that the steps end in, and leaves the `after` steps for the teardown.
    Setup,
    /// Only the `after` steps of a setup.
    Teardown,
    /// Also gathers where the page leads.
    Crawl {
        with_sitemap: bool,
    },
}

pub struct Start {
    pub engine: EngineKind,
    state: Arc<StorageState>,
    run_id: String,
}

/// A step is about to run.
pub struct Progress<'a> {
    pub engine: EngineKind,
    /// From 1.
    pub number: usize,
    pub step: &'a str,
    pub is_second_run: bool,
}

/// A run, with what it saw at each comparison by the index of that step.
#[derive(Default)]
pub struct PlayedRun {
    pub run: Run,
    pub observations: BTreeMap<usize, Observation>,
    pub start: Option<Start>,
    pub landing: Option<url::Url>,
    pub links: Vec<Link>,
}

struct Player<'a> {
    replay: &'a Replay<'a>,
    session: &'a mut Session,
    engine: EngineKind,
    /// A second run only finds what changes from run to run, so it takes no screenshots.
    is_first_run: bool,
    ids: RunIds,
    logs: Logs,
}

/// What the page has logged since the last comparison.
#[derive(Default)]
struct Logs {
    errors: BTreeMap<String, usize>,
    requests: RequestLog,
    /// Entries that the session's logs have dropped, any of which may have been a failure.
    lost_messages: usize,
    lost_requests: usize,
}

/// A second run is one that is given the features to hide.
pub async fn play(
    replay: &Replay<'_>,
    engine: EngineKind,
    steps: &[PlannedStep],
    hidden: Option<&[Feature]>,
) -> PlayedRun {
    let (began, _active) = (Instant::now(), ActiveCall::begin());
    let mut played = PlayedRun { run: Run { engine: engine.name(), ..Run::default() }, ..PlayedRun::default() };
    let start = replay.starts.and_then(|starts| starts.iter().find(|start| start.engine == engine));
    if replay.starts.is_some() && start.is_none() {
        (played.run.status, played.run.problem) =
            (Status::Failed, Some(format!("Its setup did not pass on {engine}.")));
        return played;
    }
    let mut ids = RunIds::new(start.map(|start| &*start.run_id));
    if replay.mode == Mode::Teardown {
        ids.own = ids.setup.clone();
    }
    let (state, hidden_features) = (start.map(|start| start.state.clone()), hidden.unwrap_or_default().to_vec());
    let mut session = replay
        .replay_sessions
        .session(engine, ReplayOptions { viewport: replay.viewport.size, state, hidden_features });
    let mut player =
        Player { replay, session: &mut session, engine, is_first_run: hidden.is_none(), ids, logs: Logs::default() };
    if let Err(error) = player.play(steps, &mut played).await {
        (played.run.status, played.run.problem) =
            (Status::CouldNotRun, Some(replay.replay_sessions.caller.explain(&error)));
    }
    // There is no state to save, which is all that can fail.
    let _ = session.close().await;
    played.run.milliseconds = began.elapsed().as_millis() as u64;
    played
}

impl Player<'_> {
    /// Fails only where the browser does not start.
    async fn play(&mut self, steps: &[PlannedStep], played: &mut PlayedRun) -> Result<()> {
        let is_opening =
            |step: &&PlannedStep| matches!(&step.action, Action::Tool(tool, ..) if tool.spec.flow == InFlow::Opening);
        let mut steps = steps.iter().enumerate().peekable();
        if let Some((index, step)) = steps.next_if(|(_, step)| is_opening(step)) {
            let result = self.play_step(index, step, played).await;
            played.run.steps.push(result);
        }
        played.run.notes = self.replay.replay_sessions.start(self.session).await?;
        while let Some((index, step)) = steps.next().filter(|_| played.run.status < Status::Failed) {
            let result = self.play_step(index, step, played).await;
            played.run.steps.push(result);
        }
        if self.is_first_run && played.run.status < Status::Failed {
            let gathered = self.gather(played).await.map_err(|error| self.session.caller().explain(&error));
            if let Err(cause) = gathered {
                played.run.note_problem(Status::Failed, self.replay.plan.masks.apply(&cause));
            }
        }
        let after = if played.start.is_some() { &[] } else { &self.replay.plan.after[..] };
        for (index, step) in (self.replay.plan.steps.len()..).zip(after) {
            // A step that failed may have left one open, which would stop the rest.
            let has_dialog = self.session.running().is_some_and(|context| context.tabs().with_dialog().is_some());
            if has_dialog && played.run.after.is_empty() && played.run.status >= Status::Failed {
                let _ = self.session.handle_dialog(false, None).await;
            }
            let result = self.play_step(index, step, played).await;
            played.run.after.push(result);
        }
        Ok(())
    }

    /// What the mode wants of a run that has passed.
    async fn gather(&mut self, played: &mut PlayedRun) -> Result<()> {
        match self.replay.mode {
            Mode::Setup => {
                let state = self.session.storage_state().await?.into();
                played.start = Some(Start { engine: self.engine, state, run_id: self.ids.own.clone() });
            }
            Mode::Crawl { with_sitemap } => {
                let tab = self.session.tab().await?;
                played.landing = tab.url().parse().ok();
                played.links = self.session.read(&tab, tab.links()).await?;
                if with_sitemap && self.engine == self.replay.engines[0] {
                    played.links.extend(tab.sitemap().await);
                }
            }
            Mode::Check | Mode::Update | Mode::Teardown => {}
        }
        Ok(())
    }

    async fn play_step(&mut self, index: usize, step: &PlannedStep, played: &mut PlayedRun) -> StepResult {
        let (engine, is_second_run, plan) = (self.engine, !self.is_first_run, self.replay.plan);
        (self.replay.on_step)(Progress { engine, number: index + 1, step: &step.shown, is_second_run });
        let mut result = StepResult { step: step.shown.clone(), line: step.line, ..StepResult::default() };
        result.file = step.file.clone().filter(|_| step.file != plan.file);
        let done = match step.action.for_run(&self.ids) {
            Action::Tool(tool, arguments, ignore) => self.act(tool, arguments, &ignore, &mut result).await,
            Action::Compare(options) => self
                .observe(&options, &mut result)
                .await
                .map(|observation| drop(played.observations.insert(index, observation))),
        };
        let is_shown = index < plan.steps.len() && self.session.running().is_some();
        if result.screenshot.is_none() && self.is_first_run && self.replay.screenshots_each_step && is_shown {
            result.screenshot = self.picture_of_viewport().await;
        }
        // This comes last, since the next step would replace a lost browser or a crashed page without a word.
        let context = self.session.running();
        let explain = |error| self.session.caller().explain(&error);
        let ended = context.and_then(|context| context.tabs().current()?.ended());
        (result.status, result.message) = match (context.and_then(|context| context.lost()), done, ended) {
            (Some(cause), ..) => (Status::CouldNotRun, format!("The browser was lost: {cause}.")),
            (None, Ok(()) | Err(Error { kind: ErrorKind::NotObservable, .. }), Some(end)) => {
                (Status::Failed, format!("Afterwards, {end}."))
            }
            (None, Err(error @ Error { kind: ErrorKind::NotObservable, .. }), None) => {
                (Status::NotChecked, explain(error))
            }
            (None, Err(error), _) => (Status::Failed, explain(error)),
            (None, Ok(()), None) => (Status::Passed, result.message),
        };
        result.message = plan.masks.apply(&result.message);
        let place = Outcome::place(step.file.as_deref(), step.line, index + 1, &step.shown);
        let how = if result.status == Status::NotChecked { "" } else { " failed" };
        played.run.note_problem(result.status, format!("{place}{how} on {engine}: {}", result.message));
        result
    }

    async fn act(
        &mut self,
        tool: &Tool,
        mut arguments: Arguments,
        ignore: &[String],
        result: &mut StepResult,
    ) -> Result<()> {
        let asked = tool.spec.argument(Role::SoundLayout).and_then(|name| arguments.shift_remove(name));
        if asked != Some(true.into()) {
            return self.call(tool, arguments, result).await;
        }
        let selector = arguments.get("selector").and_then(Value::as_str).map(String::from);
        let timeout = arguments.get("timeout").and_then(Value::as_u64).map(Duration::from_millis);
        if arguments.iter().any(|(name, value)| name != "timeout" && *value != false) {
            self.call(tool, arguments, result).await?;
        }
        self.require_sound_layout(selector.as_deref(), ignore, timeout, result).await
    }

    async fn call(&mut self, tool: &Tool, mut arguments: Arguments, result: &mut StepResult) -> Result<()> {
        let output_path = tool.spec.argument(Role::OutputPath).and_then(|name| arguments.get_mut(name));
        if let Some(Value::String(path)) = output_path.filter(|path| *path != "") {
            *path = self.path_for_this_run(Path::new(path));
        }
        let mut call = Call { session: self.session, sessions: self.replay.sessions, catalog: &Catalog::default() };
        let output = tool.run(&mut call, arguments).await;
        // Waits, as an agent's reply does, for the tab that the step opened and the download that it began.
        self.session.await_popups_and_downloads().await;
        // An agent is told that the page is busy. A flow must not pass on a page that hangs.
        let current = self.session.current_tab();
        if let Some(tab) = current.filter(|tab| output.is_ok() && tab.is_busy()) {
            self.session.read(&tab, tab.wait_until_responsive()).await?;
        }
        let page_status = self.take_logs(result);
        match (output?, page_status) {
            (output, _) if output.failed() => Err(Error::failed(output.summary)),
            _ if let Err(prompt) = self.session.refuse_password_prompt() => Err(prompt),
            (_, Some(status @ 400..)) if self.replay.plan.fails_on_http_error => {
                fail!("Expected: a page. Found: HTTP status {status}.")
            }
            (output, _) => {
                if let Some(context) = self.session.running().filter(|_| self.replay.plan.fails_on_http_error) {
                    context.require_capability(|can| can.network, "the page's HTTP status")?;
                }
                result.message = output.summary;
                Ok(())
            }
        }
    }

    /// Engines and viewports would otherwise write over each other's file.
    fn path_for_this_run(&self, path: &Path) -> String {
        let (size, stem) = (self.replay.viewport.size, path.file_stem().unwrap_or_default().to_string_lossy());
        let extension =
            path.extension().map(|extension| format!(".{}", extension.to_string_lossy())).unwrap_or_default();
        let name = format!("{stem}-{}-{}x{}{extension}", self.engine, size.width, size.height);
        path.with_file_name(name).to_string_lossy().into_owned()
    }

    /// Empties the session's logs, which are bounded, into ours. Returns the HTTP status of a page that has just loaded.
    fn take_logs(&mut self, result: &mut StepResult) -> Option<u16> {
        let (masks, mut tabs) = (&self.replay.plan.masks, self.session.running()?.tabs());
        let main_frame = tabs.current().map(|tab| tab.page.main_frame());
        self.logs.lost_messages += std::mem::take(&mut tabs.logs.console.dropped);
        self.logs.lost_requests += std::mem::take(&mut tabs.logs.network.dropped);
        for message in tabs.logs.console.entries.drain(..) {
            let text = || one_line(&masks.apply(&message.text));
            if message.uncaught && !Observation::note_error(&mut self.logs.errors, &text()) {
                self.logs.lost_messages += 1;
            }
            result.console.push(brief(&masks.apply(&message.line(&message.text)), 800));
        }
        let mut page_status = None;
        tabs.logs.network.entries.retain(|exchange| {
            let (request, status) = (&exchange.request, exchange.response.as_ref().map(|response| response.status));
            let masked = Request { url: masks.apply(&request.url), ..request.clone() };
            let failure = self.logs.requests.note(&masked, exchange.response.as_ref(), exchange.failure.as_deref());
            result.failed_requests.extend(failure.map(|line| brief(&line, 500)));
            if request.kind == ResourceKind::Document && request.frame == main_frame {
                page_status = status;
            }
            status.is_none() && exchange.failure.is_none()
        });
        keep_first(&mut result.console, MOST_LOG_LINES);
        keep_first(&mut result.failed_requests, MOST_LOG_LINES);
        page_status
    }
}
