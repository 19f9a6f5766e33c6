//! Screenshots and PDFs.

use engines::{
    Clip, Deadline,
    Error::{DocumentGone, Protocol},
    Point,
};
use serde::Deserialize;
use serde_json::json;

use super::{
    Element, Picture, Tab, Target, activity::Activity, cpu_load::scale_for_load, script_rpc::unless_frame_lost,
};
use crate::{Error, ErrorKind, Result, fail, timeouts};

/// In device pixels. Browsers can't draw a picture with a longer side, or need gigabytes for a larger one.
const LONGEST_SIDE: f64 = 32_000.0;
const MOST_PIXELS: f64 = 64_000_000.0;

pub enum Area<'a> {
    Viewport,
    FullPage,
    Element(&'a Target),
}

#[derive(Deserialize)]
pub(super) struct DocumentSize {
    pub scroll: Point,
    pub width: f64,
    pub height: f64,
    pub density: f64,
}

impl Tab {
    /// With `annotate`, each ref is drawn on its element.
    pub async fn screenshot(&self, area: Area<'_>, annotate: bool) -> Result<Picture> {
        let deadline = Deadline::after(self.timeouts().navigation);
        let png = self.of_one_document(deadline, || async {
            let clip = self.clip_of(&area).await?;
            if annotate {
                // Gives out the refs, in the order that a snapshot would.
                self.snapshot(None, None, super::Lists::Whole).await?;
                self.in_every_frame("drawMarks").await?;
            }
            let png = self.page.screenshot(clip, deadline).await;
            if annotate {
                self.in_every_frame("removeMarks").await?;
            }
            Ok(png?)
        });
        Ok(Picture::new(png.await?))
    }

    /// Draws again if the page moved on meanwhile: browsers then fail, or cut the new document by the old one's clip.
    async fn of_one_document<F>(&self, deadline: Deadline, draw: impl Fn() -> F) -> Result<Vec<u8>>
    where
        F: Future<Output = Result<Vec<u8>>>,
    {
        loop {
            let document = self.document();
            let drawn = draw().await;
            let is_spoiled = match drawn {
                Ok(_) => self.document() != document,
                Err(Error { kind: ErrorKind::Engine(DocumentGone | Protocol { .. }), .. }) => {
                    self.is_navigating() || self.document() != document
                }
                Err(_) => false,
            };
            if !is_spoiled {
                return drawn;
            }
            if deadline.has_passed() {
                fail!("The page kept loading other documents while its picture was taken.");
            }
            self.until_or(deadline.at_most(scale_for_load(timeouts::settle())).at(), Activity::is_parsed).await?;
        }
    }

    async fn clip_of(&self, area: &Area<'_>) -> Result<Option<Clip>> {
        // Also finds a page that is stuck, before the engine waits for a picture of it.
        let measure = || self.on_document(|| self.measure());
        Ok(match area {
            Area::Viewport if self.activity.borrow().shows_error => None,
            Area::Viewport => measure().await.map(|_| None)?,
            Area::FullPage => {
                let size = measure().await?;
                Some(self.within_limits(Clip { x: 0.0, y: 0.0, width: size.width, height: size.height }, &size))
            }
            Area::Element(target) => {
                let clip = self.when_ready("capture", target, |element| self.box_in_viewport(element)).await?;
                let size = measure().await?;
                let (x, y) = ((clip.x + size.scroll.x).max(0.0).round(), (clip.y + size.scroll.y).max(0.0).round());
                let (width, height) = (clip.width.round().max(1.0), clip.height.round().max(1.0));
                Some(self.within_limits(Clip { x, y, width, height }, &size))
            }
        })
    }

    pub(super) async fn measure(&self) -> Result<DocumentSize> {
        self.ask(&self.page.main_frame(), "measure", json!({})).await
    }

    async fn in_every_frame(&self, operation: &str) -> Result<()> {
        let main = self.page.main_frame();
        // A frame with no known owner is one that no snapshot has shown.
        let is_shown = |frame: &engines::FrameId| *frame == main || !self.owners_of(frame).is_empty();
        for frame in self.page.frames().into_iter().filter(|frame| is_shown(&frame.id)) {
            unless_frame_lost(self.ask::<()>(&frame.id, operation, json!({})).await)?;
        }
        Ok(())
    }

    fn within_limits(&self, clip: Clip, size: &DocumentSize) -> Clip {
        let longest = (LONGEST_SIDE / size.density).floor();
        let width = clip.width.min(longest);
        let height = clip.height.min(longest).min((MOST_PIXELS / size.density.powi(2) / width).floor());
        if (width, height) != (clip.width, clip.height) {
            self.notify(format!(
                "The area is {}x{} px; only its first {width}x{height} could be captured.",
                clip.width, clip.height
            ));
        }
        Clip { width, height, ..clip }
    }

    async fn box_in_viewport(&self, element: Element) -> Result<Clip> {
        self.reveal(&element).await?;
        let own: Clip = self.ask_about(&element, "box", json!({})).await?;
        let (right, bottom) = (own.x + own.width, own.y + own.height);
        let corners = [(own.x, own.y), (right, own.y), (own.x, bottom), (right, bottom)].map(|(x, y)| Point { x, y });
        let corners = self.points_in_page(&element.frame, corners).await?;
        let span = |values: [f64; 4]| {
            let least = values.into_iter().fold(f64::MAX, f64::min);
            (least, values.into_iter().fold(f64::MIN, f64::max) - least)
        };
        let ((x, width), (y, height)) = (span(corners.map(|corner| corner.x)), span(corners.map(|corner| corner.y)));
        Ok(Clip { x, y, width, height })
    }

    pub async fn pdf(&self) -> Result<Vec<u8>> {
        let deadline = Deadline::after(self.timeouts().navigation);
        self.of_one_document(deadline, || async {
            self.await_document(deadline).await?;
            Ok(self.page.pdf(deadline).await?)
        })
        .await
    }
}
