//! The steps that a session has taken, to be exported as a flow or replayed. It is kept only in memory.

use std::collections::HashMap;

use serde_json::{Map, Value};

const MOST_STEPS: usize = 1000;
/// With room for the indentation that a flow's file adds, within its limit.
const MOST_BYTES: usize = 800_000;
const MOST_GAPS: usize = 10;

#[derive(Default)]
pub struct Recording {
    pub steps: Vec<Recorded>,
    /// What was done that the steps leave out.
    pub gaps: Vec<String>,
    /// The selector that each ref stood for, for a step that asks after an element which has gone.
    pub selectors: HashMap<String, String>,
    /// The session has closed since. What is here can still be exported, until the next step begins a new recording.
    pub is_finished: bool,
    bytes: usize,
    is_full: bool,
}

pub struct Recorded {
    /// Without `browser_`.
    pub tool: String,
    pub arguments: Map<String, Value>,
    /// The argument that went into a password field.
    pub secret: Option<&'static str>,
}

impl Recording {
    pub fn resume(&mut self) -> &mut Self {
        if self.is_finished {
            *self = Self::default();
        }
        self
    }

    pub fn push(&mut self, step: Recorded) {
        self.bytes += Value::from(step.arguments.clone()).to_string().len();
        if self.steps.len() < MOST_STEPS && self.bytes <= MOST_BYTES {
            self.steps.push(step);
        } else if !std::mem::replace(&mut self.is_full, true) {
            self.gaps.push(format!("all after step {}, where the flow was full", self.steps.len()));
        }
    }

    pub fn note_gap(&mut self, what: &str) {
        if self.gaps.len() < MOST_GAPS {
            self.gaps.push(format!("{what}, after step {}", self.steps.len()));
        }
    }

    pub fn note_selector(&mut self, reference: String, selector: &str) {
        if self.selectors.len() < MOST_STEPS {
            self.selectors.insert(reference, selector.into());
        }
    }

    pub fn is_full(&self) -> bool {
        self.is_full
    }
}
