//! A window's size and place, and pictures of it.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::{
    protocol::{Evaluated, Extent, Window, closed_if_windowless},
    script::KEY,
    state::{Role, WebKitPage},
};
use crate::{Clip, Deadline, Error, Result, Size, core::lock, process::display::SCREEN, timeouts, transport::Ignored};

const SET_FRAME: &str = "Automation.setWindowFrameOfBrowsingContext";
const RESIZE_ATTEMPTS: usize = 8;

impl WebKitPage {
    pub async fn place_window(&self, deadline: Deadline) -> Result<()> {
        if self.role == Role::Helper {
            let params = json!({"origin": {"x": 0, "y": 0}, "size": {"width": 500, "height": 100}});
            return self.set_frame(params, deadline).await;
        }
        self.bring_to_front(deadline).await?;
        let device = lock(&self.browser.emulation).device_or(&self.browser.options);
        match self.resize(device.viewport, deadline).await {
            // A window manager may insist on another size, which is no reason to lose the page.
            Err(error @ Error::Protocol { .. }) if !self.browser.headless => tracing::warn!(%error),
            resized => resized?,
        }
        Ok(())
    }

    /// From 2.54, a page gets no focus events while a popup is in front of it.
    pub async fn take_focus(&self, deadline: Deadline) -> Result<()> {
        let is_in_front = lock(&self.browser.windows).page_in_front.as_ref() == Some(&self.tracker.id);
        if is_in_front { Ok(()) } else { self.bring_to_front(deadline).await }
    }

    pub async fn bring_to_front(&self, deadline: Deadline) -> Result<()> {
        lock(&self.browser.windows).page_in_front = None;
        self.raise(deadline).await?;
        lock(&self.browser.windows).page_in_front = Some(self.tracker.id.clone());
        Ok(())
    }

    async fn raise(&self, deadline: Deadline) -> Result<()> {
        let params = json!({"browsingContextHandle": self.handle(deadline).await?});
        self.automation.post("Automation.switchToBrowsingContext", params);
        if !self.browser.headless {
            return Ok(());
        }
        // With no window manager the focus follows the X server's own pointer, which rests in the middle of the screen.
        // So the window in front has its corner there, and the others stand aside.
        let scale = self.browser.pixel_density();
        let origin = |offset| json!({"x": SCREEN.width / 2 / scale + offset, "y": SCREEN.height / 2 / scale});
        for other in self.browser.pages().iter().filter(|it| it.role != Role::Helper && it.address != self.address) {
            if let Some(handle) = other.known_handle() {
                let _ = other.automation.run(SET_FRAME, json!({"handle": handle, "origin": origin(1)}), deadline).await;
            }
        }
        self.set_frame(json!({"origin": origin(0)}), deadline).await
    }

    /// WebKit runs its event loop while a window moves, and reports any command that fails meanwhile under the move's id.
    /// The move itself fails only if the window is gone, which is another kind of error.
    async fn set_frame(&self, params: Value, deadline: Deadline) -> Result<()> {
        match self.automate::<Ignored>(SET_FRAME, params, deadline).await {
            Err(Error::Protocol { method, .. }) if method == SET_FRAME => Ok(()),
            moved => moved.map(drop),
        }
    }

    pub async fn resize(&self, size: Size, deadline: Deadline) -> Result<()> {
        let wanted = Extent { width: size.width.into(), height: size.height.into() };
        let mut inner = self.viewport(deadline).await?;
        for _ in 0..RESIZE_ATTEMPTS {
            let known = lock(&self.border).take();
            let border = match known {
                Some(border) => border,
                None => {
                    let params = json!({"handle": self.handle(deadline).await?});
                    let window =
                        self.automation.get::<Window>("Automation.getBrowsingContext", params, "context", deadline);
                    let outer = window.await.map_err(closed_if_windowless)?.window_size;
                    let (width, height) = (outer.width - inner.width, outer.height - inner.height);
                    Extent { width: width.max(0.0), height: height.max(0.0) }
                }
            };
            let outer = json!({"width": wanted.width + border.width, "height": wanted.height + border.height});
            self.set_frame(json!({"size": outer}), deadline).await?;
            let attempt = Deadline::after(timeouts::resize_attempt());
            while !attempt.has_passed() {
                inner = self.viewport(deadline).await?;
                if inner == wanted {
                    *lock(&self.border) = Some(border);
                    return Ok(());
                }
                tokio::time::sleep(timeouts::webkit_resize_poll()).await;
            }
        }
        Err(Error::protocol("resizing", format!("the window stays at {}x{}", inner.width, inner.height)))
    }

    async fn viewport(&self, deadline: Deadline) -> Result<Extent> {
        self.visible_part(deadline).await.map(|Clip { width, height, .. }| Extent { width, height })
    }

    async fn visible_part(&self, deadline: Deadline) -> Result<Clip> {
        let expression = format!("document.{KEY}?.visiblePart() ?? [scrollX, scrollY, innerWidth, innerHeight]");
        let params = json!({"expression": expression, "returnByValue": true});
        let part = self.inspector.call::<Evaluated>("Runtime.evaluate", params, deadline).await?.result.value;
        let [x, y, width, height] =
            [0, 1, 2, 3].map(|index| part.as_ref().and_then(|part| part[index].as_f64()).unwrap_or(0.0));
        Ok(Clip { x, y, width, height })
    }

    /// The inspector paints the picture afresh, so it doesn't matter whether the window can be seen. In the page's
    /// coordinates it leaves out the scroll bars.
    pub async fn capture(&self, clip: Option<Clip>, deadline: Deadline) -> Result<Vec<u8>> {
        self.ready(deadline).await?;
        let Clip { x, y, width, height } = match clip {
            Some(clip) => clip,
            None => self.visible_part(deadline).await?,
        };
        let [x, y, width, height] = [x, y, width.max(1.0), height.max(1.0)].map(|length| length.round() as i64);
        let params = json!({"x": x, "y": y, "width": width, "height": height, "coordinateSystem": "Page"});
        let url: String = self.inspector.get("Page.snapshotRect", params, "dataURL", deadline).await?;
        let png = url.strip_prefix("data:image/png;base64,").and_then(|it| BASE64_STANDARD.decode(it).ok());
        png.ok_or(Error::protocol("Page.snapshotRect", "the area is too large"))
    }
}
