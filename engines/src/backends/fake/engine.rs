//! The fake's engine and contexts.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;

use super::{control::Fake, page::FakePage};
use crate::{
    Capabilities, Context, ContextOptions, Cookie, Deadline, Emulation, Engine, EngineKind, Error, Event, EventSink,
    Interceptor, Page, Result, api::launch_options::Launcher, core::lock,
};

#[async_trait]
impl Launcher for Fake {
    async fn launch(&self, kind: EngineKind, deadline: Deadline) -> Result<Arc<dyn Engine>> {
        self.enter("launch", deadline).await?;
        lock(&self.0).live.engines += 1;
        Ok(Arc::new(FakeEngine { fake: self.clone(), kind, contexts: Mutex::new(Some(Vec::new())) }))
    }
}

struct FakeEngine {
    fake: Fake,
    kind: EngineKind,
    /// `None` once it has ended.
    contexts: Mutex<Option<Vec<Arc<FakeContext>>>>,
}

impl FakeEngine {
    fn end(&self) {
        let Some(contexts) = lock(&self.contexts).take() else { return };
        lock(&self.fake.0).live.engines -= 1;
        contexts.iter().for_each(|context| context.end(&Error::shut_down()));
    }
}

impl Drop for FakeEngine {
    fn drop(&mut self) {
        self.end();
    }
}

#[async_trait]
impl Engine for FakeEngine {
    fn kind(&self) -> EngineKind {
        self.kind
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::FULL
    }

    fn is_alive(&self) -> bool {
        lock(&self.contexts).is_some()
    }

    async fn new_context(&self, _: ContextOptions, sink: EventSink, deadline: Deadline) -> Result<Arc<dyn Context>> {
        self.fake.enter("new_context", deadline).await?;
        let (fake, pages) = (self.fake.clone(), Mutex::new(Ok(Vec::new())));
        let context = Arc::new(FakeContext { fake, sink, pages, cookies: Mutex::default() });
        lock(&self.contexts).as_mut().ok_or_else(Error::shut_down)?.push(context.clone());
        lock(&self.fake.0).live.contexts += 1;
        Ok(context)
    }

    async fn shut_down(&self, deadline: Deadline) {
        let _ = self.fake.enter("shut_down", deadline).await;
        self.end();
    }
}

struct FakeContext {
    fake: Fake,
    sink: EventSink,
    /// Or why the context has ended.
    pages: Mutex<Result<Vec<Arc<FakePage>>>>,
    cookies: Mutex<Vec<Cookie>>,
}

impl FakeContext {
    async fn enter(&self, primitive: &'static str, deadline: Deadline) -> Result<()> {
        self.fake.enter(primitive, deadline).await?;
        lock(&self.pages).clone().map(drop)
    }

    fn end(&self, error: &Error) {
        let Ok(pages) = std::mem::replace(&mut *lock(&self.pages), Err(error.clone())) else { return };
        pages.iter().for_each(|page| page.end(error));
        lock(&self.fake.0).live.contexts -= 1;
    }
}

#[async_trait]
impl Context for FakeContext {
    async fn new_page(&self, deadline: Deadline) -> Result<Arc<dyn Page>> {
        self.enter("new_page", deadline).await?;
        let page = {
            let mut pages = lock(&self.pages);
            let pages = pages.as_mut().map_err(|error| error.clone())?;
            pages.push_mut(FakePage::open(&self.fake, pages.len(), self.sink.clone())).clone()
        };
        (self.sink)(Event::PageOpened { page: page.clone(), opener: None });
        Ok(page)
    }

    fn pages(&self) -> Vec<Arc<dyn Page>> {
        lock(&self.pages).iter().flatten().filter(|page| page.is_open()).map(|page| page.clone() as _).collect()
    }

    async fn cookies(&self, deadline: Deadline) -> Result<Vec<Cookie>> {
        self.enter("cookies", deadline).await.map(|()| lock(&self.cookies).clone())
    }

    async fn set_cookies(&self, cookies: &[Cookie], deadline: Deadline) -> Result<()> {
        self.enter("set_cookies", deadline).await?;
        let mut jar = lock(&self.cookies);
        jar.retain(|old| !cookies.iter().any(|new| new.has_place_of(old) && new.partition == old.partition));
        jar.extend_from_slice(cookies);
        Ok(())
    }

    async fn clear_cookies(&self, deadline: Deadline) -> Result<()> {
        self.enter("clear_cookies", deadline).await.map(|()| lock(&self.cookies).clear())
    }

    fn download_sizes(&self) -> Vec<(String, u64)> {
        Vec::new()
    }

    async fn cancel_download(&self, _: &str, deadline: Deadline) -> Result<()> {
        self.enter("cancel_download", deadline).await
    }

    async fn emulate(&self, _: &Emulation, deadline: Deadline) -> Result<Vec<Error>> {
        self.enter("emulate", deadline).await.map(|()| Vec::new())
    }

    async fn intercept(&self, _: Option<Interceptor>, deadline: Deadline) -> Result<()> {
        self.enter("intercept", deadline).await
    }

    async fn close(&self, deadline: Deadline) -> Result<()> {
        self.fake.enter("close_context", deadline).await.map(|()| self.end(&Error::PageClosed))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::{LaunchOptions, Navigated, fake::Live};

    #[tokio::test]
    async fn a_cancelled_close_leaves_its_context_open_until_the_browser_ends() {
        let (fake, deadline) = (Fake::default(), Deadline::after(Duration::from_secs(5)));
        let options = LaunchOptions { fake: Some(Arc::new(fake.clone())), ..LaunchOptions::default() };
        let engine = crate::launch(EngineKind::Firefox, &options, deadline).await.unwrap();
        let context = engine.new_context(ContextOptions::default(), Arc::new(drop), deadline).await.unwrap();
        let page = context.new_page(deadline).await.unwrap();
        assert_eq!(page.navigate("http://a.test/", deadline).await.unwrap(), Navigated::NewDocument);
        let mut hold = fake.hold("close_context");
        tokio::select! { _ = context.close(deadline) => panic!("not held"), () = hold.reached() => {} }
        assert_eq!(fake.live(), Live { engines: 1, contexts: 1, pages: 1 });
        engine.shut_down(deadline).await;
        assert_eq!(fake.live(), Live::default());
        assert!(matches!(page.reload(deadline).await, Err(Error::Disconnected(_))));
    }
}
