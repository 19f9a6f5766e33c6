//! Reads refs and selectors. `injected/selectors.js` finds what they mean.

use std::fmt;

use serde::Serialize;

use crate::{
    Error, Result, fail,
    text::{brief, one_line},
};

const LONGEST_SELECTOR: usize = 4000;
const STATES: [&str; 7] = ["checked", "disabled", "expanded", "pressed", "selected", "readonly", "current"];
/// Attributes into which no page copies what a field holds.
const FIXED_ATTRIBUTES: [&str; 12] = [
    "type",
    "name",
    "id",
    "class",
    "for",
    "form",
    "role",
    "href",
    "placeholder",
    "autocomplete",
    "aria-label",
    "data-testid",
];

/// An element, as an agent names it.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    written: String,
    pub(super) kind: TargetKind,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum TargetKind {
    Ref { frame: Option<u32>, number: u32 },
    Selector(Selector),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum Selector {
    Css { source: String },
    Xpath { source: String },
    Testid { source: String },
    Text { words: TextMatch },
    Label { words: TextMatch },
    Placeholder { words: TextMatch },
    Role { role: String, name: Option<TextMatch>, states: Vec<(String, bool)> },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct TextMatch {
    text: String,
    /// A part of the text is not enough.
    exact: bool,
}

impl Target {
    /// Takes a ref as the snapshot shows it, too: `[ref=e12]`.
    pub fn from_ref(text: &str) -> Result<Self> {
        let bare = text.trim().trim_start_matches(['[', '@']).trim_end_matches(']').to_lowercase();
        let written = bare.strip_prefix("ref=").unwrap_or(&bare).to_owned();
        let Some(kind) = parse_ref(&written) else {
            fail!("{:?} is not a ref. Refs look like e12 or f3e12; pass anything else as `selector`.", brief(text, 80));
        };
        Ok(Self { written, kind })
    }

    pub fn from_selector(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.is_empty() || text.len() > LONGEST_SELECTOR {
            fail!("A selector has from 1 to {LONGEST_SELECTOR} characters.");
        }
        match Self::from_ref(text) {
            Err(_) if !text.starts_with('@') => {
                Ok(Self { written: brief(text, 200), kind: TargetKind::Selector(parse_selector(text)?) })
            }
            by_ref => by_ref,
        }
    }

    /// The option of an open list with this label.
    pub(super) fn option(label: &str) -> Self {
        let name = Some(TextMatch { text: one_line(label), exact: true });
        let selector = Selector::Role { role: "option".into(), name, states: Vec::new() };
        Self { written: format!("the option {:?}", brief(label, 80)), kind: TargetKind::Selector(selector) }
    }

    /// Whether its matching or not could tell something of a field's value, which pages mirror in attributes.
    pub fn could_test_a_value(&self) -> bool {
        let is_fixed = |test: &str| {
            let name = test.split(['=', ']']).next().unwrap_or_default().trim_end_matches(['^', '$', '*', '~', '|']);
            FIXED_ATTRIBUTES.contains(&name.trim().to_lowercase().as_str())
        };
        match &self.kind {
            TargetKind::Selector(Selector::Xpath { .. }) => true,
            TargetKind::Selector(Selector::Css { source }) => !source.split('[').skip(1).all(is_fixed),
            _ => false,
        }
    }

    /// Whether it ends in words that a page shows.
    pub fn is_by_text(&self) -> bool {
        use Selector::{Label, Placeholder, Text};
        matches!(self.kind, TargetKind::Selector(Text { .. } | Label { .. } | Placeholder { .. }))
    }

    pub fn is_ref(&self) -> bool {
        matches!(self.kind, TargetKind::Ref { .. })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.written)
    }
}

fn parse_ref(text: &str) -> Option<TargetKind> {
    let digits = |text: &str| text.parse().ok().filter(|_| !text.starts_with('+'));
    let (frame, number) = text.split_once('e')?;
    let frame = if frame.is_empty() { None } else { Some(digits(frame.strip_prefix('f')?)?) };
    Some(TargetKind::Ref { frame, number: digits(number)? })
}

fn parse_selector(text: &str) -> Result<Selector> {
    if text.trim_start_matches('(').starts_with('/') {
        return Ok(Selector::Xpath { source: text.into() });
    }
    let (prefix, rest) = text.split_once('=').map_or(("", ""), |(prefix, rest)| (prefix.trim(), rest.trim()));
    let words = || {
        let (text, exact) = unquote(rest).map_or((rest.to_owned(), false), |text| (text, true));
        match one_line(&text) {
            text if text.is_empty() => fail!("{prefix}= needs some text after it, as in {prefix}=Save."),
            text => Ok(TextMatch { text, exact }),
        }
    };
    Ok(match prefix.to_lowercase().as_str() {
        "css" => Selector::Css { source: rest.into() },
        "xpath" => Selector::Xpath { source: rest.into() },
        "testid" | "data-testid" => Selector::Testid { source: words()?.text },
        "text" => Selector::Text { words: words()? },
        "label" => Selector::Label { words: words()? },
        "placeholder" => Selector::Placeholder { words: words()? },
        "role" => parse_role(rest)?,
        _ => Selector::Css { source: text.into() },
    })
}

/// The quoted string that `text` begins with, and what follows it.
fn split_quoted(text: &str) -> Option<(String, &str)> {
    let mut chars = text.chars();
    let quote = chars.next().filter(|c| matches!(c, '"' | '\''))?;
    let mut content = String::new();
    loop {
        match chars.next()? {
            '\\' => content.push(chars.next()?),
            c if c == quote => return Some((content, chars.as_str())),
            c => content.push(c),
        }
    }
}

fn unquote(text: &str) -> Option<String> {
    split_quoted(text).filter(|(_, rest)| rest.is_empty()).map(|(content, _)| content)
}

fn parse_role(text: &str) -> Result<Selector> {
    let malformed =
        || Error::failed(format!("role={} is malformed. Write it like role=button[name=\"Save\"].", brief(text, 200)));
    let (role, mut rest) = text.split_at(text.find('[').unwrap_or(text.len()));
    let role = role.trim().to_lowercase();
    if role.is_empty() || !role.chars().all(|c| c.is_ascii_lowercase() || c == '-') {
        return Err(malformed());
    }
    let (mut name, mut states, mut exact) = (None, Vec::new(), false);
    while !rest.is_empty() {
        let inside = rest.strip_prefix('[').ok_or_else(malformed)?;
        let (key, after_key) = inside.split_at(inside.find(['=', ']']).ok_or_else(malformed)?);
        let after_key = after_key.strip_prefix('=').unwrap_or(after_key).trim_start();
        let quoted = split_quoted(after_key);
        let (unquoted, after) =
            quoted.as_ref().map_or(after_key, |(_, after)| after).split_once(']').ok_or_else(malformed)?;
        let value = match (&quoted, unquoted.trim()) {
            // Playwright's flags for letter case, which the ranking of matches makes needless.
            (Some((value, _)), "" | "i" | "s") => value.as_str(),
            (Some(_), _) => return Err(malformed()),
            (None, value) => value,
        };
        match (key.trim().to_lowercase().as_str(), value) {
            ("name", _) => name = Some(one_line(value)),
            ("exact", _) => exact = value != "false",
            ("level", _) => states.push((format!("level={value}"), true)),
            (state, "" | "true" | "false") if STATES.contains(&state) => {
                states.push((state.to_owned(), value != "false"))
            }
            _ => fail!("role= does not take [{}]. It takes name, exact, level, {}.", brief(key, 40), STATES.join(", ")),
        }
        rest = after.trim_start();
    }
    let name = name.map(|text| TextMatch { exact: exact || text.is_empty(), text });
    Ok(Selector::Role { role: if role == "image" { "img".into() } else { role }, name, states })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn kind(text: &str) -> TargetKind {
        Target::from_selector(text).unwrap().kind
    }

    #[test]
    fn refs_are_read_in_every_spelling() {
        for text in ["@f3e12", "f3e12", "[ref=F3E12]", " ref=f3e12 "] {
            assert_eq!(kind(text), TargetKind::Ref { frame: Some(3), number: 12 }, "{text}");
        }
        assert!(Target::from_selector("@button").is_err());
        assert!(Target::from_ref("#save").is_err());
    }

    #[test]
    fn an_equals_sign_in_css_is_no_prefix() {
        assert_eq!(kind("a[href=text]"), TargetKind::Selector(Selector::Css { source: "a[href=text]".into() }));
    }

    #[test]
    fn roles_take_names_and_states() {
        let name = Some(TextMatch { text: "a ] b".into(), exact: false });
        let states = vec![("level=2".into(), true), ("checked".into(), false)];
        let expected = TargetKind::Selector(Selector::Role { role: "heading".into(), name, states });
        assert_eq!(kind("Role=Heading[name='a ] b' i] [level=2][checked=false]"), expected);
        for malformed in ["role=", "role=button[name=\"x\"", "role=button[size=2]", "role=button \"Save\""] {
            assert!(Target::from_selector(malformed).is_err(), "{malformed}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn no_text_makes_the_parser_panic(prefix in "(role=[a-z]*|text=|@|)", rest in r#"[\[\]"'\\= a-f0-9한]{0,16}"#) {
            let _ = Target::from_selector(&format!("{prefix}{rest}"));
        }

        #[test]
        fn a_name_as_the_snapshot_quotes_it_is_read_back(name in r#"[\[\]"'\\=a한]{1,12}"#) {
            let parsed = kind(&format!("role=link[name={}]", serde_json::json!(name)));
            let name = Some(TextMatch { text: name, exact: false });
            prop_assert_eq!(parsed, TargetKind::Selector(Selector::Role { role: "link".into(), name, states: vec![] }));
        }
    }
}
