//! Pairs the nodes of two trees, level by level. Nothing here is slower than sorting, and nothing depends on a clock.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use super::{
    Line,
    tree::{Tree, hash_of},
};

/// How far ahead to look for the twin of a node that is not the only one of its kind.
const LOOK_AHEAD: usize = 8;

/// Lines of the old tree that gave way to lines of the new.
pub(super) struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
    /// One line on each side, of the same node. Otherwise both sides are whole subtrees.
    pub is_change: bool,
}

/// In the order of their lines.
pub(super) fn find_edits(old: &Tree, new: &Tree) -> Vec<Edit> {
    let is_same = |(was, is): &(&Line, &Line)| was.text == is.text;
    let same_start = old.lines.iter().zip(new.lines).take_while(is_same).count();
    let same_end =
        old.lines[same_start..].iter().rev().zip(new.lines[same_start..].iter().rev()).take_while(is_same).count();
    let mut aligner = Aligner { old, new, same_start, same_end, edits: Vec::new() };
    aligner.align(old.whole(), new.whole());
    aligner.edits
}

/// A node of the old tree, and one of the new.
type Pair = (usize, usize);

struct Aligner<'a> {
    old: &'a Tree<'a>,
    new: &'a Tree<'a>,
    /// How many lines both begin with, and end with. Those need no hashes.
    same_start: usize,
    same_end: usize,
    edits: Vec<Edit>,
}

impl Aligner<'_> {
    fn align(&mut self, old: Range<usize>, new: Range<usize>) {
        let (mut old_at, mut new_at) = (old.start, new.start);
        for (was, is) in self.pairs(old.clone(), new.clone()) {
            self.replace(old_at..was, new_at..is);
            if !self.is_equal((was, is)) {
                if self.old.lines[was].content() != self.new.lines[is].content() {
                    self.edits.push(Edit { old: was..was + 1, new: is..is + 1, is_change: true });
                }
                self.align(self.old.inside(was), self.new.inside(is));
            }
            (old_at, new_at) = (self.old.subtree(was).end, self.new.subtree(is).end);
        }
        self.replace(old_at..old.end, new_at..new.end);
    }

    fn replace(&mut self, old: Range<usize>, new: Range<usize>) {
        if !old.is_empty() || !new.is_empty() {
            self.edits.push(Edit { old, new, is_change: false });
        }
    }

    /// Each way of pairing works in the gaps that the surer ones leave.
    fn pairs(&self, old: Range<usize>, new: Range<usize>) -> Vec<Pair> {
        let (old, new): (Vec<_>, Vec<_>) = (self.old.tops(old).collect(), self.new.tops(new).collect());
        let ways = [Self::equal_ends, Self::equal_and_unique, Self::equal_ends, Self::related, Self::equal_nearby];
        ways.into_iter().chain([Self::alike_in_place as _]).fold(Vec::new(), |sure, way| {
            let (mut pairs, mut old, mut new) = (Vec::new(), &old[..], &new[..]);
            for next in sure.into_iter().map(Some).chain([None]) {
                let (was, is) = next.unwrap_or((usize::MAX, usize::MAX));
                let before = |nodes: &[usize], end| nodes.iter().take_while(|&&node| node < end).count();
                let (olds, news) = (before(old, was), before(new, is));
                if olds > 0 && news > 0 {
                    pairs.extend(way(self, &old[..olds], &new[..news]));
                }
                pairs.extend(next);
                (old, new) = (old.get(olds + 1..).unwrap_or_default(), new.get(news + 1..).unwrap_or_default());
            }
            pairs
        })
    }

    fn is_equal(&self, (was, is): Pair) -> bool {
        let (before, now) = (self.old.subtree(was), self.new.subtree(is));
        if before.len() != now.len() {
            return false;
        }
        if was == is && was <= self.same_start {
            return before.end <= self.same_start;
        }
        let rest = self.old.lines.len() - was;
        (rest <= self.same_end && rest == self.new.lines.len() - is) || self.old.hash(was) == self.new.hash(is)
    }

    fn equal_ends(&self, old: &[usize], new: &[usize]) -> Vec<Pair> {
        common_ends(old, new, |pair| self.is_equal(pair))
    }

    fn equal_and_unique(&self, old: &[usize], new: &[usize]) -> Vec<Pair> {
        // A lone pair is known to differ, and may hold most of the page.
        if old.len() == 1 && new.len() == 1 {
            return Vec::new();
        }
        let olds = unique(old.iter().map(|&node| (self.old.hash(node), node)));
        let news = unique(new.iter().map(|&node| (self.new.hash(node), node)));
        let pair = |&is: &usize| Some(((*olds.get(&self.new.hash(is))?)?, news[&self.new.hash(is)]?));
        longest_in_order(new.iter().filter_map(pair).collect())
    }

    /// Nodes with the same ref, or of the same role with refs or lines that no other has.
    fn related(&self, old: &[usize], new: &[usize]) -> Vec<Pair> {
        // Most often the same few parts of a page have changed inside, and nothing needs to be counted.
        let in_place = old.iter().copied().zip(new.iter().copied());
        let kind = |&is: &usize| hash_of((self.new.lines[is].parts().role, self.new.lines[is].parts().name));
        if old.len() == new.len()
            && new.iter().map(kind).collect::<HashSet<_>>().len() == new.len()
            && in_place.clone().all(|pair| self.is_alike(pair))
        {
            return in_place.collect();
        }
        let mark = |tree: &Tree, node: usize| {
            hash_of(tree.lines[node].parts().reference.unwrap_or(tree.lines[node].content()))
        };
        let owners = |tree: &Tree, tops: &[usize]| {
            unique(tops.iter().flat_map(|&top| tree.subtree(top).map(move |node| (mark(tree, node), top))))
        };
        let (olds, news) = (owners(self.old, old), owners(self.new, new));
        let relative_of = |&is: &usize| {
            let marks = self.new.subtree(is).map(|node| mark(self.new, node)).filter(|mark| news[mark].is_some());
            let mut votes: Vec<_> = marks.filter_map(|mark| *olds.get(&mark)?).collect();
            votes.sort_unstable();
            let most = votes.chunk_by(|a, b| a == b).max_by_key(|votes| votes.len())?;
            let (before, now) = (self.old.lines[most[0]].parts(), self.new.lines[is].parts());
            let is_same = before.reference.is_some() && before.reference == now.reference;
            // Two rows may well share a word or two.
            let is_most = !is_row(now.role) || 3 * most.len() >= self.new.subtree(is).len();
            (is_same || (before.role == now.role && is_most && !self.new.inside(is).is_empty()))
                .then_some((most[0], is))
        };
        let mut pairs: Vec<_> = new.iter().filter_map(relative_of).collect();
        // Of two nodes that take after one, it is the one with its first ref.
        let has_first_ref = |&(was, is): &Pair| {
            let first = self.old.refs(self.old.subtree(was)).next();
            first.is_some() && first == self.new.refs(self.new.subtree(is)).next()
        };
        let kept: HashMap<_, _> = pairs.iter().copied().filter(has_first_ref).collect();
        pairs.retain(|(was, is)| kept.get(was).is_none_or(|heir| heir == is));
        longest_in_order(pairs)
    }

    fn equal_nearby(&self, old: &[usize], new: &[usize]) -> Vec<Pair> {
        let (mut pairs, mut was, mut is) = (Vec::new(), 0, 0);
        while was < old.len() && is < new.len() {
            let mut steps = (0..=LOOK_AHEAD).flat_map(|far| (0..=far).map(move |step| (was + step, is + far - step)));
            let found = steps.find(|&(a, b)| a < old.len() && b < new.len() && self.is_equal((old[a], new[b])));
            pairs.extend(found.map(|(a, b)| (old[a], new[b])));
            (was, is) = found.map_or((was + 1, is + 1), |(a, b)| (a + 1, b + 1));
        }
        pairs
    }

    fn alike_in_place(&self, old: &[usize], new: &[usize]) -> Vec<Pair> {
        common_ends(old, new, |pair| self.is_alike(pair))
    }

    /// Whether one node may be the other, going by their own lines. A row with other refs is another row.
    fn is_alike(&self, (was, is): Pair) -> bool {
        let (before, now) = (self.old.lines[was].parts(), self.new.lines[is].parts());
        let is_leaf = self.old.inside(was).is_empty() && self.new.inside(is).is_empty();
        let first_refs = || (self.old.refs(self.old.inside(was)).next(), self.new.refs(self.new.inside(is)).next());
        before.reference == now.reference
            && (now.reference.is_some()
                || (before.role == now.role
                    && (is_leaf
                        || (before.name == now.name && (!is_row(now.role) || first_refs().0 == first_refs().1)))))
    }
}

fn is_row(role: &str) -> bool {
    matches!(role, "listitem" | "row" | "article" | "dialog" | "alertdialog")
}

fn common_ends(old: &[usize], new: &[usize], fits: impl Fn(Pair) -> bool) -> Vec<Pair> {
    let mut pairs: Vec<_> = old.iter().copied().zip(new.iter().copied()).take_while(|&pair| fits(pair)).collect();
    let head = pairs.len();
    pairs.extend(
        old[head..].iter().copied().rev().zip(new[head..].iter().copied().rev()).take_while(|&pair| fits(pair)),
    );
    pairs[head..].reverse();
    pairs
}

/// The node of each key, or `None` where several have it.
fn unique(entries: impl Iterator<Item = (u64, usize)>) -> HashMap<u64, Option<usize>> {
    let mut nodes = HashMap::new();
    for (key, node) in entries {
        let known = nodes.entry(key).or_insert(Some(node));
        *known = known.filter(|&known| known == node);
    }
    nodes
}

/// The most pairs that don't cross, of those given in the new tree's order. This is patience sorting.
fn longest_in_order(pairs: Vec<Pair>) -> Vec<Pair> {
    let (mut piles, mut below): (Vec<usize>, Vec<_>) = (Vec::new(), Vec::new());
    for (index, pair) in pairs.iter().enumerate() {
        let pile = piles.partition_point(|&top| pairs[top].0 < pair.0);
        below.push(pile.checked_sub(1).map(|left| piles[left]));
        match piles.get_mut(pile) {
            Some(top) => *top = index,
            None => piles.push(index),
        }
    }
    let chain = std::iter::successors(piles.last().copied(), |&index| below[index]);
    let mut longest: Vec<_> = chain.map(|index| pairs[index]).collect();
    longest.reverse();
    longest
}
