//! Finds a target's element, and tries an action on it until it is ready. Every wait for an element is this one loop.

use std::time::Duration;

use engines::Deadline;
use serde::Deserialize;
use serde_json::json;

use super::{
    Element, Tab, Target,
    frames::ElementName,
    script_rpc::unless_frame_lost,
    selector::{Selector, TargetKind},
};
use crate::{Error, ErrorKind, Hint, Result, fail, text::quoted};

const MOST_CANDIDATES: usize = 10;

/// The best matches of a target in all frames.
#[derive(Default)]
pub struct Matches {
    pub count: usize,
    pub visible: bool,
    /// The first few.
    pub elements: Vec<Element>,
    /// A frame could not be searched.
    pub has_gaps: bool,
    rank: u32,
}

#[derive(Deserialize)]
struct FrameMatches {
    rank: u32,
    count: usize,
    visible: bool,
    handles: Vec<u64>,
    frames: Vec<u64>,
}

/// Spaces out the looks at something that no event announces: quick at first, then easier on the page.
pub struct Backoff(Duration);

impl Backoff {
    pub fn new() -> Self {
        Self(Duration::from_millis(8))
    }

    pub async fn pause(&mut self, deadline: Deadline) {
        tokio::time::sleep(self.0.min(deadline.remaining())).await;
        self.0 = (self.0 * 3 / 2).min(Duration::from_millis(100));
    }
}

impl Tab {
    /// Runs `attempt` on the target's element, again for as long as it is not ready. `verb` is for the error.
    pub(super) async fn when_ready<T, F>(
        &self,
        verb: &str,
        target: &Target,
        attempt: impl Fn(Element) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let deadline = Deadline::after(self.settings.timeout);
        let mut backoff = Backoff::new();
        loop {
            self.await_document(deadline).await?;
            self.begin();
            let result = match self.locate(target).await {
                Ok(element) => attempt(element).await,
                Err(error) => Err(error),
            };
            let (reason, is_covered) = match result {
                Err(Error { kind: ErrorKind::NotReady { reason, is_covered }, .. }) => (reason, is_covered),
                Err(Error { kind: ErrorKind::Detached, .. }) if target.is_ref() => {
                    return Err(self.explain_lost_ref(target).await);
                }
                Err(Error { kind: ErrorKind::Detached, .. }) => ("the page keeps replacing it".into(), false),
                Err(error) if error.is_document_gone() => ("the page keeps navigating".into(), false),
                other => return other,
            };
            self.forget_done();
            if deadline.has_passed() {
                let failure =
                    format!("Cannot {verb} {target}: {reason} (waited {} ms).", deadline.budget().as_millis());
                if is_covered {
                    fail!("{failure} Close or dismiss that first.");
                }
                fail!(Hint::SnapshotPage => "{failure}");
            }
            backoff.pause(deadline).await;
        }
    }

    async fn explain_lost_ref(&self, target: &Target) -> Error {
        let change = async {
            let element = self.locate(target).await.ok()?;
            self.ask::<Option<[String; 2]>>(&element.frame, "whyRetired", json!(element)).await.ok()?
        };
        match change.await {
            Some(texts) => {
                let [was, became] = texts.map(|text| quoted(&text, 100));
                let message = format!(
                    "The ref {target} stood for {was}, but the page has since put {became} in its place. Nothing was \
                     done. Use a ref from the page as it is now, or a selector."
                );
                Error::new(ErrorKind::Stale, message)
            }
            None => {
                Error::failed(format!("The ref {target} is not on this page: its element was removed or replaced."))
                    .with_hint(Hint::SnapshotForRef)
            }
        }
    }

    /// The one element that a target means now.
    pub(super) async fn locate(&self, target: &Target) -> Result<Element> {
        let mut matches = self.matches(target).await?;
        match matches.count {
            0 if target.is_ref() => Err(Error::detached()),
            0 => Err(Error::not_ready("no element matches", false)),
            1 => matches.elements.pop().ok_or_else(Error::detached),
            count if !matches.visible => Err(Error::not_ready(format!("all {count} matches are hidden"), false)),
            count => {
                let mut message =
                    format!("{target} matches {count} elements. Use one of their refs, or a narrower selector:");
                for elements in matches.elements.chunk_by(|a, b| a.frame == b.frame) {
                    let params = json!({ "elements": elements });
                    for line in self.ask::<Vec<String>>(&elements[0].frame, "candidates", params).await? {
                        message += &format!("\n  {line}");
                    }
                }
                if count > matches.elements.len() {
                    message += &format!("\n  and {} more", count - matches.elements.len());
                }
                Err(Error::failed(message))
            }
        }
    }

    /// A ref counts as a match if its frame is there; whether it is alive shows when it is used.
    pub(super) async fn matches(&self, target: &Target) -> Result<Matches> {
        match &target.kind {
            TargetKind::Selector(selector) => self.search_frames(selector).await,
            TargetKind::Ref { frame, number } => {
                let frame = frame.map_or(Some(self.page.main_frame()), |number| {
                    self.frames.lock().unwrap().find(|record| record.number == Some(number))
                });
                let elements: Vec<_> =
                    frame.map(|frame| Element { frame, name: ElementName::Ref(*number) }).into_iter().collect();
                Ok(Matches { count: elements.len(), visible: true, elements, ..Matches::default() })
            }
        }
    }

    async fn search_frames(&self, selector: &Selector) -> Result<Matches> {
        let params = json!({ "selector": selector, "withFrames": self.page.frames().len() > 1 });
        let main = self.page.main_frame();
        let mut best = Matches::default();
        let mut waiting = vec![main.clone()];
        while let Some(frame) = waiting.pop() {
            let answer = self.ask::<FrameMatches>(&frame, "find", params.clone()).await;
            let Some(found) = (if frame == main { Some(answer?) } else { unless_frame_lost(answer)? }) else {
                best.has_gaps |= !self.activity.borrow().has_failed(&frame);
                continue;
            };
            if found.rank > best.rank {
                best =
                    Matches { rank: found.rank, visible: found.visible, has_gaps: best.has_gaps, ..Matches::default() };
            }
            if found.rank == best.rank {
                best.count += found.count;
                best.elements.extend(found.handles.iter().map(|&handle| Element::held(&frame, handle)));
                best.elements.truncate(MOST_CANDIDATES);
            }
            for &handle in found.frames.iter().rev() {
                waiting.extend(unless_frame_lost(self.frame_inside(&frame, handle).await)?.flatten());
            }
        }
        Ok(best)
    }

    /// Runs a read of the whole page, again if a navigation cuts it short.
    pub(super) async fn on_document<T, F>(&self, read: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let deadline = Deadline::after(self.settings.timeout);
        let mut backoff = Backoff::new();
        loop {
            self.await_document(deadline).await?;
            match read().await {
                Err(error) if error.is_document_gone() && !deadline.has_passed() => backoff.pause(deadline).await,
                other => return other,
            }
        }
    }

    /// Runs `attempt` on the target if there is one, and otherwise on the page.
    pub(super) async fn on_scope<T, F>(
        &self,
        verb: &str,
        target: Option<&Target>,
        attempt: impl Fn(Option<Element>) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        match target {
            Some(target) => self.when_ready(verb, target, |element| attempt(Some(element))).await,
            None => self.on_document(|| attempt(None)).await,
        }
    }

    pub(super) fn frame_of(&self, scope: Option<&Element>) -> engines::FrameId {
        scope.map_or_else(|| self.page.main_frame(), |element| element.frame.clone())
    }
}
