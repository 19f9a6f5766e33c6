//! The kinds of step: `compare`, `include`, and each tool whose spec makes it one, whichever sets the server lists.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::tools::{Role, Schema, Spec, TOOLS, Tool};

pub const COMPARE: &str = "compare";
pub const INCLUDE: &str = "include";

/// What a `compare` step says.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CompareOptions {
    pub name: Option<String>,
    /// Compare only this element
    pub selector: Option<String>,
    /// Selectors, and patterns with * for text, errors and URLs
    #[serde(default)]
    pub ignore: Vec<String>,
    /// Percent of pixels that may differ
    pub max_pixel_diff: Option<f64>,
}

/// What an `include` step says.
#[derive(Deserialize, JsonSchema)]
pub struct IncludeOptions {
    /// Its file, relative to this one
    #[expect(dead_code, reason = "the file is read before the step is planned")]
    flow: String,
    /// Values for its variables
    #[serde(default)]
    pub with: Map<String, Value>,
}

pub struct StepKind {
    pub name: &'static str,
    /// Has only the arguments that a step may have.
    pub schema: Schema,
    /// `None` for `compare` and `include`.
    pub tool: Option<&'static Tool>,
}

pub static STEP_KINDS: LazyLock<Vec<StepKind>> = LazyLock::new(|| {
    let kind =
        |tool: &'static Tool| StepKind { name: tool.short_name(), schema: tool.schema.for_step(), tool: Some(tool) };
    let compare = StepKind { name: COMPARE, schema: Schema::of::<CompareOptions>().for_step(), tool: None };
    let include = StepKind { name: INCLUDE, schema: Schema::of::<IncludeOptions>().for_step(), tool: None };
    step_tools().map(kind).chain([compare, include]).collect()
});

pub fn step_tools() -> impl Iterator<Item = &'static Tool> {
    TOOLS.iter().filter(|tool| tool.spec.is_step())
}

pub fn step_kind(name: &str) -> Option<&'static StepKind> {
    STEP_KINDS.iter().find(|kind| kind.name == name)
}

pub fn spec_of(step: &str) -> Option<Spec> {
    Some(step_kind(step)?.tool?.spec)
}

/// The argument that a step may give alone, without its name.
pub fn main_argument(step: &str) -> Option<&'static str> {
    match step {
        COMPARE => Some("name"),
        INCLUDE => Some("flow"),
        _ => spec_of(step)?.argument(Role::Main),
    }
}
