//! Turns the command's arguments into plans, and finds all that is wrong with any of them.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::{Map, json};
use sha2::{Digest, Sha256};
use url::Url;

use super::{
    crawl::Page,
    folders::{LeftOut, flows_in, is_named_as_flow, shown},
};
use crate::{
    caller::Caller,
    config::CheckOptions,
    file_access::has_extension,
    flow::{self, Baseline, Flow, FlowFile, INCLUDE, Plan, PlanContext, Problem, Step, explain_problems},
    session::Sessions,
    text::{brief, fits_pattern, unused_name, without_stray_login},
};

pub struct Planning<'a> {
    pub sessions: &'a Sessions,
    pub caller: &'a Arc<Caller>,
    pub options: &'a CheckOptions,
}

#[derive(Clone)]
pub struct Planned {
    pub plan: Arc<Plan>,
    /// `None` for a URL.
    pub path: Option<PathBuf>,
    /// For a page of a crawl, the one that led to it.
    pub linked_from: Option<String>,
}

/// A flow that has been read, and is yet to be chosen and planned.
struct Candidate {
    file: FlowFile,
    problems: Vec<Problem>,
    is_from_folder: bool,
}

enum Source {
    File(PathBuf),
    Page(String),
}

fn sources_of(argument: &str, has_base_url: bool, left_out: &mut Vec<LeftOut>) -> Result<Vec<Source>, String> {
    let path = Path::new(argument);
    let one = match argument {
        // The root of a site, not of the disk.
        "/" if has_base_url => Source::Page(argument.into()),
        _ if argument.contains("://") => Source::Page(argument.into()),
        _ if path.is_dir() => return Ok(flows_in(path, left_out)?.into_iter().map(Source::File).collect()),
        _ if path.is_file() && has_extension(path, &["html", "htm"]) && !has_base_url => {
            let url = std::path::absolute(path).ok().and_then(|path| Url::from_file_path(path).ok());
            Source::Page(url.ok_or("It has no file: URL.")?.into())
        }
        _ if is_named_as_flow(path) || path.exists() && !has_extension(path, &["html", "htm"]) => {
            Source::File(path.into())
        }
        _ if argument.contains(['.', ':']) || argument.starts_with('/') && has_base_url => {
            Source::Page(argument.into())
        }
        _ => return Err("There is no such file or folder, and it is no URL.".into()),
    };
    Ok(vec![one])
}

fn step(tool: &str, name: &str, value: &str) -> Step {
    Step::new(tool, Map::from_iter([(name.into(), json!(value))]))
}

fn flow_of_page(url: &str) -> FlowFile {
    let steps = vec![step("navigate", "url", &flow::escape(url)), step("compare", "name", "page")];
    Flow { name: brief(&without_stray_login(url), 200), steps, ..Flow::default() }.into()
}

/// An empty variable counts as unset, since that is what CI makes of a secret that it lacks.
fn variable(name: &str) -> Result<String, String> {
    let value = std::env::var(name).ok().filter(|value| !value.is_empty());
    value.ok_or_else(|| {
        format!("${{{name}}} needs the variable {name}, which is not set. Set it, or give a plain value in `vars` or with --var. For the text itself, write $${{{name}}}.")
    })
}

pub fn mask_secrets(flows: &[Planned], text: &str) -> String {
    flows.iter().fold(text.into(), |text, flow| flow.plan.mask(&text))
}

pub fn as_given(path: &Path) -> std::io::Result<PathBuf> {
    Ok(path.into())
}

fn real_path(file: &FlowFile) -> Option<PathBuf> {
    file.path.canonicalize().ok()
}

impl Planning<'_> {
    /// Also gives a digest of the names of all the chosen flows, those of other shards too.
    pub async fn flows(&self) -> Result<(Vec<Planned>, Vec<LeftOut>, String), String> {
        let (mut left_out, mut errors) = (Vec::new(), Vec::new());
        let mut candidates = self.candidates(&mut left_out, &mut errors)?;
        let parts: HashSet<_> = candidates.iter().flat_map(|it| it.file.parts()).filter_map(real_path).collect();
        // A flow that can't be read may lack its tags, and must not be passed over for that.
        let is_part = |it: &mut Candidate| {
            it.is_from_folder && it.problems.is_empty() && real_path(&it.file).is_some_and(|path| parts.contains(&path))
        };
        let reason = "other flows include it or start from it";
        left_out.extend(candidates.extract_if(.., is_part).map(|it| LeftOut { path: shown(&it.file.path), reason }));
        candidates.retain(|it| !it.problems.is_empty() || self.is_chosen(&it.file.flow));
        if errors.is_empty() && candidates.is_empty() {
            return Err("No flow fits the tags and names that were given.".into());
        }
        if self.options.crawl.is_some() && candidates.iter().all(|it| it.file.path != *"") && errors.is_empty() {
            return Err("--crawl needs a URL to start from.".into());
        }
        let names: Vec<_> = candidates.iter().filter(|it| it.file.path != *"").map(|it| &*it.file.flow.name).collect();
        let digest = hex::encode(Sha256::digest(json!([candidates.len(), names]).to_string()));
        let mut flows = Vec::new();
        for (index, Candidate { file, problems, .. }) in candidates.into_iter().enumerate() {
            if self.options.shard.is_none_or(|shard| index % usize::from(shard.total) + 1 == usize::from(shard.number))
            {
                match self.plan(&file, problems).await {
                    Ok(planned) => flows.push(planned),
                    Err(error) => errors.extend(error.lines().map(String::from)),
                }
            }
        }
        if self.options.update && errors.is_empty() && !flows.is_empty() && flows.iter().all(|flow| flow.path.is_none())
        {
            return Err("--update writes a baseline beside a flow's file, and a URL has none.".into());
        }
        // A mistake in an included flow is found once for each that includes it.
        let mut seen = HashSet::new();
        errors.retain(|error| seen.insert(error.clone()));
        if errors.is_empty() { Ok((flows, left_out, digest)) } else { Err(errors.join("\n")) }
    }

    fn candidates(&self, left_out: &mut Vec<LeftOut>, errors: &mut Vec<String>) -> Result<Vec<Candidate>, String> {
        let (mut candidates, setup) = (Vec::<Candidate>::new(), self.setup()?);
        for argument in &self.options.sources {
            let sources = sources_of(argument, self.options.base_url.is_some(), left_out).unwrap_or_else(|cause| {
                errors.push(explain_problems(&shown(Path::new(argument)), &[Problem::at(None, cause)]));
                Vec::new()
            });
            for source in sources {
                let mut problems = Vec::new();
                let mut file = match &source {
                    Source::File(path) => FlowFile::read(path, &as_given, &mut problems),
                    Source::Page(url) => flow_of_page(url),
                };
                let is_setup = |setup: &&Step| setup.included.as_deref().and_then(real_path) == real_path(&file);
                file.flow.setup = file.flow.setup.clone().or(setup.iter().find(|setup| !is_setup(setup)).cloned());
                // Reports tell flows apart by their names.
                let subfolder = file.path.parent().and_then(|folder| folder.strip_prefix(argument).ok());
                if let Some(subfolder) = subfolder.filter(|subfolder| *subfolder != "") {
                    file.flow.name = format!("{}/{}", shown(subfolder), file.flow.name);
                }
                file.flow.name =
                    unused_name(&file.flow.name, |name| candidates.iter().any(|it| it.file.flow.name == *name));
                candidates.push(Candidate { file, problems, is_from_folder: Path::new(argument).is_dir() });
            }
        }
        Ok(candidates)
    }

    /// `--setup`, as the step that a flow's own `setup` is.
    fn setup(&self) -> Result<Option<Step>, String> {
        let Some(path) = &self.options.setup else { return Ok(None) };
        let mut problems = Vec::new();
        let included = Some(FlowFile::read(path, &as_given, &mut problems).into());
        if !problems.is_empty() {
            return Err(explain_problems(&shown(path), &problems));
        }
        Ok(Some(Step { included, ..step(INCLUDE, "flow", &flow::escape(&shown(path))) }))
    }

    fn is_chosen(&self, flow: &Flow) -> bool {
        let CheckOptions { tag, skip_tag, name, .. } = self.options;
        let has_one_of = |tags: &[String]| {
            tags.iter().any(|tag| flow.tags.iter().any(|own| own.to_lowercase() == tag.trim().to_lowercase()))
        };
        let fits = |pattern: &String| fits_pattern(&flow.name.to_lowercase(), &pattern.to_lowercase());
        (tag.is_empty() || has_one_of(tag)) && !has_one_of(skip_tag) && (name.is_empty() || name.iter().any(fits))
    }

    async fn plan(&self, file: &FlowFile, mut problems: Vec<Problem>) -> Result<Planned, String> {
        let Self { sessions, caller, options } = self;
        let context = PlanContext {
            sessions,
            caller: Arc::clone(caller),
            base_url: options.base_url.as_deref(),
            max_pixel_diff: options.max_pixel_diff,
            vars: &options.vars,
            secrets: &variable,
            shares_setup: true,
        };
        let mut plan = Plan::of(file, &context, &mut problems).await;
        let path = Some(file.path.clone()).filter(|path| path != "");
        match path.as_deref().map(|path| Baseline::read(path, &as_given)) {
            Some(Ok(baseline)) => plan.baseline = baseline,
            Some(Err(problem)) => problems.push(problem),
            None => plan.fails_on_http_error = true,
        }
        let has_baseline = |size: &String| plan.baseline.as_ref().is_some_and(|baseline| baseline.has_viewport(size));
        let lacking =
            sessions.config().viewports.iter().map(|viewport| viewport.size_text()).find(|size| !has_baseline(size));
        if let Some(size) = lacking.filter(|_| options.require_baseline && path.is_some() && plan.has_comparisons()) {
            problems.push(Problem::at(
                None,
                format!("It has no baseline for {size}. Run `check --update`, and commit the file."),
            ));
        }
        if !problems.is_empty() {
            return Err(explain_problems(plan.file.as_ref().unwrap_or(&plan.name), &problems));
        }
        Ok(Planned { plan: plan.into(), path, linked_from: None })
    }

    /// It has the login that the URL of its site was given with.
    pub async fn linked_page(&self, page: &Page, starts: &[Planned]) -> Result<Planned, String> {
        let mut url = page.url.clone();
        if let Some(start) =
            starts.iter().filter_map(|start| start.plan.first_url()).find(|it| it.origin() == url.origin())
        {
            let _ = (url.set_username(start.username()), url.set_password(start.password()));
        }
        let mut file = flow_of_page(url.as_str());
        (file.flow.name, file.flow.setup) = (brief(&page.url[url::Position::BeforePath..], 200), self.setup()?);
        Ok(Planned { linked_from: Some(page.from.clone()), ..self.plan(&file, Vec::new()).await? })
    }
}
