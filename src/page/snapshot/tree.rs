//! A snapshot's lines as a tree, and short names for its nodes.

use std::{
    cell::Cell,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    ops::Range,
};

use super::Line;
use crate::text::shorten;

/// Deeper lines count as siblings, which bounds the recursion.
const DEEPEST: usize = 200;
const LONGEST_LABEL: usize = 40;
const MOST_REF_RANGES: usize = 6;

/// A node is the index of its line.
pub(super) struct Tree<'a> {
    pub lines: &'a [Line],
    /// Where each node's subtree ends.
    ends: Vec<usize>,
    /// Worked out when they are asked for, which on a big page is seldom. Zero until then.
    hashes: Vec<Cell<u64>>,
    shapes: Vec<Cell<u64>>,
}

pub(super) fn hash_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

fn mix(hash: u64, child: u64) -> u64 {
    (hash.rotate_left(23) ^ child).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1)
}

impl<'a> Tree<'a> {
    pub fn new(lines: &'a [Line]) -> Self {
        let (mut ends, mut open) = (vec![lines.len(); lines.len()], Vec::new());
        for (node, line) in lines.iter().enumerate() {
            let depth = line.depth().min(DEEPEST);
            while let Some((closed, _)) = open.pop_if(|&mut (_, outer): &mut (usize, usize)| outer >= depth) {
                ends[closed] = node;
            }
            open.push((node, depth));
        }
        let unknown = vec![Cell::new(0); lines.len()];
        Self { lines, ends, hashes: unknown.clone(), shapes: unknown }
    }

    pub fn whole(&self) -> Range<usize> {
        0..self.lines.len()
    }

    pub fn subtree(&self, node: usize) -> Range<usize> {
        node..self.ends[node]
    }

    pub fn inside(&self, node: usize) -> Range<usize> {
        node + 1..self.ends[node]
    }

    /// The outermost nodes of a range.
    pub fn tops(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), |&node| self.ends.get(node).copied())
            .take_while(move |&node| node < range.end)
    }

    /// Equal for subtrees that read the same, at whatever depth.
    pub fn hash(&self, node: usize) -> u64 {
        if self.hashes[node].get() == 0 {
            let own = hash_of(self.lines[node].content());
            self.hashes[node].set(self.tops(self.inside(node)).fold(own, |hash, child| mix(hash, self.hash(child))));
        }
        self.hashes[node].get()
    }

    /// Equal for subtrees whose lines have the same [`Line::gist`].
    pub fn shape(&self, node: usize) -> u64 {
        if self.shapes[node].get() == 0 {
            let own = hash_of(self.lines[node].gist());
            self.shapes[node].set(self.tops(self.inside(node)).fold(own, |hash, child| mix(hash, self.shape(child))));
        }
        self.shapes[node].get()
    }

    pub fn size(&self, range: Range<usize>) -> usize {
        self.lines[range].iter().map(Line::size).sum()
    }

    pub fn refs(&self, range: Range<usize>) -> impl Iterator<Item = &'a str> + use<'a> {
        self.lines[range].iter().filter_map(|line| line.parts().reference)
    }

    /// Such as `button "Undo"`. A nameless node is told by its first words, as in `listitem (Ash)`.
    pub fn label(&self, node: usize) -> String {
        let parts = self.lines[node].parts();
        if parts.role == "main" {
            return parts.role.into();
        }
        match (parts.name, parts.value) {
            ("", "") => {}
            ("", value) => return format!("{} {}", parts.role, serde_json::Value::from(shorten(value, LONGEST_LABEL))),
            (name, _) => return format!("{} {}", parts.role, shorten(name, LONGEST_LABEL + 2)),
        }
        let is_alone = matches!(parts.role, "banner" | "contentinfo");
        let inside = self.lines[self.inside(node)].iter().take(if is_alone { 0 } else { 4 });
        match inside.map(Line::parts).flat_map(|parts| [parts.name, parts.value]).find(|words| !words.is_empty()) {
            Some(words) => format!("{} ({})", parts.role, shorten(words.trim_matches('"'), LONGEST_LABEL)),
            None => parts.role.to_owned(),
        }
    }
}

/// The part that names its frame, and its number.
pub(super) fn split_ref(reference: &str) -> Option<(&str, u64)> {
    let (frame, number) = reference.split_once('e')?;
    Some((frame, number.parse::<u32>().ok()?.into()))
}

/// Such as ` (e1-e9, e12)`, or nothing where there are no refs.
pub(super) fn in_ranges<'a>(refs: impl Iterator<Item = &'a str>) -> String {
    let mut refs: Vec<_> = refs.filter_map(split_ref).collect();
    refs.sort_unstable();
    let runs: Vec<_> = refs.chunk_by(|a, b| a.0 == b.0 && a.1 + 1 == b.1).collect();
    let range = |run: &&[(&str, u64)]| match **run {
        [(frame, first), .., (_, last)] => format!("{frame}e{first}-{frame}e{last}"),
        _ => format!("{}e{}", run[0].0, run[0].1),
    };
    let mut ranges: Vec<_> = runs.iter().take(MOST_REF_RANGES).map(range).collect();
    if let more @ 1.. = runs.iter().skip(MOST_REF_RANGES).map(|run| run.len()).sum::<usize>() {
        ranges.push(format!("{more} more"));
    }
    if ranges.is_empty() { String::new() } else { format!(" ({})", ranges.join(", ")) }
}
