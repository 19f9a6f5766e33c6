//! Serves one client on stdin and stdout.

use std::{io, process::ExitCode, sync::Arc};

use rmcp::{ServiceExt, service::ServerInitializeError};
use serde_json::{Map, Value};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{Client, Handler, lines::Lines, orphan, roots::Roots};
use crate::{
    config::Config,
    frontend::{catalog::local_catalog, configured_caller},
    session::Sessions,
    tools::{Catalog, Reply},
};

struct StdioClient {
    catalog: Catalog,
    sessions: Arc<Sessions>,
    roots: Roots,
}

impl Client for StdioClient {
    fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    fn roots(&self) -> Option<&Roots> {
        Some(&self.roots)
    }

    async fn call(&self, tool: &str, arguments: Map<String, Value>) -> Reply {
        let caller = configured_caller(self.sessions.config(), self.roots.folders(), Some(0));
        self.catalog.call(&self.sessions, &caller, tool, arguments).await
    }
}

/// Runs until stdin closes, the client dies or a signal comes, then saves login state and ends every browser.
///
/// Needs a current-thread runtime: calls then reach their session's queue in the order of their arrival.
pub async fn serve_stdio(config: Config) -> ExitCode {
    let catalog = local_catalog(&config.tools);
    let sessions = Arc::new(Sessions::new(config, None));
    let stopping = CancellationToken::new();
    let handler = Handler {
        client: StdioClient { catalog, sessions: sessions.clone(), roots: Roots::default() },
        sends_progress: true,
        stopping: stopping.clone(),
    };
    let serve = async {
        let (ancestors, (hear, heard)) = (orphan::ancestors(), watch::channel(()));
        match handler.serve(Lines::on_stdio(hear)?).await {
            Ok(service) => tokio::select! {
                () = orphan::until_orphaned(ancestors, service.peer().clone(), heard) => Ok(()),
                ended = service.waiting() => ended.map(drop).map_err(io::Error::other),
            },
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    };
    let outcome = tokio::select! {
        biased;
        signalled = stop_signal() => signalled,
        served = serve => served,
    };
    stopping.cancel();
    sessions.shut_down().await;
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error}");
            ExitCode::FAILURE
        }
    }
}

#[cfg(unix)]
pub async fn stop_signal() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let [terminate, interrupt, hangup] =
        [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()].map(signal);
    let (mut terminate, mut interrupt, mut hangup) = (terminate?, interrupt?, hangup?);
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
        _ = hangup.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
pub async fn stop_signal() -> io::Result<()> {
    tokio::signal::ctrl_c().await
}
