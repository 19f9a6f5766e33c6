//! What a test uses to watch and steer the fake engine.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use futures_util::FutureExt;
use tokio::sync::watch;

use crate::{Deadline, Result, core::lock};

/// Steers every engine that is launched with it. A primitive goes by its method's name, such as `new_page`, or is one of
/// `launch`, `close_context` and `close_page`.
#[derive(Clone, Debug, Default)]
pub struct Fake(pub(super) Arc<Mutex<Controls>>);

#[derive(Debug, Default)]
pub(super) struct Controls {
    pub live: Live,
    holds: HashMap<&'static str, watch::Sender<bool>>,
}

/// How many are open. As in a browser, a context or page stays open when its handle is dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Live {
    pub engines: usize,
    pub contexts: usize,
    pub pages: usize,
}

/// Keeps the calls of one primitive pending, before they have any effect, until it is dropped.
pub struct Hold(watch::Receiver<bool>);

impl Hold {
    /// Waits until a call is being held.
    pub async fn reached(&mut self) {
        let _ = self.0.wait_for(|is_reached| *is_reached).await;
    }
}

impl Fake {
    pub fn live(&self) -> Live {
        lock(&self.0).live
    }

    pub fn hold(&self, primitive: &'static str) -> Hold {
        Hold(lock(&self.0).holds.entry(primitive).insert_entry(watch::Sender::new(false)).get().subscribe())
    }

    /// Every primitive starts here.
    pub(super) async fn enter(&self, primitive: &'static str, deadline: Deadline) -> Result<()> {
        let Some(hold) = lock(&self.0).holds.get(primitive).cloned() else { return Ok(()) };
        hold.send_replace(true);
        deadline.run(primitive, hold.closed().map(Ok)).await
    }
}
