//! Faults of a page's layout that a person would see. `injected/layout.js` finds those of each frame.

use engines::{Clip, FrameId, Point};
use futures_util::{FutureExt, future::BoxFuture};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Element, Tab, Target, read::DEEPEST_FRAME, script_rpc::unless_frame_lost, selector::TargetKind};
use crate::{
    Error, Result,
    text::{fits_pattern, patterns_among},
    timeouts,
};

/// Why a page with no fault has not passed.
pub(super) const UNMEASURED: &str = "a part of the page could not be measured";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum LayoutFaultKind {
    CutOff,
    Spill,
    Overlap,
    Sideways,
    Sliver,
    BrokenImage,
    InvisibleText,
}

#[derive(Clone, Debug)]
pub struct LayoutFault {
    pub kind: LayoutFaultKind,
    /// The same across engines, runs and widths. It holds none of the page's text.
    pub key: String,
    /// A clause that names the kind and the element.
    pub description: String,
    /// In the viewport.
    pub area: Clip,
    /// A person would not call it a fault. It only shows that an engine is close to one that another engine has.
    pub is_faint: bool,
}

#[derive(Default)]
pub(super) struct Layout {
    pub faults: Vec<LayoutFault>,
    /// A frame did not answer, or a limit on time or count was reached.
    pub has_gaps: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FrameLayout {
    faults: Vec<FoundFault>,
    frames: Vec<InnerFrame>,
    has_gaps: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FoundFault {
    kind: LayoutFaultKind,
    key: String,
    area: Clip,
    is_faint: bool,
}

#[derive(Deserialize)]
struct InnerFrame {
    handle: u64,
    place: String,
    origin: Point,
}

/// For the script. An entry with a `*` may be a pattern instead, and then matches no element.
pub(super) fn selectors_to_ignore(ignore: &[String]) -> Vec<Value> {
    let selectors = ignore.iter().filter_map(|text| match Target::from_selector(text).ok()?.kind {
        TargetKind::Selector(selector) => Some(json!({ "selector": selector, "isPatternToo": text.contains('*') })),
        TargetKind::Ref { .. } => None,
    });
    selectors.collect()
}

pub(super) fn unmeasured() -> Error {
    Error::not_observable(format!("no layout fault was found, but {UNMEASURED}"))
}

impl Tab {
    /// Each of `ignore` is a selector, and with a `*` also a pattern for descriptions. Fails as not observable if only
    /// a part of the page was measured, and that part is sound.
    pub async fn layout_faults(&self, target: Option<&Target>, ignore: &[String]) -> Result<Vec<LayoutFault>> {
        let Layout { faults, has_gaps } = self.layout(target, ignore).await?;
        if has_gaps && faults.iter().all(|fault| fault.is_faint) { Err(unmeasured()) } else { Ok(faults) }
    }

    pub(super) async fn layout(&self, target: Option<&Target>, ignore: &[String]) -> Result<Layout> {
        self.on_scope("measure", target, |scope| self.layout_within(scope, ignore)).await
    }

    pub(super) async fn layout_within(&self, scope: Option<Element>, ignore: &[String]) -> Result<Layout> {
        if self.activity.borrow().shows_error {
            return Ok(Layout { has_gaps: true, ..Layout::default() });
        }
        let params = json!({ "ignore": selectors_to_ignore(ignore), "limit": timeouts::survey().as_millis() });
        let frame = self.frame_of(scope.as_ref());
        let [origin] = self.points_in_page(&frame, [Point { x: 0.0, y: 0.0 }]).await?;
        let mut layout = self.layout_of_frame(frame, scope, &params, origin, 0).await?;
        let patterns = patterns_among(ignore);
        layout.faults.retain(|fault| !patterns.iter().any(|pattern| fits_pattern(&fault.description, pattern)));
        Ok(layout)
    }

    /// `None` for a frame that has gone or failed to load, and so has nothing to show.
    pub(super) async fn loaded_frame_inside(&self, parent: &FrameId, handle: u64) -> Result<Option<FrameId>> {
        let child = unless_frame_lost(self.frame_inside(parent, handle).await)?.flatten();
        Ok(child.filter(|child| !self.activity.borrow().has_failed(child)))
    }

    /// `origin` is where the frame's viewport begins in that of the page.
    fn layout_of_frame<'a>(
        &'a self,
        frame: FrameId,
        scope: Option<Element>,
        params: &'a Value,
        origin: Point,
        depth: usize,
    ) -> BoxFuture<'a, Result<Layout>> {
        let read = async move {
            let mut own_params = params.clone();
            own_params["target"] = json!(scope);
            let (own, body): (FrameLayout, _) = self.ask_for_body(&frame, "layout", own_params).await?;
            let fault = |(FoundFault { kind, key, area, is_faint }, description): (_, &str)| {
                let area = Clip { x: area.x + origin.x, y: area.y + origin.y, ..area };
                let description = format!("{description}{}", if depth > 0 { ", in a frame" } else { "" });
                LayoutFault { kind, key, description, area, is_faint }
            };
            let faults = own.faults.into_iter().zip(body.split('\n')).map(fault).collect();
            let mut layout = Layout { faults, has_gaps: own.has_gaps };
            for InnerFrame { handle, place, origin: offset } in own.frames {
                let Some(child) = self.loaded_frame_inside(&frame, handle).await? else { continue };
                let origin = Point { x: origin.x + offset.x, y: origin.y + offset.y };
                let inner = match depth < DEEPEST_FRAME {
                    true => unless_frame_lost(self.layout_of_frame(child, None, params, origin, depth + 1).await)?,
                    false => None,
                };
                let inner = inner.unwrap_or(Layout { has_gaps: true, ..Layout::default() });
                layout.has_gaps |= inner.has_gaps;
                for fault in inner.faults {
                    layout.add(LayoutFault { key: format!("{} in {place}", fault.key), ..fault });
                }
            }
            Ok(layout)
        };
        read.boxed()
    }
}

impl Layout {
    /// Frames in one list have one place, so their faults can have one key.
    fn add(&mut self, fault: LayoutFault) {
        match self.faults.iter_mut().find(|known| known.key == fault.key) {
            Some(known) if known.is_faint => *known = fault,
            Some(_) => {}
            None => self.faults.push(fault),
        }
    }
}
