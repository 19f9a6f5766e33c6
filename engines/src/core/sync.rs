//! Locking.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Ignores poisoning: cleaning up has to work after a panic too.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
