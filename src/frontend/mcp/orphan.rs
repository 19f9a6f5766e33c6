//! Notices that the client has died while something else keeps stdin open.
//!
//! Silence proves nothing: a live client may be idle, busy or suspended, and need not take requests. The only proof is
//! that nobody is left to read our output.

use std::{convert::Infallible, sync::OnceLock};

use rmcp::{Peer, RoleServer, model::ServerRequest, service::PeerRequestOptions};

use super::output::Output;
use crate::timeouts;

/// Each one ends the outermost of a chain of relays.
const PROBES: usize = 3;

/// `client` is set once the protocol's version is known.
pub async fn until_orphaned(output: &Output, client: &OnceLock<Peer<RoleServer>>) {
    tokio::select! {
        () = output.closed() => tracing::info!("the client has gone"),
        never = probe_when_ancestors_end(output, client) => match never {},
    }
}

/// A wrapper that copies our output learns of the client's death only when it has something to pass on. It then ends,
/// which closes the output. Any ancestor may be the client.
async fn probe_when_ancestors_end(output: &Output, client: &OnceLock<Peer<RoleServer>>) -> Infallible {
    let (mut known, mut probes_left) = (ancestors(), 0);
    loop {
        tokio::time::sleep(timeouts::parent_poll()).await;
        if std::mem::replace(&mut known, ancestors()) != known {
            probes_left = PROBES;
        }
        if probes_left > 0 {
            probes_left -= 1;
            probe(output, client.get()).await;
        }
    }
}

/// Sends something that a live client is free to ignore.
async fn probe(output: &Output, client: Option<&Peer<RoleServer>>) {
    let has_ping =
        |client: &&Peer<RoleServer>| client.peer_info().is_some_and(|info| info.protocol_version.has_initialize());
    match client.filter(has_ping) {
        // A whole line also passes a wrapper that copies by lines.
        Some(client) => {
            let ping = ServerRequest::PingRequest(Default::default());
            drop(client.send_cancellable_request(ping, PeerRequestOptions::no_options()).await);
        }
        // There is no message to send unasked, but JSON allows a space before the next one.
        None => drop(output.write(b" ").await),
    }
}

/// The ids of the processes above this one. Without `/proc`, only the parent's.
#[cfg(unix)]
fn ancestors() -> Vec<u32> {
    let parent_of = |process: &u32| {
        let status = std::fs::read(format!("/proc/{process}/status")).ok()?;
        String::from_utf8_lossy(&status).lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
    };
    std::iter::successors(Some(std::os::unix::process::parent_id()), parent_of).collect()
}

#[cfg(not(unix))]
fn ancestors() -> Vec<u32> {
    Vec::new()
}
