//! The steps that a session has taken, to be exported as a flow or replayed. It is kept only in memory.

use std::collections::{BTreeMap, HashMap};

use engines::PageId;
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
    /// The first request that may have written something, by the number of the step that it followed.
    pub writes: BTreeMap<usize, String>,
    /// The selector that each ref stood for, for a step that asks after an element which has gone.
    pub selectors: HashMap<String, String>,
    /// The session has closed since. What is here can still be exported, until the next step begins a new recording.
    pub is_finished: bool,
    /// The last call that may change the page, until its outcome is known. A cancelled call leaves it here.
    pub attempt: Option<Attempt>,
    /// A navigation that failed and left the tab elsewhere. It is a gap unless the next step opens a page.
    pub detour: Option<String>,
    unnamed_gaps: usize,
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

pub struct Attempt {
    pub tool: String,
    pub is_navigation: bool,
    /// The tab and the document that it began in.
    pub place: Option<(PageId, u64)>,
}

impl Recording {
    pub fn resume(&mut self) -> &mut Self {
        if self.is_finished {
            *self = Self::default();
        }
        self
    }

    pub fn push(&mut self, step: Recorded) {
        if let Some(what) = self.detour.take().filter(|_| step.tool != "navigate") {
            self.note_gap(&what);
        }
        self.bytes += Value::from(step.arguments.clone()).to_string().len();
        if self.steps.len() < MOST_STEPS && self.bytes <= MOST_BYTES {
            self.steps.push(step);
        } else if !std::mem::replace(&mut self.is_full, true) {
            self.gaps.push(format!("all after step {}, where the flow was full", self.steps.len()));
        }
    }

    pub fn note_gap(&mut self, what: &str) {
        let step = self.steps.len();
        // What follows a full flow is named already.
        if self.is_full {
            return;
        }
        if self.gaps.len() < MOST_GAPS {
            return self.gaps.push(format!("{what}, after step {step}"));
        }
        self.unnamed_gaps += 1;
        self.gaps.truncate(MOST_GAPS);
        self.gaps.push(format!("{} more, of which the last was {what}, after step {step}", self.unnamed_gaps));
    }

    pub fn note_write(&mut self, request: String) {
        if !self.steps.is_empty() {
            self.writes.entry(self.steps.len()).or_insert(request);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_that_are_not_named_are_counted() {
        let mut recording = Recording::default();
        (0..MOST_GAPS + 3).for_each(|number| recording.note_gap(&format!("call {number}")));
        assert_eq!(recording.gaps[MOST_GAPS..], ["3 more, of which the last was call 12, after step 0"]);
    }
}
