//! Emulation. Nearly all of it is set for each session of each page.

use serde_json::json;

use super::{
    session::{self, Command, Session, color_scheme, identity},
    state::{CdpContext, CdpPage},
};
use crate::{Deadline, Emulation, Error, Position, Result, api::error::unless_page_gone, core::lock};

const TOUCH_POINTS: u32 = 5;

impl CdpContext {
    pub async fn change_emulation(&self, wanted: &Emulation, deadline: Deadline) -> Result<()> {
        let before = std::mem::replace(&mut *lock(&self.emulation), wanted.clone());
        let pages = lock(&self.pages).clone();
        let mut replies = Vec::new();
        for page in &pages {
            let sessions = lock(&page.sessions).clone();
            replies.extend(sessions.iter().flat_map(|it| it.channel.send_all(page.emulation_since(&before, it))));
        }
        for reply in replies {
            match reply.wait(deadline).await {
                // One locale and time zone serve a whole process, and the first page in it sets them.
                Err(Error::Protocol { message, .. }) if message.contains("already in effect") => {}
                result => unless_page_gone(result.map(drop))?,
            }
        }
        if before.position.is_some() != wanted.position.is_some() {
            let setting = if wanted.position.is_some() { "granted" } else { "prompt" };
            let params = self.scoped(json!({ "permission": { "name": "geolocation" }, "setting": setting }));
            self.browser.channel.run("Browser.setPermission", params, deadline).await?;
        }
        Ok(())
    }
}

impl CdpPage {
    /// The commands that take a session from `before` to what its context emulates now.
    pub fn emulation_since(&self, before: &Emulation, session: &Session) -> Vec<Command> {
        let (now, options) = (lock(&self.context.emulation).clone(), &self.context.options);
        let mut commands = Vec::new();
        if now.offline != before.offline {
            let conditions =
                json!({ "offline": now.offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 });
            commands.push(("Network.emulateNetworkConditions", conditions));
        }
        if now.headers != before.headers {
            commands.push(("Network.setExtraHTTPHeaders", json!({ "headers": now.header_map() })));
        }
        if session.frame.is_none() {
            return commands;
        }
        if now.device != before.device {
            let device = now.device_or(options);
            let touch = json!({ "enabled": device.touch, "maxTouchPoints": TOUCH_POINTS });
            commands.push(("Emulation.setTouchEmulationEnabled", touch));
            let viewport = session::viewport(device.viewport, device.pixel_density, now.screen());
            commands.extend((session.id == self.main.id).then_some(viewport));
        }
        if now.device != before.device || now.locale != before.locale {
            commands.push(identity(now.user_agent_or(options), now.locale_or(options)));
        }
        if now.locale != before.locale {
            let locale = now.locale_or(options).unwrap_or_default();
            commands.push(("Emulation.setLocaleOverride", json!({ "locale": locale })));
        }
        if now.color_scheme != before.color_scheme {
            commands.push(color_scheme(now.color_scheme.or(self.context.browser.color_scheme)));
        }
        if now.time_zone != before.time_zone {
            let zone = now.time_zone.as_deref().unwrap_or_default();
            commands.push(("Emulation.setTimezoneOverride", json!({ "timezoneId": zone })));
        }
        if now.position != before.position {
            commands.push(match now.position {
                Some(Position { latitude, longitude }) => (
                    "Emulation.setGeolocationOverride",
                    json!({ "latitude": latitude, "longitude": longitude, "accuracy": 1 }),
                ),
                None => ("Emulation.clearGeolocationOverride", json!({})),
            });
        }
        commands
    }
}
