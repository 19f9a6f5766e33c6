//! One connection to a browser, and the contexts and pages that its events belong to.

use std::sync::{Arc, Mutex, OnceLock};

use serde_json::json;

use super::{
    events,
    state::{BidiContext, BidiPage, Session},
};
use crate::{
    Deadline, EngineKind, Error, Event, FrameId, Result, backends::w3c::RemoteEndpoint, core::lock, timeouts,
    transport::WebSocket,
};

impl Session {
    pub fn new(WebSocket { channel, writing, incoming }: WebSocket) -> Arc<Self> {
        tokio::spawn(writing);
        let session = Arc::new(Self {
            channel,
            contexts: Mutex::default(),
            front: Mutex::default(),
            is_attached: false.into(),
            remote_endpoint: OnceLock::new(),
            reach: Mutex::default(),
        });
        let reader = session.clone();
        tokio::spawn(async move {
            let receive =
                |message: &[u8]| reader.channel.receive(message, |event| _ = events::dispatch(&reader, &event));
            let symptom = incoming.forward(receive).await;
            reader.lose(symptom).await;
        });
        session
    }

    pub fn kind(&self) -> EngineKind {
        self.remote_endpoint.get().map_or(EngineKind::Firefox, |remote_endpoint| remote_endpoint.kind())
    }

    /// Turns the events on, in a session that has been started.
    pub async fn listen(self: &Arc<Self>, deadline: Deadline) -> Result<()> {
        let subscribe = self.channel.run("session.subscribe", json!({ "events": events::SUBSCRIPTIONS }), deadline);
        // Otherwise the browser asks for the password itself, and the request waits for ever.
        let challenges = self.channel.run("network.addIntercept", json!({ "phases": ["authRequired"] }), deadline);
        tokio::try_join!(subscribe, challenges)?;
        self.watch_for_freeze();
        Ok(())
    }

    pub fn watch_for_freeze(self: &Arc<Self>) {
        let session = Arc::downgrade(self);
        self.channel.watch_for_freeze("session.status", move |symptom| {
            if let Some(session) = session.upgrade() {
                let other_cause = session.remote_endpoint.get().map_or("", |_| "its node was lost, or ");
                tokio::spawn(session.lose(format!("{other_cause}{symptom}")));
            }
        });
        if let Some(remote_endpoint) = self.remote_endpoint.get() {
            tokio::spawn(self.clone().check_when_overdue(remote_endpoint.clone()));
        }
    }

    /// A Grid leaves the socket of a session that it ended open and silent, but says so at once when asked.
    async fn check_when_overdue(self: Arc<Self>, remote_endpoint: Arc<dyn RemoteEndpoint>) {
        while self.channel.closed().is_none() {
            if self.channel.is_overdue()
                && let Some(cause) = remote_endpoint.why_lost().await
            {
                return self.announce_loss(&cause);
            }
            tokio::time::sleep(timeouts::overdue_session_poll()).await;
        }
    }

    /// An endpoint may know more than `symptom` says.
    async fn lose(self: Arc<Self>, symptom: String) {
        let cause = match self.remote_endpoint.get().filter(|_| self.channel.closed().is_none()) {
            Some(remote_endpoint) => remote_endpoint.why_lost().await.unwrap_or(symptom),
            None => symptom,
        };
        self.announce_loss(&cause);
    }

    fn announce_loss(&self, cause: &str) {
        // The user's browser may thaw, and would then refuse the next session.
        if self.is_attached() {
            self.channel.post("session.end", json!({}));
        }
        for context in self.end(cause) {
            (context.sink)(Event::Disconnected(cause.into()));
        }
    }

    /// Fails all calls, now and later, and gives up the contexts, which get no more events.
    pub fn end(&self, cause: &str) -> Vec<Arc<BidiContext>> {
        let error = Error::Disconnected(cause.into());
        self.channel.close(error.clone());
        let contexts: Vec<_> = lock(&self.contexts).drain().map(|(_, context)| context).collect();
        for context in &contexts {
            std::mem::take(&mut *lock(&context.pages)).iter().for_each(|page| page.gone(error.clone()));
        }
        contexts
    }

    /// The page that holds a frame, and the context that holds the page.
    pub fn owners(&self, frame: &FrameId) -> Option<(Arc<BidiContext>, Arc<BidiPage>)> {
        lock(&self.contexts).values().find_map(|context| Some((context.clone(), context.page_holding(frame)?)))
    }
}
