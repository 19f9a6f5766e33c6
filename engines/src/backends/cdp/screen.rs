//! A page's viewport, and pictures of it.

use serde::Deserialize;
use serde_json::json;

use super::{session, state::CdpPage};
use crate::{
    Call, Clip, Deadline, Error, Page, PageEvent, Result, Size, World, api::error::unless_document_gone, core::lock,
    transport::decode_base64,
};

#[derive(Deserialize)]
pub struct Encoded {
    pub data: String,
}

impl CdpPage {
    pub async fn capture(&self, clip: Option<Clip>, deadline: Deadline) -> Result<Vec<u8>> {
        let _guard = deadline.run("another screenshot", async { Ok(self.metrics.lock().await) }).await?;
        loop {
            let main = self.main_frame();
            let is_commit = move |event: &_| matches!(event, PageEvent::Committed { frame, .. } if *frame == main);
            let replaced = self.tracker.watch("the page", is_commit);
            // The browser never answers a capture whose document is replaced.
            tokio::select! {
                biased;
                picture = self.capture_once(clip, deadline) => return picture,
                Ok(()) = replaced.wait(deadline) => {}
            }
            if clip.is_some() {
                return Err(Error::DocumentGone);
            }
        }
    }

    async fn capture_once(&self, clip: Option<Clip>, deadline: Deadline) -> Result<Vec<u8>> {
        let mut params = json!({ "format": "png", "optimizeForSpeed": true });
        if let Some(clip @ Clip { x, y, width, height }) = clip {
            params["clip"] = json!({ "x": x, "y": y, "width": width, "height": height, "scale": 1 });
            // Only where needed, since the page sees it as a resize.
            params["captureBeyondViewport"] = json!(!self.is_in_view(clip, deadline).await?);
        }
        decode_base64(&self.between_commits::<Encoded>("Page.captureScreenshot", params, deadline).await?.data)
    }

    async fn is_in_view(&self, clip: Clip, deadline: Deadline) -> Result<bool> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Viewport {
            page_x: f64,
            page_y: f64,
            client_width: f64,
            client_height: f64,
        }
        let view: Viewport =
            self.main.channel.get("Page.getLayoutMetrics", json!({}), "cssLayoutViewport", deadline).await?;
        let (x, y) = (clip.x - view.page_x, clip.y - view.page_y);
        Ok(x >= 0.0 && y >= 0.0 && x + clip.width <= view.client_width && y + clip.height <= view.client_height)
    }

    pub async fn resize(&self, size: Size, deadline: Deadline) -> Result<()> {
        const RESIZED: &str = "size => new Promise(done => {
            const check = () => `${innerWidth}x${innerHeight}` === size ? done('') : requestAnimationFrame(check);
            check(); })";
        let _guard = deadline.run("a screenshot", async { Ok(self.metrics.lock().await) }).await?;
        let emulation = lock(&self.context.emulation).clone();
        let density = emulation.device_or(&self.context.options).pixel_density;
        let (method, params) = session::viewport(size, density, emulation.screen());
        self.main.channel.run(method, params, deadline).await?;
        let argument = &format!("{}x{}", size.width, size.height);
        let resized = Call { frame: &self.tracker.main_frame, world: World::Isolated, function: RESIZED, argument };
        unless_document_gone(self.call(resized, deadline).await)
    }
}
