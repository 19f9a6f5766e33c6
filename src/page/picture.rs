//! Encodes screenshots, and fits them to what MCP clients accept inline. All of it is slow: run it off the runtime.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use image::{DynamicImage, ImageFormat, ImageReader, ImageResult, RgbImage, codecs::jpeg::JpegEncoder};

const LONGEST_INLINE_SIDE: u32 = 2000;
/// 1 MB once it is base64.
const MOST_INLINE_BYTES: usize = 750_000;
const FALLBACK_QUALITY: u8 = 80;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Png,
    Jpeg { quality: u8 },
}

#[derive(Clone, Debug)]
pub struct Picture {
    pub bytes: Vec<u8>,
    pub format: Format,
}

impl Picture {
    pub(super) fn new(png: Vec<u8>) -> Self {
        Self { bytes: png, format: Format::Png }
    }

    /// Gives the bytes back if they are neither a PNG nor a JPEG. A JPEG's own quality is not known.
    pub fn from_file(bytes: Vec<u8>) -> Result<Self, Vec<u8>> {
        match image::guess_format(&bytes) {
            Ok(ImageFormat::Png) => Ok(Self::new(bytes)),
            Ok(ImageFormat::Jpeg) => Ok(Self { bytes, format: Format::Jpeg { quality: FALLBACK_QUALITY } }),
            _ => Err(bytes),
        }
    }

    pub fn from_pixels(pixels: RgbImage) -> ImageResult<Self> {
        Self::encode(&pixels.into(), Format::Png)
    }

    pub fn pixels(&self) -> ImageResult<RgbImage> {
        self.reader().decode().map(DynamicImage::into_rgb8)
    }

    pub fn mime_type(&self) -> &'static str {
        self.image_format().to_mime_type()
    }

    pub fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.mime_type(), BASE64_STANDARD.encode(&self.bytes))
    }

    fn image_format(&self) -> ImageFormat {
        if self.format == Format::Png { ImageFormat::Png } else { ImageFormat::Jpeg }
    }

    fn reader(&self) -> ImageReader<Cursor<&[u8]>> {
        ImageReader::with_format(Cursor::new(&self.bytes), self.image_format())
    }

    pub fn size(&self) -> ImageResult<(u32, u32)> {
        self.reader().into_dimensions()
    }

    pub fn in_format(&self, format: Format) -> ImageResult<Self> {
        if format == self.format { Ok(self.clone()) } else { Self::encode(&self.reader().decode()?, format) }
    }

    /// Within the inline limits: scaled down first, then as JPEG, then scaled further.
    pub fn for_inline(&self, mut format: Format) -> ImageResult<Self> {
        let (width, height) = self.size()?;
        let mut side = width.max(height);
        if side <= LONGEST_INLINE_SIDE && format == self.format && self.bytes.len() <= MOST_INLINE_BYTES {
            return Ok(self.clone());
        }
        let mut image = self.reader().decode()?;
        loop {
            side = side.min(LONGEST_INLINE_SIDE);
            if image.width().max(image.height()) > side {
                image = image.thumbnail(side, side);
            }
            let picture = Self::encode(&image, format)?;
            match format {
                _ if picture.bytes.len() <= MOST_INLINE_BYTES => return Ok(picture),
                Format::Jpeg { quality } if quality <= FALLBACK_QUALITY => side = side * 3 / 4,
                _ => format = Format::Jpeg { quality: FALLBACK_QUALITY },
            }
        }
    }

    pub fn encode(image: &DynamicImage, format: Format) -> ImageResult<Self> {
        let mut bytes = Vec::new();
        match format {
            Format::Png => image.write_to(&mut Cursor::new(&mut bytes), ImageFormat::Png)?,
            Format::Jpeg { quality } => image.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, quality))?,
        }
        Ok(Self { bytes, format })
    }
}
