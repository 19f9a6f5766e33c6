//! What is kept of a session and its pages, which refer to each other. The other files act on it.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Mutex, Weak},
};

use serde::Deserialize;
use serde_json::Value;
use tokio::{
    sync::{Notify, SetOnce},
    time::Instant,
};

use super::devices::Devices;
use crate::{
    ContextOptions, Cookie, Error, EventSink, FrameId, PageId, Size,
    backends::{webdriver::lease::Lease, webkit::download_folder::DownloadFolder},
    core::PageTracker,
    process::ProcessGroup,
};

pub struct Browser {
    pub lease: Arc<Lease>,
    pub options: ContextOptions,
    pub sink: EventSink,
    /// Our hooks and the init scripts.
    pub installer: String,
    /// Commands act on the session's current window and frame, so one caller at a time has it.
    pub cursor: tokio::sync::Mutex<Cursor>,
    pub devices: Mutex<Devices>,
    pub jar: Mutex<Vec<Cookie>>,
    /// Absent where downloads stay on another machine.
    pub download_folder: Option<Mutex<DownloadFolder>>,
    pub ended: SetOnce<Error>,
    /// A blank window that is no page. Closing the last window would end the session.
    pub spare: Mutex<Option<String>>,
    /// The page that was used last, which is taken for the opener of a popup.
    pub last_used_page: Mutex<Option<(PageId, Instant)>>,
    pub last_answer: Mutex<Instant>,
    pub pages: Mutex<Vec<Arc<ClassicPage>>>,
    pub wake_poller: Notify,
    pub group: Option<ProcessGroup>,
}

/// Where the session is known to be. A part is forgotten before it is changed, since a call may be dropped half way.
#[derive(Default)]
pub struct Cursor {
    pub window: Option<String>,
    pub frame: Option<FrameId>,
}

pub struct ClassicPage {
    pub browser: Arc<Browser>,
    /// The window's handle is the id of the page and of its main frame.
    pub tracker: Arc<PageTracker>,
    pub polling: Mutex<Polling>,
    /// The driver's reference to the element that holds each frame. A frame is known once it has been asked for.
    pub owners: Mutex<HashMap<FrameId, Value>>,
    pub viewport: Mutex<Size>,
    pub chosen_files: Mutex<Vec<PathBuf>>,
    pub this: Weak<Self>,
}

#[derive(Default)]
pub struct Polling {
    pub documents: HashMap<FrameId, SeenDocument>,
    /// Of the main frame's latest navigation. Those of other frames show only when they are over.
    pub timing: Option<Timing>,
    /// When a poll last got no answer.
    pub stuck_at: Option<Instant>,
}

#[derive(Clone)]
pub struct SeenDocument {
    pub id: u64,
    pub url: String,
    pub seen_at: Instant,
    pub counts: Counts,
}

pub struct Timing {
    pub is_ours: bool,
    pub began: Instant,
    /// When the browser last seemed to be navigating.
    pub last_moved: Instant,
}

/// How often things have happened in a document. A reply may get lost, so none is the only one to tell.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Counts {
    pub departures: u32,
    pub traversals: u32,
    pub choosers: u32,
    pub downloads: u32,
}
