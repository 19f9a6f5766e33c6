//! What must outlive a frame's documents: ref numbers, and the element that owns the frame.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use engines::FrameId;
use serde::Serialize;
use serde_json::{Value, json};

use super::{carried_refs::CarriedRefs, known_lines::KnownLines};

/// Numbers refs for a whole session, so that none is ever used twice, whatever closes or crashes.
#[derive(Clone, Debug, Default)]
pub struct RefCounter(Arc<Mutex<Issued>>);

#[derive(Debug, Default)]
struct Issued {
    main_refs: u32,
    frames: u32,
}

#[derive(Debug, Default)]
pub struct FrameTable(pub HashMap<FrameId, FrameRecord>);

#[derive(Debug, Default)]
pub struct FrameRecord {
    /// The 3 of `f3e12`, given with the frame's first ref.
    pub number: Option<u32>,
    /// The highest ref that an answer from this frame has brought.
    seen: u32,
    pub owner: Option<Element>,
    pub stuck: bool,
    /// The URL of its document, if that is a local file.
    pub local_url: Option<String>,
    pub(super) known_lines: KnownLines,
    /// Only the main frame has any.
    pub(super) carried_refs: CarriedRefs,
}

/// An element that the agent script holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Element {
    #[serde(skip)]
    pub frame: FrameId,
    #[serde(flatten)]
    pub name: ElementName,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ElementName {
    Ref(u32),
    Handle(u64),
}

impl Element {
    pub fn held(frame: &FrameId, handle: u64) -> Self {
        Self { frame: frame.clone(), name: ElementName::Handle(handle) }
    }
}

impl FrameTable {
    pub fn record(&mut self, frame: &FrameId) -> &mut FrameRecord {
        self.0.entry(frame.clone()).or_default()
    }

    pub fn find(&self, is_wanted: impl Fn(&FrameRecord) -> bool) -> Option<FrameId> {
        self.0.iter().find(|(_, record)| is_wanted(record)).map(|(id, _)| id.clone())
    }
}

impl RefCounter {
    /// Where the frame's refs go on from, as `injected/refs.js` takes it.
    pub(super) fn numbering(&self, frame: &FrameRecord, is_main: bool) -> Value {
        let (issued, seen) = (self.0.lock().unwrap(), frame.seen.saturating_add(1));
        let (prefix, next) = match is_main {
            true => (String::new(), issued.main_refs.saturating_add(1)),
            false => (format!("f{}", frame.number.unwrap_or(issued.frames + 1)), seen),
        };
        json!({ "prefix": prefix, "next": next, "seen": seen })
    }

    pub(super) fn count(&self, frame: &mut FrameRecord, is_main: bool, highest: u32) {
        let mut issued = self.0.lock().unwrap();
        frame.seen = frame.seen.max(highest);
        if is_main {
            issued.main_refs = issued.main_refs.max(highest);
        } else if highest > 0 && frame.number.is_none() {
            issued.frames += 1;
            frame.number = Some(issued.frames);
        }
    }
}
