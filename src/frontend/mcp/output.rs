//! Our stdout, which carries the messages to the client.

use std::{io, sync::Arc};

use tokio::{
    io::{AsyncWriteExt, Stdout},
    sync::Mutex,
};
use tokio_util::sync::CancellationToken;

#[derive(Clone)]
pub struct Output {
    stdout: Arc<Mutex<Stdout>>,
    broken: CancellationToken,
}

impl Output {
    pub fn new() -> Self {
        Self { stdout: Arc::new(tokio::io::stdout().into()), broken: CancellationToken::new() }
    }

    /// Nothing else gets between these bytes.
    pub async fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let mut stdout = self.stdout.lock().await;
        let written = async { stdout.write_all(bytes).await.and(stdout.flush().await) }.await;
        if written.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            self.broken.cancel();
        }
        written
    }

    /// Ends once no process holds the other end.
    pub async fn closed(&self) {
        self.broken.run_until_cancelled(hung_up()).await;
    }
}

#[cfg(unix)]
async fn hung_up() {
    use tokio::io::{Interest, unix::AsyncFd};
    // SAFETY: nothing closes or replaces this process's stdout.
    let watched = unsafe { AsyncFd::register_with_interest(io::stdout(), Interest::WRITABLE) };
    // A file can't be watched, and has no other end.
    if let Ok(stdout) = watched {
        while let Ok(mut event) = stdout.writable().await {
            if event.ready().is_write_closed() {
                return;
            }
            event.clear_ready();
        }
    }
    std::future::pending().await
}

/// Only a write finds that out.
#[cfg(not(unix))]
async fn hung_up() {
    std::future::pending().await
}
