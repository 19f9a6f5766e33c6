//! Client metadata, and fetching it for a client whose id is the https URL of its metadata document.

use std::sync::Arc;

use hyper::{StatusCode, header};
use serde::Deserialize;
use tokio::sync::{OnceCell, Semaphore};
use url::Url;

use super::{fetch, message::one_line};
use crate::{
    config::{
        oauth_client::{Client, ClientKind, Redirect},
        token::Token,
    },
    egress::{self, Proxy},
};

pub const GRANT_TYPES: [&str; 2] = ["authorization_code", "refresh_token"];
const MAX_REDIRECTS: usize = 20;
const LONGEST_NAME: usize = 80;
const MAX_BYTES: usize = 16 << 10;
const MAX_AT_ONCE: usize = 32;

/// What a client says of itself, in a registration or a document.
#[derive(Deserialize)]
pub struct ClientMetadata {
    pub client_id: Option<String>,
    client_name: Option<String>,
    redirect_uris: Option<Vec<String>>,
    grant_types: Option<Vec<String>>,
    pub token_endpoint_auth_method: Option<String>,
    pub token_endpoint_auth_methods_supported: Option<Vec<String>>,
}

impl ClientMetadata {
    pub fn parse(json: &[u8]) -> Result<Self, String> {
        let description: Self =
            serde_json::from_slice(json).map_err(|error| format!("It is not client metadata in JSON: {error}"))?;
        if description.grant_types.as_ref().is_some_and(|types| !types.iter().any(|name| name == GRANT_TYPES[0])) {
            return Err("grant_types has to include authorization_code".into());
        }
        Ok(description)
    }

    /// Fails only over `redirect_uris`.
    pub fn into_client(self, id: String, kind: ClientKind, secret: Option<Token>) -> Result<Client, String> {
        let redirects = self.redirect_uris.filter(|all| (1..=MAX_REDIRECTS).contains(&all.len()));
        let redirects = redirects.ok_or_else(|| format!("Give 1 to {MAX_REDIRECTS} redirect_uris"))?;
        let redirects = redirects.iter().map(|text| Redirect::exact(text)).collect::<Result<_, _>>();
        let name = self.client_name.map(|name| one_line(&name, LONGEST_NAME)).filter(|name| !name.is_empty());
        Ok(Client { id, kind, name, secret, redirects: redirects.map_err(|cause| format!("redirect_uris: {cause}"))? })
    }
}

pub fn is_id(client_id: &str) -> bool {
    client_id.starts_with("https://")
}

pub struct ClientDocuments {
    egress: egress::Settings,
    /// Anybody can choose the URL, so the request goes through the egress proxy, like a browser's.
    proxied: OnceCell<(Arc<Proxy>, reqwest::Client)>,
    fetches: Semaphore,
}

impl ClientDocuments {
    pub fn new(egress: egress::Settings) -> Self {
        // `--egress-address` is for browsers on other machines. This proxy stays on loopback.
        let egress = egress::Settings { address: None, ..egress };
        Self { egress, proxied: OnceCell::new(), fetches: Semaphore::new(MAX_AT_ONCE) }
    }

    /// If not, clients are told to register instead.
    pub fn can_fetch_from_any_host(&self) -> bool {
        self.egress.policy.allowed_domains.is_empty()
    }

    /// The error is safe to show to anybody.
    pub async fn client(&self, id: &str) -> Result<Client, String> {
        let is_plain = |url: &Url| {
            url.as_str() == id
                && url.path() != "/"
                && (url.username(), url.password(), url.fragment()) == ("", None, None)
        };
        let url = Url::parse(id).ok().filter(is_plain);
        let url = url.ok_or("client_id has to be a URL in its normal form, with a path and no user or fragment")?;
        self.egress.policy.check_url(id, &Default::default()).map_err(|error| error.to_string())?;
        let _permit = self.fetches.try_acquire().map_err(|_| format!("{MAX_AT_ONCE} are being fetched; try again"))?;
        // The cause would tell anybody which names and ports exist behind the server.
        let body = self.download(id).await.map_err(|cause| {
            tracing::info!("a client's document was not fetched: {}", one_line(&cause, 400));
            "It could not be fetched; the server's log says why".to_owned()
        })?;

        let description = ClientMetadata::parse(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body))?;
        if description.client_id.as_deref() != Some(id) {
            return Err("Its client_id is not its own address".into());
        }
        let other_methods = description.token_endpoint_auth_methods_supported.iter().flatten();
        let mut methods = description.token_endpoint_auth_method.iter().chain(other_methods).peekable();
        if methods.peek().is_some() && !methods.any(|method| method == "none") {
            return Err("Its token_endpoint_auth_method has to be none".into());
        }
        description.into_client(id.into(), ClientKind::Published { host: url.authority().into() }, None)
    }

    async fn download(&self, url: &str) -> Result<Vec<u8>, String> {
        let (proxy, http) = self.proxied.get_or_try_init(|| self.start_proxy()).await?;
        let response = fetch::send(http.get(url).header(header::ACCEPT, "application/json"), MAX_BYTES).await;
        match response {
            Ok(response) if response.status() == StatusCode::OK => Ok(response.into_body()),
            Ok(response) => Err(format!("{url} answered {}", response.status())),
            Err(error) => Err(proxy.failure(url).map_or_else(|| error.to_string(), |failure| failure.to_string())),
        }
    }

    async fn start_proxy(&self) -> Result<(Arc<Proxy>, reqwest::Client), String> {
        let proxy = self.egress.start_proxy().await.map_err(|error| error.to_string())?;
        let http = reqwest::Proxy::all(proxy.url().as_str()).and_then(|proxy| fetch::client().proxy(proxy).build());
        Ok((proxy, http.map_err(|error| fetch::causes(&error))?))
    }
}
