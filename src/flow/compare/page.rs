//! Differences in the page: its lines, and whether its controls can be clicked.

use super::{
    align::align,
    findings::{Findings, LONGEST_LINE, groups, seen_by},
    unsteady::{self, Unsteady},
};
use crate::{
    flow::{Difference, Kind, Mark, Observation, outcome::listed},
    page::{Clickability, SurveyLine},
    text::shorten,
};

const LONGEST_ELEMENT: usize = 80;
const MOST_MARKS: usize = 20;
/// Of a long line, this much is shown before the place where it begins to differ.
const LEAD_IN: usize = 60;

fn content(line: &SurveyLine) -> &str {
    line.text.trim_start().trim_start_matches("- ")
}

fn lines_of<'a>(observations: &[&'a Observation]) -> Vec<&'a [SurveyLine]> {
    observations.iter().map(|observation| &*observation.survey.lines).collect()
}

fn marks_of(engine: &'static str, lines: &[&SurveyLine]) -> Vec<Mark> {
    lines.iter().filter_map(|line| Some(Mark { engine, area: line.area? })).take(MOST_MARKS).collect()
}

/// Controls that every engine has, and that only some can click. Each comes with what tells it in another run.
pub fn controls(observations: &[&Observation]) -> Vec<(String, Difference)> {
    let texts = lines_of(observations);
    let difference = |row: Vec<usize>| {
        let lines: Vec<_> = row.iter().zip(&texts).map(|(&index, text)| &text[index]).collect();
        let obstacles = observations.iter().zip(&lines).filter_map(|(observation, line)| match &line.clickability {
            Clickability::Blocked(obstacle) => Some((observation.engine, obstacle)),
            _ => None,
        });
        let (engines, obstacles): (Vec<_>, Vec<_>) = obstacles.unzip();
        let obstacle =
            obstacles.first().filter(|_| lines.iter().any(|line| line.clickability == Clickability::Clear))?;
        let element = shorten(content(lines[0]), LONGEST_ELEMENT);
        let had = observations.iter().zip(&lines).filter_map(|(observation, line)| match &line.clickability {
            Clickability::Blocked(obstacle) => Some((observation.engine, vec![obstacle.clone()])),
            Clickability::Clear => Some((observation.engine, Vec::new())),
            _ => None,
        });
        let difference = Difference {
            kind: Kind::Control,
            summary: format!("Only on {}, {element} can't be clicked: {obstacle}", listed(&engines)),
            engines,
            seen: seen_by(had.collect(), "it can be clicked"),
            marks: observations
                .iter()
                .zip(&lines)
                .flat_map(|(observation, line)| marks_of(observation.engine, &[line]))
                .collect(),
        };
        Some((element.replace(char::is_numeric, ""), difference))
    };
    align(&texts).same.into_iter().filter_map(difference).collect()
}

pub fn lines(observations: &[&Observation], second: &[&Observation], findings: &mut Findings) {
    let texts = lines_of(observations);
    let stretches = align(&texts).different;
    if stretches.is_empty() {
        return;
    }
    let unsteady: Vec<_> =
        texts.iter().zip(lines_of(second)).map(|(first, second)| Unsteady::between(first, second)).collect();
    for stretch in stretches {
        let steady = unsteady::steady_lines(&stretch, &texts, &unsteady);
        let groups = groups(
            &steady.iter().map(|lines| lines.iter().map(|(_, gist)| gist).collect::<Vec<_>>()).collect::<Vec<_>>(),
        );
        if groups.len() > 1 {
            let lines: Vec<_> = steady.iter().map(|lines| lines.iter().map(|(line, _)| *line).collect()).collect();
            findings.differences.push(describe(observations, &lines, &groups));
        } else {
            let first = stretch.iter().zip(&texts).find_map(|(range, text)| text[range.clone()].first());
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
        (false, ..) => (Kind::Snapshot, format!("No two of {who} agree on {element}")),
        (_, _, true) if is_collapsed() => {
            (Kind::Control, format!("Only on {who}, {element} can't be clicked: it has zero size"))
        }
        (_, _, true) => (Kind::Snapshot, format!("Only on {who}, the page lacks {element}")),
        (_, true, _) => (Kind::Snapshot, format!("Only on {who}, the page has {element}")),
        _ => (Kind::Snapshot, format!("Only on {who}, the page differs at {element}")),
    };
    let mut shown: Vec<Vec<String>> =
        lines.iter().map(|lines| lines.iter().map(|line| content(line).to_owned()).collect()).collect();
    if shown.iter().all(|lines| lines.len() == 1) {
        show_where_they_part(&mut shown, lines);
    }
    Difference {
        kind,
        engines,
        summary,
        seen: seen_by(observations.iter().map(|observation| observation.engine).zip(shown).collect(), "(nothing)"),
        marks: observations
            .iter()
            .zip(lines)
            .flat_map(|(observation, lines)| marks_of(observation.engine, lines))
            .collect(),
    }
}

/// Makes the difference between single lines visible, where it is far along them or only in their depth.
fn show_where_they_part(shown: &mut [Vec<String>], lines: &[Vec<&SurveyLine>]) {
    let first = shown[0][0].clone();
    let shared_with = |line: &str| line.chars().zip(first.chars()).take_while(|(a, b)| a == b).count();
    let shared = shown.iter().map(|own| shared_with(&own[0])).min().unwrap_or(0);
    let is_same = shown.iter().all(|own| own[0] == first);
    for (own, lines) in shown.iter_mut().zip(lines) {
        if is_same {
            let depth = (lines[0].text.len() - lines[0].text.trim_start().len()) / 2;
            own[0] = format!("(at depth {depth}) {first}");
        } else if shared + LEAD_IN > LONGEST_LINE {
            own[0] = "…".chars().chain(own[0].chars().skip(shared - LEAD_IN)).collect();
        }
    }
}
