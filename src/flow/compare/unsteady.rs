//! What changed between two runs on one engine: clocks, random ids, rotating content.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use super::align::align;
use crate::page::SurveyLine;

/// Bounds the work on a long hunk, where each is tried on every line.
const MOST_REWORDINGS: usize = 100;
const FEWEST_WORDS_OF_A_PAGE: usize = 12;

#[derive(Default)]
pub struct Unsteady<'a> {
    /// Lines of the first run that read otherwise in the second, by their index.
    reworded: HashMap<usize, Rewording<'a>>,
    /// Lines of either run that have no counterpart in the other.
    transient: HashSet<&'a str>,
}

/// Only the words that changed are ignored, so a clock doesn't hide a wrong total beside it.
struct Rewording<'a> {
    kept: HashSet<&'a str>,
    /// Each word that changed has a digit, in both runs.
    is_numeric: bool,
}

fn words(line: &str) -> HashSet<&str> {
    line.split([' ', '"']).filter(|word| !word.is_empty()).collect()
}

fn has_digit(word: &&str) -> bool {
    word.contains(char::is_numeric)
}

/// Whether the second has lost most of the first's words. Numbers don't count, and nor do a few lines.
pub fn is_another_page(first: &[SurveyLine], second: &[SurveyLine]) -> bool {
    let [first, second] = [first, second].map(|lines| {
        lines.iter().flat_map(|line| words(&line.text)).filter(|word| !has_digit(word)).collect::<HashSet<_>>()
    });
    first.len() >= FEWEST_WORDS_OF_A_PAGE && first.intersection(&second).count() * 2 < first.len()
}

impl<'a> Unsteady<'a> {
    pub fn between(first: &'a [SurveyLine], second: &'a [SurveyLine]) -> Self {
        let mut unsteady = Self::default();
        for hunk in align(&[first, second]).different {
            match (&first[hunk[0].clone()], &second[hunk[1].clone()]) {
                ([before], [after]) => {
                    let (before, after) = (words(&before.text), words(&after.text));
                    let is_numeric = before.symmetric_difference(&after).all(has_digit);
                    unsteady.reworded.insert(hunk[0].start, Rewording { kept: &before & &after, is_numeric });
                }
                (before, after) => unsteady.transient.extend(before.iter().chain(after).map(|line| &*line.text)),
            }
        }
        unsteady
    }

    pub fn is_steady(&self, range: &Range<usize>, lines: &[SurveyLine]) -> bool {
        range.clone().all(|index| !self.reworded.contains_key(&index) && !self.transient.contains(&*lines[index].text))
    }
}

impl Rewording<'_> {
    /// Whether another engine's line could be this one at another moment. A steady `Invalid Date` matches no time.
    fn covers(&self, line: &str, is_steady: bool) -> bool {
        let words = words(line);
        let rest: Vec<_> = words.difference(&self.kept).copied().collect();
        let fits_numbers = !rest.is_empty() && rest.iter().all(has_digit);
        self.kept.is_subset(&words) && (!is_steady || !self.is_numeric || fits_numbers)
    }
}

/// What a line is compared by.
#[derive(PartialEq)]
pub enum LineKey<'a> {
    Text(&'a str),
    /// The first of the hunk's rewordings that covers it.
    Rewording(usize),
}

/// Each engine's lines in a hunk, without those that a second run explains.
pub fn steady_lines<'a>(
    hunk: &[Range<usize>],
    texts: &[&'a [SurveyLine]],
    unsteady: &[Unsteady],
) -> Vec<Vec<(&'a SurveyLine, LineKey<'a>)>> {
    let places = || hunk.iter().enumerate().flat_map(|(engine, range)| range.clone().map(move |index| (engine, index)));
    let rewording_at = |(engine, index): (usize, usize)| unsteady[engine].reworded.get(&index);
    let covers = |rewording: &Rewording, (engine, index): (usize, usize)| {
        rewording.covers(&texts[engine][index].text, rewording_at((engine, index)).is_none())
    };
    let is_transient = |(engine, index): (usize, usize)| {
        unsteady.iter().any(|each| each.transient.contains(&*texts[engine][index].text))
    };
    let has_transient = places().any(is_transient);
    let is_one_line = hunk.iter().all(|range| range.len() == 1);

    let mut rewordings: Vec<_> = places().filter_map(rewording_at).take(MOST_REWORDINGS).collect();
    rewordings.sort_by_key(|rewording| rewording.kept.len());
    let is_shared = |rewording: &Rewording| {
        hunk.iter().enumerate().all(|(engine, range)| range.clone().any(|index| covers(rewording, (engine, index))))
    };
    // A changing line is ignored if every engine has it, or if the lines around it come and go. Otherwise it differs.
    let is_ignored: Vec<_> = rewordings.iter().map(|rewording| has_transient || is_shared(rewording)).collect();
    let mut steady: Vec<_> = hunk.iter().map(|_| Vec::new()).collect();
    for place @ (engine, index) in places().filter(|&place| !(is_transient(place) || has_transient && is_one_line)) {
        let line = &texts[engine][index];
        let covering: Vec<_> = (0..rewordings.len()).filter(|&number| covers(rewordings[number], place)).collect();
        if !covering.iter().any(|&number| is_ignored[number]) {
            steady[engine]
                .push((line, covering.first().map_or(LineKey::Text(&line.text), |&number| LineKey::Rewording(number))));
        }
    }
    steady
}
