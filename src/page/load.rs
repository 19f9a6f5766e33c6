//! How long a page has to answer. With more calls under way than the cores can serve, a slow page is not a stuck one,
//! so every such limit stretches with the crowd.

use std::{
    num::NonZero,
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use engines::Deadline;

use crate::timeouts;

/// The limits are set to hold with this many.
const CALLS_PER_CORE: usize = 2;
const MOST_STRETCH: usize = 5;

static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
/// Of the whole process, since all users share its cores.
static CALLS: AtomicUsize = AtomicUsize::new(0);

/// Counts as a call under way until it is dropped.
pub struct ActiveCall(());

impl ActiveCall {
    pub fn begin() -> Self {
        CALLS.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for ActiveCall {
    fn drop(&mut self) {
        CALLS.fetch_sub(1, Ordering::Relaxed);
    }
}

pub fn stretched(limit: Duration) -> Duration {
    limit * stretch(CALLS.load(Ordering::Relaxed), *CORES)
}

pub fn answer_deadline() -> Deadline {
    Deadline::after(stretched(timeouts::page_answer()))
}

fn stretch(calls: usize, cores: usize) -> u32 {
    calls.div_ceil(CALLS_PER_CORE * cores).clamp(1, MOST_STRETCH) as u32
}

#[test]
fn limits_stretch_only_in_a_crowd_and_not_without_end() {
    assert_eq!([0, 1, 4, 5, 8, 9, 20, 500].map(|calls| stretch(calls, 2)), [1, 1, 1, 2, 2, 3, 5, 5]);
    assert_eq!(stretch(20, 16), 1);
}
