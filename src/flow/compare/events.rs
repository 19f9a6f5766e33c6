//! Uncaught errors and failed requests that only some engines have. Each has a key to find it by in a second run.

use std::collections::{BTreeMap, BTreeSet};

use super::groups::seen_by;
use crate::{
    flow::{Difference, DifferenceKind, Observation, outcome::listed},
    text::shorten,
};

/// The engines that have a complete log, each with it.
fn logs_of<'a, T>(all: &[&'a Observation], log: fn(&Observation) -> &Option<T>) -> Vec<(&'static str, &'a T)> {
    all.iter().filter_map(|observation| Some((observation.engine, log(observation).as_ref()?))).collect()
}

/// Engines word one error in three ways, and may give it three types, so only the numbers are compared. An engine has
/// more only if it has more in all and more that differ: the first varies with timing, and the second with wording.
pub fn errors(observations: &[&Observation]) -> Vec<(String, Difference)> {
    let logs = logs_of(observations, |observation| &observation.errors);
    let total = |log: &BTreeMap<String, usize>| log.values().sum::<usize>();
    let has_more =
        |log: &BTreeMap<_, _>| logs.iter().any(|(_, other)| log.len() > other.len() && total(log) > total(other));
    let engines: Vec<_> = logs.iter().filter(|(_, log)| has_more(log)).map(|(engine, _)| *engine).collect();
    let unshared = |log: &BTreeMap<String, usize>| -> Vec<String> {
        log.keys().filter(|text| !logs.iter().all(|(_, other)| other.contains_key(*text))).cloned().collect()
    };
    let Some((_, first)) = logs.iter().find(|(_, log)| has_more(log)) else { return Vec::new() };
    let summary = match &*unshared(first) {
        [only] => format!("Only on {}, an error is not caught: {}", listed(&engines), shorten(only, 120)),
        _ => format!("Only on {}, more errors are not caught", listed(&engines)),
    };
    let seen = seen_by(logs.iter().map(|(engine, log)| (*engine, unshared(log))).collect(), "(no such error)");
    vec![(String::new(), Difference { seen, ..Difference::new(DifferenceKind::Error, engines, summary) })]
}

/// A request with the parts of its path that hold a digit left out, as they may be an id.
fn shape(request: &str) -> String {
    let part = |(index, part): (usize, &'_ str)| {
        if index > 2 && part.contains(char::is_numeric) { "*".into() } else { part.to_owned() }
    };
    request.split('/').enumerate().map(part).collect::<Vec<_>>().join("/")
}

pub fn requests(observations: &[&Observation]) -> Vec<(String, Difference)> {
    let logs = logs_of(observations, |observation| &observation.requests);
    let may_fail_everywhere = |request: &String| {
        logs.iter().all(|(_, log)| log.failed.contains_key(request) || log.unfinished.contains(request))
    };
    let mut by_shape: BTreeMap<String, BTreeMap<&str, (&String, &String)>> = BTreeMap::new();
    for (engine, log) in &logs {
        for (request, cause) in log.failed.iter().filter(|(request, _)| !may_fail_everywhere(request)) {
            by_shape.entry(shape(request)).or_default().entry(engine).or_insert((request, cause));
        }
    }
    let unfinished: Vec<BTreeSet<_>> =
        logs.iter().map(|(_, log)| log.unfinished.iter().map(|request| shape(request)).collect()).collect();
    let difference = |(shape, failures): (String, BTreeMap<&str, (&String, &String)>)| {
        let knows = |(index, (engine, _)): &(usize, &(&str, _))| {
            failures.contains_key(engine) || !unfinished[*index].contains(&shape)
        };
        let known: Vec<_> = logs.iter().enumerate().filter(knows).map(|(_, (engine, _))| *engine).collect();
        let engines: Vec<_> = known.iter().copied().filter(|engine| failures.contains_key(engine)).collect();
        let (request, _) = failures.values().next().filter(|_| engines.len() < known.len())?;
        let summary = format!("Only on {}, a request fails: {}", listed(&engines), shorten(request, 200));
        let causes = |engine| (engine, failures.get(engine).map(|(_, cause)| (*cause).clone()).into_iter().collect());
        let seen = seen_by(known.into_iter().map(causes).collect(), "(no such failure)");
        Some((shape, Difference { seen, ..Difference::new(DifferenceKind::Request, engines, summary) }))
    };
    by_shape.into_iter().filter_map(difference).collect()
}
