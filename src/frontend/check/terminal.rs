//! Progress on a terminal, and plain lines everywhere.

use std::{
    io::{self, Write},
    path::Path,
    time::{Duration, Instant},
};

use engines::EngineKind;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use super::folders::LeftOut;
use crate::{
    flow::{Outcome, Progress, Status, tally},
    log,
    text::brief,
};

/// Bars are drawn on stderr, and only if it is a terminal.
pub struct Terminal {
    bars: MultiProgress,
    total: ProgressBar,
    /// Stdout is for the JSON.
    uses_stderr: bool,
    began: Instant,
}

/// One for each engine of a flow. They go when this is dropped.
pub struct FlowBars(Vec<(EngineKind, ProgressBar)>);

fn bar(length: usize, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("a valid template").progress_chars("=> ");
    ProgressBar::new(length as u64).with_style(style).with_finish(ProgressFinish::AndClear)
}

impl Terminal {
    pub fn new(uses_stderr: bool) -> Self {
        let bars = MultiProgress::new();
        let total = bars.add(bar(0, "{spinner} {pos} of {len} flows done, {elapsed}"));
        if !bars.is_hidden() {
            total.enable_steady_tick(Duration::from_millis(200));
        }
        Self { bars, total, uses_stderr, began: Instant::now() }
    }

    pub fn add_flows(&self, count: usize) {
        self.total.inc_length(count as u64);
    }

    pub fn begin(&self, name: &str, steps: usize, engines: &[EngineKind]) -> FlowBars {
        let add = |&engine: &EngineKind| {
            let bar = self.bars.insert_before(&self.total, bar(steps, "{prefix} [{bar:20}] {pos}/{len} {wide_msg}"));
            bar.set_prefix(format!("{} {engine:8}", brief(name, 30)));
            bar.set_message("starting");
            (engine, bar)
        };
        FlowBars(engines.iter().map(add).collect())
    }

    pub fn tell(&self, outcome: &Outcome) {
        let (name, mut lines) = (&outcome.name, Vec::new());
        let heading = |status, what: String| format!("{:7} {name}: {what}", label(status));
        let indented = |text: &str| text.split('\n').map(|line| format!("        {line}")).collect::<Vec<_>>();
        for run in &outcome.runs {
            lines.push(heading(run.status, format!("{} ({:.1} s)", run.engine, run.milliseconds as f64 / 1000.0)));
            lines.extend(run.problem.iter().chain(&run.notes).flat_map(|problem| indented(problem)));
        }
        for comparison in &outcome.comparisons {
            lines.push(heading(comparison.status, format!("compare {}", comparison.name)));
            let place = (comparison.status == Status::Failed).then(|| outcome.place_of(comparison));
            let details = place.into_iter().chain(comparison.details()).chain(comparison.remarks());
            lines.extend(details.flat_map(|line| indented(&line)));
        }
        lines.extend(outcome.notes.iter().flat_map(|note| indented(note)));
        self.total.inc(1);
        self.bars.suspend(|| self.print(&lines));
    }

    pub fn finish(&self, outcomes: &[Outcome], left_out: &[LeftOut], report: Option<&Path>) {
        self.total.finish_and_clear();
        let summary = format!("Flows: {}, in {:.1} s.", tally(outcomes), self.began.elapsed().as_secs_f64());
        let report = report.map(|page| format!("Report: {}", page.display()));
        let left_out = left_out.iter().map(|LeftOut { path, reason }| format!("skipped {path}: {reason}"));
        self.print(&left_out.chain([String::new(), summary]).chain(report).collect::<Vec<_>>());
    }

    fn print(&self, lines: &[String]) {
        let text = printable(lines);
        // A reader that has gone, such as `head`, changes no result.
        let _ = if self.uses_stderr {
            io::stderr().write_all(text.as_bytes())
        } else {
            io::stdout().write_all(text.as_bytes())
        };
    }
}

pub fn printable(lines: &[String]) -> String {
    lines.iter().map(|line| log::line(line, log::LONGEST_PRINTED_LINE)).collect()
}

fn label(status: Status) -> &'static str {
    match status {
        Status::Passed => "ok",
        Status::NotChecked => "partial",
        Status::Failed => "FAILED",
        Status::CouldNotRun => "ERROR",
    }
}

impl FlowBars {
    pub fn show(&self, progress: &Progress) {
        for (_, bar) in self.0.iter().filter(|(engine, _)| *engine == progress.engine) {
            bar.set_message(format!("{}{}", if progress.is_second_run { "again: " } else { "" }, progress.step));
            bar.set_position(progress.number as u64);
        }
    }
}
