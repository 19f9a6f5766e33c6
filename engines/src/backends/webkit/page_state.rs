//! The parts of a page's state. Each is driven by the file of its topic.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
};

use tokio::{sync::oneshot, time::Instant};

use super::protocol::{RequestSent, ResponseReceived};
use crate::{
    DialogKind, FrameId, Interceptor, PageId, Point, RequestId, ResourceKind,
    core::{LoadingEnded, NavigationId, RequestBodies},
    transport::Channel,
};

/// The inspector shows a request's body only once, so the latest are kept, up to this many bytes.
const KEPT_BODY_BYTES: usize = 16 << 20;

/// The inspector's ids for the page in its process, and for the main frame there.
#[derive(Default)]
pub struct Targets {
    pub current: Option<String>,
    pub main_frame: Option<String>,
    pub swap: Option<Swap>,
}

impl Targets {
    /// Makes the inspector's ids unique, which are so only within a process.
    pub fn prefix(&self, page: &PageId) -> String {
        format!("{}/{}", page.0, self.current.as_deref().unwrap_or_default())
    }
}

/// A move to another process, and what that process has said so far.
#[derive(Default)]
pub struct Swap {
    pub target: String,
    /// Unknown if a popup sent it before we were attached.
    pub old_request: Option<String>,
    /// The interception that holds until the commit.
    pub rule: Option<serde_json::Value>,
    pub request: Option<RequestSent>,
    pub is_answered: bool,
    pub response: Option<ResponseReceived>,
    pub ended: Option<LoadingEnded>,
}

/// What it takes to interpret the inspector's events, which don't tell an error page from a site's.
#[derive(Default)]
pub struct NavigationHints {
    /// History entries after the current one, as far as they are known.
    pub entries_ahead: u32,
    /// The newest navigation that our last step in history left under way.
    pub last_step: NavigationId,
    /// A script is in `history.go`, or one like it.
    pub in_history_call: bool,
    /// The first frame that has moved without the page asking for it, since we last asked for a step in history.
    pub stepped_frame: Option<FrameId>,
    pub framing_refusal: Option<String>,
    /// The frames whose coming document is only a placeholder for a form's answer.
    pub expired: HashSet<FrameId>,
    /// The rest is about the main frame.
    pub error_page: ErrorPage,
    /// WebKit meets a redirect that it refuses with an empty document, and only then fails the request.
    pub unanswered_commit: Option<(NavigationId, String)>,
    pub content_length: Option<u64>,
    /// The navigation that waits for its file to appear, and since when.
    pub download: Option<(NavigationId, Instant)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ErrorPage {
    #[default]
    None,
    Expected,
    Loading,
}

#[derive(Default)]
pub struct Documents {
    pub by_frame: HashMap<FrameId, Entry>,
}

pub struct Entry {
    /// Closed when the document goes: WebKit never answers for a promise that went with it.
    pub channel: Channel,
    pub context: Option<u64>,
    pub anchor: Option<String>,
}

#[derive(Default)]
pub struct Requests {
    /// By the inspector's id, which all hops of a redirect share.
    pub running: HashMap<String, Running>,
    pub early: Vec<EarlyRequest>,
    pub bodies: RequestBodies<KEPT_BODY_BYTES>,
    /// The last request for a document in each frame, and its URL.
    pub documents: HashMap<FrameId, (RequestId, String)>,
    /// The request that moved the page to this process, and the inspector's id for it here.
    pub handed_over: Option<(RequestId, String)>,
    pub interceptor: Option<Interceptor>,
}

/// A `fetch` or XHR whose start went unseen.
pub struct EarlyRequest {
    pub url: String,
    /// The inspector's id, which comes with the response.
    pub id: Option<String>,
}

pub struct Running {
    pub id: RequestId,
    pub kind: ResourceKind,
    pub url: String,
    pub answered: bool,
}

#[derive(Default)]
pub struct Dialogs {
    /// The kind and default text of the dialog that a script last asked for.
    pub expected: Option<(DialogKind, String)>,
    pub is_polling: bool,
}

#[derive(Default)]
pub struct Chooser {
    pub answer: Vec<String>,
    /// Set while the chooser is one that we opened.
    pub ours: Option<oneshot::Sender<bool>>,
}

#[derive(Default)]
pub struct Devices {
    pub in_progress: Arc<tokio::sync::Mutex<()>>,
    pub pointer: Point,
    /// WebKit scrolls by the difference from the last delta, so it is sent these running totals.
    pub wheel: Point,
}

/// The inspector describes a node only once, in an event, on the way to one that was asked for.
#[derive(Default)]
pub struct Nodes {
    /// Asking for the document voids all node ids, so one search runs at a time.
    pub in_progress: tokio::sync::Mutex<()>,
    pub described: Mutex<HashMap<u64, NodeContents>>,
}

pub struct NodeContents {
    pub closed_root: Option<u64>,
    /// The frame, and the node of its document.
    pub frame: Option<(String, u64)>,
}
