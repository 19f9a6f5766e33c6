//! Differences from a baseline. Engines that differ from it in the same way are named together.

use super::{
    builds::{self, without_zone_names},
    groups::LONGEST_LINE,
    page::{LONGEST_ELEMENT, highlights_of},
};
use crate::{
    flow::{
        Comparison, Difference, DifferenceKind, Observation,
        baseline::{Mismatch, Section, mismatches},
        listed,
    },
    page::snapshot::pattern::mask_elapsed,
    text::{indent_of, shorten},
};

const MOST_CHANGED_LINES: usize = 10;
const CONTEXT_LINES: usize = 2;

pub struct Expectation<'a> {
    pub file: &'a str,
    pub section: &'a Section,
}

/// One engine's mismatch.
struct Found<'a> {
    observation: &'a Observation,
    mismatch: Mismatch,
}

impl Found<'_> {
    fn extra(&self) -> impl Iterator<Item = &str> {
        self.mismatch.extra.iter().map(|&index| &*self.observation.survey.lines[index].text)
    }

    fn is_like(&self, other: &Self) -> bool {
        let gist = |found: &Self| {
            found.extra().map(|line| mask_elapsed(line).replace(char::is_numeric, "")).collect::<Vec<_>>()
        };
        (self.mismatch.at, &self.mismatch.missing) == (other.mismatch.at, &other.mismatch.missing)
            && gist(self) == gist(other)
    }

    fn touches(&self, other: &Self) -> bool {
        let (own, others) = (&self.mismatch, &other.mismatch);
        own.at == others.at
            || own.missing.iter().any(|index| others.missing.contains(index))
            || self.extra().any(|line| other.extra().any(|it| it == line))
    }
}

pub fn lines(
    expectation: &Expectation,
    observations: &[&Observation],
    second: &[&Observation],
    findings: &mut Comparison,
) {
    let expected = &expectation.section.lines;
    let find = |observation| {
        let found = mismatches(expected, &Observation::texts(observation)).into_iter();
        found.map(|mismatch| Found { observation, mismatch }).collect::<Vec<_>>()
    };
    let first: Vec<_> = observations.iter().copied().flat_map(find).collect();
    if first.is_empty() {
        return;
    }
    let repeated: Vec<_> = second.iter().copied().flat_map(find).collect();
    let mut groups: Vec<Vec<Found>> = Vec::new();
    for found in first {
        match groups.iter_mut().find(|group| group[0].is_like(&found)) {
            Some(group) => group.push(found),
            None => groups.push(vec![found]),
        }
    }
    groups.sort_by_key(|group| group[0].mismatch.at);
    for group in groups {
        let (sample, engines) = (&group[0], group.iter().map(|it| it.observation.engine).collect::<Vec<_>>());
        let missing: Vec<_> = sample.mismatch.missing.iter().map(|&index| &*expected[index].pattern.text).collect();
        let element = missing.iter().copied().chain(sample.extra()).next().unwrap_or_default();
        let element = shorten(element.trim_start().trim_start_matches("- "), LONGEST_ELEMENT);
        let again = |is_own: bool| {
            repeated.iter().any(|it| {
                engines.contains(&it.observation.engine) == is_own
                    && if is_own { it.touches(sample) } else { it.is_like(sample) }
            })
        };
        // Words that change on the other engines too may just have changed since their first run.
        let is_whole_element = missing.is_empty() || sample.mismatch.extra.is_empty();
        let is_everywhere = engines.len() == observations.len();
        if !is_everywhere && without_zone_names(missing.iter().copied()) == without_zone_names(sample.extra()) {
            builds::note_zone_names(&element, findings);
        } else if !again(true) {
            findings.unsteady.push(element);
        } else if let Some(note) = builds::lack_of(&engines, observations).filter(|_| is_whole_element && again(false))
        {
            findings.from_builds.push(format!("{note}: {element}"));
        } else {
            findings.differences.push(describe(expectation, &group, &element));
        }
    }
}

fn describe(Expectation { file, section }: &Expectation, group: &[Found], element: &str) -> Difference {
    let (sample @ Found { mismatch: Mismatch { at, missing, extra }, .. }, expected) = (&group[0], &section.lines);
    let engines: Vec<_> = group.iter().map(|found| found.observation.engine).collect();
    let how = match (missing.is_empty(), extra.is_empty()) {
        (true, _) => format!("has {element}, which is not in the baseline"),
        (_, true) => format!("lacks {element}, which is in the baseline"),
        _ => format!("differs from the baseline at {element}"),
    };
    let line = expected.get(*at).or(expected.last()).map(|line| format!(":{}", line.line)).unwrap_or_default();
    let summary = format!("On {}, the page {how} ({file}{line})", listed(&engines));

    let text_at = |index: usize| &*expected[index].pattern.text;
    let end = missing.last().map_or(*at, |last| last + 1);
    let context = |range: std::ops::Range<usize>| {
        range.filter(|&index| expected.get(index).is_some_and(|it| !it.is_optional)).map(text_at).collect()
    };
    let parts: [(char, Vec<&str>); 4] = [
        (' ', context(at.saturating_sub(CONTEXT_LINES)..*at)),
        ('-', missing.iter().copied().map(text_at).collect()),
        ('+', sample.extra().collect()),
        (' ', context(end..end + 1)),
    ];
    let indent = parts.iter().flat_map(|(_, lines)| lines).map(|line| indent_of(line)).min().unwrap_or(0);
    let mut diff = Vec::new();
    for (sign, lines) in parts {
        let shown = lines.iter().take(MOST_CHANGED_LINES).map(|line| line[indent..].replacen("- ", "", 1));
        diff.extend(shown.map(|line| format!("{sign} {}", shorten(&line, LONGEST_LINE))));
        diff.extend(
            lines.len().checked_sub(MOST_CHANGED_LINES + 1).map(|more| format!("{sign} (and {} more)", more + 1)),
        );
    }
    let highlights = group.iter().flat_map(|Found { observation, mismatch }| {
        let lines: Vec<_> = mismatch.extra.iter().map(|&index| &observation.survey.lines[index]).collect();
        highlights_of(observation.engine, &lines)
    });
    Difference { diff, highlights: highlights.collect(), ..Difference::new(DifferenceKind::Baseline, engines, summary) }
}
