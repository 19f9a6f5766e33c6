//! Turns the command's arguments into plans, and finds all that is wrong with any of them.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::{Map, json};
use url::Url;

use super::folders::{LeftOut, flows_in, is_named_as_flow, shown};
use crate::{
    caller::Caller,
    config::CheckOptions,
    file_access::has_extension,
    flow::{self, Flow, Plan, PlanContext, Problem, Step, explain_problems},
    session::Sessions,
    text::{brief, without_stray_login},
};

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

fn flow_of_page(url: &str) -> Flow {
    let step = |tool, name: &str, value: &str| Step::new(tool, Map::from_iter([(name.into(), json!(value))]));
    let steps = vec![step("navigate", "url", &flow::escape(url)), step("compare", "name", "page")];
    Flow { name: brief(&without_stray_login(url), 200), steps, ..Flow::default() }
}

/// An empty variable counts as unset, since that is what CI makes of a secret that it lacks.
fn variable(name: &str) -> Result<String, String> {
    let value = std::env::var(name).ok().filter(|value| !value.is_empty());
    value.ok_or_else(|| {
        format!("${{{name}}} needs the variable {name}, which is not set. For the text itself, write $${{{name}}}.")
    })
}

pub async fn plans(
    sessions: &Sessions,
    caller: &Arc<Caller>,
    options: &CheckOptions,
) -> Result<(Vec<Plan>, Vec<LeftOut>), String> {
    let (mut plans, mut left_out, mut errors) = (Vec::<Plan>::new(), Vec::new(), Vec::new());
    for argument in &options.sources {
        let sources = sources_of(argument, options.base_url.is_some(), &mut left_out).unwrap_or_else(|cause| {
            errors.push(explain_problems(&shown(Path::new(argument)), &[Problem::at(None, cause)]));
            Vec::new()
        });
        for source in sources {
            let mut problems = Vec::new();
            let (flow, path) = match &source {
                Source::File(path) => (Flow::read(path, &mut problems), Some(path)),
                Source::Page(url) => (flow_of_page(url), None),
            };
            let (base_url, max_pixel_diff) = (options.base_url.as_deref(), options.max_pixel_diff);
            let folder = path.and_then(|path| path.parent());
            let context = PlanContext {
                sessions,
                caller: caller.clone(),
                folder,
                base_url,
                max_pixel_diff,
                variables: &variable,
            };
            let mut plan = Plan::of(&flow, &context, &mut problems).await;
            (plan.file, plan.fails_on_http_error) = (path.map(|path| shown(path)), path.is_none());
            if !problems.is_empty() {
                errors.push(explain_problems(plan.file.as_ref().unwrap_or(&plan.name), &problems));
            }
            // Reports tell flows apart by their names.
            let subfolder = folder.and_then(|folder| folder.strip_prefix(argument).ok());
            if let Some(subfolder) = subfolder.filter(|subfolder| *subfolder != "") {
                plan.name = format!("{}/{}", shown(subfolder), plan.name);
            }
            let mut names =
                [plan.name.clone()].into_iter().chain((2..).map(|number| format!("{} ({number})", plan.name)));
            plan.name = names.find(|name| plans.iter().all(|other| other.name != *name)).unwrap_or_default();
            plans.push(plan);
        }
    }
    if errors.is_empty() { Ok((plans, left_out)) } else { Err(errors.join("\n")) }
}
