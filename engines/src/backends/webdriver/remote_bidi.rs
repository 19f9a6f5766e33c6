//! A session whose endpoint granted BiDi.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use async_trait::async_trait;
use base64::{Engine as _, prelude::BASE64_STANDARD};
use http::header::AUTHORIZATION;
use tokio::net::TcpStream;
use tokio_rustls::{TlsConnector, rustls::pki_types::ServerName};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use url::Url;

use super::{
    endpoint::{tls_for, without_login},
    lease::Lease,
};
use crate::{
    Capabilities, Context, ContextOptions, Deadline, Engine, EngineKind, Error, EventSink, LaunchOptions, Result,
    backends::bidi::{BidiContext, Session, add_on},
    is_loopback,
    process::TempFolder,
    transport::WebSocket,
};

struct RemoteBidi {
    lease: Arc<Lease>,
    session: Arc<Session>,
    /// What the browser was started with.
    started_with: ContextOptions,
    downloads: TempFolder,
    contexts_made: AtomicU64,
}

pub async fn connect(
    lease: Arc<Lease>,
    address: &str,
    options: &LaunchOptions,
    deadline: Deadline,
) -> Result<Arc<dyn Engine>> {
    let failed = |error: Error| {
        let way_out = format!(r#"--webdriver-capabilities '{{"{}": {{"webSocketUrl": false}}}}'"#, lease.kind);
        let cause = format!("the BiDi connection that it offers failed: {error}. To do without, give {way_out}");
        Error::Launch { engine: lease.kind, cause }
    };
    let url = socket_url(&lease.endpoint.url, address).map_err(failed)?;
    let session = deadline.run("the WebSocket", open_socket(&url, &lease.endpoint.url, deadline)).await;
    let session = session.map_err(failed)?;
    let _ = session.remote_endpoint.set(lease.clone());
    let (started_with, downloads) = (options.first_context.clone(), TempFolder::new()?);
    let engine =
        RemoteBidi { lease: lease.clone(), session, started_with, downloads, contexts_made: AtomicU64::new(0) };
    engine.session.listen(deadline).await.map_err(failed)?;
    if lease.kind == EngineKind::Firefox {
        add_on::install(&engine.session.channel, add_on::FILES, deadline).await.map_err(failed)?;
    }
    Ok(Arc::new(engine))
}

/// Endpoints name the socket as they see it, from inside their container or machine.
fn socket_url(endpoint: &Url, granted: &str) -> Result<Url> {
    let unreadable = |_| Error::Io("its webSocketUrl is no URL".into());
    let mut url: Url = granted.parse().map_err(unreadable)?;
    if let Some(start) = url.path().find("/session/").filter(|_| url.path().ends_with("/se/bidi")) {
        let base = without_login(endpoint).replacen("http", "ws", 1);
        return format!("{base}{}{}", endpoint.path(), &url.path()[start + 1..]).parse().map_err(unreadable);
    }
    if is_loopback(&url) {
        url.set_host(endpoint.host_str()).map_err(unreadable)?;
    }
    Ok(url)
}

async fn open_socket(url: &Url, endpoint: &Url, deadline: Deadline) -> Result<Arc<Session>> {
    let failed = |error: &dyn std::error::Error| Error::Io(format!("{}: {error}", without_login(url)));
    let mut request = url.as_str().into_client_request().map_err(|error| failed(&error))?;
    let is_same_server = without_login(url).replacen("ws", "http", 1) == without_login(endpoint);
    if let Some(password) = endpoint.password().filter(|_| is_same_server) {
        let login = format!("Basic {}", BASE64_STANDARD.encode(format!("{}:{password}", endpoint.username())));
        request.headers_mut().extend(login.parse().ok().map(|login| (AUTHORIZATION, login)));
    }
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let stream = TcpStream::connect((host, url.port_or_known_default().unwrap_or_default())).await;
    let stream = stream.and_then(|stream| stream.set_nodelay(true).map(|()| stream)).map_err(|error| failed(&error))?;
    if url.scheme() == "ws" {
        return WebSocket::over(stream, request, deadline).await.map(Session::new);
    }
    let name = ServerName::try_from(host.to_owned()).map_err(|error| failed(&error))?;
    let stream = TlsConnector::from(Arc::new(tls_for(url)?)).connect(name, stream).await;
    WebSocket::over(stream.map_err(|error| failed(&error))?, request, deadline).await.map(Session::new)
}

#[async_trait]
impl Engine for RemoteBidi {
    fn kind(&self) -> EngineKind {
        self.lease.kind
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            persistent_profile: false,
            native_drop: false,
            engine_per_context: self.lease.grid.is_some(),
            ..Capabilities::FULL
        }
    }

    fn is_alive(&self) -> bool {
        self.session.channel.closed().is_none()
    }

    async fn new_context(
        &self,
        mut options: ContextOptions,
        sink: EventSink,
        deadline: Deadline,
    ) -> Result<Arc<dyn Context>> {
        let number = self.contexts_made.fetch_add(1, Ordering::Relaxed);
        // A Grid collects the downloads of the browser's own context.
        options.persistent = self.lease.grid.is_some() && number == 0 && options.starts_like(&self.started_with);
        let downloads = self.downloads.subfolder(number.to_string())?;
        Ok(BidiContext::open(&self.session, &options, downloads, sink, deadline).await?)
    }

    async fn shut_down(&self, deadline: Deadline) {
        self.session.end("it was shut down");
        self.lease.give_back(deadline).await;
    }
}

impl Drop for RemoteBidi {
    fn drop(&mut self) {
        self.session.end("it was shut down");
        self.lease.release();
    }
}

#[cfg(test)]
mod tests {
    use super::socket_url;

    #[test]
    fn the_socket_is_reached_the_way_that_the_endpoint_is() {
        for (endpoint, granted, expected) in [
            (
                "https://me:key@grid.test/wd/",
                "ws://inner:4444/session/1/se/bidi",
                "wss://grid.test/wd/session/1/se/bidi",
            ),
            ("http://driver.test:4444/", "ws://127.0.0.1:9222/session/1", "ws://driver.test:9222/session/1"),
            ("https://cloud.test/", "wss://sockets.test/1", "wss://sockets.test/1"),
        ] {
            assert_eq!(socket_url(&endpoint.parse().unwrap(), granted).unwrap().as_str(), expected);
        }
    }
}
