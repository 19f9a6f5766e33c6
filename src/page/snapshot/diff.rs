//! What changed between two snapshots of a page.
//!
//! Each change is a header such as `@ line 12 in main > list, after link "Help": 1 changed, 2 new, 1 gone`, then its
//! new and changed lines as they stand in the snapshot, then a `gone:` line for each that went. A line whose ref is
//! still in the snapshot has moved, and is among the new ones.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use similar::{Algorithm, DiffTag};

use super::{Line, Shown, Snapshot};
use crate::{text::shorten, timeouts};

const MOST_GONE_LINES: usize = 8;
const MOST_ANCESTORS: usize = 4;
const LONGEST_LABEL: usize = 40;
/// The diff takes up to the square of the lines that both sides have but in other places. Past this, the page is sent.
const MOST_SHUFFLED_LINES: usize = 2000;

struct Hunk {
    old: Range<usize>,
    new: Range<usize>,
}

impl Snapshot {
    /// Empty if nothing changed, and `None` where the changes would be longer than the page.
    pub fn changes_since(&self, old: &Self, mut shown: Option<&mut Shown>) -> Option<String> {
        let hunks = find_hunks(&old.lines, &self.lines)?;
        if hunks.is_empty() {
            return Some(String::new());
        }
        let (parents, page_size) = (self.parents(), self.size());
        let new_lines = hunks.iter().flat_map(|hunk| &self.lines[hunk.new.clone()]);
        let live_refs: HashSet<_> = new_lines.filter_map(|line| line.parts().reference).collect();
        let (mut text, mut size) = (String::new(), 0);
        for hunk in hunks {
            let (before, after) = (&old.lines[hunk.old.clone()], &self.lines[hunk.new.clone()]);
            let changed = before.iter().zip(after).filter(|(before, after)| is_same_node(before, after)).count();
            let (moved, gone): (Vec<_>, Vec<_>) = before
                .iter()
                .enumerate()
                .filter(|&(at, line)| after.get(at).is_none_or(|new| !is_same_node(line, new)))
                .partition(|(_, line)| line.parts().reference.is_some_and(|reference| live_refs.contains(reference)));
            let counts =
                [(changed, "changed"), (after.len() - changed, "new"), (moved.len(), "moved"), (gone.len(), "gone")];
            let counts: Vec<_> =
                counts.iter().filter(|(count, _)| *count > 0).map(|(count, kind)| format!("{count} {kind}")).collect();
            let depth = after.first().or(before.first()).map_or(0, Line::depth);
            let place = self.place_of(hunk.new.start, depth, &parents, changed == 0);

            let start = text.len();
            text += &format!("@ line {}{place}: {}\n", hunk.new.start + 1, counts.join(", "));
            after.iter().for_each(|line| text.extend([&line.text, "\n"]));
            gone.iter().take(MOST_GONE_LINES).for_each(|(_, line)| text += &format!("gone: {}\n", label(line, true)));
            shown.iter_mut().for_each(|shown| after.iter().for_each(|line| shown.add(line)));
            size += text[start..].chars().count();
            if size >= page_size {
                return None;
            }
        }
        text.pop();
        Some(text)
    }

    /// The ancestors of a line of that depth at that index, and the sibling before it.
    fn place_of(&self, index: usize, depth: usize, parents: &[Option<usize>], with_sibling: bool) -> String {
        let chain: Vec<_> = std::iter::successors(index.checked_sub(1), |&line| parents[line]).collect();
        let ancestors = chain.iter().filter(|&&line| self.lines[line].depth() < depth).take(MOST_ANCESTORS);
        let mut names: Vec<_> = ancestors.map(|&line| self.landmark(line, index)).collect();
        names.reverse();
        let mut place = if names.is_empty() { String::new() } else { format!(" in {}", names.join(" > ")) };
        if let Some(&sibling) = chain.iter().find(|&&line| with_sibling && self.lines[line].depth() == depth) {
            place += &format!(", after {}", self.landmark(sibling, index));
        }
        place
    }

    /// A line's label. One of many nameless items is told by its first words, which stand before `end`.
    fn landmark(&self, index: usize, end: usize) -> String {
        let line = &self.lines[index];
        let parts = line.parts();
        let anonymous = !parts.says_something() && matches!(parts.role, "listitem" | "row" | "article");
        let inside =
            self.lines[index + 1..end].iter().take(4).take_while(|inner| anonymous && inner.depth() > line.depth());
        match inside.map(Line::parts).flat_map(|parts| [parts.name, parts.value]).find(|words| !words.is_empty()) {
            Some(words) => format!("{} ({})", parts.role, shorten(words.trim_matches('"'), LONGEST_LABEL)),
            None => label(line, false),
        }
    }
}

fn label(line: &Line, with_ref: bool) -> String {
    let parts = line.parts();
    let mut label = match (parts.name, parts.value) {
        ("", "") => parts.role.to_owned(),
        ("", value) => format!("{} {}", parts.role, serde_json::Value::from(shorten(value, LONGEST_LABEL))),
        (name, _) => format!("{} {}", parts.role, shorten(name, LONGEST_LABEL + 2)),
    };
    if let Some(reference) = parts.reference.filter(|_| with_ref) {
        label += &format!(" ({reference})");
    }
    label
}

fn is_same_node(before: &Line, after: &Line) -> bool {
    let (old, new) = (before.parts(), after.parts());
    old.reference == new.reference
        && (old.reference.is_some() || (old.role == new.role && before.depth() == after.depth()))
}

fn find_hunks(old: &[Line], new: &[Line]) -> Option<Vec<Hunk>> {
    let same = |(a, b): &(&Line, &Line)| a.text == b.text;
    let head = old.iter().zip(new).take_while(same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(same).count();
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);
    let mut hunks = Vec::new();
    let (mut old_at, mut new_at) = (head, head);
    let pairs = common_lines(&old[head..old_end], &new[head..new_end])?.into_iter().map(|(a, b)| (a + head, b + head));
    for (old_next, new_next) in pairs.chain([(old_end, new_end)]) {
        if (old_at, new_at) != (old_next, new_next) {
            hunks.push(Hunk { old: old_at..old_next, new: new_at..new_next });
        }
        (old_at, new_at) = (old_next + 1, new_next + 1);
    }
    Some(hunks)
}

/// The indexes of the lines that stay. Lines that only one side has are set aside first, which keeps the work linear
/// in the size of the page however many of those there are.
fn common_lines(old: &[Line], new: &[Line]) -> Option<Vec<(usize, usize)>> {
    let mut counts: HashMap<&str, (usize, [usize; 2])> = HashMap::new();
    for (side, lines) in [old, new].into_iter().enumerate() {
        for line in lines {
            let id = counts.len();
            counts.entry(&line.text).or_insert((id, [0, 0])).1[side] += 1;
        }
    }
    let in_both = |sides: &[usize; 2]| !sides.contains(&0);
    let surplus: usize = counts.values().filter(|(_, sides)| in_both(sides)).map(|(_, [a, b])| a.abs_diff(*b)).sum();
    if surplus > MOST_SHUFFLED_LINES {
        return None;
    }
    let [(old_indexes, old_ids), (new_indexes, new_ids)] = [old, new].map(|lines| -> (Vec<usize>, Vec<usize>) {
        let entries = lines.iter().map(|line| &counts[line.text.as_str()]).enumerate();
        entries.filter(|(_, (_, sides))| in_both(sides)).map(|(index, (id, _))| (index, *id)).unzip()
    });
    let deadline = std::time::Instant::now() + timeouts::snapshot_diff();
    let operations = similar::capture_diff_slices_deadline(Algorithm::Myers, &old_ids, &new_ids, Some(deadline));
    let equal = operations.iter().map(|operation| operation.as_tag_tuple()).filter(|(tag, ..)| *tag == DiffTag::Equal);
    Some(equal.flat_map(|(_, old, new)| old.zip(new)).map(|(a, b)| (old_indexes[a], new_indexes[b])).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::tests::parse;

    /// Applies the changes as a reader of the reply would, from their text alone.
    fn apply(old: &str, changes: &str) -> String {
        let mut lines: Vec<_> = old.lines().collect();
        let mut at = 0;
        for line in changes.lines().filter(|line| !line.starts_with("gone: ")) {
            let Some(header) = line.strip_prefix("@ line ") else {
                lines.insert(at, line);
                at += 1;
                continue;
            };
            at = header.split([' ', ':', ',']).next().unwrap().parse::<usize>().unwrap() - 1;
            let counts = header.rsplit_once(": ").unwrap().1.split(", ").map(|count| count.split_once(' ').unwrap());
            let removed: usize =
                counts.filter(|(_, kind)| *kind != "new").map(|(count, _)| count.parse::<usize>().unwrap()).sum();
            lines.drain(at..at + removed);
        }
        lines.join("\n")
    }

    #[test]
    fn a_change_names_its_place_and_what_went() {
        let page = |item: &str| {
            format!("- main\n  - list\n    - listitem\n      - text: Ash\n{item}{}", "  - text: filler\n".repeat(20))
        };
        let (old, new) = (page("      - button \"Delete\" [ref=e1]\n"), page("      - button \"Undo\" [ref=e2]\n"));
        let expected = "@ line 5 in main > list > listitem (Ash), after text \"Ash\": 1 new, 1 gone\n      \
            - button \"Undo\" [ref=e2]\ngone: button \"Delete\" (e1)";
        assert_eq!(parse(&new).changes_since(&parse(&old), None).unwrap(), expected);
    }

    #[test]
    fn a_ref_that_moved_is_not_gone() {
        let filler = "- text: filler\n".repeat(20);
        let (old, new) = (format!("- link \"A\" [ref=e1]\n{filler}"), format!("{filler}- link \"A\" [ref=e1]"));
        let expected = "@ line 1: 1 moved\n@ line 21, after text \"filler\": 1 new\n- link \"A\" [ref=e1]";
        assert_eq!(parse(&new).changes_since(&parse(&old), None).unwrap(), expected);
    }

    #[test]
    fn changes_longer_than_the_page_give_way_to_it() {
        assert_eq!(parse("- text: b").changes_since(&parse("- text: a"), None), None);
    }

    fn line() -> impl Strategy<Value = String> {
        let node = prop_oneof!["listitem", "text: (a|b|c: 1 gone|@ line 3)", "button \"[xy]\" \\[ref=e[1-9]\\]"];
        (0usize..3, node).prop_map(|(depth, node)| format!("{}- {node}", "  ".repeat(depth)))
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn the_old_snapshot_plus_the_changes_gives_the_new_one(
            old in prop::collection::vec(line(), 0..40),
            edits in prop::collection::vec((0usize..40, 0usize..3, prop::collection::vec(line(), 0..3)), 0..6),
        ) {
            let mut new = old.clone();
            for (at, removed, added) in edits {
                let at = at.min(new.len());
                new.splice(at..(at + removed).min(new.len()), added);
            }
            // Long enough that the changes are always the shorter reply.
            let whole = |lines: Vec<String>| [vec![format!("- text: {}", "long ".repeat(2000))], lines].concat().join("\n");
            let (old, new) = (whole(old), whole(new));
            let changes = parse(&new).changes_since(&parse(&old), None).unwrap();
            prop_assert_eq!(changes.is_empty(), old == new);
            prop_assert_eq!(apply(&old, &changes), new);
        }
    }
}
