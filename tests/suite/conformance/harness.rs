//! A browser with one context whose events are recorded, and short ways to drive its pages.

use std::{ops::Deref, path::PathBuf, sync::Arc, time::Duration};

use engines::{
    Button, Call, Context, ContextOptions, Deadline, Engine, EngineKind, Event, FrameId, InitScript, Input, Key,
    LaunchOptions, Navigated, Page, PageEvent, PageId, Point, PointerTarget, Result, World,
};
use tokio::sync::watch;

use super::drivers::ROUTE;
use crate::support::{borrow_engine, launch_options};

const WAIT_LIMIT: Duration = Duration::from_secs(20);

/// A deadline that only a fault reaches.
pub fn soon() -> Deadline {
    Deadline::after(WAIT_LIMIT)
}

/// The same for a call that may start a browser, as making a context may.
fn after_a_start() -> Deadline {
    Deadline::after(4 * WAIT_LIMIT)
}

/// A deadline for a call that is expected never to finish.
pub fn briefly() -> Deadline {
    Deadline::after(Duration::from_millis(700))
}

pub async fn launch(kind: EngineKind, options: &LaunchOptions) -> Arc<dyn Engine> {
    if let Ok(shared) = ROUTE.try_with(|route| route.engine.clone()) {
        return shared;
    }
    let options = LaunchOptions { cache: launch_options().cache, ..options.clone() };
    engines::launch(kind, &options, after_a_start()).await.unwrap()
}

pub fn is_through_driver() -> bool {
    ROUTE.try_with(|_| ()).is_ok()
}

pub fn with_init_scripts(scripts: &[(World, &str)]) -> ContextOptions {
    let init_scripts = scripts.iter().map(|&(world, source)| InitScript { world, source: source.into() }).collect();
    ContextOptions { init_scripts, ..ContextOptions::default() }
}

/// An [`Event`] that can be kept and printed.
#[derive(Clone, Debug)]
pub enum Seen {
    Opened { page: PageId, opener: Option<PageId> },
    Page(PageId, PageEvent),
    DownloadStarted { id: String, url: String, name: String },
    DownloadEnded { id: String, result: Result<PathBuf, String> },
    Disconnected(String),
}

/// A context's events since the last [`Log::clear`].
#[derive(Clone, Default)]
pub struct Log(watch::Sender<Vec<Seen>>);

impl Log {
    fn record(&self, event: Event) {
        let seen = match event {
            Event::PageOpened { page, opener } => Seen::Opened { page: page.id().clone(), opener },
            Event::Page(page, event) => Seen::Page(page, event),
            Event::DownloadStarted { id, url, suggested_name } => {
                Seen::DownloadStarted { id, url, name: suggested_name }
            }
            Event::DownloadEnded { id, result } => Seen::DownloadEnded { id, result },
            Event::Disconnected(cause) => Seen::Disconnected(cause),
            _ => return,
        };
        self.0.send_modify(|log| log.push(seen));
    }

    pub fn clear(&self) {
        self.0.send_modify(Vec::clear);
    }

    pub fn all(&self) -> Vec<Seen> {
        self.0.borrow().clone()
    }

    /// The first thing that `pick` makes of an event, past or future.
    pub async fn find<T>(&self, what: &str, pick: impl Fn(&Seen) -> Option<T>) -> T {
        let mut changes = self.0.subscribe();
        let arrival = changes.wait_for(|log| log.iter().any(|seen| pick(seen).is_some()));
        let _ = tokio::time::timeout(WAIT_LIMIT, arrival).await;
        let log = self.all();
        log.iter().find_map(pick).unwrap_or_else(|| panic!("no {what} among {log:#?}"))
    }
}

pub struct Browser {
    pub engine: Arc<dyn Engine>,
    pub context: Arc<dyn Context>,
    pub log: Log,
}

impl Browser {
    pub async fn start(kind: EngineKind) -> Self {
        Self::start_with(kind, ContextOptions::default()).await
    }

    pub async fn start_with(kind: EngineKind, options: ContextOptions) -> Self {
        let engine = match ROUTE.try_with(|route| route.engine.clone()) {
            Ok(shared) => shared,
            Err(_) => borrow_engine(kind).await,
        };
        Self::on(&engine, options).await
    }

    /// A new context of a running engine.
    pub async fn on(engine: &Arc<dyn Engine>, options: ContextOptions) -> Self {
        let log = Log::default();
        let recorder = log.clone();
        let context =
            engine.new_context(options, Arc::new(move |event| recorder.record(event)), after_a_start()).await.unwrap();
        let _ = ROUTE.try_with(|route| route.contexts.lock().unwrap().push(context.clone()));
        Self { engine: engine.clone(), context, log }
    }

    /// Classic WebDriver lacks some things, which docs/engines.md lists.
    pub fn is_classic(&self) -> bool {
        !self.engine.capabilities().network
    }

    pub async fn blank_tab(&self) -> Tab {
        Tab { page: self.context.new_page(soon()).await.unwrap(), log: self.log.clone() }
    }

    pub async fn open(&self, url: &str) -> Tab {
        let tab = self.blank_tab().await;
        tab.load(url).await;
        tab
    }

    /// The first page that `opener` opened.
    pub async fn popup_of(&self, opener: &Tab) -> Tab {
        let opened = self.log.find("popup", |seen| match seen {
            Seen::Opened { page, opener: Some(by) } if by == opener.id() => Some(page.clone()),
            _ => None,
        });
        let id = opened.await;
        let page = self.context.pages().into_iter().find(|page| *page.id() == id).expect("the popup is not listed");
        Tab { page, log: self.log.clone() }
    }
}

#[derive(Clone)]
pub struct Tab {
    page: Arc<dyn Page>,
    log: Log,
}

impl Deref for Tab {
    type Target = dyn Page;

    fn deref(&self) -> &Self::Target {
        &*self.page
    }
}

/// Waits for an event of a [`Tab`] that matches a pattern, and gives the expression after it, if any.
macro_rules! event {
    ($tab:expr, $pattern:pat $(if $guard:expr)? $(=> $value:expr)?) => {
        $tab.find(stringify!($pattern $(if $guard)?), |event| match event {
            $pattern $(if $guard)? => Some({ $($value)? }),
            _ => None,
        })
        .await
    };
}
pub(crate) use event;

impl Tab {
    pub fn events(&self) -> Vec<PageEvent> {
        self.log.all().iter().filter_map(|seen| self.own(seen).cloned()).collect()
    }

    pub fn saw(&self, wanted: impl Fn(&PageEvent) -> bool) -> bool {
        self.events().iter().any(wanted)
    }

    pub async fn find<T>(&self, what: &str, pick: impl Fn(&PageEvent) -> Option<T>) -> T {
        self.log.find(what, |seen| pick(self.own(seen)?)).await
    }

    fn own<'a>(&self, seen: &'a Seen) -> Option<&'a PageEvent> {
        match seen {
            Seen::Page(page, event) if page == self.id() => Some(event),
            _ => None,
        }
    }

    /// Clears the log, navigates, and waits for the load event.
    pub async fn load(&self, url: &str) {
        self.log.clear();
        assert_eq!(self.navigate(url, soon()).await.unwrap(), Navigated::NewDocument, "{url}");
        self.loaded().await;
    }

    /// Waits until the log shows a new document in the main frame, and its load event.
    pub async fn loaded(&self) {
        let main = self.main_frame();
        event!(self, PageEvent::Committed { frame, .. } if *frame == main);
        let is_commit =
            |seen: &Seen| matches!(self.own(seen), Some(PageEvent::Committed { frame, .. }) if *frame == main);
        let is_load = |seen: &Seen| matches!(self.own(seen), Some(PageEvent::Loaded { frame }) if *frame == main);
        let mut changes = self.log.0.subscribe();
        let load = changes.wait_for(|log| log.iter().skip_while(|seen| !is_commit(seen)).any(is_load));
        let in_time = tokio::time::timeout(WAIT_LIMIT, load).await.is_ok();
        assert!(in_time, "no load event among {:#?}", self.events());
    }

    pub fn url(&self) -> String {
        self.frames()[0].url.clone()
    }

    pub async fn try_call(&self, world: World, function: &str, argument: &str) -> Result<String> {
        self.call(Call { frame: &self.main_frame(), world, function, argument }, soon()).await
    }

    /// The awaited value of an expression in the main frame, as a string.
    pub async fn eval(&self, expression: &str) -> String {
        self.eval_in(&self.main_frame(), World::Page, expression).await
    }

    pub async fn eval_in(&self, frame: &FrameId, world: World, expression: &str) -> String {
        let function = format!("async () => String(await ({expression}))");
        let result = self.call(Call { frame, world, function: &function, argument: "" }, soon()).await;
        result.unwrap_or_else(|error| panic!("{expression}: {error:?}"))
    }

    /// Waits in the main frame for an expression to become true.
    pub async fn until(&self, condition: &str) {
        self.eval(&format!(
            "new Promise(done => (function look() {{ ({condition}) ? done() : setTimeout(look, 10) }})())"
        ))
        .await;
    }

    /// The frame held by the element that an expression gives.
    pub async fn frame_of(&self, parent: &FrameId, element: &str) -> Option<FrameId> {
        let function = format!("() => {element}");
        let owner = Call { frame: parent, world: World::Isolated, function: &function, argument: "" };
        self.content_frame(owner, soon()).await.unwrap()
    }

    /// A move to a place in the main frame.
    pub fn move_to(&self, x: f64, y: f64) -> Input {
        Input::Move(PointerTarget { in_page: Point { x, y }, frame: self.main_frame(), in_frame: Point { x, y } })
    }

    pub async fn send(&self, steps: &[Input]) {
        self.input(&self.main_frame(), steps, soon()).await.unwrap();
    }

    /// The steps of a click on the middle of an element of the main frame.
    pub async fn click_steps(&self, selector: &str) -> Vec<Input> {
        let middle = "selector => { const box = document.querySelector(selector).getBoundingClientRect();
            return JSON.stringify({ x: box.x + box.width / 2, y: box.y + box.height / 2 }) }";
        let Point { x, y } =
            serde_json::from_str(&self.try_call(World::Page, middle, selector).await.unwrap()).unwrap();
        [&[self.move_to(x, y)], &press(Button::Left, 1)[..]].concat()
    }

    pub async fn click(&self, selector: &str) {
        self.send(&self.click_steps(selector).await).await;
    }
}

pub fn press(button: Button, clicks: u8) -> [Input; 2] {
    [Input::Down { button, clicks }, Input::Up { button, clicks }]
}

pub fn strokes(keys: impl IntoIterator<Item = Key>) -> Vec<Input> {
    keys.into_iter().flat_map(|key| [Input::KeyDown(key), Input::KeyUp(key)]).collect()
}

pub fn typing(text: &str) -> Vec<Input> {
    strokes(text.chars().map(Key::Char))
}

/// Asserts that a value matches a pattern, and shows the value if not.
macro_rules! assert_like {
    ($value:expr, $pattern:pat $(if $guard:expr)?) => {
        match $value {
            $pattern $(if $guard)? => {}
            ref other => panic!("expected {}, got {other:?}", stringify!($pattern $(if $guard)?)),
        }
    };
}
pub(super) use assert_like;
