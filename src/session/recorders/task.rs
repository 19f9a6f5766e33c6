//! Runs a recording beside the session's calls.

use std::sync::Arc;

use futures_util::future::{BoxFuture, FutureExt, Shared};
use tokio_util::sync::CancellationToken;

use crate::fail;

/// The task goes on whatever becomes of a call, and its outcome stays until it has been saved.
pub struct Recorder<T> {
    stop: CancellationToken,
    outcome: Shared<BoxFuture<'static, Result<Arc<Ended<T>>, String>>>,
}

pub struct Ended<T> {
    pub recording: T,
    /// Why it ended before it was stopped, as in "it reached its limit".
    pub early: Option<String>,
}

/// A recording that has ended, as a file.
pub struct Finished {
    pub bytes: Vec<u8>,
    /// That it has ended, and what it holds.
    pub summary: String,
}

impl<T: Send + Sync + 'static> Recorder<T> {
    /// `record` is given the signal to stop. Its error says why the recording is lost.
    pub(super) fn spawn<F>(record: impl FnOnce(CancellationToken) -> F) -> Self
    where
        F: Future<Output = Result<Ended<T>, String>> + Send + 'static,
    {
        let stop = CancellationToken::new();
        let task = tokio::spawn(record(stop.clone()));
        let outcome = task.map(|joined| joined.map_err(|error| error.to_string())?.map(Arc::new));
        Self { stop, outcome: outcome.boxed().shared() }
    }

    /// Gives the same each time.
    pub async fn finish(&self) -> Result<Arc<Ended<T>>, String> {
        self.stop.cancel();
        self.outcome.clone().await
    }

    /// Fails unless a new recording can take this one's place with nothing lost.
    pub fn make_way(&self, name: &str) -> crate::Result<()> {
        match self.outcome.clone().now_or_never() {
            None => fail!("A {name} is being recorded already. Stop it first."),
            Some(Ok(_)) => fail!("A {name} has ended and is not saved yet. The action stop saves it."),
            Some(Err(_)) => Ok(()),
        }
    }
}

impl<T> Drop for Recorder<T> {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

impl<T> Ended<T> {
    /// A sentence to add to a summary, or nothing.
    pub(super) fn early_note(&self) -> String {
        self.early.as_ref().map(|cause| format!(" It ended early: {cause}.")).unwrap_or_default()
    }
}
