//! Encodes pictures with an installed ffmpeg. They go to it as IVF, the simplest container that gives each its time,
//! so a page that stands still costs almost nothing.

use std::{
    io::{self, PipeWriter, Write},
    process::Stdio,
    sync::Arc,
};

use engines::Utility;
use futures_util::future::BoxFuture;

use crate::{
    Error, Result, fail, off_thread,
    page::{Format, Picture},
    timeouts,
};

/// The unit of time, and the most frames that a second has.
pub const FRAME_RATE: u32 = 25;
const LONGEST_SIDE: u32 = 1920;
const MOST_MP4_BYTES: usize = 300_000_000;
const INSTALL: &str = "Videos need it. Install it (on Debian and Ubuntu: `apt-get install --no-install-recommends \
    ffmpeg`; on macOS: `brew install ffmpeg`), and try again.";
const WEBM: &str = "video.webm";

pub struct Ffmpeg(Utility);

/// A run of ffmpeg that writes the WebM file.
pub struct Encoder {
    input: Arc<PipeWriter>,
    exit: BoxFuture<'static, engines::Result<()>>,
}

/// The size of a video that begins with a picture of this size. H.264 needs even sides.
pub fn video_size((width, height): (u32, u32)) -> (u32, u32) {
    let longest = width.max(height).max(LONGEST_SIDE);
    let fit = |side: u32| (side * LONGEST_SIDE / longest).max(1).next_multiple_of(2);
    (fit(width), fit(height))
}

impl Ffmpeg {
    pub fn find() -> Result<Self> {
        Ok(Self(Utility::find("ffmpeg", INSTALL)?))
    }

    /// Pictures have to be in `format`. One of another size is centred, and scaled down if it is larger.
    pub fn encode(&self, format: Format, (width, height): (u32, u32)) -> Result<Encoder> {
        let fit = format!(
            "scale='min(iw,{width})':'min(ih,{height})':force_original_aspect_ratio=decrease:out_range=tv,\
             format=yuv420p,pad={width}:{height}:-1:-1:gray,setsar=1"
        );
        // Small clusters reach the disk soon, where the file is measured.
        let arguments = format!(
            "-v error -probesize 32 -analyzeduration 0 -threads 1 -f ivf -i pipe:0 -vf {fit} \
             -enc_time_base 1/{FRAME_RATE} -c:v libvpx -deadline realtime -cpu-used 8 -threads 1 -b:v 3M -crf 8 -qmax 32 \
             -g 100 -cluster_size_limit 100000 -cluster_time_limit 500 -flush_packets 1 {WEBM}"
        );
        let (output, mut input) = io::pipe().map_err(Error::failed)?;
        input.write_all(&ivf_header(format, width, height)).map_err(Error::failed)?;
        Ok(Encoder { exit: self.0.run(arguments.split(' '), output.into())?, input: Arc::new(input) })
    }

    pub fn bytes_written(&self) -> u64 {
        self.0.folder().join(WEBM).metadata().map_or(0, |file| file.len())
    }

    pub async fn webm(&self) -> Result<Vec<u8>> {
        tokio::fs::read(self.0.folder().join(WEBM)).await.map_err(Error::failed)
    }

    /// Converts the finished WebM file to H.264. The converter ends if the call is cancelled.
    pub async fn mp4(&self) -> Result<Vec<u8>> {
        const MP4: &str = "video.mp4";
        let Self(converter) = Self::find()?;
        let webm = std::fs::File::open(self.0.folder().join(WEBM)).map_err(Error::failed)?;
        let arguments = format!(
            "-v error -f webm -i pipe:0 -fps_mode passthrough -enc_time_base 1/{FRAME_RATE} -c:v libx264 \
             -preset veryfast -bf 0 -g 100 -colorspace smpte170m -movflags +faststart -fs {MOST_MP4_BYTES} {MP4}"
        );
        let converting = converter.run(arguments.split(' '), Stdio::from(webm))?;
        let converted = tokio::time::timeout(timeouts::video_conversion(), converting).await;
        converted.map_err(|_| Error::failed("ffmpeg took too long."))??;
        let mp4 = tokio::fs::read(converter.folder().join(MP4)).await.map_err(Error::failed)?;
        if mp4.len() >= MOST_MP4_BYTES {
            fail!("It would take more than {MOST_MP4_BYTES} bytes.");
        }
        Ok(mp4)
    }
}

impl Encoder {
    /// Shows the picture from this frame number on. After a failure, [`Self::finish`] has the cause.
    pub async fn write(&mut self, picture: &Picture, number: u64) -> io::Result<()> {
        let length = (picture.bytes.len() as u32).to_le_bytes();
        let (input, frame) = (self.input.clone(), [&length[..], &number.to_le_bytes(), &picture.bytes].concat());
        tokio::time::timeout(timeouts::video_encoder(), off_thread(move || (&*input).write_all(&frame))).await?
    }

    pub async fn finish(self) -> Result<(), String> {
        drop(self.input);
        let exit = tokio::time::timeout(timeouts::video_encoder(), self.exit).await;
        exit.map_err(|_| "ffmpeg stopped answering")?.map_err(|error| error.to_string())
    }
}

fn ivf_header(format: Format, width: u32, height: u32) -> Vec<u8> {
    let codec = if format == Format::Png { b"MPNG" } else { b"MJPG" };
    let size = [width as u16, height as u16].map(u16::to_le_bytes);
    // The time base, then the number of frames, which is not known, and a spare field.
    let times = [FRAME_RATE, 1, 0, 0].map(u32::to_le_bytes);
    [b"DKIF\0\0\x20\0", &codec[..], size.as_flattened(), times.as_flattened()].concat()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_video_has_even_sides_within_the_limit() {
        let sizes = [(1280, 720), (375, 667), (1170, 2532), (9000, 1)].map(super::video_size);
        assert_eq!(sizes, [(1280, 720), (376, 668), (888, 1920), (1920, 2)]);
    }
}
