//! Layout faults. One that only some engines have is a difference.

use std::{collections::HashSet, ops::RangeInclusive};

use super::groups::seen_by;
use crate::{
    flow::{Difference, DifferenceKind, Observation, layout::FoundFault, listed},
    page::LayoutFaultKind,
};

/// Engines round text widths each in their own way, so a fault may begin this many pixels sooner on one.
const WIDTH_TOLERANCE: u32 = 24;

/// Whether `other` shows the fault, if only faintly, at about each width where `plain` shows it.
fn covers(other: &FoundFault, plain: &FoundFault) -> bool {
    let is_near = |width: u32, range: &RangeInclusive<u32>| {
        width + WIDTH_TOLERANCE >= *range.start() && width <= range.end() + WIDTH_TOLERANCE
    };
    let mut widths = plain.widths.iter().cloned().flatten();
    widths.all(|width| other.widths.iter().chain(&other.faint_widths).any(|range| is_near(width, range)))
}

/// Each fault once, with a key to find it by in a second run, and whether every engine has it.
fn faults(observations: &[&Observation]) -> Vec<(String, Difference, bool)> {
    let mut seen = HashSet::<(LayoutFaultKind, &str)>::new();
    let all = observations.iter().flat_map(|observation| &observation.layout).filter(|found| !found.fault.is_faint);
    let describe = |first: &FoundFault| {
        let is_same =
            |found: &&FoundFault| (found.fault.kind, &found.fault.key) == (first.fault.kind, &first.fault.key);
        let each: Vec<_> = observations
            .iter()
            .map(|it| (*it, it.layout.iter().filter(is_same).min_by_key(|it| it.fault.is_faint)))
            .collect();
        let plain: Vec<_> =
            each.iter().filter_map(|(it, found)| Some((it.engine, found.filter(|it| !it.fault.is_faint)?))).collect();
        let is_odd = |(_, found): &(_, &FoundFault)| {
            let lacks = |other: Option<&FoundFault>| other.is_none_or(|other| !covers(other, found));
            each.iter().any(|(observation, other)| !observation.survey.has_unchecked_layout && lacks(*other))
        };
        let odd: Vec<_> = plain.iter().copied().filter(is_odd).collect();
        let (is_shared, named) = (odd.is_empty(), if odd.is_empty() { &plain } else { &odd });
        let (engines, sample): (Vec<_>, _) = (named.iter().map(|(engine, _)| *engine).collect(), named[0].1);
        let on = if is_shared || plain.len() > odd.len() || odd.len() == each.len() { "On" } else { "Only on" };
        let summary = format!("{on} {} at {}, {}", listed(&engines), sample.place, sample.fault.description);
        let places = each.iter().map(|(it, found)| {
            (it.engine, found.iter().filter(|it| !it.fault.is_faint).map(|it| format!("at {}", it.place)).collect())
        });
        let has_other_places = plain.iter().any(|(_, found)| found.place != sample.place);
        let difference = Difference {
            seen: if has_other_places { seen_by(places.collect(), "(not at all)") } else { Vec::new() },
            highlights: named.iter().map(|(engine, found)| found.highlight(engine)).collect(),
            fault: Some(first.fault.kind),
            ..Difference::new(DifferenceKind::Layout, engines, summary)
        };
        (format!("{:?} {}", first.fault.kind, first.fault.key), difference, is_shared)
    };
    all.filter(|found| seen.insert((found.fault.kind, &found.fault.key))).map(describe).collect()
}

pub fn odd_faults(observations: &[&Observation]) -> Vec<(String, Difference)> {
    faults(observations)
        .into_iter()
        .filter_map(|(key, fault, is_shared)| (!is_shared).then_some((key, fault)))
        .collect()
}

pub fn shared_faults(observations: &[&Observation]) -> Vec<Difference> {
    faults(observations).into_iter().filter_map(|(_, fault, is_shared)| is_shared.then_some(fault)).collect()
}
