//! What is kept of a browser and its pages, which refer to each other. The other files act on it.

use std::{
    collections::{BTreeMap, HashMap, HashSet, VecDeque},
    sync::{Arc, Mutex, Weak},
};

use tokio::{
    sync::{Notify, mpsc, oneshot, watch},
    task::AbortHandle,
    time::Instant,
};

use super::{
    cookie_places::Places,
    download_folder::DownloadFolder,
    forms::Forms,
    http_auth::Challenges,
    page_state::{Chooser, Devices, Dialogs, Documents, NavigationHints, Nodes, Requests, Targets},
    protocol::{ConsoleMessage, Extent},
    wire::{Address, Target},
};
use crate::{
    ColorScheme, ContextOptions, Event, EventSink, PageId, Result,
    core::PageTracker,
    process::{Process, ProcessGroup},
    transport::Channel,
};

pub struct Browser {
    pub options: ContextOptions,
    pub color_scheme: Option<ColorScheme>,
    pub emulation: Mutex<crate::Emulation>,
    pub interceptor: Mutex<Option<crate::Interceptor>>,
    pub file_filter: Mutex<Option<crate::FileFilter>>,
    pub challenges: Arc<Challenges>,
    pub headless: bool,
    pub sink: EventSink,
    /// Our hooks and the init scripts.
    pub bootstrap: tokio::sync::OnceCell<String>,
    /// Every other channel stems from this one.
    pub root: Channel,
    pub automation: Channel,
    pub downloads: Mutex<Downloads>,
    pub cookie_places: Mutex<Places>,
    /// What the next file chooser gets, in whichever page it opens.
    pub offered_files: Mutex<Vec<String>>,
    /// WebKit counts quick presses of one button as a double click, and takes no count from us. But it has two names for
    /// the left button, and a change of name starts the count again.
    pub uses_other_name: Mutex<bool>,
    pub last_possible_submit: Mutex<Option<std::time::Instant>>,
    pub pairing: tokio::sync::Mutex<()>,
    /// Absent from the end of one automation session to the start of the next.
    pub session: watch::Sender<Option<Address>>,
    pub helper: tokio::sync::Mutex<Option<Arc<WebKitPage>>>,
    pub outbox: mpsc::UnboundedSender<Vec<u8>>,
    pub windows: Mutex<Windows>,
    pub last_busy: Mutex<Instant>,
    pub wake_poller: Notify,
    pub process: Process,
    pub _port: Option<crate::GuardedPort>,
    pub group: ProcessGroup,
}

#[derive(Default)]
pub struct Windows {
    pub connection: Option<u64>,
    pub listed: Vec<Target>,
    pub adopted: HashSet<u64>,
    pub pages: BTreeMap<u64, Arc<WebKitPage>>,
    /// Windows that were asked for and not yet confirmed. Meanwhile a new one can't be told from a popup.
    pub opening: usize,
    pub claims: VecDeque<Claim>,
    /// WebKit doesn't say who opened a popup: the page that acted last is taken for it.
    pub last_used_page: Option<PageId>,
    pub page_in_front: Option<PageId>,
    pub recovery: Option<AbortHandle>,
}

pub struct Claim {
    pub role: Role,
    pub handle: String,
    pub page: oneshot::Sender<Result<Arc<WebKitPage>>>,
}

pub struct Downloads {
    /// The URL of the last `download` link that was clicked, whose request the inspector doesn't show.
    pub clicked_link: Option<String>,
    pub download_folder: DownloadFolder,
    pub unannounced: Vec<Found>,
    /// By id, the `Content-Length` of those that run, where the inspector showed it.
    pub lengths: HashMap<String, u64>,
}

pub struct Found {
    pub id: String,
    pub name: String,
    pub at: Instant,
    /// The events that end it, if it has ended already.
    pub ending: Vec<Event>,
}

pub struct WebKitPage {
    pub browser: Arc<Browser>,
    pub address: Address,
    pub role: Role,
    pub tracker: Arc<PageTracker>,
    pub inspector: Channel,
    pub automation: Channel,
    pub this: Weak<Self>,
    pub targets: Arc<Mutex<Targets>>,
    pub status: watch::Sender<Status>,
    pub hints: Mutex<NavigationHints>,
    pub documents: Mutex<Documents>,
    pub requests: Mutex<Requests>,
    pub forms: Mutex<Forms>,
    pub dialogs: Mutex<Dialogs>,
    pub chooser: Mutex<Chooser>,
    pub devices: Mutex<Devices>,
    pub nodes: Nodes,
    pub last_message: Mutex<Option<ConsoleMessage>>,
    /// What the window adds around the viewport.
    pub border: Mutex<Option<Extent>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Tab,
    Popup,
    Helper,
}

#[derive(Default)]
pub struct Status {
    pub handle: Option<String>,
    pub prepared: Option<Result<()>>,
}
