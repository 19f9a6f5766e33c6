//! Decides what a video shows: the session's current tab, unless that is private.

use std::sync::{Arc, Mutex};

use engines::ScreencastFrame;
use futures_util::StreamExt;
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use crate::{
    page::{Format, Picture, Tab},
    session::{ContextHandle, Privacy, dev::DevState},
    timeouts,
};

/// For a picture that has to be converted to JPEG.
const JPEG: Format = Format::Jpeg { quality: 80 };

#[derive(Clone)]
pub enum Frame {
    Page(Arc<Picture>),
    NoTab,
    Private,
}

#[derive(Clone)]
pub struct Camera {
    /// Follows the session to a new browser after a crash.
    pub context: Arc<Mutex<Option<ContextHandle>>>,
    pub privacy: Arc<Privacy>,
    pub dev: Arc<DevState>,
}

enum Scene {
    Tab(Arc<Tab>),
    /// A dialog stops its page from drawing, so the last frame stays.
    Dialog,
    NoTab,
    Private,
}

impl PartialEq for Scene {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Tab(one), Self::Tab(other)) => Arc::ptr_eq(one, other),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Camera {
    pub fn context(&self) -> Option<ContextHandle> {
        self.context.lock().unwrap().clone()
    }

    pub fn is_private(&self) -> bool {
        self.scene() == Scene::Private
    }

    fn scene(&self) -> Scene {
        let Some(context) = self.context() else { return Scene::NoTab };
        let tabs = context.tabs();
        match tabs.current().filter(|tab| tab.ended().is_none()) {
            _ if self.privacy.awaits_person() || !self.privacy.may_record() => Scene::Private,
            None => Scene::NoTab,
            Some(tab) if self.dev.was_handed_over(&tab) => Scene::Private,
            Some(tab) if tab.page.ownership() == engines::Ownership::Untouched => Scene::NoTab,
            Some(_) if tabs.with_dialog().is_some() => Scene::Dialog,
            Some(tab) => Scene::Tab(tab),
        }
    }

    /// The current tab as it is now, if it may be shown and answers soon.
    pub async fn still(&self) -> Option<Frame> {
        let (spells, scene) = (self.privacy.private_spells(), self.scene());
        let Scene::Tab(tab) = &scene else { return None };
        let capture = async {
            if spells > 0 {
                tab.await_paint().await.ok()?;
            }
            tab.page.screencast(&tab.acted).next().await
        };
        let frame = timeout(timeouts::video_last_frame(), capture).await.ok()??;
        let is_current = self.scene() == scene && self.privacy.private_spells() == spells;
        is_current.then(|| Frame::Page(Arc::new(picture_of(frame))))
    }

    /// Keeps the newest frame in `frames`. It never waits for their reader: a hand-off needs the screencast at once.
    pub async fn run(&self, frames: &watch::Sender<Frame>) -> ! {
        let mut cleared = None;
        loop {
            // A login can be filled and sent between two looks, which only the count shows.
            let (spells, scene) = (self.privacy.private_spells(), self.scene());
            let is_current = || self.scene() == scene && self.privacy.private_spells() == spells;
            let show = async {
                match &scene {
                    Scene::Tab(tab) => {
                        // A browser may show the last document until the next one has been painted.
                        while spells > 0 && cleared != Some((spells, tab.page.id().clone())) {
                            match tab.await_paint().await {
                                Ok(()) => cleared = Some((spells, tab.page.id().clone())),
                                Err(_) => sleep(timeouts::video_scene_poll()).await,
                            }
                        }
                        let mut screencast = tab.page.screencast(&tab.acted);
                        while let Some(frame) = screencast.next().await.filter(|_| is_current()) {
                            frames.send_replace(Frame::Page(Arc::new(picture_of(frame))));
                        }
                    }
                    Scene::Dialog => {}
                    Scene::NoTab => drop(frames.send_replace(Frame::NoTab)),
                    Scene::Private => {
                        cleared = None;
                        frames.send_replace(Frame::Private);
                    }
                }
                sleep(timeouts::video_scene_poll()).await;
            };
            let moved_on = async {
                while is_current() {
                    sleep(timeouts::video_scene_poll()).await;
                }
            };
            tokio::select! {
                () = show => {}
                () = moved_on => {}
            }
        }
    }
}

fn picture_of(frame: ScreencastFrame) -> Picture {
    match frame {
        ScreencastFrame::Png(bytes) => Picture { bytes, format: Format::Png },
        ScreencastFrame::Jpeg(bytes) => Picture { bytes, format: JPEG },
    }
}
