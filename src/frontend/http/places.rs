//! How many requests of a user may be under way, and how much their bodies may hold.

use std::{sync::Arc, time::Duration};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::request::Refusal;

const MOST_REQUESTS: usize = 64;
const MOST_MEGABYTES: usize = 32;
/// Room for a cancellation, which must get through when all else is taken.
const UNCOUNTED_BYTES: usize = 4 << 10;

pub struct Places {
    regular: Arc<Semaphore>,
    /// Only its body tells whether a request is a cancellation, so it needs a place while that is read.
    spare: Arc<Semaphore>,
    bytes: Arc<Semaphore>,
}

/// A request under way.
pub struct Place {
    _permit: OwnedSemaphorePermit,
    is_spare: bool,
    bytes: OwnedSemaphorePermit,
}

impl Default for Places {
    fn default() -> Self {
        let [regular, spare, bytes] =
            [MOST_REQUESTS, MOST_REQUESTS, MOST_MEGABYTES << 20].map(|most| Arc::new(Semaphore::new(most)));
        Self { regular, spare, bytes }
    }
}

impl Places {
    pub fn take(&self) -> Result<Place, Refusal> {
        let regular = self.regular.clone().try_acquire_owned();
        let is_spare = regular.is_err();
        let permit = regular.or_else(|_| self.spare.clone().try_acquire_owned()).map_err(|_| all_taken())?;
        let bytes = self.bytes.clone().try_acquire_many_owned(0).expect("the semaphore is never closed");
        Ok(Place { _permit: permit, is_spare, bytes })
    }

    pub fn are_free(&self) -> bool {
        self.regular.available_permits() == MOST_REQUESTS
    }
}

impl Place {
    /// For all but a cancellation.
    pub fn require_regular(&self) -> Result<(), Refusal> {
        if self.is_spare { Err(all_taken()) } else { Ok(()) }
    }

    /// Makes room for a body of `size` bytes in all.
    pub fn grow_to(&mut self, size: usize) -> Result<(), Refusal> {
        if size <= UNCOUNTED_BYTES {
            return Ok(());
        }
        self.require_regular()?;
        let more = u32::try_from(size.saturating_sub(self.bytes.num_permits())).unwrap_or(u32::MAX);
        let more = self.bytes.semaphore().clone().try_acquire_many_owned(more).map_err(|_| {
            let message =
                format!("The bodies of your requests under way would be over the limit of {MOST_MEGABYTES} MB");
            Refusal::too_many(message, Duration::ZERO)
        })?;
        self.bytes.merge(more);
        Ok(())
    }
}

fn all_taken() -> Refusal {
    Refusal::too_many(format!("{MOST_REQUESTS} of your requests are under way, which is the limit"), Duration::ZERO)
}
