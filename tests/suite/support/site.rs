//! A web site on two loopback origins, which browsers take for two sites.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use tokio::{
    net::{TcpListener, TcpSocket},
    task::JoinSet,
};
use warp::{
    Filter, Reply,
    filters::{BoxedFilter, path::FullPath},
    http::{HeaderMap, Method},
    reply::Response,
};

use super::routes::{self, HTML, respond};

/// Stands, in any HTML that is served, for the origin that did not serve it.
const OTHER_ORIGIN: &str = "{{OTHER_ORIGIN}}";

/// Serves a folder, a test's own pages and the [`routes`], until it is dropped.
pub struct Site {
    origins: [String; 2],
    state: Arc<Mutex<State>>,
    /// Bound but never listening, so that the port refuses connections and nobody else can take it.
    closed_port: TcpSocket,
    _servers: JoinSet<()>,
}

#[derive(Clone, Debug)]
pub struct SeenRequest {
    /// With the port.
    pub host: String,
    pub method: String,
    /// With the query.
    pub path: String,
    pub headers: HeaderMap,
}

impl SeenRequest {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

#[derive(Default)]
struct State {
    resources: HashMap<String, Resource>,
    requests: Vec<SeenRequest>,
}

struct Resource {
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
}

impl Site {
    /// Serves `fixtures/`.
    pub async fn start() -> Self {
        Self::of_folder(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures")).await
    }

    pub async fn of_folder(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        assert!(folder.is_dir(), "{} is not a folder", folder.display());
        let listeners =
            [TcpListener::bind("127.0.0.1:0").await.unwrap(), TcpListener::bind("127.0.0.2:0").await.unwrap()];
        let origins = listeners.each_ref().map(|listener| format!("http://{}", listener.local_addr().unwrap()));
        let state = Arc::<Mutex<State>>::default();
        let mut servers = JoinSet::new();
        for (listener, other) in listeners.into_iter().zip(origins.iter().rev()) {
            let content = resources(state.clone(), other.clone())
                .or(routes::all())
                .unify()
                .or(files(folder.clone(), other.clone()))
                .unify()
                .or(warp::any().map(|| respond(404, &[HTML], "<title>Not found</title>Not found")));
            servers.spawn(warp::serve(record(state.clone()).and(content)).incoming(listener).run());
        }
        let closed_port = TcpSocket::new_v4().unwrap();
        closed_port.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self { origins, state, closed_port, _servers: servers }
    }

    /// `path`, which starts with a slash or is empty, on 127.0.0.1.
    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origins[0])
    }

    /// `path` on 127.0.0.2.
    pub fn other_url(&self, path: &str) -> String {
        format!("{}{path}", self.origins[1])
    }

    /// A URL whose port refuses connections.
    pub fn refused_url(&self) -> String {
        format!("http://{}/", self.closed_port.local_addr().unwrap())
    }

    /// Serves `html`, after a doctype, at a new path, and returns its URL.
    pub fn page(&self, html: &str) -> String {
        let number = self.state.lock().unwrap().resources.len() + 1;
        self.page_at(&format!("/page-{number}.html"), html)
    }

    /// Serves `html`, after a doctype, at `path` on both origins, and returns its URL on the first.
    pub fn page_at(&self, path: &str, html: &str) -> String {
        self.serve(path, 200, &[HTML], format!("<!doctype html>{html}"))
    }

    /// Answers `path` on both origins, whatever the method and query, and returns its URL on the first.
    /// Without a `content-type` header the body is HTML.
    pub fn serve(&self, path: &str, status: u16, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> String {
        let has_type = headers.iter().any(|(name, _)| name.eq_ignore_ascii_case(HTML.0));
        let headers = headers.iter().chain((!has_type).then_some(&HTML));
        let headers = headers.map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
        self.state.lock().unwrap().resources.insert(path.to_owned(), Resource { status, headers, body: body.into() });
        self.url(path)
    }

    /// Every request so far, on both origins, in order of arrival.
    pub fn requests(&self) -> Vec<SeenRequest> {
        self.state.lock().unwrap().requests.clone()
    }
}

fn record(state: Arc<Mutex<State>>) -> BoxedFilter<()> {
    let query = warp::query::raw().map(|query| format!("?{query}")).or(warp::any().map(String::new)).unify();
    let request = warp::method().and(warp::path::full()).and(query).and(warp::header::headers_cloned());
    let note = move |method: Method, path: FullPath, query: String, headers: HeaderMap| {
        let host = headers.get("host").and_then(|host| host.to_str().ok()).unwrap_or_default().to_owned();
        let path = format!("{}{query}", path.as_str());
        state.lock().unwrap().requests.push(SeenRequest { host, method: method.to_string(), path, headers });
    };
    request.map(note).untuple_one().boxed()
}

fn resources(state: Arc<Mutex<State>>, other_origin: String) -> BoxedFilter<(Response,)> {
    let find = move |path: FullPath| {
        let found = state.lock().unwrap().resources.get(path.as_str()).map(|resource| {
            let headers: Vec<_> = resource.headers.iter().map(|(name, value)| (&**name, &**value)).collect();
            let body = match str::from_utf8(&resource.body) {
                Ok(text) => text.replace(OTHER_ORIGIN, &other_origin).into(),
                Err(_) => resource.body.clone(),
            };
            respond(resource.status, &headers, body)
        });
        std::future::ready(found.ok_or_else(warp::reject))
    };
    warp::path::full().and_then(find).boxed()
}

fn files(folder: PathBuf, other_origin: String) -> BoxedFilter<(Response,)> {
    let fill_in = move |file: warp::fs::File| {
        if file.path().extension().is_none_or(|extension| extension != "html") {
            return file.into_response();
        }
        respond(200, &[HTML], std::fs::read_to_string(file.path()).unwrap().replace(OTHER_ORIGIN, &other_origin))
    };
    warp::fs::dir(folder).map(fill_in).boxed()
}
