//! Finds where engines differ, and leaves out what also differs between two runs on one engine.

mod align;
mod events;
mod page;
#[cfg(test)]
mod tests;
mod unsteady;

use super::{
    Difference, Sight,
    outcome::{Seen, listed},
};
use crate::page::{Reach, text::shorten};

/// A page that differs throughout is told by its first differences.
const MOST_DIFFERENCES: usize = 20;
const MOST_UNSTEADY: usize = 5;
const MOST_LINES_SHOWN: usize = 5;
const LONGEST_LINE: usize = 300;

#[derive(Debug, Default)]
pub struct Findings {
    pub differences: Vec<Difference>,
    pub unsteady: Vec<String>,
    pub not_checked: Vec<String>,
}

/// `again` has what the same engines saw in a second run, in the same order. It is empty if there was none.
pub fn compare(sights: &[&Sight], again: &[Option<&Sight>]) -> Findings {
    let second: Vec<_> =
        sights.iter().enumerate().map(|(index, &first)| again.get(index).copied().flatten().unwrap_or(first)).collect();
    let mut findings = Findings::default();
    for find in [events::errors, events::requests, page::controls] {
        let repeated = find(&second);
        for (key, difference) in find(sights) {
            match repeated.iter().any(|(other_key, other)| *other_key == key && other.engines == difference.engines) {
                true => findings.differences.push(difference),
                false => findings.unsteady.push(difference.summary),
            }
        }
    }
    page::lines(sights, &second, &mut findings);
    if let Some(more @ 1..) = findings.differences.len().checked_sub(MOST_DIFFERENCES) {
        findings.not_checked.push(format!("{more} more differences, after the first {MOST_DIFFERENCES}"));
    }
    findings.differences.truncate(MOST_DIFFERENCES);
    findings.unsteady.truncate(MOST_UNSTEADY);
    findings.not_checked.extend(blind_spots(sights));
    findings
}

fn blind_spots(sights: &[&Sight]) -> Vec<String> {
    let on = |what: &str, is_blind: fn(&Sight) -> bool| {
        let blind: Vec<_> = sights.iter().filter(|sight| is_blind(sight)).map(|sight| sight.engine).collect();
        (!blind.is_empty()).then(|| what.replace("ENGINES", &listed(&blind)))
    };
    let spots = [
        on(
            "uncaught errors on ENGINES, which this route to the browser can't observe, or which overflowed the log",
            |sight| sight.errors.is_none(),
        ),
        on(
            "requests on ENGINES, which this route to the browser can't observe, or which overflowed the log",
            |sight| sight.requests.is_none(),
        ),
        on(
            "whether the last controls can be clicked on ENGINES: there are too many, so compare parts by `selector`",
            |sight| sight.survey.lines.iter().any(|line| line.reach == Reach::Untried),
        ),
    ];
    spots.into_iter().flatten().collect()
}

/// The indexes of equal values, the largest group first.
fn groups<T: PartialEq>(values: &[T]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (index, value) in values.iter().enumerate() {
        match groups.iter_mut().find(|group| values[group[0]] == *value) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups
}

/// What each engine had, with the engines that had the same together. `nothing` stands in for no lines.
fn seen_by(had: Vec<(&'static str, Vec<String>)>, nothing: &str) -> Vec<Seen> {
    let (engines, lines): (Vec<_>, Vec<_>) = had.into_iter().unzip();
    let seen = |group: Vec<usize>| {
        let all = &lines[group[0]];
        let mut lines: Vec<_> = all.iter().take(MOST_LINES_SHOWN).map(|line| shorten(line, LONGEST_LINE)).collect();
        match all.len() {
            0 => lines.push(nothing.into()),
            count if count > MOST_LINES_SHOWN => lines.push(format!("(and {} more lines)", count - MOST_LINES_SHOWN)),
            _ => {}
        }
        Seen { engines: group.iter().map(|&index| engines[index]).collect(), lines }
    };
    groups(&lines).into_iter().map(seen).collect()
}
