//! Whether a page's lines are those of a baseline, and where they are not.

use std::{collections::BTreeSet, ops::Range, time::Instant};

use similar::{
    DiffTag,
    algorithms::{Capture, myers},
};

use super::Expected;
use crate::timeouts;

/// Lines that a page lacks, and those that it has in their place.
#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    /// The index of the expected line that comes next.
    pub at: usize,
    pub missing: Vec<usize>,
    pub extra: Vec<usize>,
}

struct Actual<'a>(&'a str);

impl PartialEq<&Expected> for Actual<'_> {
    fn eq(&self, expected: &&Expected) -> bool {
        expected.pattern.matches(self.0)
    }
}

/// The pairs of indexes that match, and then the two lengths.
pub(super) fn matched(expected: &[&Expected], lines: &[String]) -> Vec<(usize, usize)> {
    let (lines, mut capture) = (lines.iter().map(|line| Actual(line)).collect::<Vec<_>>(), Capture::new());
    let deadline = Some(Instant::now() + timeouts::text_alignment());
    let Ok(()) = myers::diff_deadline_raw(&mut capture, expected, 0..expected.len(), &lines, 0..lines.len(), deadline);
    let equal =
        capture.ops().iter().map(|operation| operation.as_tag_tuple()).filter(|(tag, ..)| *tag == DiffTag::Equal);
    equal.flat_map(|(_, old, new)| old.zip(new)).chain([(expected.len(), lines.len())]).collect()
}

/// What lies between the pairs, where anything does.
pub(super) fn hunks(matched: &[(usize, usize)]) -> Vec<(Range<usize>, Range<usize>)> {
    let starts = [(0, 0)].into_iter().chain(matched.iter().map(|(old, new)| (old + 1, new + 1)));
    let gaps = starts.zip(matched).map(|(start, end)| (start.0..end.0, start.1..end.1));
    gaps.filter(|(old, new)| !old.is_empty() || !new.is_empty()).collect()
}

struct Required<'a> {
    expected: &'a [Expected],
    indexes: Vec<usize>,
}

impl<'a> Required<'a> {
    fn of(expected: &'a [Expected]) -> Self {
        Self { expected, indexes: (0..expected.len()).filter(|&index| !expected[index].is_optional).collect() }
    }

    fn index(&self, number: usize) -> usize {
        self.indexes.get(number).copied().unwrap_or(self.expected.len())
    }

    /// Whether the line fits an optional one just before the required line of that number.
    fn allows(&self, number: usize, line: &str) -> bool {
        let start = number.checked_sub(1).map_or(0, |previous| self.index(previous) + 1);
        self.expected[start..self.index(number)].iter().any(|optional| optional.pattern.matches(line))
    }

    /// Follows every way to read the lines. A diff follows one, which may take an optional line for a required one.
    fn accepts(&self, lines: &[String]) -> bool {
        let next = |reached: BTreeSet<usize>, line: &String| {
            let fits =
                |number: &usize| self.expected.get(self.index(*number)).is_some_and(|it| it.pattern.matches(line));
            let stays = reached.iter().copied().filter(|&number| self.allows(number, line));
            stays.chain(reached.iter().copied().filter(fits).map(|number| number + 1)).collect()
        };
        lines.iter().fold(BTreeSet::from([0]), next).contains(&self.indexes.len())
    }
}

pub fn mismatches(expected: &[Expected], lines: &[String]) -> Vec<Mismatch> {
    let required = Required::of(expected);
    if required.accepts(lines) {
        return Vec::new();
    }
    let matched = matched(&required.indexes.iter().map(|&index| &expected[index]).collect::<Vec<_>>(), lines);
    let mismatch = |(old, new): (Range<usize>, Range<usize>)| {
        // Among repeated lines, a diff may put an insertion up to its own length away.
        let near = old.start.saturating_sub(new.len())..=(old.end + new.len()).min(required.indexes.len());
        let extra = new.filter(|&index| !near.clone().any(|number| required.allows(number, &lines[index]))).collect();
        Mismatch { at: required.index(old.start), missing: required.indexes[old].to_vec(), extra }
    };
    hunks(&matched).into_iter().map(mismatch).filter(|it| !it.missing.is_empty() || !it.extra.is_empty()).collect()
}
