//! Makes one text of what several runs saw. What differs between them becomes a placeholder or an optional line.

use chrono::{DateTime, Utc};
use similar::{Algorithm, DiffTag};

use super::{
    Expected,
    matching::{hunks, matched, mismatches},
};
use crate::page::snapshot::{
    Pattern,
    pattern::{ANY, DURATION, NUMBER, TIME, WORD, mask_times, placeholder_at},
};

/// How far ahead a changed line's counterpart is looked for.
const MOST_LINES_TRIED: usize = 50;

/// The lines of `previous` stay where they still hold, so that an update changes little, and keeps what a person edited.
pub fn learn(previous: &[Expected], texts: &[Vec<String>], now: DateTime<Utc>) -> Vec<Expected> {
    if texts.iter().all(|text| mismatches(previous, text).is_empty()) {
        return previous.to_vec();
    }
    let mut expected: Vec<_> = texts[0].iter().map(|line| Expected::new(mask_times(line, now), false)).collect();
    for (old, new) in matched(&previous.iter().collect::<Vec<_>>(), &texts[0]) {
        expected.get_mut(new).into_iter().for_each(|line| *line = previous[old].clone());
    }
    texts[1..].iter().fold(expected, |expected, text| widened(expected, text, now))
}

fn widened(mut expected: Vec<Expected>, text: &[String], now: DateTime<Utc>) -> Vec<Expected> {
    if mismatches(&expected, text).is_empty() {
        return expected;
    }
    for (old, new) in hunks(&matched(&expected.iter().collect::<Vec<_>>(), text)).into_iter().rev() {
        let (mut rest, mut merged) = (&text[new], Vec::new());
        let is_one_line = old.len() == 1 && rest.len() == 1 && !expected[old.start].is_optional;
        let optional = |line: &String| Expected::new(mask_times(line, now), true);
        for line in &expected[old.clone()] {
            let is_counterpart =
                |other: &String| is_same_element(&line.pattern.text, &mask_times(other, now), is_one_line);
            match rest.iter().take(MOST_LINES_TRIED).position(is_counterpart) {
                Some(at) => {
                    merged.extend(rest[..at].iter().map(optional));
                    merged.push(Expected::new(generalized(&line.pattern.text, &rest[at], now), line.is_optional));
                    rest = &rest[at + 1..];
                }
                None => merged.push(Expected { is_optional: true, ..line.clone() }),
            }
        }
        merged.extend(rest.iter().map(optional));
        expected.splice(old, merged);
    }
    without_repeats(expected)
}

/// Among optional lines that stand together, one of each is enough.
fn without_repeats(expected: Vec<Expected>) -> Vec<Expected> {
    let mut kept: Vec<Expected> = Vec::new();
    for line in expected {
        let mut beside = kept.iter().rev().take_while(|other| other.is_optional);
        if !line.is_optional || !beside.any(|other| other.pattern.text == line.pattern.text) {
            kept.push(line);
        }
    }
    kept
}

/// The indent, the dash and the role.
fn head(line: &str) -> &str {
    let role = line.find("- ").map_or(0, |dash| dash + 2);
    &line[..line[role..].find([' ', ':']).map_or(line.len(), |length| role + length)]
}

/// A line that stands alone between two steady ones may change all its words. Others have to keep half of them.
fn is_same_element(pattern: &str, line: &str, stands_alone: bool) -> bool {
    let words = |text| {
        tokens(text)
            .into_iter()
            .filter(|token| token.starts_with(char::is_alphabetic) && !token.contains(char::is_numeric))
    };
    let head = head(line);
    head == self::head(pattern) && {
        let [own, other] = [pattern, line].map(|text| words(&text[head.len()..]).collect::<Vec<_>>());
        stands_alone || 2 * own.iter().filter(|word| other.contains(word)).count() >= own.len().max(other.len())
    }
}

/// Placeholders, words and single signs. A number keeps its separators, and an id its dashes.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let ends_word = |&(at, c): &(usize, char)| match c {
            '.' | ',' => !text[..at].ends_with(char::is_numeric) || !text[at + 1..].starts_with(char::is_numeric),
            _ => !c.is_alphanumeric() && !"_-".contains(c),
        };
        let length = match placeholder_at(text) {
            Some(name) => name.len(),
            None if first.is_alphanumeric() => text.char_indices().find(ends_word).map_or(text.len(), |(at, _)| at),
            None => first.len_utf8(),
        };
        tokens.push(&text[..length]);
        text = &text[length..];
    }
    tokens
}

/// The narrowest pattern that matches all that `pattern` does, and `line` too.
fn generalized(pattern: &str, line: &str, now: DateTime<Utc>) -> String {
    let masked = mask_times(line, now);
    let (old, new) = (tokens(pattern), tokens(&masked));
    let mut merged: Vec<&str> = Vec::new();
    for (tag, old_range, new_range) in
        similar::capture_diff_slices(Algorithm::Myers, &old, &new).iter().map(|it| it.as_tag_tuple())
    {
        if tag == DiffTag::Equal {
            merged.extend(&old[old_range]);
            continue;
        }
        let sides = [old[old_range].concat(), new[new_range].concat()];
        let takes = |kind: &&str| {
            let is_narrower = |side: &String| *kind == WORD && side == NUMBER;
            sides.iter().all(|side| is_narrower(side) || Pattern::new(*kind).matches(side))
        };
        match ([NUMBER, DURATION, TIME, WORD].into_iter().find(takes).unwrap_or(ANY), &merged[..]) {
            // Two random tokens may share a sign by chance.
            (ANY, [.., ANY | WORD, sign]) | (WORD, [.., ANY, sign]) if sign.len() == 1 && *sign != "\"" => {
                merged.splice(merged.len() - 2.., [ANY]);
            }
            (kind, _) => merged.push(kind),
        }
    }
    Some(merged.concat()).filter(|merged| Pattern::new(merged).matches(line)).unwrap_or(format!("{}{ANY}", head(line)))
}
