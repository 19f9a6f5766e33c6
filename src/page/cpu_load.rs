//! Lengthens the page's time limits while more calls are under way than the cores can serve, so that a slow page is
//! not taken for a stuck one.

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

/// Up to this many, the limits are as `timeouts` gives them.
const CALLS_PER_CORE: usize = 2;
const HIGHEST_FACTOR: usize = 5;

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

pub fn scale_for_load(limit: Duration) -> Duration {
    limit * load_factor(CALLS.load(Ordering::Relaxed), *CORES)
}

pub fn answer_deadline() -> Deadline {
    Deadline::after(scale_for_load(timeouts::page_answer()))
}

fn load_factor(calls: usize, cores: usize) -> u32 {
    calls.div_ceil(CALLS_PER_CORE * cores).clamp(1, HIGHEST_FACTOR) as u32
}

#[test]
fn limits_grow_with_the_load_up_to_a_cap() {
    assert_eq!([0, 1, 4, 5, 8, 9, 20, 500].map(|calls| load_factor(calls, 2)), [1, 1, 1, 2, 2, 3, 5, 5]);
    assert_eq!(load_factor(20, 16), 1);
}
