//! Every tool and argument, through the built binary, judged by what it does to the page.

mod agent_browser;
mod http_auth;
mod input;
mod listing;
mod logs;
mod navigation;
mod protocol;
mod reading;
mod screenshots;
mod sessions;
mod sets;
mod waiting;

use engines::EngineKind;
use serde_json::{Value, json};

use crate::support::{Agent, Borrowed, Home, Reply, Site, on_engine, on_every_engine, run_with_time_limit};

/// An agent on a page of its own, and the reply that showed it the page. Only the default server is borrowed.
async fn visit(engine: EngineKind, flags: &[&str], html: &str) -> (Borrowed, Site, Reply) {
    let agent =
        if flags.is_empty() { Borrowed::with(engine, flags).await } else { Agent::with(engine, flags).await.into() };
    let site = Site::start().await;
    let page = agent.open(&site.page_at("/start", html)).await;
    (agent, site, page)
}

/// What the page has pushed to its `events` since the last look.
async fn events(agent: &Agent) -> Value {
    agent.evaluate("events.splice(0).join(' ')").await
}
