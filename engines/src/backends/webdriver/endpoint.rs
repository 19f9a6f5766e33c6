//! HTTP commands to an endpoint. A refusal becomes [`Error::Protocol`] with the message `code: text`, as with BiDi.

use std::sync::{Arc, Mutex};

use fantoccini::{Client, error::CmdError, wd::WebDriverCompatibleCommand};
use http::Method;
use hyper_rustls::{ConfigBuilderExt, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::Value;
use tokio_rustls::rustls::{ClientConfig, RootCertStore, crypto::ring};
use url::Url;

use crate::{Deadline, Error, Result, core::lock};

/// Java's messages go on with the build and the system.
const LONGEST_MESSAGE: usize = 400;

pub struct Endpoint {
    /// Ends with a slash, and may hold a password.
    pub url: Url,
    connector: HttpsConnector<HttpConnector>,
    /// A client sends one command at a time, and one that a stuck page never answers must not hold up the rest.
    idle: Mutex<Vec<Client>>,
}

#[derive(Debug)]
struct Command {
    method: Method,
    path: String,
    body: Option<String>,
}

impl WebDriverCompatibleCommand for Command {
    fn endpoint(&self, base: &Url, _: Option<&str>) -> Result<Url, url::ParseError> {
        base.join(&self.path)
    }

    fn method_and_body(&self, _: &Url) -> (Method, Option<String>) {
        (self.method.clone(), self.body.clone())
    }
}

impl Endpoint {
    pub fn new(url: &Url) -> Result<Arc<Self>> {
        let mut url = url.clone();
        url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let connector = HttpsConnectorBuilder::new().with_tls_config(tls_for(&url)?);
        let connector = connector.https_or_http().enable_http1().wrap_connector(tcp);
        Ok(Arc::new(Self { url, connector, idle: Mutex::default() }))
    }

    /// `body` goes only with a POST. An endpoint that can't be reached gives [`Error::Disconnected`].
    pub async fn send(&self, method: Method, path: &str, body: Value, deadline: Deadline) -> Result<Value> {
        // What follows a session's id.
        let name = format!("WebDriver's {}", path.splitn(3, '/').nth(2).unwrap_or("session"));
        let command = Command { body: (method == Method::POST).then(|| body.to_string()), method, path: path.into() };
        let exchange = async {
            let client = self.client().await?;
            let answer = client.issue_cmd(command).await;
            lock(&self.idle).push(client);
            answer.map_err(|error| self.explain(&name, error))
        };
        deadline.run(&name, exchange).await
    }

    async fn client(&self) -> Result<Client> {
        if let Some(client) = lock(&self.idle).pop() {
            return Ok(client);
        }
        // Each command names its own session, and no client may end one by being dropped.
        let client = Client::with_existing_session(self.url.as_str(), "none", self.connector.clone()).await;
        let client = client.map_err(|error| Error::Io(error.to_string()))?;
        client.persist().await.map_err(|error| Error::Io(error.to_string()))?;
        Ok(client)
    }

    fn explain(&self, name: &str, error: CmdError) -> Error {
        let place = without_login(&self.url);
        let unreachable = |cause: String| Error::Disconnected(format!("{place} can't be reached ({cause})"));
        let message = match error {
            CmdError::Standard(refusal) => format!("{}: {}", refusal.error(), summarize(&refusal.message)),
            CmdError::Failed(cause) => return unreachable(root_cause(&cause)),
            CmdError::FailedC(cause) => return unreachable(root_cause(&cause)),
            CmdError::Lost(_) => return unreachable(error.to_string()),
            CmdError::NotJson(text) => format!("{place} gave no WebDriver answer, but {:?}", summarize(&text)),
            CmdError::NotW3C(value) => {
                format!("{place} gave no WebDriver answer, but {}", summarize(&value.to_string()))
            }
            _ => format!("{place} gave an answer that can't be read"),
        };
        Error::protocol(name, message)
    }
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

fn summarize(message: &str) -> String {
    let is_about_the_machine = |line: &&str| ["Host info", "Build info"].iter().any(|start| line.starts_with(start));
    let lines = message.lines().map(str::trim).take_while(|line| !is_about_the_machine(line));
    lines.collect::<Vec<_>>().join(" ").trim().chars().take(LONGEST_MESSAGE).collect()
}

/// The system's roots take time to load and may be missing, so a plain address gets none.
pub fn tls_for(url: &Url) -> Result<ClientConfig> {
    let failed = |error| Error::Io(format!("cannot set up TLS for {}: {error}", without_login(url)));
    #[expect(deprecated, reason = "ring is the one provider that this project builds")]
    let builder = ClientConfig::builder_with_provider(Arc::new(ring::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().map_err(failed)?;
    let builder = match url.scheme() {
        "https" | "wss" => builder.try_with_platform_verifier().map_err(failed)?,
        _ => builder.with_root_certificates(RootCertStore::empty()),
    };
    Ok(builder.with_no_client_auth())
}

/// How messages name an endpoint. Services put keys in the login and in the path.
pub fn without_login(url: &Url) -> String {
    url.origin().ascii_serialization()
}
