//! The HTML report: `index.html` and its pictures, in one folder. It has no script, and loads nothing from elsewhere.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use askama::Template;
use engines::Clip;

use crate::{
    flow::{Comparison, Outcome, Run, Screenshot, Status, StepResult, tally},
    private_file,
};

const PAGE: &str = "index.html";
/// Begins the name of each picture, so that those of an earlier report can be told from other files.
const PICTURE_PREFIX: &str = "check-flow";

pub struct Report {
    pub folder: PathBuf,
}

fn picture_name(flow: usize, step: usize, engines: &[&str]) -> String {
    format!("{PICTURE_PREFIX}{flow}-step{step}-{}.png", engines.join("-"))
}

impl Report {
    /// Clears the folder of an earlier report, and of nothing else.
    pub fn start(folder: &Path) -> io::Result<Self> {
        let report = Self { folder: std::path::absolute(folder)? };
        let page = report.folder.join(PAGE);
        if fs::read(&page).is_ok_and(|page| !String::from_utf8_lossy(&page).contains(GENERATOR)) {
            return Err(io::Error::other(format!("it has an {PAGE} that is not a report; give a folder of its own")));
        }
        report.finish(&[])?;
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if entry.file_name().to_str().is_some_and(|name| name.starts_with(PICTURE_PREFIX) && name.ends_with(".png"))
            {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(report)
    }

    /// Moves a flow's pictures from memory to the folder. `flow` counts from 1.
    pub fn take_pictures(&self, flow: usize, outcome: &mut Outcome) -> io::Result<()> {
        let write = |step, engines: &[&str], png: &mut Vec<u8>| {
            fs::write(self.folder.join(picture_name(flow, step, engines)), std::mem::take(png))
        };
        for run in &mut outcome.runs {
            for (number, step) in (1..).zip(&mut run.steps) {
                step.screenshot
                    .iter_mut()
                    .try_for_each(|screenshot| write(number, &[run.engine], &mut screenshot.png))?;
            }
        }
        for comparison in &mut outcome.comparisons {
            for pair in &mut comparison.pixels {
                pair.picture.iter_mut().try_for_each(|png| write(comparison.step, &pair.engines, png))?;
            }
        }
        Ok(())
    }

    pub fn finish(&self, outcomes: &[Outcome]) -> io::Result<PathBuf> {
        let page = Page {
            tally: tally(outcomes),
            engines: outcomes.iter().take(1).flat_map(|outcome| &outcome.runs).map(|run| run.engine).collect(),
            flows: (1..).zip(outcomes).map(|(number, outcome)| FlowView::of(number, outcome)).collect(),
        };
        let path = self.folder.join(PAGE);
        private_file::write_shared(&path, page.render().map_err(io::Error::other)?.as_bytes()).map(|()| path)
    }
}

const GENERATOR: &str = "browser-mcp check report";

#[derive(Template)]
#[template(path = "frontend/check/report.html")]
struct Page<'a> {
    tally: String,
    engines: Vec<&'static str>,
    flows: Vec<FlowView<'a>>,
}

struct FlowView<'a> {
    number: usize,
    outcome: &'a Outcome,
    steps: Vec<StepView<'a>>,
}

struct StepView<'a> {
    number: usize,
    step: &'a str,
    line: Option<usize>,
    status: Status,
    comparison: Option<&'a Comparison>,
    cells: Vec<Cell<'a>>,
}

/// One step on one engine.
struct Cell<'a> {
    engine: &'static str,
    result: Option<&'a StepResult>,
    is_odd: bool,
    picture: Option<Figure>,
}

struct Figure {
    file: String,
    area: Clip,
    /// The number of a difference, from 1, and where it is in percent of the picture.
    marks: Vec<(usize, Clip)>,
}

impl<'a> FlowView<'a> {
    fn of(flow: usize, outcome: &'a Outcome) -> Self {
        let furthest = outcome.runs.iter().map(|run| &*run.steps).max_by_key(|steps| steps.len()).unwrap_or_default();
        let step = |(number, result): (usize, &'a StepResult)| {
            let comparison = outcome.comparisons.iter().find(|comparison| comparison.step == number);
            let cells: Vec<_> = outcome.runs.iter().map(|run| Cell::of(flow, number, run, comparison)).collect();
            let statuses =
                cells.iter().filter_map(|cell| Some(cell.result?.status)).chain(comparison.map(|it| it.status));
            let status = statuses.max().unwrap_or_default();
            StepView { number, step: &result.step, line: result.line, status, comparison, cells }
        };
        Self { number: flow, outcome, steps: (1..).zip(furthest).map(step).collect() }
    }

    /// The number of differences that are pinned on an engine.
    fn odd_count(&self, engine: &str) -> usize {
        let differences = self.outcome.comparisons.iter().flat_map(|comparison| &comparison.differences);
        differences.filter(|difference| difference.engines.contains(&engine)).count()
    }
}

impl<'a> Cell<'a> {
    fn of(flow: usize, step: usize, run: &'a Run, comparison: Option<&Comparison>) -> Self {
        let (engine, result) = (run.engine, run.steps.get(step - 1));
        let differences = comparison.map_or(&[][..], |comparison| &comparison.differences);
        let figure = |Screenshot { area: whole, .. }: &Screenshot| {
            let in_percent = |area: Clip| Clip {
                x: 100.0 * (area.x - whole.x) / whole.width,
                y: 100.0 * (area.y - whole.y) / whole.height,
                width: 100.0 * area.width / whole.width,
                height: 100.0 * area.height / whole.height,
            };
            let marks = (1..).zip(differences).flat_map(|(number, difference)| {
                let own = difference.highlights.iter().filter(|mark| mark.engine == engine);
                own.map(move |mark| (number, in_percent(mark.area)))
            });
            Figure { file: picture_name(flow, step, &[engine]), area: *whole, marks: marks.collect() }
        };
        let is_odd = differences.iter().any(|difference| difference.engines.contains(&engine));
        Self { engine, result, is_odd, picture: result.and_then(|result| result.screenshot.as_ref()).map(figure) }
    }
}

/// A status as a class of the page's style.
fn class(status: &Status) -> &'static str {
    match status {
        Status::Passed => "good",
        Status::NotChecked => "partial",
        Status::Failed | Status::CouldNotRun => "bad",
    }
}
