//! A layout fault as a replay has found it, at its viewport or over a range of widths.

use std::ops::RangeInclusive;

use super::Highlight;
use crate::{
    config::Viewport,
    page::{FaultAtWidths, LayoutFault},
};

#[derive(Debug)]
pub struct FoundFault {
    pub fault: LayoutFault,
    /// As in `375x667`, or `widths 320..411, 768..790`.
    pub place: String,
    /// Empty without a range.
    pub widths: Vec<RangeInclusive<u32>>,
    pub faint_widths: Vec<RangeInclusive<u32>>,
    /// The width that its area was measured at, unless that is the viewport's own.
    pub width: Option<u32>,
}

impl FoundFault {
    pub fn at(viewport: Viewport, fault: LayoutFault) -> Self {
        Self { fault, place: viewport.to_string(), widths: Vec::new(), faint_widths: Vec::new(), width: None }
    }

    pub fn over(FaultAtWidths { fault, width, widths, faint_widths }: FaultAtWidths) -> Self {
        let ranges: Vec<_> = widths.iter().map(|range| format!("{}..{}", range.start(), range.end())).collect();
        let fault = LayoutFault { is_faint: widths.is_empty(), ..fault };
        Self { fault, place: format!("widths {}", ranges.join(", ")), widths, faint_widths, width: Some(width) }
    }

    pub fn highlight(&self, engine: &'static str) -> Highlight {
        Highlight { engine, area: self.fault.area, width: self.width }
    }
}
