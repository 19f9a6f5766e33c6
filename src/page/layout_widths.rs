//! Finds the widths of the viewport at which a page has each of its layout faults.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
};

use engines::Size;
use serde_json::json;

use super::{
    Tab, Target,
    layout::{LayoutFault, unmeasured},
};
use crate::{Error, ErrorKind, Result};

const STEP: u32 = 56;
/// A wider range gets longer steps.
const MOST_STEPS: u32 = 40;
const MOST_BREAKPOINTS: usize = 12;
/// An edge takes up to six. Once they are spent, a range ends at the last width at which its fault was seen.
const MOST_EDGE_PROBES: usize = 72;

#[derive(Clone, Debug)]
pub struct FaultAtWidths {
    /// As seen at `width`. It is faint only if `widths` is empty.
    pub fault: LayoutFault,
    /// Near the middle of its longest range.
    pub width: u32,
    /// Where it is not faint.
    pub widths: Vec<RangeInclusive<u32>>,
    /// Where it is at least faint. These end at widths that were tried, and not at the exact pixel.
    pub faint_widths: Vec<RangeInclusive<u32>>,
}

/// The faults at each width that was tried, by key.
#[derive(Default)]
struct Probes(BTreeMap<u32, BTreeMap<String, LayoutFault>>);

impl Probes {
    fn add(&mut self, width: u32, faults: Vec<LayoutFault>) {
        self.0.insert(width, faults.into_iter().map(|fault| (fault.key.clone(), fault)).collect());
    }

    /// The middle of the widest gap in which a fault begins or ends.
    fn next_width(&self) -> Option<u32> {
        let plain = |width| self.0[width].values().filter(|fault| !fault.is_faint).map(|fault| &fault.key);
        let gaps = self.0.keys().zip(self.0.keys().skip(1));
        let open = gaps.filter(|&(low, high)| high - low > 1 && plain(low).ne(plain(high)));
        open.max_by_key(|&(low, high)| high - low).map(|(low, high)| low.midpoint(*high))
    }

    fn ranges(&self, key: &str, counts: impl Fn(&LayoutFault) -> bool) -> Vec<RangeInclusive<u32>> {
        let seen: Vec<_> =
            self.0.iter().map(|(width, faults)| (*width, faults.get(key).is_some_and(&counts))).collect();
        let runs = seen.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1);
        runs.map(|run| run[0].0..=run[run.len() - 1].0).collect()
    }

    fn faults(&self) -> Vec<FaultAtWidths> {
        let keys: BTreeSet<_> = self.0.values().flat_map(BTreeMap::keys).collect();
        let summary = |key: &String| {
            let (widths, faint_widths) = (self.ranges(key, |fault| !fault.is_faint), self.ranges(key, |_| true));
            let ranges = if widths.is_empty() { &faint_widths } else { &widths };
            let longest = ranges.iter().max_by_key(|range| range.end() - range.start())?.clone();
            let middle = longest.start().midpoint(*longest.end());
            let (&width, faults) = self.0.range(longest).min_by_key(|(width, _)| width.abs_diff(middle))?;
            Some(FaultAtWidths { fault: faults.get(key)?.clone(), width, widths, faint_widths })
        };
        keys.into_iter().filter_map(summary).collect()
    }
}

/// Each of `breakpoints` is the last width before the page's styles change.
fn first_widths(range: &RangeInclusive<u32>, breakpoints: &[u32]) -> BTreeSet<u32> {
    let step = STEP.max(range.end().saturating_sub(*range.start()).div_ceil(MOST_STEPS));
    let inside = breakpoints.iter().filter(|last| (range.start()..range.end()).contains(last)).take(MOST_BREAKPOINTS);
    let sides = inside.flat_map(|&last| [last, last + 1]);
    range.clone().step_by(step as usize).chain([*range.end()]).chain(sides).collect()
}

impl Tab {
    /// Leaves the viewport at `restore`, whose height it has throughout. Fails as [`Self::layout_faults`] does.
    pub async fn layout_faults_by_width(
        &self,
        target: Option<&Target>,
        ignore: &[String],
        widths: RangeInclusive<u32>,
        restore: Size,
    ) -> Result<Vec<FaultAtWidths>> {
        let faults = self.probe_widths(target, ignore, widths, restore.height).await;
        let restored = self.set_size_and_restyle(restore).await;
        faults.and_then(|faults| restored.map(|()| faults))
    }

    /// Returns once the page has run its handlers for the new size, and its transitions have ended.
    pub async fn set_size_and_restyle(&self, size: Size) -> Result<()> {
        self.resize(size).await?;
        let main = self.page.main_frame();
        if self.on_document(|| self.ask(&main, "finishTransitions", json!({}))).await? {
            self.next_paint(&main).await?;
        }
        Ok(())
    }

    async fn probe_widths(
        &self,
        target: Option<&Target>,
        ignore: &[String],
        widths: RangeInclusive<u32>,
        height: u32,
    ) -> Result<Vec<FaultAtWidths>> {
        // A target that is missing from the start is a mistake.
        self.on_scope("measure", target, |_| async { Ok(()) }).await?;
        let main = self.page.main_frame();
        let breakpoints: Vec<u32> = self.on_document(|| self.ask(&main, "breakpoints", json!({}))).await?;
        let mut first = first_widths(&widths, &breakpoints).into_iter();
        let most = first.len() + MOST_EDGE_PROBES;
        let (mut probes, mut has_gaps) = (Probes::default(), false);
        while let Some(width) = first.next().or_else(|| probes.next_width()).filter(|_| probes.0.len() < most) {
            self.set_size_and_restyle(Size { width, height }).await?;
            let layout = match target {
                None => self.layout(None, ignore).await?,
                Some(target) => match self.locate(target).await {
                    Ok(scope) => self.layout_within(Some(scope), ignore).await?,
                    // The page does without the target at this width.
                    Err(Error { kind: ErrorKind::NotReady { .. } | ErrorKind::Detached, .. }) => Default::default(),
                    Err(error) => return Err(error),
                },
            };
            has_gaps |= layout.has_gaps;
            probes.add(width, layout.faults);
        }
        let faults = probes.faults();
        if has_gaps && faults.iter().all(|each| each.widths.is_empty()) { Err(unmeasured()) } else { Ok(faults) }
    }
}

#[cfg(test)]
mod tests {
    use engines::Clip;

    use super::*;
    use crate::page::LayoutFaultKind;

    #[test]
    fn edges_are_exact_and_a_breakpoint_reveals_a_narrow_range() {
        let faults_at = |width: u32| {
            let fault = |key: &str, is_faint| LayoutFault {
                kind: LayoutFaultKind::Spill,
                key: key.into(),
                description: String::new(),
                area: Clip { x: 0.0, y: 0.0, width: 1.0, height: 1.0 },
                is_faint,
            };
            let narrow = (width < 500).then(|| fault("a", width > 411));
            narrow.into_iter().chain((769..=771).contains(&width).then(|| fault("b", false))).collect()
        };
        let (mut probes, mut first) = (Probes::default(), first_widths(&(320..=1440), &[768, 5000]).into_iter());
        while let Some(width) = first.next().or_else(|| probes.next_width()) {
            probes.add(width, faults_at(width));
        }
        let found: Vec<_> = probes.faults().into_iter().map(|each| (each.widths, each.faint_widths)).collect();
        assert_eq!(found, [(vec![320..=411], vec![320..=488]), (vec![769..=771], vec![769..=771])]);
        assert!(probes.0.len() < 40);
    }
}
