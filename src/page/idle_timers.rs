//! Remembers which of a site's timers change nothing that an agent reads, so that replies need not sit through them
//! again. `injected/probe/idle-timers.js` tries them.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

const MOST_REMEMBERED: usize = 300;

/// What a frame found out while it settled. A source is a hash of the code that set a timer, or of a spinner's classes.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Findings {
    idle: Vec<u64>,
    effective: Vec<u64>,
    /// Taken for idle, but has since changed the page.
    doubted: Vec<u64>,
    /// When the first timer on trial fired, and when the document last changed, by `Date.now()`.
    tried_at: Option<u64>,
    changed_at: u64,
    /// A timer was passed over that may yet save what the agent did.
    may_save: bool,
}

#[derive(Default)]
pub(super) struct IdleTimers {
    is_idle: HashMap<u64, bool>,
    /// Those that changed nothing in their own frame during this action.
    on_trial: Vec<u64>,
    tried_at: Option<u64>,
    may_save: bool,
}

impl IdleTimers {
    /// For the probe.
    pub fn known(&self) -> Value {
        json!(self.is_idle)
    }

    /// Whether a reply has passed over a timer that may save something, since this was last asked.
    pub fn take_may_save(&mut self) -> bool {
        std::mem::take(&mut self.may_save)
    }

    pub fn begin_trial(&mut self) {
        (self.on_trial, self.tried_at) = (Vec::new(), None);
    }

    pub fn take_in(&mut self, findings: &Findings, is_main: bool) {
        if !is_main {
            if self.tried_at.is_some_and(|at| findings.changed_at >= at) {
                self.end_trial(false);
            }
            return;
        }
        self.is_idle.retain(|source, _| !findings.doubted.contains(source));
        findings.effective.iter().for_each(|&source| self.remember(source, false));
        self.on_trial.extend(&findings.idle);
        self.tried_at = self.tried_at.or(findings.tried_at);
        self.may_save |= findings.may_save;
    }

    pub fn end_trial(&mut self, is_idle: bool) {
        std::mem::take(&mut self.on_trial).into_iter().for_each(|source| self.remember(source, is_idle));
    }

    fn remember(&mut self, source: u64, is_idle: bool) {
        if self.is_idle.len() >= MOST_REMEMBERED {
            self.is_idle.clear();
        }
        *self.is_idle.entry(source).or_insert(is_idle) &= is_idle;
    }
}
