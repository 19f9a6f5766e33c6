//! A flow as data.

use std::path::{Path, PathBuf};

use crate::{log::escaped, tools::Arguments};

/// The version of the file format.
pub const VERSION: u32 = 1;
pub const MOST_STEPS: usize = 1000;
pub const MOST_MEGABYTES: u64 = 1;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flow {
    pub name: String,
    pub base_url: Option<String>,
    /// For every comparison.
    pub ignore: Vec<String>,
    pub tags: Vec<String>,
    /// Plain variables, in their order, since one may use another.
    pub vars: Vec<Variable>,
    /// An `include` step, for the flow whose state this one starts from.
    pub setup: Option<Step>,
    pub steps: Vec<Step>,
    /// These run even where a step has failed.
    pub after: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub value: String,
    pub line: usize,
}

/// A flow with the place that it was read from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FlowFile {
    /// As the user would write it.
    pub path: PathBuf,
    pub flow: Flow,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    /// Without `browser_`.
    pub tool: String,
    pub arguments: Arguments,
    /// Its line number, if it was read from a file.
    pub line: Option<usize>,
    /// The line number of each argument, in their order.
    pub argument_lines: Vec<usize>,
    /// For an `include` step, once its file has been read.
    pub included: Option<Box<FlowFile>>,
}

/// Something wrong in a flow.
#[derive(Debug, PartialEq)]
pub struct Problem {
    /// Where it is in an included flow.
    pub file: Option<PathBuf>,
    pub line: Option<usize>,
    pub cause: String,
}

impl Problem {
    pub fn at(line: impl Into<Option<usize>>, cause: impl ToString) -> Self {
        Self { file: None, line: line.into(), cause: cause.to_string() }
    }
}

impl Step {
    pub fn new(tool: &str, arguments: Arguments) -> Self {
        Self { tool: tool.into(), arguments, ..Self::default() }
    }
}

impl From<Flow> for FlowFile {
    fn from(flow: Flow) -> Self {
        Self { path: PathBuf::new(), flow }
    }
}

/// For a message. A flow that was made here has no path.
pub fn shown_path(path: &Path) -> Option<String> {
    (path != "").then(|| escaped(&path.to_string_lossy(), 1000))
}
