//! Checks a whole flow against the tools, before any browser starts, and puts its steps in the form that they run in.

use std::{path::Path, sync::Arc};

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::{
    format::{self, Flow, Masks, Problem, Step},
    steps::{CompareOptions, STEP_KINDS, StepKind, main_argument, step_kind},
};
use crate::{
    Error, ErrorKind, Hint, Result,
    caller::Caller,
    config::Category,
    fail,
    nearest::nearest,
    page::{Chord, Target},
    session::Sessions,
    text::brief,
    tools::{Arguments, Call, Catalog, JsonBudget, Role, Spec, TARGETS, Tool, check_arguments, for_each_text},
};

const MOST_PROBLEMS: usize = 20;

pub struct Plan {
    pub name: String,
    /// The path, as shown in messages.
    pub file: Option<String>,
    /// An HTTP error status fails a step that opens a page.
    pub fails_on_http_error: bool,
    pub(super) steps: Vec<PlannedStep>,
    pub(super) masks: Masks,
}

pub(super) struct PlannedStep {
    /// The step as written, with its variables not filled in.
    pub shown: String,
    pub line: Option<usize>,
    pub action: Action,
}

pub(super) enum Action {
    Tool(&'static Tool, Arguments),
    Compare(CompareOptions),
}

/// What planning needs besides the flow.
pub struct PlanContext<'a> {
    pub sessions: &'a Sessions,
    pub caller: Arc<Caller>,
    /// Where the relative paths of uploads start.
    pub folder: Option<&'a Path>,
    /// Wins over the flow's own.
    pub base_url: Option<&'a str>,
    /// For comparisons that give none.
    pub max_pixel_diff: Option<f64>,
    pub variables: &'a Variables<'a>,
}

/// Gives the value of `${NAME}`, or why it has none.
type Variables<'a> = dyn Fn(&str) -> Result<String, String> + Sync + 'a;

impl<'a> PlanContext<'a> {
    /// For a tool call, which has none of the options of `check`.
    pub fn of(call: &Call<'a>, variables: &'a Variables<'a>) -> Self {
        let (sessions, caller) = (call.sessions, call.session.caller());
        Self { sessions, caller, folder: None, base_url: None, max_pixel_diff: None, variables }
    }

    /// A flow has no refs, so the hints that offer one are worded here.
    fn problem(&self, line: Option<usize>, error: &Error) -> Problem {
        let hint = match error.hint {
            Some(Hint::GiveTarget) => "give `selector`.",
            Some(Hint::GiveDragEnds) => "`startSelector`, and `endSelector`.",
            Some(Hint::NeedTarget) => "a `selector`.",
            _ => return Problem::at(line, self.caller.explain(error)),
        };
        Problem::at(line, format!("{} {hint}", error.message))
    }
}

struct Planner<'a> {
    context: &'a PlanContext<'a>,
    base: Option<Url>,
    ignore: Vec<String>,
    masks: Masks,
    /// The passwords in URLs, which are hidden even where the flow's text is quoted.
    logins: Masks,
    comparisons: usize,
}

impl Plan {
    /// Adds to `problems` all that is wrong. The plan is of use only if there are none.
    pub async fn of(flow: &Flow, context: &PlanContext<'_>, problems: &mut Vec<Problem>) -> Self {
        let (base, ignore, masks, logins) = Default::default();
        let mut planner = Planner { context, base, ignore, masks, logins, comparisons: 0 };
        problems.extend(planner.read_header(flow).err().map(|error| context.problem(None, &error)));
        let mut steps = Vec::new();
        for step in &flow.steps {
            match planner.plan(step).await {
                Ok(action) => {
                    steps.push(PlannedStep { shown: planner.logins.apply(&step.to_string()), line: step.line, action })
                }
                Err(problem) => problems.push(problem),
            }
        }
        problems.iter_mut().for_each(|problem| problem.cause = planner.masks.apply(&problem.cause));
        problems.sort_by_key(|problem| problem.line);
        let name = planner.logins.apply(&flow.name);
        Self { name, file: None, fails_on_http_error: false, steps, masks: planner.masks }
    }

    pub fn step_count(&self) -> usize {
        self.steps.len()
    }
}

/// One `file:line: cause` line for each problem.
pub fn explain_problems(file: &str, problems: &[Problem]) -> String {
    let line = |Problem { line, cause }: &Problem| match line {
        Some(line) => format!("{file}:{line}: {cause}"),
        None => format!("{file}: {cause}"),
    };
    let more =
        (problems.len() > MOST_PROBLEMS).then(|| format!("{file}: And {} more.", problems.len() - MOST_PROBLEMS));
    problems.iter().take(MOST_PROBLEMS).map(line).chain(more).collect::<Vec<_>>().join("\n")
}

impl Planner<'_> {
    fn read_header(&mut self, flow: &Flow) -> Result<()> {
        let base = match (self.context.base_url, &flow.base_url) {
            (Some(given), _) => Some(given.to_owned()),
            (None, own) => own.as_ref().map(|own| self.fill(own, false)).transpose()?,
        };
        base.iter().for_each(|base| self.hide_login(base));
        let policy = &self.context.sessions.config().egress.policy;
        let base = base.map(|base| policy.check_url(&base, &self.context.caller.files)).transpose();
        self.base = base.map_err(|error| Error::failed(format!("The base URL is wrong. {error}")))?;
        self.ignore = flow.ignore.iter().map(|entry| self.fill(entry, false)).collect::<Result<_>>()?;
        self.ignore.iter().try_for_each(|entry| check_ignored(entry))
    }

    fn hide_login(&mut self, url: &str) {
        if let Some(password) = Url::parse(url.trim()).ok().as_ref().and_then(Url::password) {
            let decoded = percent_encoding::percent_decode_str(password).decode_utf8_lossy();
            for masks in [&mut self.masks, &mut self.logins] {
                [password, &decoded].into_iter().for_each(|value| masks.add("URL_PASSWORD", value));
            }
        }
    }

    fn fill(&mut self, text: &str, is_script: bool) -> Result<String> {
        let mut missing = None;
        let filled = format::fill(text, is_script, &mut |name| match (self.context.variables)(name) {
            Ok(value) => {
                self.masks.add(name, &value);
                value
            }
            Err(cause) => missing.get_or_insert(cause).clone(),
        });
        missing.map_or(Ok(filled), |cause| Err(Error::failed(cause)))
    }

    async fn plan(&mut self, step: &Step) -> Result<Action, Problem> {
        let context = self.context;
        let wrong = |error: Error| context.problem(step.line, &error);
        let kind = kind_of(step).map_err(wrong)?;
        let mut given = Arguments::new();
        for (index, (name, value)) in step.arguments.iter().enumerate() {
            let line = step.argument_lines.get(index).copied().or(step.line);
            let (name, value) =
                self.argument(kind, name, value.clone()).map_err(|error| context.problem(line, &error))?;
            given.insert(name, value);
        }
        let is_bare = given.values().all(Value::is_null) && step.line.is_some();
        let mut arguments =
            check_arguments(kind.name, &kind.schema, given, &mut JsonBudget::default()).map_err(wrong)?;
        let Some(tool) = kind.tool else { return self.comparison(arguments).map(Action::Compare).map_err(wrong) };
        self.make_absolute(&tool.spec, &mut arguments).map_err(wrong)?;
        match self.dry_run(tool, &arguments).await {
            Ok(()) => Ok(Action::Tool(tool, arguments)),
            // YAML took `#id` for a comment.
            Err(Error { hint: Some(Hint::GiveTarget), .. }) if is_bare => {
                let cause = format!("`{}` needs a selector. Put quotes around one that begins with #.", step.tool);
                Err(Problem::at(step.line, cause))
            }
            Err(error) => Err(wrong(error)),
        }
    }

    /// An argument under its real name, with its variables filled in.
    fn argument(&mut self, kind: &StepKind, given: &str, mut value: Value) -> Result<(String, Value)> {
        let (step, names) = (kind.name, kind.schema.properties.keys().map(String::as_str).collect::<Vec<_>>());
        let plain = given.trim().replace(['-', '_'], "");
        let Some(name) = names.iter().find(|name| name.eq_ignore_ascii_case(&plain)) else {
            let takes = names.join(", ");
            match given {
                _ if names.is_empty() => fail!("`{step}` takes no arguments."),
                "" => fail!(
                    "`{step}` needs its arguments by name, as in `{step}: {{ {}: … }}`. It takes: {takes}.",
                    names[0]
                ),
                _ if TARGETS.iter().any(|(by_ref, _)| *by_ref == given) => fail!("{REFS}"),
                _ => fail!(
                    "Unknown argument `{}`; the nearest is `{}`. `{step}` takes: {takes}.",
                    brief(given, 60),
                    nearest(given, names)
                ),
            }
        };
        let mut filled = Ok(());
        for_each_text(&mut value, &mut |text| match self.fill(text, *name == "script") {
            Ok(whole) => *text = whole,
            Err(error) => filled = Err(error),
        });
        filled?;
        let is_selector = TARGETS.iter().any(|(_, by_selector)| by_selector == name);
        match (*name, value.as_str()) {
            (_, Some(selector)) if is_selector && Target::from_selector(selector)?.is_ref() => {
                fail!("{REFS}")
            }
            ("key", Some(key)) => drop(key.parse::<Chord>()?),
            _ => {}
        }
        Ok(((*name).to_owned(), value))
    }

    fn comparison(&mut self, arguments: Arguments) -> Result<CompareOptions> {
        let policy = &self.context.sessions.config().action_policy;
        policy.require(Category::Snapshot, "A comparison").map_err(Error::failed)?;
        let mut options = CompareOptions::deserialize(Value::from(arguments)).map_err(Error::failed)?;
        options.ignore.iter().try_for_each(|entry| check_ignored(entry))?;
        options.ignore.extend(self.ignore.iter().cloned());
        options.max_pixel_diff = options.max_pixel_diff.or(self.context.max_pixel_diff);
        if options.max_pixel_diff > Some(100.0) {
            fail!("`maxPixelDiff` is a percentage, from 0 to 100.");
        }
        self.comparisons += 1;
        let name = options.name.map(|name| brief(&self.masks.apply(&name), 200)).filter(|name| !name.is_empty());
        Ok(CompareOptions { name: name.or_else(|| Some(format!("comparison {}", self.comparisons))), ..options })
    }

    fn make_absolute(&mut self, spec: &Spec, arguments: &mut Arguments) -> Result<()> {
        for (name, role) in spec.roles {
            match (role, arguments.get_mut(*name), self.context.folder) {
                (Role::PageUrl, Some(Value::String(url)), _) if !url.is_empty() => {
                    self.hide_login(url);
                    *url = absolute_url(url.trim(), self.base.as_ref())?;
                }
                (Role::InputPaths, Some(paths), Some(folder)) => {
                    for_each_text(paths, &mut |path| *path = folder.join(&path).to_string_lossy().into_owned());
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A tool checks its arguments before it asks for a browser, so a session that has none finds what is wrong in them.
    async fn dry_run(&self, tool: &Tool, arguments: &Arguments) -> Result<()> {
        let (sessions, catalog) = (self.context.sessions, &Catalog::default());
        let mut call = Call { session: &mut sessions.dry_run(self.context.caller.clone()), sessions, catalog };
        match tool.run(&mut call, arguments.clone()).await {
            Err(error) if !matches!(error.kind, ErrorKind::NeedsBrowser) => Err(error),
            _ => Ok(()),
        }
    }
}

const REFS: &str = "A ref lasts only as long as its session. Give a `selector`, such as role=button[name=\"Save\"].";

fn kind_of(step: &Step) -> Result<&'static StepKind> {
    if ["batch", "flow"].contains(&&*step.tool) {
        fail!("`{}` is no step. Write the steps that it would run.", step.tool);
    }
    step_kind(&step.tool).ok_or_else(|| {
        let (given, nearest) = (brief(&step.tool, 60), nearest(&step.tool, STEP_KINDS.iter().map(|kind| kind.name)));
        let spaced = given.split_once(':').filter(|(tool, _)| main_argument(tool).is_some());
        let advice = if spaced.is_some() { " Put a space after the colon." } else { "" };
        Error::failed(format!("Unknown step `{given}`; the nearest is `{nearest}`.{advice}"))
    })
}

fn check_ignored(entry: &str) -> Result<()> {
    match Target::from_selector(entry) {
        Ok(target) if target.is_ref() => fail!("{REFS}"),
        _ if entry.trim().trim_matches('*').is_empty() => {
            fail!("An entry of `ignore` is empty, or would match everything.")
        }
        Err(error) if !entry.contains('*') => Err(error),
        _ => Ok(()),
    }
}

fn absolute_url(given: &str, base: Option<&Url>) -> Result<String> {
    let first = given.split(['/', '?', '#']).next().unwrap_or_default();
    // `localhost:3000` and `127.0.0.1:3000` have no scheme, but are no paths either.
    if first.contains(':') {
        return Ok(given.into());
    }
    let is_path = ["", ".", ".."].contains(&first) || [".html", ".htm", ".php"].iter().any(|end| first.ends_with(end));
    match base {
        Some(base) => {
            base.join(given).map(String::from).map_err(|error| Error::failed(format!("The URL is wrong: {error}.")))
        }
        None if is_path => fail!("{} is relative, so give --base-url, or `baseUrl` in the flow.", brief(given, 200)),
        None => Ok(given.into()),
    }
}
