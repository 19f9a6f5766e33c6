//! Clients whose id is the https address of a document that describes them.

use std::sync::Arc;

use hyper::{StatusCode, header};
use tokio::sync::{OnceCell, Semaphore};
use url::Url;

use super::{
    clients::{Client, Description, Kind},
    fetch,
    message::one_line,
};
use crate::egress::{self, Proxy};

const MOST_BYTES: usize = 16 << 10;
const MOST_AT_ONCE: usize = 32;

pub fn is_id(client_id: &str) -> bool {
    client_id.starts_with("https://")
}

pub struct Documents {
    egress: egress::Settings,
    /// A stranger chooses the address, so the request takes the same way out as a browser's.
    way_out: OnceCell<(Arc<Proxy>, reqwest::Client)>,
    turns: Semaphore,
}

impl Documents {
    pub fn new(egress: egress::Settings) -> Self {
        // `--egress-address` is for browsers on other machines. This proxy stays on loopback.
        let egress = egress::Settings { address: None, ..egress };
        Self { egress, way_out: OnceCell::new(), turns: Semaphore::new(MOST_AT_ONCE) }
    }

    /// Where they can't, clients are told to register instead.
    pub fn can_be_anywhere(&self) -> bool {
        self.egress.policy.allowed_domains.is_empty()
    }

    /// The error is for anybody to read.
    pub async fn client(&self, id: &str) -> Result<Client, String> {
        let is_plain = |url: &Url| {
            url.as_str() == id
                && url.path() != "/"
                && (url.username(), url.password(), url.fragment()) == ("", None, None)
        };
        let url = Url::parse(id).ok().filter(is_plain);
        let url = url.ok_or("client_id has to be a URL in its normal form, with a path and no user or fragment")?;
        self.egress.policy.check_url(id, &Default::default()).map_err(|error| error.to_string())?;
        let _turn = self.turns.try_acquire().map_err(|_| format!("{MOST_AT_ONCE} are being fetched; try again"))?;
        // The cause would tell a stranger which names and ports exist behind the server.
        let body = self.download(id).await.map_err(|cause| {
            tracing::info!("a client's document was not fetched: {}", one_line(&cause, 400));
            "It could not be fetched; the server's log says why".to_owned()
        })?;

        let description = Description::parse(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body))?;
        if description.client_id.as_deref() != Some(id) {
            return Err("Its client_id is not its own address".into());
        }
        let other_methods = description.token_endpoint_auth_methods_supported.iter().flatten();
        let mut methods = description.token_endpoint_auth_method.iter().chain(other_methods).peekable();
        if methods.peek().is_some() && !methods.any(|method| method == "none") {
            return Err("Its token_endpoint_auth_method has to be none".into());
        }
        description.into_client(id.into(), Kind::Published { host: url.authority().into() }, None)
    }

    async fn download(&self, url: &str) -> Result<Vec<u8>, String> {
        let (proxy, http) = self.way_out.get_or_try_init(|| self.open_way()).await?;
        let response = fetch::send(http.get(url).header(header::ACCEPT, "application/json"), MOST_BYTES).await;
        match response {
            Ok(response) if response.status() == StatusCode::OK => Ok(response.into_body()),
            Ok(response) => Err(format!("{url} answered {}", response.status())),
            Err(error) => Err(proxy.failure(url).map_or_else(|| error.to_string(), |failure| failure.to_string())),
        }
    }

    async fn open_way(&self) -> Result<(Arc<Proxy>, reqwest::Client), String> {
        let proxy = self.egress.start_proxy().await.map_err(|error| error.to_string())?;
        let http = reqwest::Proxy::all(proxy.url().as_str()).and_then(|proxy| fetch::client().proxy(proxy).build());
        Ok((proxy, http.map_err(|error| fetch::causes(&error))?))
    }
}
