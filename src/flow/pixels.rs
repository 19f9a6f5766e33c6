//! Screenshots of a replay, and how they differ. All of it is slow: run it off the runtime.

use std::io::Cursor;

use engines::Clip;
use image::{ImageFormat, ImageResult, RgbImage};

use super::{
    Comparison, Difference, DifferenceKind, Screenshot,
    outcome::{PixelDifference, listed},
};
use crate::page::PixelDiff;

/// Out of 255. Engines smooth edges and convert colours each in their own way.
const CHANNEL_TOLERANCE: u8 = 32;

fn encode(image: &RgbImage) -> ImageResult<Vec<u8>> {
    let mut png = Vec::new();
    image.write_to(&mut Cursor::new(&mut png), ImageFormat::Png).map(|()| png)
}

impl Screenshot {
    fn decode(&self) -> ImageResult<RgbImage> {
        image::load_from_memory_with_format(&self.png, ImageFormat::Png).map(image::DynamicImage::into_rgb8)
    }

    fn paint_over(&self, image: &mut RgbImage, areas: &[Clip]) {
        let (width, height) = (image.width() as usize, image.height() as usize);
        let scale = width as f64 / self.area.width;
        let span = |start: f64, length: f64, most: usize| {
            ((start * scale).floor() as usize).min(most)..(((start + length) * scale).ceil() as usize).min(most)
        };
        for area in areas {
            let across = span(area.x - self.area.x, area.width, width);
            for y in span(area.y - self.area.y, area.height, height).filter(|_| !across.is_empty()) {
                image.as_flat_samples_mut().samples[3 * (y * width + across.start)..3 * (y * width + across.end)]
                    .fill(96);
            }
        }
    }

    /// With grey boxes over the areas.
    pub fn with_areas_covered(self, areas: &[Clip]) -> ImageResult<Self> {
        let mut image = self.decode()?;
        self.paint_over(&mut image, areas);
        Ok(Self { png: encode(&image)?, ..self })
    }
}

/// Adds the share of differing pixels for each pair of engines, and a difference if one is over `most_percent`.
pub fn compare_pixels(
    comparison: &mut Comparison,
    screenshots: &[(&'static str, Screenshot)],
    most_percent: Option<f64>,
    with_pictures: bool,
) -> ImageResult<()> {
    let mut images = Vec::new();
    for (_, screenshot) in screenshots {
        let mut image = screenshot.decode()?;
        // Wherever any engine has an ignored element, so that its size makes no difference either.
        screenshots.iter().for_each(|(_, any)| any.paint_over(&mut image, &any.ignored));
        images.push(image);
    }
    for (first, second) in (0..screenshots.len()).flat_map(|a| (a + 1..screenshots.len()).map(move |b| (a, b))) {
        let diff = PixelDiff::new(&images[first], &images[second], CHANNEL_TOLERANCE);
        let (percent, picture) = (diff.percent(), with_pictures.then(|| encode(&diff.picture)).transpose()?);
        let engines = [screenshots[first].0, screenshots[second].0];
        comparison.pixels.push(PixelDifference { engines, percent, picture });
    }
    let Some(most) = most_percent else { return Ok(()) };
    let over: Vec<_> = comparison.pixels.iter().filter(|pair| pair.percent > most).collect();
    let Some(worst) = over.iter().map(|pair| pair.percent).reduce(f64::max) else { return Ok(()) };
    let count = |engine: &str| over.iter().filter(|pair| pair.engines.contains(&engine)).count();
    let highest = screenshots.iter().map(|(engine, _)| count(engine)).max();
    let engines: Vec<_> =
        screenshots.iter().map(|(engine, _)| *engine).filter(|engine| Some(count(engine)) == highest).collect();
    let summary = format!("On {}, up to {worst:.1}% of the pixels differ, and {most}% may", listed(&engines));
    comparison.differences.push(Difference::new(DifferenceKind::Pixels, engines, summary));
    Ok(())
}
