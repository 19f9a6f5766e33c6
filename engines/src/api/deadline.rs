//! The time allowed for a call.

use std::time::Duration;

use tokio::time::Instant;

use crate::{Error, Result};

/// The moment by which a call must end. One deadline passes through all the steps of an operation.
#[derive(Clone, Copy, Debug)]
pub struct Deadline {
    at: Instant,
    budget: Duration,
}

impl Deadline {
    pub fn after(budget: Duration) -> Self {
        Self { at: Instant::now() + budget, budget }
    }

    pub fn at(self) -> Instant {
        self.at
    }

    /// The whole time that was allowed, for error messages.
    pub fn budget(self) -> Duration {
        self.budget
    }

    pub fn remaining(self) -> Duration {
        self.at.saturating_duration_since(Instant::now())
    }

    pub fn has_passed(self) -> bool {
        self.remaining().is_zero()
    }

    /// This deadline, or `limit` from now if that comes first.
    pub fn at_most(self, limit: Duration) -> Self {
        if limit < self.remaining() { Self::after(limit) } else { self }
    }

    /// Runs `work`, or fails with [`Error::Timeout`] naming `what` was being waited for.
    pub async fn run<T>(self, what: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
        let timed_out = |_| Error::Timeout { what: what.to_owned(), after: self.budget };
        tokio::time::timeout_at(self.at, work).await.map_err(timed_out)?
    }
}
