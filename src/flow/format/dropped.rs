//! Values of which YAML drops a part without a word, as in `text: Fixes issue #12`. Such a step would test something else.

use super::{
    Problem,
    document::{Content, Dropped, Node},
};
use crate::{
    page::Target,
    text::{brief, quoted},
};

/// These hold a page's or a person's own words, among which a `#` is common.
const FREE_TEXTS: [&str; 6] = ["text", "textgone", "title", "value", "values", "prompttext"];

/// Whether a comment may be the rest of the value. A real one has a space after its `#`.
fn may_be_value(key: &str, value: &str, comment: &str) -> bool {
    let (gap, words) = comment.split_once('#').unwrap_or_default();
    let is_tight = words.starts_with(|c: char| !c.is_whitespace());
    let is_free_text = FREE_TEXTS.contains(&key.to_lowercase().replace(['-', '_'], "").trim());
    if is_free_text || Target::from_selector(&format!("{value}{comment}")).is_ok_and(|target| target.is_by_text()) {
        // As in `Order # 12` and `Press #`.
        is_tight || gap.len() == 1 && !words.trim_start().starts_with(|c: char| !c.is_numeric())
    } else {
        is_tight && value.parse::<f64>().is_err() && value.parse::<bool>().is_err()
    }
}

/// Refuses a value of `key` that is not all that was written. It may be left out, but no part of it may.
pub fn require_whole(key: &str, line: usize, node: &Node) -> Result<(), Problem> {
    let value = match &node.content {
        Content::List(items) => return items.iter().try_for_each(|item| require_given(key, item.line, item)),
        Content::Map(entries) => {
            return entries.iter().try_for_each(|entry| require_given(&entry.key, entry.line, &entry.value));
        }
        Content::Text(text) => text,
        Content::Nothing => "",
    };
    let (part, kind, whole) = match &node.dropped {
        Some(Dropped::Comment(comment)) if may_be_value(key, value, comment) => {
            (comment.trim(), "a comment", format!("{value}{comment}"))
        }
        Some(Dropped::Tag(tag)) => (&**tag, "a tag", format!("{tag} {value}")),
        Some(Dropped::Anchor(anchor)) => (&**anchor, "an anchor", format!("{anchor} {value}")),
        Some(Dropped::BlockSign) => {
            let cause =
                "YAML takes a `|` or `>` for the start of a block of lines, and none follows. Put quotes around it.";
            return Err(Problem::at(line, cause));
        }
        _ => return Ok(()),
    };
    let advice = match node.dropped {
        Some(Dropped::Comment(_)) => " If it is a comment, put it on a line of its own.",
        _ => "",
    };
    let (key, part, whole) = (brief(key, 60), brief(part, 60), quoted(whole.trim(), 200));
    let cause = format!(
        "YAML takes `{part}` for {kind}, and leaves it out of `{key}`. Put quotes around the value: {whole}.{advice}"
    );
    Err(Problem::at(line, cause))
}

fn require_given(key: &str, line: usize, node: &Node) -> Result<(), Problem> {
    require_whole(key, line, node)?;
    let Content::Nothing = node.content else { return Ok(()) };
    let cause = format!(
        "`{}` has no value. Give one or leave it out. Put quotes around text that is empty, `null` or `~`, begins with #, or \
         has a comma inside {{ }}.",
        brief(key, 60)
    );
    Err(Problem::at(line, cause))
}
