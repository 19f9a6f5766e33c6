//! Baselines: what a flow's comparisons should show, as text that all engines share.

mod file;
mod learn;
mod matching;
#[cfg(test)]
mod tests;

pub use self::{
    learn::learn,
    matching::{Mismatch, mismatches},
};
use crate::page::snapshot::Pattern;

#[derive(Clone, Debug, Default)]
pub struct Baseline {
    /// As shown in messages.
    pub file: String,
    pub sections: Vec<Section>,
}

/// One comparison at one viewport.
#[derive(Clone, Debug)]
pub struct Section {
    pub name: String,
    pub viewport: String,
    pub lines: Vec<Expected>,
}

#[derive(Clone, Debug)]
pub struct Expected {
    pub pattern: Pattern,
    /// It may be missing, or come several times, in any order with the optional lines beside it.
    pub is_optional: bool,
    /// In the file, if it was read from one.
    pub line: usize,
    /// The lines of comment before it.
    comments: String,
}

impl Expected {
    fn new(text: impl Into<String>, is_optional: bool) -> Self {
        Self { pattern: Pattern::new(text), is_optional, line: 0, comments: String::new() }
    }
}

impl Baseline {
    pub fn section(&self, name: &str, viewport: &str) -> Option<&Section> {
        self.sections.iter().find(|section| section.name == name && section.viewport == viewport)
    }

    pub fn has_viewport(&self, viewport: &str) -> bool {
        self.sections.iter().any(|section| section.viewport == viewport)
    }

    /// Replaces all the sections of a viewport, and leaves those of the others in their places.
    pub fn replace(&mut self, viewport: &str, sections: Vec<Section>) {
        let at = self.sections.iter().position(|section| section.viewport == viewport).unwrap_or(self.sections.len());
        self.sections.retain(|section| section.viewport != viewport);
        self.sections.splice(at..at, sections);
    }
}
