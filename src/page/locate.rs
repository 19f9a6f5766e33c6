//! Finds a target's element, and tries an action on it until it is ready. Every wait for an element is this one loop.

use std::time::Duration;

use engines::{Deadline, FrameId};
use serde::Deserialize;
use serde_json::json;

use super::{
    Element, Tab, Target,
    frames::ElementName,
    patience::Patience,
    script_rpc::unless_frame_lost,
    selector::{Selector, TargetKind},
};
use crate::{Error, ErrorKind, Hint, Result, fail, text::quoted};

const MOST_CANDIDATES: usize = 10;
const MOST_NEAR_MATCHES: usize = 5;
/// A frame's near match that scores this much below the best of all frames is noise.
const WIDEST_SPREAD: f64 = 0.3;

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
    /// Those that were searched.
    frames: Vec<FrameId>,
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
        let mut patience = Patience::new(self.timeouts().element);
        let (deadline, mut backoff) = (patience.deadline, Backoff::new());
        loop {
            self.await_document(deadline).await?;
            self.begin();
            let mut is_absent = false;
            let result = async {
                let matches = self.matches(target).await?;
                is_absent = !matches.visible && !matches.has_gaps;
                attempt(self.only_match(target, matches).await?).await
            };
            let result = result.await;
            let (reason, is_covered) = match result {
                Err(Error { kind: ErrorKind::NotReady { reason, is_covered }, .. }) => (reason, is_covered),
                Err(Error { kind: ErrorKind::Absent, message, .. }) => {
                    is_absent = true;
                    (message, false)
                }
                Err(Error { kind: ErrorKind::Detached, .. }) if target.is_ref() => {
                    return Err(self.explain_lost_ref(target).await);
                }
                Err(Error { kind: ErrorKind::Detached, .. }) => ("the page keeps replacing it".into(), false),
                Err(error) if error.is_document_gone() => ("the page keeps navigating".into(), false),
                other => return other,
            };
            self.forget_done();
            if let Some(waited) = patience.run_out(self, is_absent || is_covered).await {
                let mut failure = format!("Cannot {verb} {target}: {reason} ({waited}).");
                if is_covered {
                    fail!("{failure} Close or dismiss that first.");
                }
                if is_absent && target.has_false_regex() {
                    failure += " It was read as plain text: a regular expression looks like /save/i.";
                }
                match self.suggest(target).await {
                    Some(nearest) => fail!("{failure}{nearest}"),
                    None => fail!(Hint::SnapshotPage => "{failure}"),
                }
            }
            backoff.pause(deadline).await;
        }
    }

    /// Lines that offer what a selector with no visible match may have meant. The failure stands without them.
    pub(super) async fn suggest(&self, target: &Target) -> Option<String> {
        let TargetKind::Selector(selector) = &target.kind else { return None };
        let matches = self.search_frames(selector).await.ok().filter(|matches| !matches.visible)?;
        let mut near: Vec<(f64, String)> = Vec::new();
        for frame in &matches.frames {
            near.extend(
                self.ask::<Vec<_>>(frame, "nearMatches", json!({ "selector": selector })).await.unwrap_or_default(),
            );
        }
        near.sort_by(|a, b| b.0.total_cmp(&a.0));
        let advice = target.quote_advice().filter(|_| matches.count == 0);
        let Some((best, _)) = near.first() else { return advice.map(String::from) };
        let least = best - WIDEST_SPREAD;
        let lines = near.iter().filter(|(score, _)| *score >= least).take(MOST_NEAR_MATCHES);
        Some(lines.fold(format!("{} The nearest:", advice.unwrap_or_default()), |all, (_, line)| all + "\n  " + line))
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
        self.only_match(target, self.matches(target).await?).await
    }

    async fn only_match(&self, target: &Target, mut matches: Matches) -> Result<Element> {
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
            TargetKind::Selector(selector) => self.search_frames(selector).await.map_err(|mut error| {
                error.message.extend(target.quote_advice().filter(|_| matches!(error.kind, ErrorKind::Failed)));
                error
            }),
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
                best = Matches { rank: found.rank, visible: found.visible, count: 0, elements: Vec::new(), ..best };
            }
            if found.rank == best.rank {
                best.count += found.count;
                best.elements.extend(found.handles.iter().map(|&handle| Element::held(&frame, handle)));
                best.elements.truncate(MOST_CANDIDATES);
            }
            for &handle in found.frames.iter().rev() {
                waiting.extend(unless_frame_lost(self.frame_inside(&frame, handle).await)?.flatten());
            }
            best.frames.push(frame);
        }
        Ok(best)
    }

    /// Runs a read of the whole page, again if a navigation cuts it short.
    pub(super) async fn on_document<T, F>(&self, read: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let deadline = Deadline::after(self.timeouts().element);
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

    pub(super) fn frame_of(&self, scope: Option<&Element>) -> FrameId {
        scope.map_or_else(|| self.page.main_frame(), |element| element.frame.clone())
    }
}
