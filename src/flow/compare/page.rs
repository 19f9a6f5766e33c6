//! Differences in the page: its lines, and whether its controls can be clicked.

use super::{
    align::align,
    groups::{LONGEST_LINE, groups, seen_by},
    unsteady::{self, Unsteady},
};
use crate::{
    flow::{Comparison, Difference, DifferenceKind, Highlight, Observation, outcome::listed},
    page::{Clickability, SurveyLine},
    text::shorten,
};

const LONGEST_ELEMENT: usize = 80;
const MOST_HIGHLIGHTS: usize = 20;
/// Of a long line, this much is shown before the place where it begins to differ.
const CONTEXT_CHARS: usize = 60;

fn content(line: &SurveyLine) -> &str {
    line.text.trim_start().trim_start_matches("- ")
}

fn lines_of<'a>(observations: &[&'a Observation]) -> Vec<&'a [SurveyLine]> {
    observations.iter().map(|observation| &*observation.survey.lines).collect()
}

fn highlights_of(engine: &'static str, lines: &[&SurveyLine]) -> Vec<Highlight> {
    lines.iter().filter_map(|line| Some(Highlight { engine, area: line.area? })).take(MOST_HIGHLIGHTS).collect()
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
        let difference = Difference {
            kind: DifferenceKind::Control,
            summary: format!("Only on {}, {element} can't be clicked: {obstacle}", listed(&engines)),
            engines,
            seen: seen_by(had.collect(), "it can be clicked"),
            highlights: lines.iter().flat_map(|&(engine, line)| highlights_of(engine, &[line])).collect(),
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
        let steady = unsteady::steady_lines(&hunk, &texts, &unsteady);
        let groups = groups(
            &steady.iter().map(|lines| lines.iter().map(|(_, key)| key).collect::<Vec<_>>()).collect::<Vec<_>>(),
        );
        if groups.len() > 1 {
            let lines: Vec<_> = steady.iter().map(|lines| lines.iter().map(|(line, _)| *line).collect()).collect();
            findings.differences.push(describe(observations, &lines, &groups));
        } else {
            let first = hunk.iter().zip(&texts).find_map(|(range, text)| text[range.clone()].first());
            findings.unsteady.extend(first.map(|line| shorten(content(line), LONGEST_ELEMENT)));
        }
    }
}

fn describe(observations: &[&Observation], lines: &[Vec<&SurveyLine>], groups: &[Vec<usize>]) -> Difference {
    let has_majority = groups[0].len() > groups[1].len();
    let odd: Vec<usize> = if has_majority { groups[1..].concat() } else { (0..observations.len()).collect() };
    let engines: Vec<_> = odd.iter().map(|&index| observations[index].engine).collect();
    let (usual, unusual) = (&lines[groups[0][0]], &lines[groups[1][0]]);
    let first = usual.first().or(unusual.first()).map_or("", |line| content(line));
    let (element, who) = (shorten(first, LONGEST_ELEMENT), listed(&engines));
    let is_collapsed = || observations[odd[0]].survey.collapsed.iter().any(|control| first.starts_with(control));
    let (kind, summary) = match (has_majority, usual.is_empty(), unusual.is_empty()) {
        (false, ..) => (DifferenceKind::Snapshot, format!("No two of {who} agree on {element}")),
        (_, _, true) if is_collapsed() => {
            (DifferenceKind::Control, format!("Only on {who}, {element} can't be clicked: it has zero size"))
        }
        (_, _, true) => (DifferenceKind::Snapshot, format!("Only on {who}, the page lacks {element}")),
        (_, true, _) => (DifferenceKind::Snapshot, format!("Only on {who}, the page has {element}")),
        _ => (DifferenceKind::Snapshot, format!("Only on {who}, the page differs at {element}")),
    };
    let mut shown: Vec<Vec<String>> =
        lines.iter().map(|lines| lines.iter().map(|line| content(line).to_owned()).collect()).collect();
    if shown.iter().all(|lines| lines.len() == 1) {
        reveal_difference(&mut shown, lines);
    }
    let all_engines = observations.iter().map(|observation| observation.engine);
    let seen = seen_by(all_engines.clone().zip(shown).collect(), "(nothing)");
    let highlights = all_engines.zip(lines).flat_map(|(engine, lines)| highlights_of(engine, lines)).collect();
    Difference { kind, engines, summary, seen, highlights }
}

/// Makes the difference between single lines visible, where it is far along them or only in their depth.
fn reveal_difference(shown: &mut [Vec<String>], lines: &[Vec<&SurveyLine>]) {
    let first = shown[0][0].clone();
    let shared_with = |line: &str| line.chars().zip(first.chars()).take_while(|(a, b)| a == b).count();
    let shared = shown.iter().map(|own| shared_with(&own[0])).min().unwrap_or(0);
    let is_same = shown.iter().all(|own| own[0] == first);
    for (own, lines) in shown.iter_mut().zip(lines) {
        if is_same {
            let depth = (lines[0].text.len() - lines[0].text.trim_start().len()) / 2;
            own[0] = format!("(at depth {depth}) {first}");
        } else if shared + CONTEXT_CHARS > LONGEST_LINE {
            own[0] = "…".chars().chain(own[0].chars().skip(shared - CONTEXT_CHARS)).collect();
        }
    }
}
