//! Lets replays take turns on a Grid that has fewer slots than they need at once.
//!
//! A replay waits only for other replays, which end by themselves. An agent's session may keep its slot for ever.

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub struct GridTurns(watch::Sender<Counts>);

#[derive(Clone, Copy, Default)]
struct Counts {
    /// The replays that have a slot, or are asking for one.
    claims: usize,
    given_back: usize,
}

/// One replay's request for a slot, and then its use of it.
pub struct Claim {
    counts: watch::Sender<Counts>,
    given_back_before: usize,
    is_refused: bool,
}

impl GridTurns {
    pub fn claim(&self) -> Claim {
        self.0.send_modify(|counts| counts.claims += 1);
        Claim { counts: self.0.clone(), given_back_before: self.0.borrow().given_back, is_refused: false }
    }
}

impl Claim {
    pub fn keep_until(self, released: CancellationToken) {
        tokio::spawn(async move { (released.cancelled().await, drop(self)) });
    }

    /// For when the Grid is full. Waits until another replay gives a slot back, and returns false if none has one.
    pub async fn await_slot(mut self) -> bool {
        self.is_refused = true;
        let (mut counts, before) = (self.counts.subscribe(), self.given_back_before);
        drop(self);
        let reached = counts.wait_for(|counts| counts.given_back > before || counts.claims == 0).await;
        reached.is_ok_and(|counts| counts.given_back > before)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.counts.send_modify(|counts| {
            counts.claims -= 1;
            counts.given_back += usize::from(!self.is_refused);
        });
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_replay_waits_only_while_another_may_give_a_slot_back() {
        let turns = GridTurns::default();
        let (holder, mut waiter) = (turns.claim(), turns.claim().await_slot().boxed());
        assert_eq!((&mut waiter).now_or_never(), None);
        drop(holder);
        assert!(waiter.await);

        let (first, second) = (turns.claim(), turns.claim());
        assert_eq!(tokio::join!(first.await_slot(), second.await_slot()), (false, false));
    }
}
