//! `${RUN_ID}`, a value of its own for each run of a flow, and what other runs have left in a page.

use std::ops::Range;

use crate::{page::SurveyLine, text::indent_of};

pub const RUN_ID: &str = "RUN_ID";
pub const SETUP_RUN_ID: &str = "SETUP_RUN_ID";

const PREFIX: &str = "run";
/// Digits are all as wide, so no engine's text wraps sooner. The last two are a checksum, by which any run's id is known.
const DIGITS: usize = 11;
/// An item that names another run goes as a whole, unless it is longer than this.
const MOST_ITEM_LINES: usize = 40;
const ITEM_ROLES: [&str; 6] = ["listitem", "row", "option", "treeitem", "tab", "menuitem"];

#[derive(Clone, Debug)]
pub struct RunIds {
    pub own: String,
    pub setup: String,
}

fn id_of(number: u64) -> String {
    format!("{PREFIX}{number:09}{:02}", number % 97)
}

fn ids_in(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    text.match_indices(['r', 'R']).filter_map(|(start, _)| {
        let range = start..start + PREFIX.len() + DIGITS;
        let id = text.get(range.clone()).filter(|id| id.ends_with(|c: char| c.is_ascii_digit()))?.to_ascii_lowercase();
        (id == id_of(id.strip_prefix(PREFIX)?.parse::<u64>().ok()? / 100)).then_some((range, id))
    })
}

impl RunIds {
    /// What a plan holds until a run puts its own in.
    pub fn stand_ins() -> Self {
        Self { own: id_of(0), setup: id_of(1) }
    }

    /// Without a setup, both are the same.
    pub fn new(setup: Option<&str>) -> Self {
        let own = id_of(100_000_000 + getrandom::u64().expect("the system has random numbers") % 900_000_000);
        Self { setup: setup.unwrap_or(&own).into(), own }
    }

    pub fn fill(&self, planned: &mut String) {
        let stand_ins = Self::stand_ins();
        *planned = planned.replace(&stand_ins.own, &self.own).replace(&stand_ins.setup, &self.setup);
    }

    pub fn mask(&self, text: &str) -> String {
        let mut masked = text.to_owned();
        for (range, id) in ids_in(text).collect::<Vec<_>>().into_iter().rev() {
            let name = [(&self.own, RUN_ID), (&self.setup, SETUP_RUN_ID)].into_iter().find(|(known, _)| **known == id);
            masked.replace_range(range, &format!("${{{}}}", name.map_or("OTHER_RUN_ID", |(_, name)| name)));
        }
        masked
    }

    /// Runs share a site, and see each other's data come and go. Returns how many lines were dropped.
    pub fn drop_other_runs(&self, lines: &mut Vec<SurveyLine>) -> usize {
        let is_ours = |line: &SurveyLine| ids_in(&line.text).any(|(_, id)| id == self.own);
        let is_foreign = |line: &SurveyLine| ids_in(&line.text).any(|(_, id)| id != self.own && id != self.setup);
        let indent = |index: usize| indent_of(&lines[index].text);
        let subtree =
            |at: usize| at..(at + 1..lines.len()).find(|&next| indent(next) <= indent(at)).unwrap_or(lines.len());
        let head = |at: usize| (indent(at), lines[at].text.trim_start().split([' ', ':']).nth(1).unwrap_or_default());
        // An article that stands alone is the page's content, not an entry of a list.
        let has_twin = |at: usize| {
            let before = (0..at).rev().find(|&other| indent(other) <= indent(at));
            before.into_iter().chain([subtree(at).end]).any(|other| other < lines.len() && head(other) == head(at))
        };
        let is_item = |at: usize| ITEM_ROLES.contains(&head(at).1) || head(at).1 == "article" && has_twin(at);
        let mut is_dropped = vec![false; lines.len()];
        for at in (0..lines.len()).filter(|&at| is_foreign(&lines[at])) {
            let above = (at.saturating_sub(MOST_ITEM_LINES)..=at).rev().filter(|&outer| is_item(outer));
            let item = above.map(subtree).find(|item| item.contains(&at));
            let mut choices = item.into_iter().chain([subtree(at)]);
            let dropped = choices.find(|it| it.len() <= MOST_ITEM_LINES && !lines[it.clone()].iter().any(is_ours));
            is_dropped[dropped.unwrap_or(0..0)].fill(true);
        }
        let mut is_dropped = is_dropped.into_iter();
        lines.extract_if(.., |_| is_dropped.next() == Some(true)).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_sees_its_own_data_masked_and_none_of_the_others() {
        let (ids, other) = (RunIds::new(Some(&RunIds::new(None).own)), RunIds::new(None).own);
        let (own, setup) = (ids.own.to_uppercase(), &ids.setup);
        let page = format!(
            "- list\n  - listitem\n    - link \"a-{other}\"\n    - text: Go\n  - listitem\n    - link \"a{own}\"\n    \
             - text: forked from {other}\n- text: by {setup}\n- text: {own} and {other}\n- text: run12345678900 한r\n- article\n  - text: Total\n  - link \"{other}\""
        );
        let mut lines = page.lines().map(|text| SurveyLine { text: text.into(), ..SurveyLine::default() }).collect();
        assert_eq!(ids.drop_other_runs(&mut lines), 5);
        let left = "- list\n  - listitem\n    - link \"a${RUN_ID}\"\n- text: by ${SETUP_RUN_ID}\n\
            - text: ${RUN_ID} and ${OTHER_RUN_ID}\n- text: run12345678900 한r\n- article\n  - text: Total";
        assert_eq!(lines.iter().map(|line| ids.mask(&line.text)).collect::<Vec<_>>().join("\n"), left);
    }
}
