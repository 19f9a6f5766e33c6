//! Cancels downloads that would fill the disk.

use std::sync::{Arc, Weak};

use engines::{Context, Deadline};
use tokio::sync::watch;

use super::events::Shared;
use crate::timeouts;

pub fn too_large(most_bytes: u64) -> String {
    format!("it passed the {} MB of --max-download", most_bytes as f64 / f64::from(1 << 20))
}

/// Runs for as long as the session does. While its unfinished downloads take too much room, the largest goes.
pub fn guard_downloads(context: &Arc<dyn Context>, shared: &Arc<Shared>) {
    let is_downloading = shared.is_downloading.subscribe();
    tokio::spawn(run(Arc::downgrade(context), Arc::downgrade(shared), is_downloading));
}

async fn run(context: Weak<dyn Context>, shared: Weak<Shared>, mut is_downloading: watch::Receiver<bool>) {
    while is_downloading.wait_for(|is| *is).await.is_ok() {
        tokio::time::sleep(timeouts::download_poll()).await;
        let Some((context, shared)) = context.upgrade().zip(shared.upgrade()) else { return };
        let sizes = context.download_sizes();
        let is_over = sizes.iter().map(|(_, size)| size).sum::<u64>() > shared.max_download;
        let Some((id, _)) = sizes.into_iter().max_by_key(|(_, size)| *size).filter(|_| is_over) else { continue };
        shared.refuse_download(&id, format!("{}, and was cancelled", too_large(shared.max_download)));
        // Its end comes as an event, and until then it is still the largest.
        let has_ended = shared.until(|tabs| !tabs.downloads.contains_key(&id));
        match context.cancel_download(&id, Deadline::after(timeouts::download_cancel())).await {
            Ok(()) => drop(tokio::time::timeout(timeouts::download_cancel(), has_ended).await),
            Err(error) => {
                tracing::warn!("a download could not be cancelled: {error}");
                tokio::time::sleep(timeouts::download_cancel()).await;
            }
        }
    }
}
