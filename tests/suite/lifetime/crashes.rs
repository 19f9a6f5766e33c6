//! The page, the browser and its display are really killed and frozen.

use rustix::process::{Signal, kill_process};

use super::*;
use crate::support::on_chromium_in_ci;
use crate::support::{Reply, descendants, eventually, is_running, pid_of, process_file, renders_pages};

on_chromium_in_ci!(killing_the_page_or_the_browser, freezing_the_browser);

#[derive(Clone, Copy)]
enum Part {
    Page,
    Browser,
    Display,
}

struct LoggedIn {
    agent: Agent,
    site: Site,
    _home: Home,
}

impl LoggedIn {
    async fn start(engine: EngineKind) -> Self {
        let (home, site) = (Home::new(), Site::start().await);
        let agent = home.agent(engine, &["--session-name", "work"]).await;
        agent.open(&site.url("/set-cookie?header=who%3Dalice&to=/echo")).await.has("who=alice");
        let is_saved = || {
            let files = std::fs::read_dir(home.join(".browser-mcp/sessions")).into_iter().flatten().flatten();
            files.flat_map(|file| std::fs::read_to_string(file.path())).any(|text| text.contains("alice"))
        };
        eventually(|| (!is_saved()).then(|| "the login is not saved".into())).await;
        Self { agent, site, _home: home }
    }

    async fn signal(&self, part: Part, signal: Signal) {
        let is_it = |&process: &_| match (part, process_file(process, "comm").trim()) {
            (Part::Page, _) => renders_pages(process),
            (Part::Browser, name) => !["sh", "Xvfb"].contains(&name),
            (Part::Display, name) => name == "Xvfb",
        };
        let processes: Vec<_> = descendants(pid_of(&self.agent.server)).into_iter().filter(is_it).collect();
        assert!(!processes.is_empty());
        // One may have followed its parent already.
        processes.iter().for_each(|&process| _ = kill_process(process, signal));
        let lingers = || signal == Signal::KILL && processes.iter().any(|&process| is_running(process));
        eventually(|| lingers().then(|| "it is still running".into())).await;
    }

    /// The failure of the call that was under way.
    async fn signal_during_a_call(&self, part: Part, signal: Signal) -> Reply {
        let begun = || self.site.requests().iter().filter(|seen| seen.path == "/begun").count();
        let before = begun();
        let strike = async {
            eventually(|| (begun() == before).then(|| "the call has not begun".into())).await;
            self.signal(part, signal).await;
        };
        let endless = json!({ "script": "fetch('/begun', {method: 'POST'}), new Promise(done => window.keep = done)" });
        tokio::join!(self.agent.fail("evaluate", endless), strike).0
    }

    async fn assert_recovers(&self, told: &str) {
        let was_on = format!("It was on {}", self.site.url("/echo"));
        self.agent.open(&self.site.url("/echo")).await.has("who=alice").has(told).has(&was_on);
    }
}

async fn killing_the_page_or_the_browser(engine: EngineKind) {
    let user = LoggedIn::start(engine).await;
    let mut parts = vec![(Part::Page, "crashed", "had crashed"), (Part::Browser, "browser is gone", "saved logins")];
    parts.extend((engine == EngineKind::WebKit).then_some((Part::Display, "browser is gone", "saved logins")));
    for (part, cause, told) in parts {
        user.signal_during_a_call(part, Signal::KILL).await.has(cause);
        user.assert_recovers(told).await;
        user.signal(part, Signal::KILL).await;
        // A call that comes before the news of the death fails with it.
        let first = user.agent.try_call("snapshot", json!({})).await;
        if first.is_error {
            first.has(cause);
            user.assert_recovers(told).await;
        } else {
            first.has(told);
            user.agent.open(&user.site.url("/echo")).await.has("who=alice");
        }
    }
}

async fn freezing_the_browser(engine: EngineKind) {
    let user = LoggedIn::start(engine).await;
    let frozen = descendants(pid_of(&user.agent.server));
    user.signal_during_a_call(Part::Browser, Signal::STOP).await.has("it froze");
    user.assert_recovers("it froze").await;
    eventually(|| frozen.iter().find(|&&process| is_running(process)).map(|process| format!("{process:?} is left")))
        .await;
}
