//! Lends a running server or engine to a test that needs only a session or contexts of its own. No other test uses it
//! meanwhile.
//!
//! A session costs a quarter of a start on Firefox, and half on Chromium. WebKit starts a browser for each session, so
//! it is not pooled.

use std::{
    ops::Deref,
    path::Path,
    sync::{
        Arc, LazyLock, Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use engines::{Capabilities, Context, ContextOptions, Deadline, Engine, EngineKind, EventSink, LaunchOptions};
use serde_json::json;
use tokio::runtime::{Builder, Runtime};

use super::Agent;

const START_LIMIT: Duration = Duration::from_secs(80);

/// What is pooled outlives the runtime of the test that started it.
static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap());
static SERVERS: Pool<(Setup, Agent)> = Pool(Mutex::new(Vec::new()));
static ENGINES: Pool<Arc<dyn Engine>> = Pool(Mutex::new(Vec::new()));

fn next_id() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed)
}

struct Pool<T>(Mutex<Vec<T>>);

impl<T: Send + 'static> Pool<T> {
    async fn take(&self, fits: impl Fn(&T) -> bool, make: impl Future<Output = T> + Send + 'static) -> T {
        let idle = self.0.lock().unwrap().extract_if(.., |item| fits(item)).next();
        match idle {
            Some(item) => item,
            None => RUNTIME.spawn(make).await.unwrap(),
        }
    }

    fn give_back(&'static self, cleaned: impl Future<Output = T> + Send + 'static) {
        if std::thread::panicking() {
            return;
        }
        RUNTIME.spawn(async move {
            let item = cleaned.await;
            self.0.lock().unwrap().push(item);
        });
    }
}

/// The engine and the flags of a server.
type Setup = (EngineKind, Vec<String>);

pub struct Borrowed {
    agent: Option<Agent>,
    /// `None` if the server ends with the test.
    pooled: Option<Setup>,
}

impl Borrowed {
    /// Borrowing pays only with flags that several tests use.
    pub async fn with(engine: EngineKind, flags: &[&str]) -> Self {
        if engine == EngineKind::WebKit {
            return Agent::with(engine, flags).await.into();
        }
        let wanted: Setup = (engine, flags.iter().map(ToString::to_string).collect());
        let (setup, mut agent) = SERVERS.take(|(setup, _)| *setup == wanted, start(wanted.clone())).await;
        agent.session = Some(format!("test-{}", next_id()));
        Self { agent: Some(agent), pooled: Some(setup) }
    }
}

impl From<Agent> for Borrowed {
    fn from(agent: Agent) -> Self {
        Self { agent: Some(agent), pooled: None }
    }
}

async fn start((engine, flags): Setup) -> (Setup, Agent) {
    let agent = Agent::with(engine, &flags.iter().map(String::as_str).collect::<Vec<_>>()).await;
    ((engine, flags), agent)
}

impl Deref for Borrowed {
    type Target = Agent;

    fn deref(&self) -> &Agent {
        self.agent.as_ref().unwrap()
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        let Some((setup, agent)) = self.pooled.take().zip(self.agent.take()) else { return };
        SERVERS.give_back(async move {
            // The browser ends with its last session.
            agent.call("get_text", json!({ "sessionId": "keep-open" })).await;
            agent.call("close", json!({})).await;
            (setup, agent)
        });
    }
}

/// The defaults, with the cache that the tests' servers use.
pub fn launch_options() -> LaunchOptions {
    LaunchOptions { cache: Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("browser-mcp")), ..Default::default() }
}

pub async fn borrow_engine(kind: EngineKind) -> Arc<dyn Engine> {
    let launch = async move { engines::launch(kind, &launch_options(), Deadline::after(START_LIMIT)).await.unwrap() };
    if kind == EngineKind::WebKit {
        return launch.await;
    }
    Arc::new(BorrowedEngine {
        engine: ENGINES.take(|engine| engine.kind() == kind, launch).await,
        contexts: Mutex::default(),
    })
}

struct BorrowedEngine {
    engine: Arc<dyn Engine>,
    contexts: Mutex<Vec<Arc<dyn Context>>>,
}

#[async_trait]
impl Engine for BorrowedEngine {
    fn kind(&self) -> EngineKind {
        self.engine.kind()
    }

    fn capabilities(&self) -> Capabilities {
        self.engine.capabilities()
    }

    fn is_alive(&self) -> bool {
        self.engine.is_alive()
    }

    async fn new_context(
        &self,
        options: ContextOptions,
        sink: EventSink,
        deadline: Deadline,
    ) -> engines::Result<Arc<dyn Context>> {
        let context = self.engine.new_context(options, sink, deadline).await?;
        self.contexts.lock().unwrap().push(context.clone());
        Ok(context)
    }

    async fn shut_down(&self, _: Deadline) {
        panic!("a test that ends its engine needs one of its own");
    }
}

impl Drop for BorrowedEngine {
    fn drop(&mut self) {
        let (engine, contexts) = (self.engine.clone(), std::mem::take(self.contexts.get_mut().unwrap()));
        ENGINES.give_back(async move {
            for context in contexts {
                context.close(Deadline::after(START_LIMIT)).await.unwrap();
            }
            engine
        });
    }
}
