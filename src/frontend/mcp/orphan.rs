//! Notices that the client has died while a launcher between it and us keeps stdin open.

use rmcp::{Peer, RoleServer, model::ServerRequest};
use tokio::sync::watch;

use crate::timeouts;

/// Nothing says which ancestor is the client. So when any of them ends, the client has to show that it lives.
pub async fn until_orphaned(mut known: Vec<u32>, client: Peer<RoleServer>, mut heard: watch::Receiver<()>) {
    loop {
        tokio::time::sleep(timeouts::parent_poll()).await;
        if std::mem::replace(&mut known, ancestors()) == known {
            continue;
        }
        heard.mark_unchanged();
        let ask = async {
            // Any line will do, even from a client that takes no requests.
            let _ = client.send_request(ServerRequest::PingRequest(Default::default())).await;
            heard.changed().await
        };
        if tokio::time::timeout(timeouts::client_ping(), ask).await.is_err() && !heard.has_changed().unwrap_or(true) {
            return tracing::info!("the client has gone");
        }
    }
}

/// The ids of the processes above this one. Without `/proc`, only the parent's.
#[cfg(unix)]
pub fn ancestors() -> Vec<u32> {
    let parent_of = |process: &u32| {
        let status = std::fs::read(format!("/proc/{process}/status")).ok()?;
        String::from_utf8_lossy(&status).lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
    };
    std::iter::successors(Some(std::os::unix::process::parent_id()), parent_of).collect()
}

#[cfg(not(unix))]
pub fn ancestors() -> Vec<u32> {
    Vec::new()
}
