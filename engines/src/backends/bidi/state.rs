//! What is kept of a session, its contexts and their pages, which refer to each other. The other files act on it.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::PathBuf,
    sync::{Arc, Mutex, OnceLock, atomic::AtomicBool},
};

use serde_json::Value;

use super::{devices::Devices, downloads::Downloads};
use crate::{
    ContextOptions, Emulation, EventSink, FrameId, Interceptor, RequestId,
    backends::w3c::RemoteEndpoint,
    core::{HttpAuth, PageTracker},
    process::Reach,
    transport::Channel,
};

pub struct Session {
    pub channel: Channel,
    /// By the id of their user context.
    pub contexts: Mutex<HashMap<String, Arc<BidiContext>>>,
    /// The tab that is known to be in front.
    pub front: Mutex<Option<FrameId>>,
    /// The browser is its user's own.
    pub is_attached: std::sync::atomic::AtomicBool,
    /// Unset for a Firefox that we started.
    pub remote_endpoint: OnceLock<Arc<dyn RemoteEndpoint>>,
    pub reach: Mutex<Reach>,
}

pub struct BidiContext {
    pub id: String,
    pub session: Arc<Session>,
    pub channel: Channel,
    pub overrides: Overrides,
    pub sink: EventSink,
    pub pages: Mutex<Vec<Arc<BidiPage>>>,
    /// Those that may have a partition of cookies.
    pub top_level_sites: Mutex<BTreeSet<String>>,
    pub downloads: Arc<Downloads>,
    /// The commands that take back what was set up, which would outlive the user context.
    pub undo: Mutex<Vec<(&'static str, Value)>>,
}

#[derive(Default)]
pub struct Overrides {
    pub options: ContextOptions,
    pub emulation: Mutex<Emulation>,
    /// The origins that may read the position. The protocol grants that to one at a time.
    pub located: Mutex<HashSet<String>>,
    pub http_auth: HttpAuth,
    pub interceptor: Mutex<Option<Interceptor>>,
    /// The browser's id for the interception.
    pub intercept: Mutex<Option<String>>,
}

pub struct BidiPage {
    pub session: Arc<Session>,
    /// Closed when the page closes or crashes.
    pub channel: Channel,
    pub tracker: Arc<PageTracker>,
    pub traffic: Mutex<Traffic>,
    /// The browser's id for this page's interception.
    pub intercept: tokio::sync::Mutex<Option<String>>,
    pub devices: Mutex<Devices>,
    /// Another page opened it, and it has committed no document yet.
    pub is_new_popup: AtomicBool,
    pub chosen_files: Mutex<Vec<PathBuf>>,
}

/// A page's requests.
#[derive(Default)]
pub struct Traffic {
    pub open: HashSet<RequestId>,
    /// The hops of a redirect share the browser's id, and so its one stored body.
    pub last_hops: HashMap<String, u32>,
    /// Later hops that sent the first one's body again, as after a 307.
    pub resent: HashSet<RequestId>,
    /// Those whose 401 is not reported, since they are about to be sent again with credentials.
    pub withheld: HashSet<RequestId>,
    /// The URL that has just answered each of these requests with a 401.
    pub challengers: HashMap<String, String>,
    pub interceptor: Option<Interceptor>,
}
