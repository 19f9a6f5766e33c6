//! The fake's page. It has one frame, loads any URL at once, and has no history, dialogs, requests or pixels.

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use tokio::sync::Notify;

use super::control::Fake;
use crate::{
    Bodies, Call, Clip, Deadline, Error, EventSink, FrameId, Input, Interceptor, Navigated, Page, PageEvent, PageId,
    RequestId, Result, Screencast, Size,
    core::{Document, PageTracker, Report, Stage, lock, screencast, tracker_methods},
};

pub struct FakePage {
    fake: Fake,
    tracker: Arc<PageTracker>,
}

impl FakePage {
    pub fn open(fake: &Fake, number: usize, sink: EventSink) -> Arc<Self> {
        lock(&fake.0).live.pages += 1;
        let tracker = PageTracker::new(PageId(format!("page-{number}")), FrameId(format!("frame-{number}")), sink);
        Arc::new(Self { fake: fake.clone(), tracker })
    }

    pub fn is_open(&self) -> bool {
        self.tracker.ended().is_none()
    }

    pub fn end(&self, error: &Error) {
        if self.is_open() {
            lock(&self.fake.0).live.pages -= 1;
            match error {
                Error::PageClosed => self.tracker.emit(PageEvent::Closed),
                _ => self.tracker.end(error.clone()),
            }
        }
    }

    /// Gives the empty result of a primitive that has no effect here.
    async fn enter<T: Default>(&self, primitive: &'static str, deadline: Deadline) -> Result<T> {
        self.fake.enter(primitive, deadline).await?;
        self.tracker.ended().map_or(Ok(T::default()), Err)
    }

    async fn load(&self, primitive: &'static str, url: &str, deadline: Deadline) -> Result<Navigated> {
        self.enter::<()>(primitive, deadline).await?;
        let watch = self.tracker.watch_navigation();
        self.tracker.report(Report::Started(self.main_frame(), None, None));
        self.tracker.report(Report::Committed(Document { frame: self.main_frame(), key: None, url: url.into() }));
        self.tracker.report(Report::Progressed(self.main_frame(), None, Stage::Loaded));
        watch.outcome(deadline).await
    }
}

#[async_trait]
impl Page for FakePage {
    tracker_methods!();

    async fn navigate(&self, url: &str, deadline: Deadline) -> Result<Navigated> {
        self.load("navigate", url, deadline).await
    }

    async fn reload(&self, deadline: Deadline) -> Result<Navigated> {
        self.load("reload", &self.frames()[0].url, deadline).await
    }

    async fn traverse_history(&self, _: i32, deadline: Deadline) -> Result<Navigated> {
        self.enter::<()>("traverse_history", deadline).await.and(Err(Error::NoHistory))
    }

    async fn call(&self, _: Call<'_>, deadline: Deadline) -> Result<String> {
        self.enter::<()>("call", deadline).await?;
        Err(Error::Script("Error: the fake engine runs no scripts".into()))
    }

    async fn answer_dialog(&self, _: bool, _: Option<&str>, deadline: Deadline) -> Result<()> {
        self.enter::<()>("answer_dialog", deadline).await.and(Err(Error::NoDialog))
    }

    fn screencast<'a>(&'a self, input_sent: &'a Notify) -> Screencast<'a> {
        screencast::of_screenshots(self, input_sent)
    }

    async fn stop_loading(&self, deadline: Deadline) -> Result<()> {
        self.enter("stop_loading", deadline).await
    }

    async fn interrupt_script(&self, deadline: Deadline) -> Result<()> {
        self.enter("interrupt_script", deadline).await
    }

    async fn content_frame(&self, _: Call<'_>, deadline: Deadline) -> Result<Option<FrameId>> {
        self.enter("content_frame", deadline).await
    }

    async fn reveal_closed_roots(&self, _: Call<'_>, _: &str, deadline: Deadline) -> Result<()> {
        self.enter("reveal_closed_roots", deadline).await
    }

    async fn input(&self, _: &FrameId, _: &[Input], deadline: Deadline) -> Result<()> {
        self.enter("input", deadline).await
    }

    async fn insert_text(&self, _: &FrameId, _: &str, deadline: Deadline) -> Result<()> {
        self.enter("insert_text", deadline).await
    }

    async fn set_files(&self, _: Call<'_>, _: &[PathBuf], deadline: Deadline) -> Result<()> {
        self.enter("set_files", deadline).await
    }

    async fn choose_files(&self, _: &[PathBuf], deadline: Deadline) -> Result<()> {
        self.enter("choose_files", deadline).await
    }

    async fn screenshot(&self, _: Option<Clip>, deadline: Deadline) -> Result<Vec<u8>> {
        self.enter("screenshot", deadline).await
    }

    async fn pdf(&self, deadline: Deadline) -> Result<Vec<u8>> {
        self.enter("pdf", deadline).await
    }

    async fn set_viewport(&self, _: Size, deadline: Deadline) -> Result<()> {
        self.enter("set_viewport", deadline).await
    }

    async fn bodies(&self, _: &RequestId, deadline: Deadline) -> Result<Bodies> {
        self.enter("bodies", deadline).await
    }

    async fn intercept(&self, _: Option<Interceptor>, deadline: Deadline) -> Result<()> {
        self.enter("intercept", deadline).await
    }

    async fn activate(&self, deadline: Deadline) -> Result<()> {
        self.enter("activate", deadline).await
    }

    async fn close(&self, deadline: Deadline) -> Result<()> {
        self.fake.enter("close_page", deadline).await.map(|()| self.end(&Error::PageClosed))
    }
}
