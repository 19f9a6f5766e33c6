//! Puts together the engines that agree.

use crate::{flow::outcome::Seen, text::shorten};

const MOST_LINES_SHOWN: usize = 5;
pub const LONGEST_LINE: usize = 300;

/// The indexes of equal values, the largest group first.
pub fn groups<T: PartialEq>(values: &[T]) -> Vec<Vec<usize>> {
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
pub fn seen_by(had: Vec<(&'static str, Vec<String>)>, nothing: &str) -> Vec<Seen> {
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
