//! A unified diff of any two snapshots. `diff.rs` pairs nodes by their refs, which holds only within one document.

use std::time::Instant;

use similar::{Algorithm, DiffTag};

use super::{Line, Snapshot};
use crate::timeouts;

const CONTEXT_LINES: usize = 2;

#[derive(Default)]
pub struct UnifiedDiff {
    pub text: String,
    pub added: usize,
    pub removed: usize,
}

impl Snapshot {
    /// Refs make no difference. Only those of `after` can be shown, where they still work.
    pub fn unified_diff(&self, after: &Self, shows_refs: bool) -> UnifiedDiff {
        let bare = |line: &Line| {
            let [head, value] = line.around_ref();
            format!("{}{}{value}", "  ".repeat(line.depth()), head.strip_suffix(" [ref=").unwrap_or(head))
        };
        let [old, new] = [self, after].map(|snapshot| snapshot.lines.iter().map(bare).collect::<Vec<_>>());
        let shown = |index: usize| match &after.lines[index] {
            line if shows_refs => format!("{}{}", "  ".repeat(line.depth()), line.content()),
            _ => new[index].clone(),
        };
        let deadline = Some(Instant::now() + timeouts::text_alignment());
        let operations = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
        let (mut diff, mut lines) = (UnifiedDiff::default(), Vec::new());
        for hunk in similar::group_diff_ops(operations, CONTEXT_LINES) {
            let (first, last) = (hunk[0], hunk[hunk.len() - 1]);
            let span = |start: usize, end: usize| format!("{},{}", start + usize::from(end > start), end - start);
            let was = span(first.old_range().start, last.old_range().end);
            lines.push(format!("@@ -{was} +{} @@", span(first.new_range().start, last.new_range().end)));
            for (tag, was, is) in hunk.iter().map(|operation| operation.as_tag_tuple()) {
                if tag == DiffTag::Equal {
                    lines.extend(is.map(|index| format!("  {}", shown(index))));
                } else {
                    (diff.removed, diff.added) = (diff.removed + was.len(), diff.added + is.len());
                    lines.extend(was.map(|index| format!("- {}", old[index])));
                    lines.extend(is.map(|index| format!("+ {}", shown(index))));
                }
            }
        }
        UnifiedDiff { text: lines.join("\n"), ..diff }
    }
}
