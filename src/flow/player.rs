//! Plays a plan's steps in a fresh session on one engine, and notes what each did and what the comparisons need.

use std::{collections::BTreeMap, path::Path, time::Instant};

use engines::{Clip, EngineKind, Request, ResourceKind, Size};
use serde_json::Value;

use super::{
    Observation, Outcome, RequestLog, Run, Screenshot, Status, StepResult,
    plan::{Action, Plan, PlannedStep},
    steps::CompareOptions,
};
use crate::{
    Error, ErrorKind, Result, fail, off_thread,
    page::{ActiveCall, Area, Clickability, Survey, Tab, Target},
    session::{ReplaySessions, Session, Sessions},
    text::{brief, one_line},
    tools::{Arguments, Call, Catalog, Role, Tool},
};

/// The limit for a step's console messages, and for its failed requests.
const MOST_LOG_LINES: usize = 50;

pub struct Replay<'a> {
    pub plan: &'a Plan,
    pub sessions: &'a Sessions,
    pub replay_sessions: &'a ReplaySessions,
    pub engines: &'a [EngineKind],
    pub viewport: Size,
    /// For a report, which also gets pictures of where the pixels differ.
    pub screenshots_each_step: bool,
    pub screenshots_comparisons: bool,
    pub on_step: &'a (dyn Fn(Progress) + Sync),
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
}

struct Player<'a> {
    replay: &'a Replay<'a>,
    session: &'a mut Session,
    engine: EngineKind,
    /// A second run only finds what changes from run to run, so it takes no screenshots.
    is_first_run: bool,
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

pub async fn play(replay: &Replay<'_>, engine: EngineKind, steps: &[PlannedStep], is_first_run: bool) -> PlayedRun {
    let (began, _active) = (Instant::now(), ActiveCall::begin());
    let mut played = PlayedRun { run: Run { engine: engine.name(), ..Run::default() }, ..PlayedRun::default() };
    match replay.replay_sessions.open(engine, replay.viewport).await {
        Ok(mut session) => {
            let mut player = Player { replay, session: &mut session, engine, is_first_run, logs: Logs::default() };
            player.play(steps, &mut played).await;
            // There is no state to save, which is all that can fail.
            let _ = session.close().await;
        }
        Err(error) => {
            (played.run.status, played.run.problem) =
                (Status::CouldNotRun, Some(replay.replay_sessions.caller.explain(&error)))
        }
    }
    played.run.milliseconds = began.elapsed().as_millis() as u64;
    played
}

impl Player<'_> {
    async fn play(&mut self, steps: &[PlannedStep], played: &mut PlayedRun) {
        let plan = self.replay.plan;
        for (index, step) in steps.iter().enumerate() {
            let (engine, is_second_run) = (self.engine, !self.is_first_run);
            (self.replay.on_step)(Progress { engine, number: index + 1, step: &step.shown, is_second_run });
            let mut result = StepResult { step: step.shown.clone(), line: step.line, ..StepResult::default() };
            let done = match &step.action {
                Action::Tool(tool, arguments) => self.act(tool, arguments, &mut result).await,
                Action::Compare(options) => self
                    .observe(options, &mut result)
                    .await
                    .map(|observation| drop(played.observations.insert(index, observation))),
            };
            if result.screenshot.is_none() && self.is_first_run && self.replay.screenshots_each_step {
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
            let run = &mut played.run;
            if result.status > run.status {
                let place = Outcome::place(plan.file.as_deref(), step.line, index + 1, &step.shown);
                let how = if result.status == Status::NotChecked { "" } else { " failed" };
                (run.status, run.problem) =
                    (result.status, Some(format!("{place}{how} on {engine}: {}", result.message)));
            }
            run.steps.push(result);
            if run.status >= Status::Failed {
                return;
            }
        }
    }

    async fn act(&mut self, tool: &Tool, arguments: &Arguments, result: &mut StepResult) -> Result<()> {
        let mut arguments = arguments.clone();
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
        let (size, stem) = (self.replay.viewport, path.file_stem().unwrap_or_default().to_string_lossy());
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
        for lines in [&mut result.console, &mut result.failed_requests] {
            if let Some(more @ 1..) = lines.len().checked_sub(MOST_LOG_LINES) {
                lines.splice(MOST_LOG_LINES.., [format!("(and {more} more)")]);
            }
        }
        page_status
    }

    async fn observe(&mut self, options: &CompareOptions, result: &mut StepResult) -> Result<Observation> {
        let target = options.selector.as_deref().filter(|text| !text.trim().is_empty());
        let (target, tab) = (target.map(Target::from_selector).transpose()?, self.session.tab().await?);
        let mut survey = self.session.read(&tab, tab.survey(target.as_ref(), &options.ignore)).await?;
        let mut has_cut_picture = false;
        if self.is_first_run && (self.replay.screenshots_comparisons || options.max_pixel_diff.is_some()) {
            let part = survey.lines.first().and_then(|line| line.area).filter(|_| target.is_some());
            let (screenshot, is_whole) = self.picture_of_document(&tab, part, &survey).await?;
            (result.screenshot, has_cut_picture) = (Some(screenshot), !is_whole && options.max_pixel_diff.is_some());
        }
        if target.is_none() {
            survey.prepend([
                format!("- title: {}", one_line(&tab.title().await)),
                format!("- url: {}", one_line(&tab.url())),
            ]);
        }
        self.take_logs(result);
        let masks = &self.replay.plan.masks;
        for line in &mut survey.lines {
            line.text = masks.apply(&line.text);
            if let Clickability::Blocked(obstacle) = &mut line.clickability {
                *obstacle = masks.apply(obstacle);
            }
        }
        let capabilities = self.session.running().ok_or(engines::Error::PageClosed)?.capabilities();
        let has_all_errors = std::mem::take(&mut self.logs.lost_messages) == 0 && capabilities.console;
        let has_all_requests = std::mem::take(&mut self.logs.lost_requests) == 0 && capabilities.network;
        let errors = has_all_errors.then_some(std::mem::take(&mut self.logs.errors));
        let requests = self.logs.requests.take().filter(|_| has_all_requests);
        let mut observation = Observation { engine: self.engine.name(), survey, errors, requests, has_cut_picture };
        observation.ignore(&options.ignore);
        result.screenshot.iter_mut().for_each(|screenshot| screenshot.ignored.clone_from(&observation.survey.ignored));
        Ok(observation)
    }

    /// `part` is in the viewport. Also returns whether the picture shows all of it.
    async fn picture_of_document(&self, tab: &Tab, part: Option<Clip>, survey: &Survey) -> Result<(Screenshot, bool)> {
        let moved = |area: Clip, sign: f64| Clip {
            x: area.x + sign * survey.scroll.0,
            y: area.y + sign * survey.scroll.1,
            ..area
        };
        let (png, area, is_whole) =
            self.session.read(tab, tab.picture_of_document(part.map(|part| moved(part, 1.0)))).await?;
        let screenshot = Screenshot { png, area: moved(area, -1.0), ignored: Vec::new() };
        Ok((self.without_secrets(tab, screenshot).await?, is_whole))
    }

    /// `None` where no screenshot can be taken, as behind a dialog. That fails no step.
    async fn picture_of_viewport(&self) -> Option<Screenshot> {
        let tab = self.session.current_tab()?;
        let picture = self.session.read(&tab, tab.screenshot(Area::Viewport, false)).await.ok()?;
        let (width, height) = picture.size().ok()?;
        let density = f64::from(self.session.config().context.pixel_density);
        let area = Clip { x: 0.0, y: 0.0, width: f64::from(width) / density, height: f64::from(height) / density };
        self.without_secrets(&tab, Screenshot { png: picture.bytes, area, ignored: Vec::new() }).await.ok()
    }

    /// Paints over each element that shows the value of a variable.
    async fn without_secrets(&self, tab: &Tab, screenshot: Screenshot) -> Result<Screenshot> {
        let masks = &self.replay.plan.masks;
        if masks.is_empty() {
            return Ok(screenshot);
        }
        let lines = self.session.read(tab, tab.survey_for_picture()).await?.lines;
        let showing = lines.iter().filter(|line| masks.apply(&line.text) != line.text);
        let areas: Vec<_> = showing.filter_map(|line| line.area).collect();
        if areas.is_empty() {
            return Ok(screenshot);
        }
        off_thread(move || screenshot.with_areas_covered(&areas)).await.map_err(Error::failed)
    }
}
