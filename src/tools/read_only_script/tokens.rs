//! Splits JavaScript into tokens, as far as that can be done without parsing it.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    /// A number, a string or a regular expression.
    Literal,
    /// An operator or a bracket. A template begins with `` ` ``, and has its expressions between `${` and `}`.
    Sign(&'a str),
}

/// The longer before those that they begin with. Others are read a character at a time, so `+=` is `+` and `=`.
const LONG_SIGNS: [&str; 11] = ["===", "!==", "...", "<<=", ">>=", "==", "!=", "<=", ">=", "=>", "?."];
const BEFORE_REGEX: [&str; 6] = ["return", "typeof", "case", "else", "in", "of"];

/// `None` where a literal or a comment has no end, or a `/` could be read in two ways.
pub fn tokens(mut rest: &str) -> Option<Vec<Token<'_>>> {
    // For each open brace, whether it is a template's.
    let (mut all, mut braces) = (Vec::new(), Vec::new());
    loop {
        rest = rest.trim_start();
        let Some(first) = rest.chars().next() else { return Some(all) };
        let is_word = |letter: char| letter.is_alphanumeric() || "_$".contains(letter);
        let (token, after) = match first {
            '/' if rest.starts_with("//") => (None, rest.split_once(['\n', '\r']).map_or("", |(_, after)| after)),
            '/' if rest.starts_with("/*") => (None, rest[2..].split_once("*/")?.1),
            '/' if starts_regex(all.last())? => {
                (Some(Token::Literal), after_regex(&rest[1..])?.trim_start_matches(is_word))
            }
            '"' | '\'' => (Some(Token::Literal), after_any(&rest[1..], &[&rest[..1]])?.1),
            '`' | '}' if first == '`' || braces.pop()? => {
                all.push(Token::Sign(&rest[..1]));
                let (end, after) = after_any(&rest[1..], &["`", "${"])?;
                braces.extend((end == "${").then_some(true));
                (Some(if end == "${" { Token::Sign(end) } else { Token::Literal }), after)
            }
            '0'..='9' => (Some(Token::Literal), rest.trim_start_matches(|next| is_word(next) || next == '.')),
            _ if is_word(first) => {
                let (word, after) = rest.split_at(rest.find(|next| !is_word(next)).unwrap_or(rest.len()));
                (Some(Token::Word(word)), after)
            }
            _ => {
                braces.extend((first == '{').then_some(false));
                let long = LONG_SIGNS.iter().chain(&["++", "--"]).find(|sign| rest.starts_with(**sign));
                let (sign, after) = rest.split_at(long.map_or(first.len_utf8(), |sign| sign.len()));
                (Some(Token::Sign(sign)), after)
            }
        };
        all.extend(token);
        rest = after;
    }
}

fn starts_regex(previous: Option<&Token>) -> Option<bool> {
    match previous {
        Some(Token::Sign("}" | "++" | "--")) => None,
        Some(Token::Sign(")" | "]") | Token::Literal) => Some(false),
        Some(Token::Word(word)) => Some(BEFORE_REGEX.contains(word)),
        _ => Some(true),
    }
}

fn after_regex(mut rest: &str) -> Option<&str> {
    loop {
        match after_any(rest, &["/", "["])? {
            ("/", after) => return Some(after),
            (_, class) => rest = after_any(class, &["]"])?.1,
        }
    }
}

/// The first of `ends` that no backslash escapes, and what follows it.
fn after_any<'a>(text: &'a str, ends: &[&str]) -> Option<(&'a str, &'a str)> {
    let mut letters = text.chars();
    loop {
        let rest = letters.as_str();
        if let Some(end) = ends.iter().find(|end| rest.starts_with(**end)) {
            return Some(rest.split_at(end.len()));
        }
        if letters.next()? == '\\' {
            letters.next()?;
        }
    }
}
