//! Where two images differ. All of it is slow: run it off the runtime.

use std::cmp::Reverse;

use image::RgbImage;

const DIFF_COLOUR: [u8; 3] = [214, 0, 111];
/// In pixels. Differences in squares of this side that touch are one region.
const CELL: u32 = 16;

pub struct PixelDiff {
    /// How many pixels differ. What only one image covers counts as different.
    pub count: u64,
    /// The first image, faded, with those pixels in colour.
    pub picture: RgbImage,
}

/// The pixels from `left` and `top` up to `right` and `bottom`, which are not among them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    pub left: u32,
    pub top: u32,
    pub right: u32,
    pub bottom: u32,
}

impl Region {
    fn with(self, other: Self) -> Self {
        let (left, top) = (self.left.min(other.left), self.top.min(other.top));
        Self { left, top, right: self.right.max(other.right), bottom: self.bottom.max(other.bottom) }
    }
}

impl PixelDiff {
    /// Two pixels are the same if no channel differs by more than `tolerance`.
    pub fn new(first: &RgbImage, second: &RgbImage, tolerance: u8) -> Self {
        let (width, height) = (first.width().max(second.width()), first.height().max(second.height()));
        let row_length = 3 * width as usize;
        let mut picture = DIFF_COLOUR.repeat(width as usize * height as usize);
        let mut count = u64::from(width) * u64::from(height);
        let rows = first.chunks(3 * first.width() as usize).zip(second.chunks(3 * second.width() as usize));
        // Pages are mostly rows like the one above, which need no second look.
        let (mut above, mut same_in_row) = (None, 0);
        for (y, (a, b)) in rows.enumerate() {
            let start = y * row_length;
            if above.replace((a, b)) == Some((a, b)) {
                picture.copy_within(start - row_length..start, start);
            } else {
                same_in_row = fade_same_pixels(a, b, tolerance, &mut picture[start..start + row_length]);
            }
            count -= same_in_row;
        }
        Self { count, picture: RgbImage::from_raw(width, height, picture).expect("three bytes a pixel") }
    }

    pub fn percent(&self) -> f64 {
        100.0 * self.count as f64 / (f64::from(self.picture.width()) * f64::from(self.picture.height()))
    }

    /// The boxes around the groups of pixels that differ, the largest first.
    pub fn regions(&self) -> Vec<Region> {
        let width = self.picture.width();
        let (columns, rows) = (width.div_ceil(CELL) as usize, self.picture.height().div_ceil(CELL) as usize);
        let mut cells: Vec<Option<Region>> = vec![None; columns * rows];
        for (line, top) in self.picture.chunks(3 * width as usize).zip(0..) {
            let cells = &mut cells[(top / CELL) as usize * columns..];
            for ((part, start), cell) in line.chunks(3 * CELL as usize).zip((0..).step_by(CELL as usize)).zip(cells) {
                // No faded pixel has a channel this dark.
                let is_marked = |&channel: &u8| channel == DIFF_COLOUR[1];
                if !part.contains(&DIFF_COLOUR[1]) {
                    continue;
                }
                let [left, last] = [part.iter().position(is_marked), part.iter().rposition(is_marked)]
                    .map(|byte| start + byte.unwrap_or_default() as u32 / 3);
                let found = Region { left, top, right: last + 1, bottom: top + 1 };
                *cell = Some(cell.map_or(found, |known| known.with(found)));
            }
        }
        let mut regions = Vec::new();
        for first in 0..cells.len() {
            let Some(mut region) = cells[first].take() else { continue };
            let mut waiting = vec![(first % columns, first / columns)];
            while let Some((column, row)) = waiting.pop() {
                let around = |at: usize, count: usize| at.saturating_sub(1)..count.min(at + 2);
                for (x, y) in around(row, rows).flat_map(|y| around(column, columns).map(move |x| (x, y))) {
                    if let Some(neighbour) = cells[y * columns + x].take() {
                        region = region.with(neighbour);
                        waiting.push((x, y));
                    }
                }
            }
            regions.push(region);
        }
        regions.sort_by_key(|it| Reverse(u64::from(it.right - it.left) * u64::from(it.bottom - it.top)));
        regions
    }
}

fn fade_same_pixels(a: &[u8], b: &[u8], tolerance: u8, row: &mut [u8]) -> u64 {
    let (mut same, mut at, end) = (0, 0, a.len().min(b.len()));
    while at < end {
        if a[at].abs_diff(b[at]) <= tolerance
            && a[at + 1].abs_diff(b[at + 1]) <= tolerance
            && a[at + 2].abs_diff(b[at + 2]) <= tolerance
        {
            let faded = 192 + a[at + 1] / 4;
            (row[at], row[at + 1], row[at + 2]) = (faded, faded, faded);
            same += 1;
        }
        at += 3;
    }
    same
}

#[test]
fn near_pixels_form_a_region_and_so_does_what_one_image_lacks() {
    let (mut first, second) = (RgbImage::new(100, 100), RgbImage::new(100, 103));
    for (x, y, level) in [(15, 2, 9), (20, 17, 255), (90, 5, 9), (50, 50, 8)] {
        first.put_pixel(x, y, [0, 0, level].into());
    }
    let diff = PixelDiff::new(&first, &second, 8);
    let edges: Vec<_> = diff.regions().iter().map(|it| [it.left, it.top, it.right, it.bottom]).collect();
    assert_eq!((diff.count, edges), (303, vec![[0, 100, 100, 103], [15, 2, 21, 18], [90, 5, 91, 6]]));
}
