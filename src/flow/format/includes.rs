//! Reads a flow together with the flows that it includes or starts from.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::{Flow, FlowFile, MOST_STEPS, Problem, Step};
use crate::{flow::steps::INCLUDE, text::brief};

const DEEPEST: usize = 10;

/// Finds the file that a path means, unless it may not be read.
pub type Locate<'a> = dyn Fn(&Path) -> io::Result<PathBuf> + 'a;

struct Reader<'a> {
    locate: &'a Locate<'a>,
    problems: &'a mut Vec<Problem>,
    /// The files that are being read, with links resolved.
    open: Vec<PathBuf>,
    steps: usize,
}

impl FlowFile {
    /// What is wrong goes in `problems`, and is left out.
    pub fn read(path: &Path, locate: &Locate, problems: &mut Vec<Problem>) -> Self {
        let read = Reader { locate, problems, open: Vec::new(), steps: 0 }.read(path);
        read.unwrap_or_else(|cause| {
            problems.push(Problem::at(None, format!("Cannot read it: {cause}.")));
            Self { path: path.into(), flow: Flow::default() }
        })
    }

    /// The files that it includes or starts from, at any depth.
    pub fn parts(&self) -> Vec<&Self> {
        let Flow { setup, steps, after, .. } = &self.flow;
        let own = setup.iter().chain(steps).chain(after).filter_map(|step| step.included.as_deref());
        own.flat_map(|part| [vec![part], part.parts()].concat()).collect()
    }
}

impl Reader<'_> {
    fn read(&mut self, path: &Path) -> Result<FlowFile, String> {
        let found = (self.locate)(path).map_err(|error| error.to_string())?;
        let real = found.canonicalize().unwrap_or(found.clone());
        if self.open.contains(&real) {
            return Err("it leads back to this flow".into());
        }
        if self.open.len() > DEEPEST {
            return Err(format!("flows include each other at most {DEEPEST} deep"));
        }
        if !self.open.is_empty() && !found.is_file() {
            return Err("there is no such file".into());
        }
        let (before, is_part) = (self.problems.len(), !self.open.is_empty());
        let mut flow = Flow::read(&found, self.problems);
        self.steps += flow.steps.len() + flow.after.len();
        self.open.push(real);
        let steps = flow.setup.iter_mut().chain(&mut flow.steps).chain(&mut flow.after);
        steps.filter(|step| step.tool == INCLUDE).for_each(|step| self.include(step, path));
        self.open.pop();
        for problem in self.problems[before..].iter_mut().filter(|_| is_part) {
            problem.file.get_or_insert_with(|| path.into());
        }
        Ok(FlowFile { path: path.into(), flow })
    }

    /// A step that names no file is told so when it is planned.
    fn include(&mut self, step: &mut Step, from: &Path) {
        let named = step.arguments.iter().find(|(key, _)| key.trim().eq_ignore_ascii_case("flow"));
        let Some(name) = named.and_then(|(_, name)| name.as_str()).filter(|_| self.steps <= MOST_STEPS) else { return };
        let name = name.trim().replace('\\', "/");
        let cause = match self.read(&from.with_file_name(name.trim_start_matches("./"))) {
            Ok(file) if self.steps <= MOST_STEPS => return step.included = Some(file.into()),
            Ok(_) => format!("a flow has at most {MOST_STEPS} steps, with those that it includes"),
            Err(cause) => cause,
        };
        self.problems.push(Problem::at(step.line, format!("Cannot include {}: {cause}.", brief(&name, 200))));
    }
}
