//! A local WebKit on its socket, which is internal to WebKit, with its driver in reserve for a version that differs.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::OnceCell;

use crate::{
    Capabilities, Context, ContextOptions, Deadline, Engine, EngineKind, Error, EventSink, LaunchOptions, Result,
    backends::webkit,
};

struct Fallback {
    options: LaunchOptions,
    socket: Arc<dyn Engine>,
    /// Set once the socket has served a context, after which a failure is not the protocol's fault.
    is_proven: OnceCell<()>,
    classic: OnceCell<Arc<dyn Engine>>,
}

pub async fn launch_with_fallback(options: &LaunchOptions, deadline: Deadline) -> Result<Arc<dyn Engine>> {
    let socket = webkit::launch(options, deadline).await?;
    Ok(Arc::new(Fallback { options: options.clone(), socket, is_proven: OnceCell::new(), classic: OnceCell::new() }))
}

impl Fallback {
    fn in_use(&self) -> &dyn Engine {
        &**self.classic.get().unwrap_or(&self.socket)
    }
}

#[async_trait]
impl Engine for Fallback {
    fn kind(&self) -> EngineKind {
        EngineKind::WebKit
    }

    fn capabilities(&self) -> Capabilities {
        self.in_use().capabilities()
    }

    fn is_alive(&self) -> bool {
        self.in_use().is_alive()
    }

    async fn new_context(
        &self,
        options: ContextOptions,
        sink: EventSink,
        deadline: Deadline,
    ) -> Result<Arc<dyn Context>> {
        if self.is_proven.initialized() || self.classic.initialized() {
            return self.in_use().new_context(options, sink, deadline).await;
        }
        let first_try = deadline.at_most(deadline.remaining() * 2 / 3);
        let failure = match self.socket.new_context(options.clone(), sink.clone(), first_try).await {
            Err(failure @ Error::Launch { .. }) if !self.is_proven.initialized() => failure,
            outcome => return outcome.inspect(|_| _ = self.is_proven.set(())),
        };
        let second_try = async {
            let classic = self.classic.get_or_try_init(|| super::launch_classic(&self.options, deadline)).await?;
            classic.new_context(options, sink, deadline).await
        };
        let Ok(context) = second_try.await else { return Err(failure) };
        tracing::warn!("using classic WebDriver, which sees no console, page errors or requests, because {failure}");
        Ok(context)
    }

    async fn shut_down(&self, deadline: Deadline) {
        self.socket.shut_down(deadline).await;
        if let Some(classic) = self.classic.get() {
            classic.shut_down(deadline).await;
        }
    }
}
