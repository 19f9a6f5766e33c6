//! Lines up several texts against each other.

use std::{ops::Range, time::Instant};

use similar::{Algorithm, DiffTag};

use crate::{page::SurveyLine, timeouts};

/// The lines that all texts share, as an index into each text, and the hunks between them, as a range in each.
pub struct Alignment {
    pub same: Vec<Vec<usize>>,
    pub different: Vec<Vec<Range<usize>>>,
}

pub fn align(texts: &[&[SurveyLine]]) -> Alignment {
    let texts: Vec<Vec<&str>> = texts.iter().map(|lines| lines.iter().map(|line| &*line.text).collect()).collect();
    let mut rows: Vec<Vec<usize>> = (0..texts[0].len()).map(|index| vec![index]).collect();
    for other in &texts[1..] {
        let deadline = Some(Instant::now() + timeouts::text_alignment());
        let operations = similar::capture_diff_slices_deadline(Algorithm::Myers, &texts[0], other, deadline);
        for (tag, first, second) in operations.iter().map(|operation| operation.as_tag_tuple()) {
            first.zip(second).filter(|_| tag == DiffTag::Equal).for_each(|(row, index)| rows[row].push(index));
        }
    }
    rows.retain(|row| row.len() == texts.len());

    let (mut different, mut starts) = (Vec::new(), vec![0; texts.len()]);
    let ends: Vec<_> = texts.iter().map(Vec::len).collect();
    for row in rows.iter().chain([&ends]) {
        let gap: Vec<_> = starts.iter().zip(row).map(|(&start, &end)| start..end).collect();
        // Hunks of one length are taken to be the same lines, changed.
        if gap.iter().all(|range| range.len() == gap[0].len()) {
            let one_line = |offset| gap.iter().map(|range| range.start + offset..range.start + offset + 1).collect();
            different.extend((0..gap[0].len()).map(one_line));
        } else {
            different.push(gap);
        }
        starts = row.iter().map(|index| index + 1).collect();
    }
    Alignment { same: rows, different }
}
