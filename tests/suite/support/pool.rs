//! Firefox takes several times as long to start as most tests take to run. So a test that needs only a session or
//! contexts of its own borrows a running server or engine, which no other test uses meanwhile.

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

/// An idle browser costs time too.
const IDLE_LIFE: Duration = Duration::from_secs(30);
const START_LIMIT: Duration = Duration::from_secs(80);

/// What is lent outlives the runtime of the test that started it.
static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap());
static SERVERS: Shelf<(Vec<String>, Agent)> = Shelf(Mutex::new(Vec::new()));
static ENGINES: Shelf<Arc<dyn Engine>> = Shelf(Mutex::new(Vec::new()));

fn serial() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed)
}

struct Shelf<T>(Mutex<Vec<(u64, T)>>);

impl<T: Send + 'static> Shelf<T> {
    async fn take(&self, suits: impl Fn(&T) -> bool, make: impl Future<Output = T> + Send + 'static) -> T {
        let idle = self.0.lock().unwrap().extract_if(.., |(_, item)| suits(item)).next();
        match idle {
            Some((_, item)) => item,
            None => RUNTIME.spawn(make).await.unwrap(),
        }
    }

    fn give_back(&'static self, tidied: impl Future<Output = T> + Send + 'static) {
        if std::thread::panicking() {
            return;
        }
        RUNTIME.spawn(async move {
            let (stay, item) = (serial(), tidied.await);
            self.0.lock().unwrap().push((stay, item));
            tokio::time::sleep(IDLE_LIFE).await;
            self.0.lock().unwrap().retain(|(other, _)| *other != stay);
        });
    }
}

pub struct Borrowed {
    agent: Option<Agent>,
    flags: Vec<String>,
}

impl Borrowed {
    pub async fn with(engine: EngineKind, flags: &[&str]) -> Self {
        let flags: Vec<_> = flags.iter().map(ToString::to_string).collect();
        if engine != EngineKind::Firefox {
            return Self { agent: Some(start(engine, flags.clone()).await.1), flags };
        }
        let (_, mut agent) = SERVERS.take(|(its_flags, _)| *its_flags == flags, start(engine, flags.clone())).await;
        agent.session = Some(format!("loan-{}", serial()));
        Self { agent: Some(agent), flags }
    }
}

async fn start(engine: EngineKind, flags: Vec<String>) -> (Vec<String>, Agent) {
    let agent = Agent::with(engine, &flags.iter().map(String::as_str).collect::<Vec<_>>()).await;
    (flags, agent)
}

impl Deref for Borrowed {
    type Target = Agent;

    fn deref(&self) -> &Agent {
        self.agent.as_ref().unwrap()
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        let Some(agent) = self.agent.take().filter(|agent| agent.session.is_some()) else { return };
        let flags = std::mem::take(&mut self.flags);
        SERVERS.give_back(async move {
            // The browser ends with its last session.
            agent.call("get_text", json!({ "sessionId": "keeper" })).await;
            agent.call("close", json!({})).await;
            (flags, agent)
        });
    }
}

/// The defaults, with the cache that the tests' servers use.
pub fn launch_options() -> LaunchOptions {
    LaunchOptions { cache: Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("browser-mcp")), ..Default::default() }
}

pub async fn borrow_engine(kind: EngineKind) -> Arc<dyn Engine> {
    let launch = async move { engines::launch(kind, &launch_options(), Deadline::after(START_LIMIT)).await.unwrap() };
    if kind != EngineKind::Firefox {
        return launch.await;
    }
    Arc::new(BorrowedEngine { engine: ENGINES.take(|_| true, launch).await, contexts: Mutex::default() })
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
