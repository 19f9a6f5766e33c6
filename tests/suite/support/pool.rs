//! Firefox takes several times as long to start as most tests take to run. So a test that needs only a session of its
//! own borrows a running server, which no other test uses meanwhile.

use std::{
    ops::Deref,
    sync::{
        LazyLock, Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use engines::EngineKind;
use serde_json::json;
use tokio::runtime::{Builder, Runtime};

use super::Agent;

/// An idle browser costs time too.
const IDLE_LIFE: Duration = Duration::from_secs(30);

/// The servers' pipes outlive the runtime of the test that started them.
static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap());
static IDLE: Mutex<Vec<(Vec<String>, Agent)>> = Mutex::new(Vec::new());
static LOANS: AtomicU64 = AtomicU64::new(0);

pub struct Borrowed {
    agent: Option<Agent>,
    flags: Vec<String>,
}

impl Borrowed {
    pub async fn with(engine: EngineKind, flags: &[&str]) -> Self {
        let flags: Vec<_> = flags.iter().map(ToString::to_string).collect();
        if engine != EngineKind::Firefox {
            return Self { agent: Some(start(engine, &flags).await), flags };
        }
        let idle = IDLE.lock().unwrap().extract_if(.., |(its_flags, _)| *its_flags == flags).next();
        let mut agent = match idle {
            Some((_, agent)) => agent,
            None => {
                let flags = flags.clone();
                RUNTIME.spawn(async move { start(engine, &flags).await }).await.unwrap()
            }
        };
        agent.session = Some(format!("loan-{}", LOANS.fetch_add(1, Ordering::Relaxed)));
        Self { agent: Some(agent), flags }
    }
}

async fn start(engine: EngineKind, flags: &[String]) -> Agent {
    Agent::with(engine, &flags.iter().map(String::as_str).collect::<Vec<_>>()).await
}

impl Deref for Borrowed {
    type Target = Agent;

    fn deref(&self) -> &Agent {
        self.agent.as_ref().unwrap()
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        let Some(agent) = self.agent.take().filter(|agent| agent.session.is_some() && !std::thread::panicking()) else {
            return;
        };
        let (flags, loan) = (std::mem::take(&mut self.flags), agent.session.clone());
        RUNTIME.spawn(async move {
            // The browser ends with its last session.
            agent.call("get_text", json!({ "sessionId": "keeper" })).await;
            agent.call("close", json!({})).await;
            IDLE.lock().unwrap().push((flags, agent));
            tokio::time::sleep(IDLE_LIFE).await;
            IDLE.lock().unwrap().retain(|(_, agent)| agent.session != loan);
        });
    }
}
