//! Passwords and values from the vault, and taking them out of any text.
//!
//! Only a whole value is matched. Matching a part would let an agent find the rest, one character at a time.

use std::{
    borrow::Cow,
    collections::VecDeque,
    sync::{Arc, Mutex, RwLock},
};

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine as _};

use crate::text::one_line;

pub const REDACTED: &str = "[redacted]";
/// A shorter value counts only where it stands alone, or it would be found inside most words.
const SHORTEST_INSIDE_A_WORD: usize = 4;
const ENTITIES: [(char, &str); 5] = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&apos;")];
const MOST_PASSWORDS: usize = 200;
const LONGEST_PASSWORD: usize = 1000;
/// Of a password that is typed key by key, a start shorter than this is not kept as one of its own.
const SHORTEST_START: usize = 4;

/// Those of one user. They are kept for the life of the server, since a site can show one at any later time.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Vec<Secret>>>);

/// The ways to write each character.
#[derive(PartialEq)]
struct Secret(Vec<Spellings>);

#[derive(PartialEq)]
struct Spellings {
    plain: char,
    /// In URLs, JSON, HTML and Markdown. Their letter case doesn't matter.
    escapes: Vec<String>,
}

impl Secrets {
    pub fn add(&self, value: &str) {
        let forms = [value.to_owned(), one_line(value), value.to_lowercase(), value.to_uppercase()];
        let mut secrets = self.0.write().unwrap();
        for form in forms.into_iter().chain([BASE64_STANDARD_NO_PAD.encode(value)]) {
            let secret = Secret(form.chars().map(Spellings::of).collect());
            if !form.trim().is_empty() && !secrets.contains(&secret) {
                secrets.push(secret);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.read().unwrap().is_empty()
    }

    /// Each form of a value counts.
    pub fn count(&self) -> usize {
        self.0.read().unwrap().len()
    }

    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let secrets = self.0.read().unwrap();
        if secrets.is_empty() {
            return text.into();
        }
        let (mut clean, mut copied, mut hidden_until) = (String::new(), 0, 0);
        for (at, _) in text.char_indices() {
            if at >= hidden_until && text[at..].starts_with(REDACTED) {
                clean += &text[copied..at + REDACTED.len()];
                (copied, hidden_until) = (at + REDACTED.len(), at + REDACTED.len());
            }
            let Some(end) = secrets.iter().filter_map(|secret| secret.end_in(text, at)).max() else { continue };
            // Values that overlap go as one.
            if at >= hidden_until {
                clean.extend([&text[copied..at], REDACTED]);
            }
            hidden_until = hidden_until.max(end);
            copied = hidden_until;
        }
        if copied == 0 { text.into() } else { (clean + &text[copied..]).into() }
    }

    pub fn redact_in_place(&self, text: &mut String) {
        if let Cow::Owned(clean) = self.redact(text) {
            *text = clean;
        }
    }
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(REDACTED)
    }
}

impl Secret {
    /// Where it ends, if it begins at `start`.
    fn end_in(&self, text: &str, start: usize) -> Option<usize> {
        let mut ends: Vec<_> = self.0[0].ends(text, start).collect();
        for spellings in &self.0[1..] {
            if ends.is_empty() {
                return None;
            }
            ends = ends.iter().flat_map(|&at| spellings.ends(text, at)).collect();
            ends.sort_unstable();
            ends.dedup();
        }
        let end = ends.into_iter().max()?;
        let in_word = text[..start].ends_with(char::is_alphanumeric) || text[end..].starts_with(char::is_alphanumeric);
        (self.0.len() >= SHORTEST_INSIDE_A_WORD || !in_word).then_some(end)
    }
}

impl Spellings {
    fn of(plain: char) -> Self {
        let percent: String = plain.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect();
        let code = u32::from(plain);
        let mut escapes = vec![
            // A URL inside a URL.
            percent.replace('%', "%25"),
            percent,
            plain.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
            format!("&#{code};"),
            format!("&#{code:03};"),
            format!("&#x{code:x};"),
        ];
        escapes.extend(ENTITIES.iter().filter(|(c, _)| *c == plain).map(|(_, entity)| (*entity).to_owned()));
        match plain {
            ' ' => escapes.push("+".into()),
            // JSON, and JSON inside JSON.
            '"' | '\\' | '/' | '\'' => escapes.extend([format!("\\{plain}"), format!("\\\\\\{plain}")]),
            // Markdown.
            _ if plain.is_ascii_punctuation() => escapes.push(format!("\\{plain}")),
            _ => {}
        }
        Self { plain, escapes }
    }

    fn ends(&self, text: &str, at: usize) -> impl Iterator<Item = usize> {
        let rest = &text.as_bytes()[at..];
        let escapes = if matches!(rest.first(), Some(b'%' | b'\\' | b'&' | b'+')) { &self.escapes[..] } else { &[] };
        let is_next = move |escape: &&String| {
            rest.get(..escape.len()).is_some_and(|next| next.eq_ignore_ascii_case(escape.as_bytes()))
        };
        let plain = text[at..].starts_with(self.plain).then(|| self.plain.len_utf8());
        plain.into_iter().chain(escapes.iter().filter(is_next).map(String::len)).map(move |length| at + length)
    }
}

/// The latest passwords that a session has met, which no recording may hold.
#[derive(Clone, Default)]
pub struct Passwords(Arc<Mutex<VecDeque<String>>>);

impl Passwords {
    pub fn note(&self, password: &str) {
        if password.trim().is_empty() || password.len() > LONGEST_PASSWORD {
            return;
        }
        let mut known = self.0.lock().unwrap();
        known.retain(|old| old != password && !(old.len() < SHORTEST_START && password.starts_with(old.as_str())));
        known.push_front(password.to_owned());
        known.truncate(MOST_PASSWORDS);
    }

    pub(super) fn has(&self, password: &str) -> bool {
        self.0.lock().unwrap().iter().any(|known| known == password)
    }

    pub fn as_secrets(&self) -> Secrets {
        let secrets = Secrets::default();
        self.0.lock().unwrap().iter().for_each(|password| secrets.add(password));
        secrets
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn redact(values: &[&str], text: &str) -> String {
        let secrets = Secrets::default();
        values.iter().for_each(|value| secrets.add(value));
        secrets.redact(text).into_owned()
    }

    #[test]
    fn a_value_goes_however_it_is_written() {
        let written = [
            "p\"w &한1",
            "P\"W &한1",
            "p%22w+%26%ED%95%9C1",
            "p%2522w%2520%2526%25ed%2595%259c1",
            r#"p\"w \u0026\uD55C1"#,
            "p&quot;w &amp;&#54620;1",
            "cCJ3ICbtlZwx",
        ];
        for text in written {
            assert_eq!(redact(&["p\"w &한1"], &format!("a={text}&b")), "a=[redacted]&b", "{text}");
        }
        assert_eq!(redact(&["_a*b`c|<d"], r"| \_a\*b\`c\|\<d |"), "| [redacted] |");
    }

    #[test]
    fn parts_stay_and_overlaps_go() {
        assert_eq!(redact(&["hunter2"], "hunter… hunter"), "hunter… hunter");
        assert_eq!(redact(&["alice", "alice-in-1865", "1865!"], "<alice-in-1865!>"), "<[redacted]>");
        assert_eq!(redact(&["al"], "al, also Val"), "[redacted], also Val");
        assert_eq!(redact(&["dact"], "[redacted] dact"), "[redacted] [redacted]");
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn no_value_survives(value in r#"[xy%&+\\"한2 ]{3,8}z"#, before in r"[xyz%&\\한]{0,6}", after in r"[xyz%&\\한]{0,6}") {
            let form: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
            let json = serde_json::json!(value).to_string();
            for written in [&value, &form, &json[1..json.len() - 1].to_owned()] {
                let clean = redact(&[&value], &format!("{before}{written}{after}"));
                prop_assert!(clean.contains(REDACTED) && !clean.contains(written), "{clean}");
            }
        }
    }
}
