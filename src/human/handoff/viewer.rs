//! Who is watching a hand-off, and how many frames they have drawn.

use std::sync::{
    Mutex,
    atomic::{AtomicU64, Ordering},
};

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

/// Sockets and proxies would hold many seconds of frames, so the viewer says which it has drawn. Three keep a distant
/// one busy.
const MOST_UNSEEN_FRAMES: u64 = 3;

/// There is one viewer at a time, so nobody else who has the link can watch unnoticed.
#[derive(Default)]
pub struct ViewerState {
    replaced: Mutex<CancellationToken>,
    sent: AtomicU64,
    seen: watch::Sender<u64>,
}

impl ViewerState {
    pub fn note_seen(&self, frame: u64) {
        self.seen.send_modify(|seen| *seen = frame.min(self.sent.load(Ordering::Relaxed)).max(*seen));
    }

    /// Disconnects the last viewer. The token fires when this one is replaced.
    pub fn admit(&self) -> CancellationToken {
        let token = CancellationToken::new();
        std::mem::replace(&mut *self.replaced.lock().unwrap(), token.clone()).cancel();
        self.note_seen(u64::MAX);
        token
    }

    pub fn next_frame(&self) -> u64 {
        self.sent.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub async fn room_for_frame(&self) {
        let has_room = |seen: &u64| self.sent.load(Ordering::Relaxed) - seen < MOST_UNSEEN_FRAMES;
        let _ = self.seen.subscribe().wait_for(has_room).await;
    }
}
