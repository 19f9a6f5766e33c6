//! `${NAME}` in a flow: filling it in, and keeping the values out of whatever is shown.

use std::{borrow::Cow, cmp::Reverse};

use crate::{
    page::{REDACTED, Secrets},
    text::is_variable_name,
};

/// A message that was cut within a value is masked too, from this many characters of it.
const SHORTEST_CUT: usize = 3;

/// Text that [`fill`] gives back as it was.
pub fn escape(text: &str) -> String {
    text.replace("${", "$${")
}

/// Replaces each `${NAME}` with what `value_of` gives, and `$${` with `${`. JavaScript has `${name}` of its own, so in a
/// script only names in capitals count.
pub fn fill(text: &str, is_script: bool, value_of: &mut impl FnMut(&str) -> String) -> String {
    let is_name = |name: &str| is_variable_name(name) && !(is_script && name.contains(char::is_lowercase));
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("${") {
        let end = after.find(|c: char| c != '_' && !c.is_ascii_alphanumeric()).unwrap_or(after.len());
        rest = after;
        match (before.strip_suffix('$'), after[end..].strip_prefix('}')) {
            (None, Some(following)) if is_name(&after[..end]) => {
                filled.extend([before, &value_of(&after[..end])]);
                rest = following;
            }
            (unescaped, _) => filled.extend([unescaped.unwrap_or(before), "${"]),
        }
    }
    filled + rest
}

/// Values that are shown only as their `${NAME}`.
#[derive(Clone, Default)]
pub struct Masks(Vec<Mask>);

#[derive(Clone)]
struct Mask {
    name: String,
    value: String,
    /// Knows the ways that pages, URLs and messages spell the value.
    finder: Secrets,
}

impl Masks {
    pub fn add(&mut self, name: &str, value: &str) {
        if self.0.iter().all(|mask| mask.value != value) {
            let finder = Secrets::default();
            finder.add(value);
            self.0.push(Mask { name: format!("${{{name}}}"), value: value.into(), finder });
            // One value may hold another.
            self.0.sort_by_key(|mask| Reverse(mask.value.len()));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn apply(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, mask| {
            let text = match mask.finder.redact(&text) {
                Cow::Owned(redacted) => redacted.replace(REDACTED, &mask.name),
                Cow::Borrowed(_) => text,
            };
            text.split_inclusive('…').map(|piece| mask.hide_cut_start(piece)).collect()
        })
    }
}

impl Mask {
    /// Messages shorten what they quote, which can leave the start of a value before the `…`.
    fn hide_cut_start(&self, piece: &str) -> String {
        let before = piece.strip_suffix('…').and_then(|kept| {
            let ends = self.value.char_indices().skip(SHORTEST_CUT).map(|(end, _)| end);
            ends.filter_map(|end| kept.strip_suffix(&self.value[..end])).last()
        });
        before.map_or_else(|| piece.to_owned(), |before| format!("{before}{}…", self.name))
    }
}
