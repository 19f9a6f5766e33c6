//! An agent, and a site that serves pages written in the test.

use engines::EngineKind;

use super::{Borrowed, Reply, Site};

/// Follows a test's own page, for its scripts to write in.
const OUTPUT: &str = "<p id=out></p>";

pub struct Visit {
    pub agent: Borrowed,
    pub site: Site,
}

impl Visit {
    pub async fn start(engine: EngineKind) -> Self {
        Self::with(engine, &[]).await
    }

    /// The time-out is short, since many of these pages must wait it out.
    pub async fn with(engine: EngineKind, flags: &[&str]) -> Self {
        Self {
            agent: Borrowed::with(engine, &[&["--timeout", "4000"], flags].concat()).await,
            site: Site::start().await,
        }
    }

    /// A page of `fixtures/hard`.
    pub async fn open(&self, page: &str) -> Reply {
        self.agent.open(&self.site.url(&format!("/hard/{page}.html"))).await
    }

    pub async fn show(&self, html: &str) -> Reply {
        self.agent.open(&self.site.page(&format!("{html}{OUTPUT}"))).await
    }

    /// Serves a page for a frame, and returns its URL on the other origin.
    pub fn foreign_page(&self, path: &str, html: &str) -> String {
        self.site.page_at(path, &format!("{html}{OUTPUT}"));
        self.site.other_url(path)
    }

    /// Checks the whole snapshot of a page, with `[ref]` for each ref.
    pub async fn assert_snapshot(&self, html: &str, expected: &[&str]) -> Reply {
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
