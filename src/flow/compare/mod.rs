//! Finds where engines differ from each other or from a baseline, and leaves out what also differs between two runs on one engine.

mod align;
mod baseline;
mod builds;
mod events;
mod groups;
mod layout;
mod page;
#[cfg(test)]
mod tests;
mod unsteady;

pub use self::{baseline::Expectation, builds::uneven_features, unsteady::is_another_page};
use super::{Comparison, Difference, Observation, listed};
use crate::{page::Clickability, text::keep_first};

/// Only the first differences are reported.
const MOST_DIFFERENCES: usize = 20;
const MOST_IGNORED: usize = 5;
const MOST_SHARED_FAULTS: usize = 10;

type Finder = fn(&[&Observation]) -> Vec<(String, Difference)>;
type IsUnobserved = fn(&Observation) -> bool;

/// Gives the differences, what is unsteady and what was not checked.
///
/// `again` has what the same engines saw in a second run, in the same order. It is empty if there was none. With an
/// `expectation`, the page's lines are compared with that, and not between the engines.
pub fn compare(
    observations: &[&Observation],
    again: &[Option<&Observation>],
    expectation: Option<&Expectation>,
) -> Comparison {
    let mut findings = Comparison::default();
    let second = second_observations(observations, again, &mut findings);
    let kinds: [(Finder, IsUnobserved); 4] = [
        (layout::odd_faults, |observation| observation.survey.has_unchecked_layout),
        (events::errors, |observation| observation.errors.is_none()),
        (events::requests, |observation| observation.requests.is_none()),
        (page::controls, has_untried_controls),
    ];
    for (find, is_unobserved) in kinds {
        // Where the second run could not observe this, the first stands in, so that the difference stays.
        let seeing =
            observations.iter().zip(&second).map(|(&first, &again)| if is_unobserved(again) { first } else { again });
        let repeated = find(&seeing.collect::<Vec<_>>());
        for (key, difference) in find(observations) {
            let shares_engine = |other: &Difference| other.engines.iter().any(|it| difference.engines.contains(it));
            match repeated.iter().any(|(other_key, other)| *other_key == key && shares_engine(other)) {
                true => findings.differences.push(difference),
                false => findings.unsteady.push(difference.summary),
            }
        }
    }
    match expectation {
        Some(expectation) => baseline::lines(expectation, observations, &second, &mut findings),
        None => page::lines(observations, &second, &mut findings),
    }
    findings.shared_faults = layout::shared_faults(observations);
    findings.shared_faults.truncate(MOST_SHARED_FAULTS);
    if let Some(more @ 1..) = findings.differences.len().checked_sub(MOST_DIFFERENCES) {
        findings.not_checked.push(format!("{more} more differences, after the first {MOST_DIFFERENCES}"));
    }
    findings.differences.truncate(MOST_DIFFERENCES);
    keep_first(&mut findings.unsteady, MOST_IGNORED);
    keep_first(&mut findings.from_builds, MOST_IGNORED);
    if let Some(most @ 1..) = observations.iter().map(|observation| observation.lines_of_other_runs).max() {
        findings.unsteady.push(format!("up to {most} lines of other runs' data"));
    }
    findings.not_checked.extend(unobserved(observations));
    findings
}

/// A second run that landed on another page, such as an error page, would make every line look unsteady. So the first
/// run stands in for it, unless that happened on every engine: the page may then be different on each load.
fn second_observations<'a>(
    observations: &[&'a Observation],
    again: &[Option<&'a Observation>],
    findings: &mut Comparison,
) -> Vec<&'a Observation> {
    let second = |index: usize| again.get(index).copied().flatten().unwrap_or(observations[index]);
    let pairs: Vec<_> = (0..observations.len()).map(|index| (observations[index], second(index))).collect();
    let is_on_other_page =
        |(first, second): &(&Observation, &Observation)| is_another_page(&first.survey.lines, &second.survey.lines);
    let on_other_page: Vec<_> =
        pairs.iter().filter(|pair| is_on_other_page(pair)).map(|(first, _)| first.engine).collect();
    if !on_other_page.is_empty() {
        let what =
            format!("what changes from run to run on {}, where a second run saw another page", listed(&on_other_page));
        findings.not_checked.push(what);
    }
    let stands_in = |first: &Observation| on_other_page.len() < pairs.len() && on_other_page.contains(&first.engine);
    pairs.iter().map(|&(first, second)| if stands_in(first) { first } else { second }).collect()
}

fn has_untried_controls(observation: &Observation) -> bool {
    observation.survey.lines.iter().any(|line| line.clickability == Clickability::Untried)
}

fn unobserved(observations: &[&Observation]) -> Vec<String> {
    let on = |what: &str, is_unobserved: IsUnobserved| {
        let engines: Vec<_> = observations.iter().filter(|it| is_unobserved(it)).map(|it| it.engine).collect();
        (!engines.is_empty()).then(|| what.replace("ENGINES", &listed(&engines)))
    };
    let unlogged = "on ENGINES, which this route to the browser can't observe, or which overflowed the log";
    let spots = [
        on(&format!("uncaught errors {unlogged}"), |observation| observation.errors.is_none()),
        on(&format!("requests {unlogged}"), |observation| observation.requests.is_none()),
        on(
            "whether the last controls can be clicked on ENGINES: the time for trying them ran out, so compare parts by `selector`",
            has_untried_controls,
        ),
        on("the pixels past the first 4,000 of a side on ENGINES, so compare parts by `selector`", |observation| {
            observation.has_cut_picture
        }),
        on("the layout of the last elements on ENGINES, so compare parts by `selector`", |observation| {
            observation.survey.has_unchecked_layout
        }),
        on("a frame or page on ENGINES that could not be read", |observation| observation.survey.has_gaps),
    ];
    spots.into_iter().flatten().collect()
}
