//! Steps as data, and the comparison of what engines saw. Nothing here drives a browser; `tools` does that.

mod compare;
mod document;
mod dropped;
mod observation;
mod outcome;
mod pixels;
mod read;
#[cfg(test)]
mod tests;
mod variables;
mod write;

use serde_json::{Map, Value};

pub use self::{
    compare::compare,
    observation::{Observation, RequestLog},
    outcome::{Comparison, Difference, Kind, Mark, Outcome, Run, Status, StepResult, listed},
    pixels::{Shot, compare_pixels},
    read::is_other_data,
    variables::{Masks, escape, fill, for_each_text},
};

/// Of the format.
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
    pub arguments: Map<String, Value>,
    /// Of the step, for one that was read from a file.
    pub line: Option<usize>,
    /// Of each argument, in their order.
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
    pub fn new(tool: &str, arguments: Map<String, Value>) -> Self {
        Self { tool: tool.into(), arguments, ..Self::default() }
    }
}

/// The argument that a step may give alone, without its name.
pub fn main_argument(tool: &str) -> Option<&'static str> {
    Some(match tool {
        "navigate" => "url",
        "evaluate" => "script",
        "press_key" => "key",
        "compare" => "name",
        "click" | "hover" | "scroll" | "snapshot" | "get_text" | "screenshot" | "wait_for" | "expect" => "selector",
        _ => return None,
    })
}
