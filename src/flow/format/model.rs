//! A flow as data.

use crate::tools::Arguments;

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
    pub steps: Vec<Step>,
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
}

/// Something wrong in a flow.
#[derive(Debug, PartialEq)]
pub struct Problem {
    pub line: Option<usize>,
    pub cause: String,
}

impl Problem {
    pub fn at(line: impl Into<Option<usize>>, cause: impl ToString) -> Self {
        Self { line: line.into(), cause: cause.to_string() }
    }
}

impl Step {
    pub fn new(tool: &str, arguments: Arguments) -> Self {
        Self { tool: tool.into(), arguments, ..Self::default() }
    }
}
