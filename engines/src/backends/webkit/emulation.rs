//! Emulation. The locale, time zone and pixel density belong to the process, and so are fixed at its start.

use serde_json::{Value, json};

use super::state::{Browser, Role, WebKitPage};
use crate::{ColorScheme, Deadline, Emulation, EngineKind, Error, Result, api::error::unless_page_gone, core::lock};

impl Browser {
    pub async fn change_emulation(&self, wanted: &Emulation, deadline: Deadline) -> Result<Vec<Error>> {
        let (options, first) = (&self.options, &self.options.emulation);
        let refusals = [
            (wanted.position.is_some(), Error::webkit_lacks("emulate a position")),
            (wanted.offline, Error::webkit_lacks("go offline")),
            (wanted.locale_or(options) != first.locale_or(options), fixed_at_start("the locale")),
            (wanted.time_zone != first.time_zone, fixed_at_start("the time zone")),
        ];
        if let Some((_, refusal)) = refusals.into_iter().find(|(applies, _)| *applies) {
            return Err(refusal);
        }
        let before = std::mem::replace(&mut *lock(&self.emulation), wanted.clone());
        let device = wanted.device_or(options);
        for page in self.pages().iter().filter(|page| page.role != Role::Helper) {
            let change = async {
                page.ready(deadline).await?;
                for (method, params) in page.emulation_since(&before) {
                    page.inspector.run(method, params, deadline).await?;
                }
                if wanted.device == before.device { Ok(()) } else { page.resize(device.viewport, deadline).await }
            };
            unless_page_gone(change.await)?;
        }
        let gaps = [
            (device.touch, Error::webkit_lacks("emulate a touch screen")),
            (device.pixel_density != self.pixel_density(), fixed_at_start("the pixel density")),
        ];
        Ok(gaps.into_iter().filter_map(|(applies, gap)| applies.then_some(gap)).collect())
    }

    pub fn pixel_density(&self) -> u32 {
        self.options.emulation.device_or(&self.options).pixel_density.max(1)
    }
}

impl WebKitPage {
    /// The commands that take the page from `before` to what its browser emulates now.
    pub fn emulation_since(&self, before: &Emulation) -> Vec<(&'static str, Value)> {
        let now = lock(&self.browser.emulation).clone();
        let mut commands = Vec::new();
        if now.device != before.device {
            let agent = now.device.and_then(|device| device.user_agent);
            commands.push(("Page.overrideUserAgent", agent.map_or(json!({}), |agent| json!({"value": agent}))));
            commands.push(("Page.setScreenSizeOverride", json!(now.screen())));
        }
        if now.color_scheme != before.color_scheme {
            commands.push(color_scheme(now.color_scheme.or(self.browser.color_scheme)));
        }
        if now.headers != before.headers {
            commands.push(("Network.setExtraHTTPHeaders", json!({"headers": now.header_map()})));
        }
        commands
    }
}

pub fn color_scheme(scheme: Option<ColorScheme>) -> (&'static str, Value) {
    let mut params = json!({"name": "PrefersColorScheme"});
    if let Some(scheme) = scheme {
        params["value"] = if scheme == ColorScheme::Dark { "Dark" } else { "Light" }.into();
    }
    ("Page.overrideUserPreference", params)
}

fn fixed_at_start(setting: &'static str) -> Error {
    Error::FixedAtStart { engine: EngineKind::WebKit, setting, alternative: EngineKind::Chromium }
}
