//! A local Firefox.
//!
//! Throwaway contexts are user contexts of one process with a temporary profile. A persistent context has a process of
//! its own: its proxy can only be set at the start, and nothing of other contexts gets into the persistent profile.

mod instance;
pub mod prefs;
mod start_cache;

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};

use async_trait::async_trait;

use self::instance::Instance;
use crate::{
    Capabilities, Context, ContextOptions, Deadline, Engine, EngineKind, Error, EventSink, LaunchOptions, Result,
    core::lock, find_browser,
};

pub const CAPABILITIES: Capabilities = Capabilities { native_drop: false, ..Capabilities::FULL };

struct Firefox {
    program: PathBuf,
    options: LaunchOptions,
    /// `None` once shut down.
    instances: Mutex<Option<Vec<Arc<Instance>>>>,
    starting: tokio::sync::Mutex<()>,
}

/// With a persistent profile, the process starts with the first context.
pub async fn launch(options: &LaunchOptions, deadline: Deadline) -> Result<Arc<dyn Engine>> {
    let firefox = Firefox {
        program: find_browser(EngineKind::Firefox, options)?,
        options: options.clone(),
        instances: Mutex::new(Some(Vec::new())),
        starting: tokio::sync::Mutex::default(),
    };
    if options.profile.is_none() {
        firefox.instance_for(&ContextOptions::default(), deadline).await?;
    }
    Ok(Arc::new(firefox))
}

impl Firefox {
    fn with_instances<T>(&self, work: impl FnOnce(&mut Vec<Arc<Instance>>) -> T) -> Result<T> {
        lock(&self.instances).as_mut().map(work).ok_or_else(Error::shut_down)
    }

    async fn instance_for(&self, context: &ContextOptions, deadline: Deadline) -> Result<Arc<Instance>> {
        let _guard = deadline.run("the browser's start", async { Ok(self.starting.lock().await) }).await?;
        let is_suitable = |instance: &Arc<Instance>| instance.is_persistent == context.persistent;
        match self.with_instances(|all| all.iter().find(|instance| is_suitable(instance)).cloned())? {
            Some(shared) if !shared.is_persistent => return Ok(shared),
            Some(former) if former.has_contexts() => {
                return Err(Error::Io("the profile is in use by another context".into()));
            }
            Some(former) => {
                self.with_instances(|all| all.retain(|instance| !is_suitable(instance)))?;
                former.shut_down(deadline).await;
            }
            None => {}
        }
        let instance = Arc::new(Instance::start(&self.program, &self.options, context, deadline).await?);
        self.with_instances(|all| all.push(instance.clone()))?;
        Ok(instance)
    }
}

#[async_trait]
impl Engine for Firefox {
    fn kind(&self) -> EngineKind {
        EngineKind::Firefox
    }

    fn capabilities(&self) -> Capabilities {
        CAPABILITIES
    }

    fn is_alive(&self) -> bool {
        self.with_instances(|all| all.iter().all(|instance| instance.is_alive())).unwrap_or(false)
    }

    async fn new_context(
        &self,
        mut options: ContextOptions,
        sink: EventSink,
        deadline: Deadline,
    ) -> Result<Arc<dyn Context>> {
        options.persistent &= self.options.profile.is_some();
        self.instance_for(&options, deadline).await?.new_context(&options, sink, deadline).await
    }

    async fn shut_down(&self, deadline: Deadline) {
        let instances = lock(&self.instances).take().unwrap_or_default();
        futures_util::future::join_all(instances.iter().map(|instance| instance.shut_down(deadline))).await;
    }
}
