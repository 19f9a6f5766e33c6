//! A window's size, and pictures of it. A driver sizes the whole window, and pictures only the viewport.

use std::io::Cursor;

use base64::{Engine, prelude::BASE64_STANDARD};
use http::Method;
use image::{ImageFormat, RgbaImage, imageops};
use serde_json::{Value, json};

use super::state::ClassicPage;
use crate::{Call, Clip, Deadline, Error, Result, Size, World, timeouts};

const RESIZE_ATTEMPTS: usize = 6;
const VISIBLE_PART: &str = "() => ({ x: scrollX, y: scrollY, width: innerWidth, height: innerHeight })";
const SCROLL: &str = "async place => {
    scrollTo({ ...JSON.parse(place), behavior: 'instant' });
    await new Promise(done => (requestAnimationFrame(done), setTimeout(done, 250)));
}";
const NEXT_FRAME: &str = "() => new Promise(done => {
    requestAnimationFrame(() => requestAnimationFrame(() => done(true)));
    setTimeout(() => done(false), 3000);
})";

pub fn decode(base64: &Value) -> Result<Vec<u8>> {
    let bytes = base64.as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
    bytes.ok_or_else(|| Error::Io("the driver sent broken base64".into()))
}

impl ClassicPage {
    async fn visible_part(&self, deadline: Deadline) -> Result<Clip> {
        let call = Call { frame: &self.tracker.main_frame, world: World::Page, function: VISIBLE_PART, argument: "" };
        let part = loop {
            match self.evaluate_in_background(call, deadline).await {
                Err(Error::DocumentGone) => {}
                part => break part?,
            }
        };
        serde_json::from_value(part).map_err(|_| Error::Script("TypeError: the page has replaced its own size".into()))
    }

    pub async fn resize(&self, size: Size, deadline: Deadline) -> Result<()> {
        let wanted = (f64::from(size.width), f64::from(size.height));
        let mut inner = self.visible_part(deadline).await?;
        for _ in 0..RESIZE_ATTEMPTS {
            if (inner.width, inner.height) == wanted {
                return Ok(());
            }
            let mut guard = self.lock_frame(&self.tracker.main_frame, deadline).await?;
            let outer = guard.get("window/rect").await?;
            let with_border = |side: &str, inner: f64, wanted: f64| {
                (wanted + (outer[side].as_f64().unwrap_or_default() - inner).max(0.0)) as u32
            };
            let (width, height) =
                (with_border("width", inner.width, wanted.0), with_border("height", inner.height, wanted.1));
            guard.post("window/rect", json!({ "width": width, "height": height })).await?;
            drop(guard);
            let attempt = Deadline::after(timeouts::resize_attempt());
            while (inner.width, inner.height) != wanted && !attempt.has_passed() {
                tokio::time::sleep(timeouts::classic_resize_poll()).await;
                inner = self.visible_part(deadline).await?;
            }
        }
        let message = format!("the browser keeps its viewport at {}x{}", inner.width, inner.height);
        Err(Error::protocol(format!("resizing to {}x{}", size.width, size.height), message))
    }

    pub async fn capture_viewport(&self, deadline: Deadline) -> Result<Vec<u8>> {
        if self.browser.is_webkit() {
            // Its driver copies the last frame that was painted, and a window's first is slow to come.
            let call = Call { frame: &self.tracker.main_frame, world: World::Page, function: NEXT_FRAME, argument: "" };
            let _ = self.evaluate(call, deadline.at_most(timeouts::classic_next_frame())).await;
        }
        decode(&self.command(Method::GET, "screenshot", Value::Null, deadline).await?)
    }

    /// Scrolls over the area, joins the views, and scrolls back.
    pub async fn capture_area(&self, clip: Clip, deadline: Deadline) -> Result<Vec<u8>> {
        let start = self.visible_part(deadline).await?;
        let holds = |from: f64, length: f64, outer_from: f64, outer_length: f64| {
            from >= outer_from && from + length <= outer_from + outer_length
        };
        let is_in_view =
            holds(clip.x, clip.width, start.x, start.width) && holds(clip.y, clip.height, start.y, start.height);
        let stops = |from: f64, length: f64, step: f64| {
            (0..(length / step.max(1.0)).ceil().max(1.0) as u32).map(move |index| from + f64::from(index) * step)
        };
        let mut views = Vec::new();
        for top in stops(clip.y, clip.height, start.height) {
            for left in stops(clip.x, clip.width, start.width) {
                if !is_in_view {
                    self.scroll_to(left, top, deadline).await?;
                }
                views.push((self.visible_part(deadline).await?, self.capture_viewport(deadline).await?));
            }
        }
        if !is_in_view {
            self.scroll_to(start.x, start.y, deadline).await?;
        }
        let joined = tokio::task::spawn_blocking(move || join(clip, views).map_err(|error| error.to_string())).await;
        let joined = joined.unwrap_or_else(|error| Err(error.to_string()));
        joined.map_err(|cause| Error::Io(format!("the driver's screenshots can't be joined: {cause}")))
    }

    async fn scroll_to(&self, left: f64, top: f64, deadline: Deadline) -> Result<()> {
        self.call_on_top(SCROLL, &json!({ "left": left, "top": top }).to_string(), deadline).await.map(drop)
    }
}

fn join(clip: Clip, views: Vec<(Clip, Vec<u8>)>) -> image::ImageResult<Vec<u8>> {
    let mut whole = None;
    // The last view overlaps the one before, and would cover it with whatever is fixed to the top.
    for (place, png) in views.into_iter().rev() {
        let view = image::load_from_memory_with_format(&png, ImageFormat::Png)?.into_rgba8();
        let scale = (f64::from(view.height()) / place.height).round().max(1.0);
        let pixels = |length: f64| (length * scale).round();
        let whole = whole.get_or_insert_with(|| RgbaImage::new(pixels(clip.width) as u32, pixels(clip.height) as u32));
        imageops::replace(whole, &view, pixels(place.x - clip.x) as i64, pixels(place.y - clip.y) as i64);
    }
    let mut png = Cursor::new(Vec::new());
    whole.unwrap_or_default().write_to(&mut png, ImageFormat::Png)?;
    Ok(png.into_inner())
}
