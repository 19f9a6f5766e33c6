//! Pages that trip browser agents. Each stands for a kind of fault.

mod acting;
mod classics;
mod names;
mod sameness;
mod seeing;
mod settling;
mod stuck;
mod typing;
mod widgets;

use engines::EngineKind;

use crate::support::{Borrowed, Reply, Site};

/// Follows a test's own page, for its scripts to write in.
const OUTPUT: &str = "<p id=out></p>";

struct Visit {
    agent: Borrowed,
    site: Site,
}

impl Visit {
    async fn start(engine: EngineKind) -> Self {
        Self::with(engine, &[]).await
    }

    /// The time-out is short, since many of these pages must wait it out.
    async fn with(engine: EngineKind, flags: &[&str]) -> Self {
        Self {
            agent: Borrowed::with(engine, &[&["--timeout", "4000"], flags].concat()).await,
            site: Site::start().await,
        }
    }

    /// A page of `fixtures/hard`.
    async fn open(&self, page: &str) -> Reply {
        self.agent.open(&self.site.url(&format!("/hard/{page}.html"))).await
    }

    async fn show(&self, html: &str) -> Reply {
        self.agent.open(&self.site.page(&format!("{html}{OUTPUT}"))).await
    }

    /// Serves a page for a frame, and returns its URL on the other origin.
    fn foreign_page(&self, path: &str, html: &str) -> String {
        self.site.page_at(path, &format!("{html}{OUTPUT}"));
        self.site.other_url(path)
    }

    /// Checks the whole snapshot of a page, with `[ref]` for each ref.
    async fn assert_snapshot(&self, html: &str, expected: &[&str]) -> Reply {
        let reply = self.show(html).await;
        let unnumbered = |line: &str| match line.split_once("[ref=") {
            Some((head, rest)) => format!("{head}[ref]{}", rest.split_once(']').unwrap().1),
            None => line.to_owned(),
        };
        assert_eq!(
            reply.section("Snapshot").lines().map(unnumbered).collect::<Vec<_>>().join("\n"),
            expected.join("\n")
        );
        reply
    }
}
