//! Differences in the page: its lines, and whether its controls can be clicked.

use super::{
    align::align,
    builds::{self, without_zone_names},
    groups::{LONGEST_LINE, groups, seen_by},
    unsteady::{self, Unsteady},
};
use crate::{
    flow::{Comparison, Difference, DifferenceKind, Highlight, Observation, outcome::listed},
    page::{Clickability, SurveyLine, snapshot::pattern::mask_elapsed},
    text::{indent_of, shorten},
};

pub const LONGEST_ELEMENT: usize = 80;
const MOST_HIGHLIGHTS: usize = 20;
/// Of a long line, this much is shown before the place where it begins to differ.
const CONTEXT_CHARS: usize = 60;

fn content(line: &SurveyLine) -> &str {
    line.text.trim_start().trim_start_matches("- ")
}

fn lines_of<'a>(observations: &[&'a Observation]) -> Vec<&'a [SurveyLine]> {
    observations.iter().map(|observation| &*observation.survey.lines).collect()
}

pub fn highlights_of(engine: &'static str, lines: &[&SurveyLine]) -> Vec<Highlight> {
    lines
        .iter()
        .filter_map(|line| Some(Highlight { engine, area: line.area?, width: None }))
        .take(MOST_HIGHLIGHTS)
        .collect()
}

/// Controls that every engine has, and that only some can click. Each has a key to find it by in a second run.
pub fn controls<'a>(observations: &[&'a Observation]) -> Vec<(String, Difference)> {
    let difference = |row: Vec<usize>| {
        let line_of =
            |(index, observation): (usize, &&'a Observation)| (observation.engine, &observation.survey.lines[index]);
        let lines: Vec<_> = row.into_iter().zip(observations).map(line_of).collect();
        let obstacles = lines.iter().filter_map(|&(engine, line)| match &line.clickability {
            Clickability::Blocked(obstacle) => Some((engine, obstacle)),
            _ => None,
        });
        let (engines, obstacles): (Vec<_>, Vec<_>) = obstacles.unzip();
        let obstacle =
            obstacles.first().filter(|_| lines.iter().any(|(_, line)| line.clickability == Clickability::Clear))?;
        let element = shorten(content(lines[0].1), LONGEST_ELEMENT);
        let had = lines.iter().filter_map(|&(engine, line)| match &line.clickability {
            Clickability::Blocked(obstacle) => Some((engine, vec![obstacle.clone()])),
            Clickability::Clear => Some((engine, Vec::new())),
            _ => None,
        });
        let summary = format!("Only on {}, {element} can't be clicked: {obstacle}", listed(&engines));
        let difference = Difference {
            seen: seen_by(had.collect(), "it can be clicked"),
            highlights: lines.iter().flat_map(|&(engine, line)| highlights_of(engine, &[line])).collect(),
            ..Difference::new(DifferenceKind::Control, engines, summary)
        };
        Some((element.replace(char::is_numeric, ""), difference))
    };
    align(&lines_of(observations)).same.into_iter().filter_map(difference).collect()
}

pub fn lines(observations: &[&Observation], second: &[&Observation], findings: &mut Comparison) {
    let texts = lines_of(observations);
    let hunks = align(&texts).different;
    if hunks.is_empty() {
        return;
    }
    let unsteady: Vec<_> =
        texts.iter().zip(lines_of(second)).map(|(first, second)| Unsteady::between(first, second)).collect();
    for hunk in hunks {
        let whole: Vec<Vec<_>> =
            hunk.iter().zip(&texts).map(|(range, text)| text[range.clone()].iter().collect()).collect();
        let element =
            whole.iter().flatten().next().map(|line| shorten(content(line), LONGEST_ELEMENT)).unwrap_or_default();
        let steady = unsteady::steady_lines(&hunk, &texts, &unsteady);
        let by_keys = groups(
            &steady.iter().map(|lines| lines.iter().map(|(_, key)| key).collect::<Vec<_>>()).collect::<Vec<_>>(),
        );
        let lines: Vec<Vec<_>> = steady.iter().map(|lines| lines.iter().map(|(line, _)| *line).collect()).collect();
        let sides = groups_by(&whole, without_elapsed);
        if by_keys.len() == 1 || sides.len() == 1 || groups_by(&lines, without_elapsed).len() == 1 {
            let odd: Vec<_> = sides[sides.len() - 1].iter().map(|&index| observations[index].engine).collect();
            let is_steady = |index: usize| {
                observations[index].missing_features.is_empty() || unsteady[index].is_steady(&hunk[index], texts[index])
            };
            match builds::lack_of(&odd, observations).filter(|_| sides.len() == 2 && (0..hunk.len()).all(is_steady)) {
                Some(lack) => findings.from_builds.push(format!("{lack}: {element}")),
                None => findings.unsteady.push(element),
            }
        } else if [&whole, &lines].into_iter().any(|all| groups_by(all, without_zones).len() == 1) {
            builds::note_zone_names(&element, findings);
        } else {
            findings.differences.push(describe(observations, &lines, &by_keys, sides.len()));
        }
    }
}

fn without_elapsed(lines: &[&SurveyLine]) -> Vec<String> {
    lines.iter().map(|line| mask_elapsed(&line.text).into()).collect()
}

fn without_zones(lines: &[&SurveyLine]) -> Vec<String> {
    without_zone_names(lines.iter().map(|line| &*line.text))
}

fn groups_by(lines: &[Vec<&SurveyLine>], mask: fn(&[&SurveyLine]) -> Vec<String>) -> Vec<Vec<usize>> {
    groups(&lines.iter().map(|lines| mask(lines)).collect::<Vec<_>>())
}

/// `versions` counts what the engines showed, with what a second run has excused.
fn describe(
    observations: &[&Observation],
    lines: &[Vec<&SurveyLine>],
    groups: &[Vec<usize>],
    versions: usize,
) -> Difference {
    let has_majority = groups[0].len() > groups[1].len();
    let odd: Vec<usize> = if has_majority { groups[1..].concat() } else { (0..observations.len()).collect() };
    let engines: Vec<_> = odd.iter().map(|&index| observations[index].engine).collect();
    let (usual, unusual) = (&lines[groups[0][0]], &lines[groups[1][0]]);
    let first = usual.first().or(unusual.first()).map_or("", |line| content(line));
    let (element, who) = (shorten(first, LONGEST_ELEMENT), listed(&engines));
    let on = if versions > groups.len() { "On" } else { "Only on" };
    let is_collapsed = || observations[odd[0]].survey.collapsed.iter().any(|control| first.starts_with(control));
    let (kind, summary) = match (has_majority, usual.is_empty(), unusual.is_empty()) {
        (false, ..) => (DifferenceKind::Snapshot, format!("No two of {who} agree on {element}")),
        (_, _, true) if is_collapsed() => {
            (DifferenceKind::Control, format!("{on} {who}, {element} can't be clicked: it has zero size"))
        }
        (_, _, true) => (DifferenceKind::Snapshot, format!("{on} {who}, the page lacks {element}")),
        (_, true, _) => (DifferenceKind::Snapshot, format!("{on} {who}, the page has {element}")),
        _ => (DifferenceKind::Snapshot, format!("{on} {who}, the page differs at {element}")),
    };
    let mut shown: Vec<Vec<String>> =
        lines.iter().map(|lines| lines.iter().map(|line| content(line).to_owned()).collect()).collect();
    if shown.iter().all(|lines| lines.len() == 1) {
        reveal_difference(&mut shown, lines);
    }
    let all_engines = observations.iter().map(|observation| observation.engine);
    let seen = seen_by(all_engines.clone().zip(shown).collect(), "(nothing)");
    let highlights = all_engines.zip(lines).flat_map(|(engine, lines)| highlights_of(engine, lines)).collect();
    Difference { seen, highlights, ..Difference::new(kind, engines, summary) }
}

/// Makes the difference between single lines visible, where it is far along them or only in their depth.
fn reveal_difference(shown: &mut [Vec<String>], lines: &[Vec<&SurveyLine>]) {
    let first = shown[0][0].clone();
    let shared_with = |line: &str| line.chars().zip(first.chars()).take_while(|(a, b)| a == b).count();
    let shared = shown.iter().map(|own| shared_with(&own[0])).min().unwrap_or(0);
    let is_same = shown.iter().all(|own| own[0] == first);
    for (own, lines) in shown.iter_mut().zip(lines) {
        if is_same {
            let depth = indent_of(&lines[0].text) / 2;
            own[0] = format!("(at depth {depth}) {first}");
        } else if shared + CONTEXT_CHARS > LONGEST_LINE {
            own[0] = "…".chars().chain(own[0].chars().skip(shared - CONTEXT_CHARS)).collect();
        }
    }
}
