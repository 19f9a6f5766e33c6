//! A part of a snapshot that has to be in the page: its lines in their order and nesting, with anything between them.

use super::{Line, Pattern};
use crate::{
    Result, invalid,
    text::{brief, indent_of},
};

const MOST_LINES: usize = 1000;

#[derive(Clone, Debug)]
pub struct Part(Vec<Wanted>);

/// What a line leaves out may be anything.
#[derive(Clone, Debug)]
struct Wanted {
    text: String,
    indent: usize,
    role: String,
    name: Option<Pattern>,
    states: Vec<String>,
    value: Option<Pattern>,
}

impl Wanted {
    fn matches(&self, line: &Line) -> bool {
        let parts = line.parts();
        let fits = |pattern: &Option<Pattern>, text| pattern.as_ref().is_none_or(|pattern| pattern.matches(text));
        self.role == parts.role
            && fits(&self.name, parts.name)
            && fits(&self.value, parts.value)
            && self.states.iter().all(|state| parts.states.contains(&&**state))
    }
}

impl Part {
    pub fn parse(text: &str) -> Result<Self> {
        let mut wanted = Vec::new();
        for written in text.lines().filter(|line| !line.trim().is_empty()) {
            // YAML, and so Playwright, ends the line of a parent with a colon.
            let line = Line::new(written.trim().trim_end_matches(':'), false);
            let parts = line.parts();
            let is_whole = !parts.value.is_empty() || parts.head_end == line.text.len();
            if !is_whole || parts.role.is_empty() || !parts.role.chars().all(|c| c.is_ascii_alphabetic() || c == '-') {
                let line = brief(written, 100);
                invalid!("`{line}` is no line of a snapshot. Write it as in `- button \"Pay\"` or `- text: Paid`.");
            }
            let given = |text: &str| (!text.is_empty()).then(|| Pattern::new(text));
            wanted.push(Wanted {
                text: line.content().into(),
                indent: indent_of(written),
                role: parts.role.to_lowercase(),
                name: given(parts.name),
                states: parts.states.iter().map(|state| (*state).into()).collect(),
                value: given(parts.value),
            });
        }
        if wanted.len() > MOST_LINES {
            invalid!("`snapshot` has at most {MOST_LINES} lines.");
        }
        Ok(Self(wanted))
    }

    /// Says which line is the first that can't be placed.
    pub fn mismatch(&self, lines: &[Line]) -> Option<String> {
        let missing = &self.0[self.0.len() - place(&self.0, lines, 0).err()?];
        let text = brief(&missing.text, 200);
        if lines.iter().any(|line| missing.matches(line)) {
            return Some(format!("`{text}` is on the page, but not in that place"));
        }
        let alike =
            lines.iter().filter(|line| line.parts().role == missing.role).map(|line| brief(line.content(), 200));
        let nearest = alike.min_by_key(|line| strsim::levenshtein(line, &text));
        Some(format!(
            "no line is `{text}`{}",
            nearest.map(|line| format!("; the nearest is `{line}`")).unwrap_or_default()
        ))
    }
}

/// Puts each wanted line at its first place. Fails with how many lines of the part were left at the furthest attempt.
fn place(mut wanted: &[Wanted], mut lines: &[Line], later: usize) -> Result<(), usize> {
    while let [first, rest @ ..] = wanted {
        let (children, siblings) = rest.split_at(rest.iter().take_while(|each| each.indent > first.indent).count());
        let mut left = later + wanted.len();
        lines = loop {
            let at = lines.iter().position(|line| first.matches(line)).ok_or(left)?;
            let length = lines[at + 1..].iter().take_while(|line| line.depth() > lines[at].depth()).count();
            let (inside, following) = lines[at + 1..].split_at(length);
            match place(children, inside, later + siblings.len()) {
                // A line that names no children may be followed by one that lies inside it.
                Ok(()) => break if children.is_empty() { &lines[at + 1..] } else { following },
                // What does not fit inside a line fits inside none of its descendants.
                Err(fewer) => (left, lines) = (left.min(fewer), following),
            }
        };
        wanted = siblings;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PAGE: &str = "- heading \"Cart\" [level=1]\n- list\n  - listitem: Tea\n  - listitem\n    - text: Total: $12.50\n    \
        - button \"Pay\" [disabled]\n- link \"Help\": /help";

    fn mismatch(part: &str) -> Option<String> {
        Part::parse(part).unwrap().mismatch(&PAGE.lines().map(|line| Line::new(line, false)).collect::<Vec<_>>())
    }

    #[test]
    fn a_part_keeps_order_and_nesting_and_may_leave_out_the_rest() {
        let there = "  - heading \"Cart\" [ref=e7]\r\n\r\n  - listitem:\r\n    - text: Total: ${{number}}\r\n  - Link";
        assert_eq!([PAGE, there, "button \"Pay\" [disabled]"].map(mismatch), [None, None, None]);
        let misplaced = Some("`link \"Help\"` is on the page, but not in that place".into());
        assert_eq!(mismatch("- list\n  - link \"Help\""), misplaced);
        assert!(mismatch("- link\n- heading").unwrap().starts_with("`heading` is on the page"));
        let nearest = "no line is `text: Total: $9`; the nearest is `text: Total: $12.50`";
        assert_eq!(mismatch("- list\n  - listitem\n    - text: Total: $9").unwrap(), nearest);
        assert!(mismatch("- heading [level=2]").is_some() && Part::parse("Pay now").is_err());
    }

    #[test]
    fn deep_nesting_is_searched_once() {
        let nested =
            |depth: usize| (0..depth).map(|level| format!("{}- group\n", "  ".repeat(level))).collect::<String>();
        let lines: Vec<_> = nested(60).lines().map(|line| Line::new(line, false)).collect();
        let part = Part::parse(&format!("{}{}- button", nested(20), " ".repeat(40))).unwrap();
        assert_eq!(part.mismatch(&lines).unwrap(), "no line is `button`");
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn any_text_is_a_part_or_an_error(text in r#"(- |link|list|[ \n:"\[\]\\한]|\{\{any\}\}){0,12}"#) {
            if Part::parse(&text).is_ok() && mismatch(&text).is_none() {
                prop_assert!(text.lines().filter(|line| !line.trim().is_empty()).count() <= PAGE.lines().count());
            }
        }
    }
}
