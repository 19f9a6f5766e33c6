//! The tokens that the options give, and the names of their users.

use std::{fmt, path::Path, str::FromStr};

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::file::Members;
use crate::json_file::{FileError, JsonFile};

const TOKEN_LENGTHS: std::ops::RangeInclusive<usize> = 16..=1024;
const LONGEST_NAME: usize = 64;
const MAX_TOKENS_MEGABYTES: u64 = 1;

pub(super) fn read_tokens(path: &Path, tokens: &mut Vec<FixedToken>) -> Result<(), FileError> {
    let file = JsonFile::read(path, MAX_TOKENS_MEGABYTES)?;
    // serde's message would repeat a bare token.
    let start = file.text.trim_start();
    if !start.is_empty() && !start.starts_with(['{', '/']) {
        return Err(file.error_at(start, r#"expected an object such as {"token": "user"}"#));
    }
    for (token, user) in file.parse::<Members>()?.0 {
        let text = |json: &str| serde_json::from_str::<String>(json).map_err(|_| "a user is a string".to_owned());
        let fixed = text(token.get()).and_then(|token| FixedToken::new(&token, &text(user.get())?));
        fixed.and_then(|fixed| add_token(tokens, fixed)).map_err(|cause| file.error_at(token.get(), cause))?;
    }
    Ok(())
}

pub(super) fn add_token(tokens: &mut Vec<FixedToken>, new: FixedToken) -> Result<(), String> {
    for old in tokens.iter().filter(|old| old.user != new.user) {
        if old.token == new.token {
            return Err(format!("{} and {} have the same token", old.user, new.user));
        }
        if old.user.is_like(new.user.as_str()) {
            return Err(format!("the names {} and {} differ only in case", old.user, new.user));
        }
    }
    tokens.push(new);
    Ok(())
}

/// A token's digest, which is compared in constant time.
#[derive(Clone, Copy)]
pub struct Token(pub [u8; 32]);

impl Token {
    pub fn of(text: &str) -> Self {
        Self(Sha256::digest(text).into())
    }

    /// `noun` is what an error calls the text, which it never repeats.
    pub fn parse(text: &str, noun: &str) -> Result<Self, String> {
        let (text, (least, most)) = (text.trim(), TOKEN_LENGTHS.into_inner());
        if !TOKEN_LENGTHS.contains(&text.len()) || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(format!(
                "a {noun} has {least} to {most} ASCII characters and no space; `openssl rand -hex 24` makes one"
            ));
        }
        Ok(Self::of(text))
    }
}

impl PartialEq for Token {
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Token(…)")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct FixedToken {
    pub token: Token,
    pub user: UserName,
}

impl FixedToken {
    fn new(token: &str, user: &str) -> Result<Self, String> {
        // If the two were swapped, the secret would go into logs and a folder's name, and the name would let anybody in.
        let sign = if is_like_email(token.trim()) {
            "a token looks like an e-mail address"
        } else if user.trim().len() >= 32 && user.trim().bytes().all(|byte| byte.is_ascii_hexdigit()) {
            "a user name looks like a token"
        } else {
            return Ok(Self { token: Token::parse(token, "token")?, user: user.parse()? });
        };
        Err(format!("{sign}; the token comes first, and then its user"))
    }
}

fn is_like_email(text: &str) -> bool {
    let ending = text.split_once('@').and_then(|(_, domain)| domain.rsplit_once('.'));
    ending.is_some_and(|(_, ending)| ending.len() >= 2 && ending.bytes().all(|byte| byte.is_ascii_alphabetic()))
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-+@".contains(&byte))
}

impl FromStr for FixedToken {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (token, user) = text.rsplit_once(':').ok_or("write each as token:user")?;
        Self::new(token, user)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum AdminToken {
    Is(Token),
    /// `--admin-token none`.
    Waived,
}

impl FromStr for AdminToken {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().eq_ignore_ascii_case("none") {
            Ok(Self::Waived)
        } else {
            Token::parse(text, "token").map(Self::Is)
        }
    }
}

/// The name of a token's user, which is also the name of their folder.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct UserName(String);

impl UserName {
    /// Whoever comes without a token, under `--allow-unauthenticated`.
    pub fn local() -> Self {
        Self("local".into())
    }

    /// One of the reserved names, which the server makes from a provider's id.
    pub fn of_account(name: String) -> Self {
        Self(name)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// On a file system that ignores case, two such names would share a folder.
    pub fn is_like(&self, other: &str) -> bool {
        self.0.eq_ignore_ascii_case(other)
    }
}

impl FromStr for UserName {
    /// Never repeats the text, which may be a token in the wrong place.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim();
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-@".contains(&byte);
        if !(1..=LONGEST_NAME).contains(&name.len()) || name.starts_with('.') || !name.bytes().all(is_allowed) {
            return Err(format!(
                "a user name is 1 to {LONGEST_NAME} of A-Z a-z 0-9 . _ - @, and does not start with a dot"
            ));
        }
        let is_account = |prefix: &str, radix| {
            name.to_lowercase().strip_prefix(prefix).is_some_and(|id| id.chars().all(|digit| digit.is_digit(radix)))
        };
        if is_account("kakao-", 10) || is_account("oidc-", 16) {
            return Err("names like kakao-123 and oidc-1a2b are reserved".into());
        }
        Ok(Self(name.to_owned()))
    }
}

impl TryFrom<String> for UserName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for UserName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}
