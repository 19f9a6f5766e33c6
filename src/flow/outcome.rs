//! The result of replaying a flow. Serialized, it is the output of `check --json`.

use engines::Clip;
use serde::Serialize;

#[derive(Clone, Debug)]
pub struct Screenshot {
    pub png: Vec<u8>,
    /// The part of the page that it shows, measured from the viewport in CSS pixels.
    pub area: Clip,
    /// What a comparison of pixels leaves out.
    pub ignored: Vec<Clip>,
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    #[default]
    Passed,
    /// Nothing failed, but something could not be looked at.
    NotChecked,
    Failed,
    /// The browser did not start, or was lost.
    CouldNotRun,
}

/// One flow at one viewport.
#[derive(Debug, Serialize)]
pub struct Outcome {
    pub name: String,
    pub file: Option<String>,
    pub viewport: String,
    pub status: Status,
    pub runs: Vec<Run>,
    pub comparisons: Vec<Comparison>,
}

/// The steps on one engine, as far as they got.
#[derive(Debug, Default, Serialize)]
pub struct Run {
    pub engine: &'static str,
    pub status: Status,
    pub milliseconds: u64,
    /// Where it stopped and why, or else the first step that was not checked.
    pub problem: Option<String>,
    pub steps: Vec<StepResult>,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StepResult {
    /// The step as written.
    pub step: String,
    pub line: Option<usize>,
    pub status: Status,
    pub message: String,
    pub console: Vec<String>,
    pub failed_requests: Vec<String>,
    #[serde(skip)]
    pub screenshot: Option<Screenshot>,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub name: String,
    /// From 1.
    pub step: usize,
    pub line: Option<usize>,
    pub status: Status,
    pub differences: Vec<Difference>,
    /// What differs between the engines, but also between two runs on one of them.
    pub unsteady: Vec<String>,
    pub not_checked: Vec<String>,
    pub pixels: Vec<PixelDifference>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum DifferenceKind {
    Snapshot,
    Control,
    Error,
    Request,
    Pixels,
}

#[derive(Debug, Serialize)]
pub struct Difference {
    pub kind: DifferenceKind,
    /// The odd ones out. All of them, where no two agree.
    pub engines: Vec<&'static str>,
    /// Names those engines and the element.
    pub summary: String,
    pub seen: Vec<Seen>,
    #[serde(skip)]
    pub highlights: Vec<Highlight>,
}

/// The lines that a group of engines agree on.
#[derive(Debug, Serialize)]
pub struct Seen {
    pub engines: Vec<&'static str>,
    pub lines: Vec<String>,
}

/// Where a difference is, in an engine's viewport.
#[derive(Clone, Copy, Debug)]
pub struct Highlight {
    pub engine: &'static str,
    pub area: Clip,
}

#[derive(Debug, Serialize)]
pub struct PixelDifference {
    pub engines: [&'static str; 2],
    pub percent: f64,
    /// A PNG with the differing pixels in colour.
    #[serde(skip)]
    pub picture: Option<Vec<u8>>,
}

impl Status {
    pub fn word(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::NotChecked => "not checked",
            Self::Failed => "failed",
            Self::CouldNotRun => "could not run",
        }
    }
}

/// `a`, `a and b`, or `a, b and c`.
pub fn listed(names: &[&str]) -> String {
    match names {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => names.concat(),
    }
}

impl Comparison {
    /// Each difference with what the engines had, then what was not checked. No line begins with text from the page.
    pub fn details(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for difference in &self.differences {
            lines.push(difference.summary.clone());
            for seen in &difference.seen {
                lines.extend(seen.lines.iter().map(|line| format!("  {}: {line}", seen.engines.join(", "))));
            }
        }
        lines.extend(self.not_checked.iter().map(|what| format!("Not checked: {what}")));
        lines
    }

    /// Notes that do not fail the comparison.
    pub fn remarks(&self) -> Vec<String> {
        let unsteady = self.unsteady.iter().map(|line| format!("Ignored, as it changes from run to run: {line}"));
        let share = |PixelDifference { engines: [a, b], percent, .. }: &PixelDifference| {
            format!("{percent:.1}% between {a} and {b}")
        };
        let shares: Vec<_> = self.pixels.iter().map(share).collect();
        let pixels = (!shares.is_empty()).then(|| format!("Pixels that differ: {}.", shares.join(", ")));
        unsteady.chain(pixels).collect()
    }
}

impl Outcome {
    /// The file and line of a step, its number, and the step.
    pub fn place(file: Option<&str>, line: Option<usize>, number: usize, step: &str) -> String {
        match file.zip(line) {
            Some((file, line)) => format!("{file}:{line}: step {number} ({step})"),
            None => format!("Step {number} ({step})"),
        }
    }

    pub fn place_of(&self, comparison: &Comparison) -> String {
        let step = format!("compare: {}", comparison.name);
        Self::place(self.file.as_deref(), comparison.line, comparison.step, &step)
    }
}

/// As in `2 passed, 1 failed`.
pub fn tally(outcomes: &[Outcome]) -> String {
    let counted = [Status::Passed, Status::NotChecked, Status::Failed, Status::CouldNotRun].map(|status| {
        let word = if status == Status::NotChecked { "not fully checked" } else { status.word() };
        let count = outcomes.iter().filter(|outcome| outcome.status == status).count();
        (count > 0).then(|| format!("{count} {word}"))
    });
    counted.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
