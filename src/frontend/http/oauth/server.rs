//! The state that the OAuth routes share.

use std::{error::Error, net::IpAddr, num::NonZeroU32, path::PathBuf, sync::Arc, time::Duration};

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

use super::{account::Provider, client_documents::ClientDocuments, fetch, pending::PendingLogins, store::Store};
use crate::{
    config::oauth::{Allowed, Settings},
    egress,
    frontend::http::{access::AccessControl, request::Endpoint},
    web::{HttpError, Request},
};

pub const SCOPE: &str = "browser";
pub const MAX_BODY_BYTES: usize = 16 << 10;
pub const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";
/// For each address. A login step or a registration takes memory or disk, or makes us call another server.
const STEPS_A_MINUTE: NonZeroU32 = NonZeroU32::new(120).unwrap();

pub struct OAuthServer {
    pub(super) access: Arc<AccessControl>,
    pub(super) settings: Arc<Settings>,
    pub(super) users_folder: PathBuf,
    pub store: Store,
    pub(super) pending: PendingLogins,
    pub(super) documents: ClientDocuments,
    /// For the providers. The operator chose those, so the network policy does not apply.
    pub(super) http: reqwest::Client,
    steps: DefaultKeyedRateLimiter<IpAddr>,
}

impl OAuthServer {
    pub fn new(
        settings: Arc<Settings>,
        data_dir: PathBuf,
        egress: egress::Settings,
        access: Arc<AccessControl>,
    ) -> Result<Self, Box<dyn Error>> {
        let oauth = Self {
            store: Store::open(&data_dir.join("auth").join("oauth.sqlite"), settings.clone())?,
            users_folder: data_dir.join("users"),
            pending: PendingLogins::default(),
            documents: ClientDocuments::new(egress),
            http: fetch::client().build().map_err(|error| format!("cannot set up login: {}", fetch::causes(&error)))?,
            steps: RateLimiter::keyed(Quota::per_minute(STEPS_A_MINUTE)),
            settings,
            access,
        };
        let kakao = oauth.settings.kakao.as_ref().map(|_| Provider::Kakao);
        for provider in kakao.into_iter().chain(oauth.settings.oidc.as_ref().map(|_| Provider::Oidc)) {
            tracing::info!("{provider} login is on; its redirect URI is {}", oauth.callback_url(provider));
        }
        if oauth.settings.allowed.is_empty() {
            tracing::warn!("nobody can log in until --allowed-users names them; a refused login logs its id");
        } else if oauth.settings.allowed.contains(&Allowed::Everybody) {
            tracing::warn!("--allowed-users * gives a browser to anybody who has an account with the provider");
        }
        Ok(oauth)
    }

    pub(super) fn callback_url(&self, provider: Provider) -> String {
        format!("{}/oauth/{}/callback", self.settings.issuer, provider.to_string().to_lowercase())
    }

    /// The `WWW-Authenticate` of a 401, which tells a client where to find the OAuth metadata.
    pub fn challenge(&self, endpoint: Endpoint, had_token: bool) -> String {
        let error = if had_token { r#"error="invalid_token", "# } else { "" };
        let metadata = format!("{}{RESOURCE_METADATA}{}", self.settings.issuer, endpoint.path());
        format!(r#"Bearer {error}resource_metadata="{metadata}", scope="{SCOPE}""#)
    }

    pub(super) fn limit_step(&self, request: &Request) -> Result<(), HttpError> {
        let message = || format!("Too many login requests: the limit is {STEPS_A_MINUTE} a minute");
        self.steps.check_key(&request.sender()).map_err(|_| HttpError::too_many(message(), Duration::ZERO))
    }

    pub fn sweep(&self) {
        self.steps.retain_recent();
        self.pending.remove_expired();
    }
}
