//! Limits on a user's requests: how fast they come, how many are under way, and the size of their bodies.

use std::{num::NonZeroU32, sync::Arc, time::Duration};

use governor::Quota;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::web::HttpError;

const REQUESTS_A_SECOND: NonZeroU32 = NonZeroU32::new(50).unwrap();
const REQUEST_BURST: NonZeroU32 = NonZeroU32::new(200).unwrap();
/// For each user, and for each address that sends no token.
pub const REQUEST_RATE: Quota = Quota::per_second(REQUESTS_A_SECOND).allow_burst(REQUEST_BURST);
const MAX_REQUESTS: usize = 64;
const MAX_MEGABYTES: usize = 32;
/// Enough for a cancellation, which must get through when the limits are reached.
const UNCOUNTED_BYTES: usize = 4 << 10;

pub struct RequestSlots {
    regular: Arc<Semaphore>,
    /// For when `regular` is used up. Only its body shows that a request is a cancellation, so that must still be read.
    spare: Arc<Semaphore>,
    bytes: Arc<Semaphore>,
}

/// A request under way.
pub struct RequestSlot {
    _permit: OwnedSemaphorePermit,
    is_spare: bool,
    bytes: OwnedSemaphorePermit,
}

impl Default for RequestSlots {
    fn default() -> Self {
        let [regular, spare, bytes] =
            [MAX_REQUESTS, MAX_REQUESTS, MAX_MEGABYTES << 20].map(|most| Arc::new(Semaphore::new(most)));
        Self { regular, spare, bytes }
    }
}

impl RequestSlots {
    pub fn take(&self) -> Result<RequestSlot, HttpError> {
        let regular = self.regular.clone().try_acquire_owned();
        let is_spare = regular.is_err();
        let permit = regular.or_else(|_| self.spare.clone().try_acquire_owned()).map_err(|_| all_taken())?;
        let bytes = self.bytes.clone().try_acquire_many_owned(0).expect("the semaphore is never closed");
        Ok(RequestSlot { _permit: permit, is_spare, bytes })
    }

    pub fn are_free(&self) -> bool {
        self.regular.available_permits() == MAX_REQUESTS
    }
}

impl RequestSlot {
    /// Fails on a spare slot, which only a cancellation may keep.
    pub fn require_regular(&self) -> Result<(), HttpError> {
        if self.is_spare { Err(all_taken()) } else { Ok(()) }
    }

    /// Reserves memory for a body of `size` bytes in all.
    pub fn grow_to(&mut self, size: usize) -> Result<(), HttpError> {
        if size <= UNCOUNTED_BYTES {
            return Ok(());
        }
        self.require_regular()?;
        let more = u32::try_from(size.saturating_sub(self.bytes.num_permits())).unwrap_or(u32::MAX);
        let more = self.bytes.semaphore().clone().try_acquire_many_owned(more).map_err(|_| {
            let message =
                format!("The bodies of your requests under way would be over the limit of {MAX_MEGABYTES} MB");
            HttpError::too_many(message, Duration::ZERO)
        })?;
        self.bytes.merge(more);
        Ok(())
    }
}

pub fn too_fast() -> HttpError {
    let message =
        format!("Too many requests: the limit is {REQUESTS_A_SECOND} a second, after a burst of {REQUEST_BURST}");
    HttpError::too_many(message, Duration::ZERO)
}

fn all_taken() -> HttpError {
    HttpError::too_many(format!("{MAX_REQUESTS} of your requests are under way, which is the limit"), Duration::ZERO)
}
