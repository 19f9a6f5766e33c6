//! The options of `--http`, checked against each other.

use std::{net::SocketAddr, path::PathBuf, sync::Arc};

use url::Url;

use super::{
    flags,
    layers::{Error, Sources},
    oauth,
    token::{AdminToken, FixedToken, add_token, read_tokens},
};

/// Every user would share what these name.
const SHARED_BY_ALL: [&str; 6] =
    ["user-data-dir", "storage-state", "http-credentials", "session-name", "downloads-dir", "connect"];

#[derive(Debug)]
pub struct Settings {
    pub address: SocketAddr,
    pub public_url: Option<Url>,
    pub data_dir: PathBuf,
    pub tokens: Vec<FixedToken>,
    pub allow_unauthenticated: bool,
    pub issue_tokens: bool,
    pub admin_token: Option<AdminToken>,
    pub oauth: Option<Arc<oauth::Settings>>,
    pub limits: flags::Limits,
}

impl Settings {
    pub(super) fn new(flags: flags::Remote, oauth: flags::Login, sources: &Sources) -> Result<Self, Error> {
        if let Some(flag) = SHARED_BY_ALL.into_iter().find(|flag| sources.is_given(flag)) {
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
            oauth: oauth::Settings::new(oauth, flags.public_url.as_ref(), sources)?.map(Arc::new),
            public_url: flags.public_url,
            data_dir: sources.folder("data-dir", &flags.data_dir)?,
            tokens,
            allow_unauthenticated: flags.allow_unauthenticated == Some(true),
            issue_tokens: flags.issue_tokens == Some(true),
            admin_token: flags.admin_token,
            limits: flags.limits,
        };
        settings.check().map_err(|(flag, cause)| sources.error(flag, cause))?;
        Ok(settings)
    }

    fn check(&self) -> Result<(), (&'static str, &'static str)> {
        let is_admin =
            |fixed: &FixedToken| matches!(self.admin_token, Some(AdminToken::Is(admin)) if admin == fixed.token);
        if self.tokens.is_empty() && !self.issue_tokens && self.oauth.is_none() && !self.allow_unauthenticated {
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
