//! The options of `--http`, checked against each other.

use std::{
    fmt,
    net::SocketAddr,
    path::{Path, PathBuf},
    str::FromStr,
    sync::Arc,
    time::Duration,
};

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use url::Url;

use super::{Error, file::Members, flags, folder, layers::Sources, oauth};
use crate::{FileError, json_file::JsonFile, storage_state::EncryptionKey};

/// Every user would share what these name.
const SHARED_BY_ALL: [&str; 5] = ["user-data-dir", "storage-state", "session-name", "downloads-dir", "connect"];
const TOKEN_LENGTHS: std::ops::RangeInclusive<usize> = 16..=1024;
const LONGEST_NAME: usize = 64;
const MAX_TOKENS_MEGABYTES: u64 = 1;

#[derive(Debug)]
pub struct Settings {
    pub address: SocketAddr,
    pub public_url: Option<Url>,
    pub data_dir: PathBuf,
    pub tokens: Vec<FixedToken>,
    pub allow_unauthenticated: bool,
    pub issue_tokens: bool,
    pub admin_token: Option<AdminToken>,
    pub vault_key: Option<EncryptionKey>,
    pub login: Option<Arc<oauth::Settings>>,
    pub idle_timeout: Duration,
    pub max_connections: usize,
    pub max_sessions: usize,
    pub max_sessions_per_user: usize,
    pub max_user_disk: u64,
}

impl Settings {
    pub(super) fn new(flags: flags::Remote, login: flags::Login, sources: &Sources) -> Result<Self, Error> {
        if let Some(flag) = SHARED_BY_ALL.into_iter().find(|flag| sources.layer(flag).is_some()) {
            let cause = "it can't be used with --http, since all users would share it; each has a folder in --data-dir";
            return Err(sources.error(flag, cause));
        }
        if flags.data_dir.0.starts_with("~") && sources.home.is_none() {
            return Err(sources.error("data-dir", "HOME is not set; give a folder"));
        }
        let mut tokens = Vec::new();
        for token in flags.tokens.into_iter().flat_map(|list| list.0) {
            add_token(&mut tokens, token).map_err(|cause| sources.error("tokens", cause))?;
        }
        if let Some(path) = &flags.tokens_file {
            read_tokens(&sources.path("tokens-file", path), &mut tokens)?;
        }
        let settings = Self {
            address: SocketAddr::new(flags.host, flags.port),
            login: oauth::Settings::new(login, flags.public_url.as_ref(), sources)?.map(Arc::new),
            public_url: flags.public_url,
            data_dir: folder("data-dir", Some(&flags.data_dir), sources)?.unwrap_or_default(),
            tokens,
            allow_unauthenticated: flags.allow_unauthenticated == Some(true),
            issue_tokens: flags.issue_tokens == Some(true),
            admin_token: flags.admin_token,
            vault_key: flags.vault_key,
            idle_timeout: flags.idle_timeout,
            max_connections: flags.max_connections,
            max_sessions: flags.max_sessions,
            max_sessions_per_user: flags.max_sessions_per_user,
            max_user_disk: flags.max_user_disk,
        };
        settings.check().map_err(|(flag, cause)| sources.error(flag, cause))?;
        Ok(settings)
    }

    fn check(&self) -> Result<(), (&'static str, &'static str)> {
        let is_admin =
            |fixed: &FixedToken| matches!(self.admin_token, Some(AdminToken::Is(admin)) if admin == fixed.token);
        if self.tokens.is_empty() && !self.issue_tokens && self.login.is_none() && !self.allow_unauthenticated {
            let cause = "nobody could authenticate; give BROWSER_MCP_TOKENS, --tokens-file, --issue-tokens, \
                         --kakao-client-id or --oidc-issuer, or --allow-unauthenticated on loopback";
            Err(("http", cause))
        } else if self.allow_unauthenticated && !self.is_local() {
            Err(("allow-unauthenticated", "it needs a loopback --host and no --public-url"))
        } else if self.issue_tokens && self.admin_token.is_none() && !self.is_local() {
            let cause = "anybody who reaches this server could issue tokens; give --admin-token, or \
                         `--admin-token none` if that is meant";
            Err(("issue-tokens", cause))
        } else if self.tokens.iter().any(is_admin) {
            Err(("admin-token", "it is also a user's token; give it a value of its own"))
        } else {
            Ok(())
        }
    }

    /// Only programs on this machine are meant to reach the server.
    pub fn is_local(&self) -> bool {
        self.address.ip().is_loopback() && self.public_url.is_none()
    }
}

fn read_tokens(path: &Path, tokens: &mut Vec<FixedToken>) -> Result<(), FileError> {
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

fn add_token(tokens: &mut Vec<FixedToken>, new: FixedToken) -> Result<(), String> {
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

impl FromStr for Token {
    /// Never repeats the text.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if !TOKEN_LENGTHS.contains(&text.len()) || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            let (least, most) = TOKEN_LENGTHS.into_inner();
            return Err(format!(
                "a token has {least} to {most} ASCII characters and no space; `openssl rand -hex 24` makes one"
            ));
        }
        Ok(Self::of(text))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct FixedToken {
    pub token: Token,
    pub user: UserName,
}

impl FixedToken {
    fn new(token: &str, user: &str) -> Result<Self, String> {
        // The wrong way round, the secret would go into logs and a folder's name, and the name would let anybody in.
        let sign = if is_like_email(token.trim()) {
            "a token looks like an e-mail address"
        } else if user.trim().len() >= 32 && user.trim().bytes().all(|byte| byte.is_ascii_hexdigit()) {
            "a user name looks like a token"
        } else {
            return Ok(Self { token: token.parse()?, user: user.parse()? });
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
        if text.trim().eq_ignore_ascii_case("none") { Ok(Self::Waived) } else { text.parse().map(Self::Is) }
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

    /// Some file systems would give the two one folder.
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
