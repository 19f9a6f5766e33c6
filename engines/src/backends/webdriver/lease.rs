//! A session at an endpoint, from the request to its deletion. It holds someone's browser, so it is always given back.

use std::{
    io::{self, Cursor},
    path::Path,
    sync::{Arc, LazyLock, Mutex},
};

use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use http::Method;
use serde_json::{Value, json};
use tokio::sync::{RwLock, oneshot, watch};
use url::Url;

use super::{
    endpoint::{Endpoint, without_login},
    grid::{self, Grid},
};
use crate::{
    Deadline, EngineKind, Error, GuardedPort, LaunchOptions, Result, backends::w3c::RemoteEndpoint, core::lock,
    timeouts,
};

/// Set when the process is about to end. Each session that is still to be deleted holds a receiver.
static EXITING: LazyLock<watch::Sender<bool>> = LazyLock::new(watch::Sender::default);
/// The capabilities of our requests under way, which a Grid's status may not show yet.
static REQUESTED: Mutex<Vec<Value>> = Mutex::new(Vec::new());

/// Deletes every session that is left, and those that are still being started. To be called last in a process.
pub async fn end_webdriver_sessions() {
    EXITING.send_replace(true);
    if tokio::time::timeout(timeouts::session_delete(), EXITING.closed()).await.is_err() {
        tracing::warn!("the WebDriver endpoint did not answer, so a session may stay there until it times out");
    }
}

pub struct Lease {
    pub kind: EngineKind,
    pub endpoint: Arc<Endpoint>,
    pub id: String,
    /// The session's capabilities.
    pub granted: Value,
    /// As it was just before the session began.
    pub grid: Option<Grid>,
    /// Dropping it starts the deletion, and the other end is dropped after that.
    hold: Mutex<Option<oneshot::Sender<()>>>,
    deletion: watch::Receiver<()>,
    /// Commands share it, and the deletion holds it alone: WebKit's driver can crash if a session ends during a command.
    traffic: Arc<RwLock<()>>,
    _ports: Vec<GuardedPort>,
}

struct Request(Value);

impl Drop for Request {
    fn drop(&mut self) {
        let mut requested = lock(&REQUESTED);
        if let Some(index) = requested.iter().position(|wanted| *wanted == self.0) {
            requested.swap_remove(index);
        }
    }
}

impl Lease {
    pub async fn take(
        kind: EngineKind,
        endpoint: &Arc<Endpoint>,
        mut wanted: Value,
        options: &LaunchOptions,
        deadline: Deadline,
    ) -> Result<Arc<Self>> {
        let place = without_login(&endpoint.url);
        let failed = |error| {
            let cause = match error {
                full @ Error::GridFull { .. } => return full,
                Error::Disconnected(cause) => {
                    format!("{cause}. Check --webdriver-url, and that the endpoint is running")
                }
                Error::Protocol { message, .. } => format!("{place} refused the session: {message}"),
                Error::Timeout { after, .. } => format!("{place} did not answer within {} s", after.as_secs()),
                other => other.to_string(),
            };
            Error::Launch { engine: kind, cause }
        };
        let (grid, _request) = wait_for_slot(kind, endpoint, &mut wanted, deadline).await.map_err(failed)?;
        let ((granting, answer), (hold, released)) = (oneshot::channel(), oneshot::channel());
        let (deleting, deletion) = watch::channel(());
        let traffic = Arc::<RwLock<()>>::default();
        let session = hold_session(endpoint.clone(), wanted, traffic.clone(), granting, released, EXITING.subscribe());
        tokio::spawn(async move { (session.await, drop(deleting)) });
        let answer = async { answer.await.unwrap_or(Err(Error::Io("the request was dropped".into()))) };
        let (id, granted) = deadline.run("the session", answer).await.map_err(failed)?;

        let mut places = vec![endpoint.url.clone()];
        places.extend(grid.iter().flat_map(Grid::node_urls));
        places.extend(granted["webSocketUrl"].as_str().and_then(|url| url.parse().ok()));
        let _ports = guard_ports(places, options).await;
        let hold = Mutex::new(Some(hold));
        Ok(Arc::new(Self { kind, endpoint: endpoint.clone(), id, granted, grid, hold, deletion, traffic, _ports }))
    }

    pub async fn send(&self, method: Method, path: &str, body: Value, deadline: Deadline) -> Result<Value> {
        let share = deadline.run("the session", async { Ok(self.traffic.clone().read_owned().await) }).await?;
        let (endpoint, path) = (self.endpoint.clone(), format!("session/{}/{path}", self.id));
        // The driver goes on with a command whose caller gives up.
        let exchange = tokio::spawn(async move { (endpoint.send(method, &path, body, deadline).await, drop(share)).0 });
        exchange.await.unwrap_or_else(|_| Err(Error::shut_down()))
    }

    /// Starts to delete the session.
    pub fn release(&self) {
        lock(&self.hold).take();
    }

    pub async fn give_back(&self, deadline: Deadline) {
        self.release();
        let _ = tokio::time::timeout_at(deadline.at(), self.deletion.clone().changed()).await;
    }
}

#[async_trait]
impl RemoteEndpoint for Lease {
    fn kind(&self) -> EngineKind {
        self.kind
    }

    async fn why_lost(&self) -> Option<String> {
        let inquiry =
            self.send(Method::GET, "window/handles", Value::Null, Deadline::after(timeouts::endpoint_inquiry()));
        match (inquiry.await.err()?, &self.grid) {
            (Error::Disconnected(cause), None) => Some(cause),
            (Error::Disconnected(cause), Some(_)) => Some(format!("the Grid at {cause}")),
            (error, None) if error.has_code("invalid session id") => Some("its driver has ended the session".into()),
            (error, Some(grid)) if error.has_code("invalid session id") => {
                let limit = grid.session_timeout().map(|seconds| format!(" after {seconds} s")).unwrap_or_default();
                Some(format!("the Grid has ended the session: it timed out{limit} without a command, or was deleted"))
            }
            (Error::Protocol { message, .. }, Some(_)) if message.contains("java.") => Some("its node was lost".into()),
            _ => None,
        }
    }

    fn keeps_downloads(&self) -> bool {
        self.grid.is_some()
    }

    async fn fetch_download(&self, name: &str, destination: &Path) -> Result<()> {
        if self.granted[grid::DOWNLOADS] != true {
            let advice = "start the Grid's nodes with --enable-managed-downloads true";
            return Err(Error::Io(format!("it was saved on the browser's machine; to get such files, {advice}")));
        }
        let deadline = Deadline::after(timeouts::grid_download());
        let answer = self.send(Method::POST, "se/files", json!({ "name": name }), deadline).await?;
        let destination = destination.to_owned();
        let unpack = move || -> io::Result<()> {
            let archive = BASE64_STANDARD.decode(answer["contents"].as_str().unwrap_or_default());
            let mut archive = zip::ZipArchive::new(Cursor::new(archive.map_err(io::Error::other)?))?;
            io::copy(&mut archive.by_index(0)?, &mut std::fs::File::create(destination)?).map(drop)
        };
        let unpacked = tokio::task::spawn_blocking(unpack).await.unwrap_or_else(|error| Err(error.into()));
        unpacked.map_err(|error| Error::Io(format!("the Grid's copy of it can't be unpacked: {error}")))
    }

    async fn clear_downloads(&self) {
        let _ = self.send(Method::DELETE, "se/files", Value::Null, Deadline::after(timeouts::endpoint_inquiry())).await;
    }
}

/// Fails where a Grid lacks the browser or stays full. Any other endpoint refuses by itself.
async fn wait_for_slot(
    kind: EngineKind,
    endpoint: &Endpoint,
    wanted: &mut Value,
    deadline: Deadline,
) -> Result<(Option<Grid>, Request)> {
    let (browser, place) = (grid::describe(wanted), without_login(&endpoint.url));
    let mut give_up_at = deadline.at_most(timeouts::grid_full());
    loop {
        let limit = deadline.at_most(timeouts::endpoint_status());
        let grid = match endpoint.send(Method::GET, "status", Value::Null, limit).await {
            Err(Error::Protocol { .. }) => None,
            status => Grid::from_status(status?),
        };
        let capacity = grid.as_ref().map(|grid| grid.capacity_for(wanted));
        {
            let mut requested = lock(&REQUESTED);
            let competes = |other: &&Value| grid.as_ref().is_some_and(|grid| grid.has_node_for_both(wanted, other));
            let ahead = requested.iter().filter(competes).count();
            match (&grid, capacity) {
                (Some(grid), Some(capacity)) if capacity.slots == 0 => {
                    let advice = "Choose another --browser, or name one with --webdriver-capabilities";
                    let offers = grid.offers();
                    return Err(Error::Io(format!("the Grid at {place} has no {browser}; it has {offers}. {advice}")));
                }
                (_, Some(capacity)) if capacity.free == 0 && give_up_at.has_passed() => {
                    let advice = "Close a session, or try again later";
                    let slots = format!("none of its {} slots for {browser} is free", capacity.slots);
                    let cause = format!("the Grid at {place} is full: {slots}. {advice}");
                    return Err(Error::GridFull { engine: kind, cause });
                }
                (_, Some(capacity)) if capacity.free == 0 => {}
                // Those requests may or may not have taken their slots yet.
                (_, Some(capacity)) if capacity.free <= ahead => give_up_at = deadline.at_most(timeouts::grid_full()),
                (_, capacity) => {
                    if capacity.is_some_and(|capacity| capacity.manages_downloads)
                        && wanted.get(grid::DOWNLOADS).is_none()
                    {
                        wanted[grid::DOWNLOADS] = true.into();
                    }
                    requested.push(wanted.clone());
                    return Ok((grid, Request(wanted.clone())));
                }
            }
        }
        tokio::time::sleep(timeouts::grid_full_poll()).await;
    }
}

/// Outlives a caller that gives up, so that a session which comes late is deleted too.
async fn hold_session(
    endpoint: Arc<Endpoint>,
    wanted: Value,
    traffic: Arc<RwLock<()>>,
    granting: oneshot::Sender<Result<(String, Value)>>,
    released: oneshot::Receiver<()>,
    mut exiting: watch::Receiver<bool>,
) {
    let request = json!({ "capabilities": { "alwaysMatch": wanted } });
    let answer = endpoint.send(Method::POST, "session", request, Deadline::after(timeouts::session_request())).await;
    let session = answer.and_then(|mut answer| match answer["sessionId"].as_str().map(str::to_owned) {
        Some(id) => Ok((id, answer["capabilities"].take())),
        None => Err(Error::Io("the endpoint's answer names no session".into())),
    });
    let path = session.as_ref().ok().map(|(id, _)| format!("session/{id}"));
    let _ = granting.send(session);
    let Some(path) = path else { return };
    tokio::select! {
        _ = released => {}
        _ = exiting.wait_for(|is_exiting| *is_exiting) => {}
    }
    let _alone = tokio::time::timeout(timeouts::last_commands(), traffic.write()).await;
    match endpoint.send(Method::DELETE, &path, Value::Null, Deadline::after(timeouts::session_delete())).await {
        Ok(_) => {}
        Err(error) if error.has_code("invalid session id") || matches!(error, Error::Disconnected(_)) => {
            tracing::debug!("the WebDriver session or its endpoint had ended already");
        }
        Err(error) => tracing::warn!("a WebDriver session was not deleted, and may stay until it times out: {error}"),
    }
}

async fn guard_ports(places: Vec<Url>, options: &LaunchOptions) -> Vec<GuardedPort> {
    let Some(ports) = options.port_guard.clone() else { return Vec::new() };
    let guard = move || {
        let addresses = places.iter().flat_map(|url| url.socket_addrs(|| None).unwrap_or_default());
        addresses.map(|address| ports.guard(address)).collect()
    };
    tokio::task::spawn_blocking(guard).await.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::{
        io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
        net::{TcpListener, TcpStream},
    };

    use super::*;

    /// The first line of the next request, and its connection.
    async fn request(listener: &TcpListener) -> (String, BufReader<TcpStream>) {
        let (mut stream, mut line) = (BufReader::new(listener.accept().await.unwrap().0), String::new());
        stream.read_line(&mut line).await.unwrap();
        (line, stream)
    }

    async fn answer(mut stream: BufReader<TcpStream>) {
        let body = r#"{"value":{"sessionId":"a"}}"#;
        let head = "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: application/json";
        stream.write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes()).await.unwrap();
        // Closing with a part of the request unread would reset the connection.
        stream.read_to_end(&mut Vec::new()).await.unwrap();
    }

    #[tokio::test]
    async fn a_session_is_deleted_only_after_an_abandoned_command_is_answered() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let endpoint = Endpoint::new(&format!("http://{}", listener.local_addr().unwrap()).parse().unwrap()).unwrap();
        let (options, deadline) = (LaunchOptions::default(), Deadline::after(Duration::from_secs(60)));
        let grant = async {
            for _ in ["status", "session"] {
                answer(request(&listener).await.1).await;
            }
        };
        let (lease, ()) =
            tokio::join!(Lease::take(EngineKind::WebKit, &endpoint, json!({}), &options, deadline), grant);
        let lease = lease.unwrap();

        let (_, command) = tokio::select! {
            answered = lease.send(Method::GET, "url", Value::Null, deadline) => panic!("{answered:?}"),
            arrived = request(&listener) => arrived,
        };
        lease.release();
        assert!(tokio::time::timeout(Duration::from_millis(200), listener.accept()).await.is_err());
        answer(command).await;
        assert!(request(&listener).await.0.starts_with("DELETE /session/a "));
    }
}
