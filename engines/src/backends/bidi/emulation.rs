//! Emulation and interception for a whole user context, popups included.

use serde_json::{Value, json};
use url::Url;

use super::state::{BidiContext, BidiPage};
use crate::{
    Context, ContextOptions, Deadline, Emulation, EngineKind, Error, Interceptor, Position, Result, Size,
    core::lock,
    transport::{Ignored, Reply},
};

impl BidiContext {
    fn unsupported(&self, what: &'static str) -> Error {
        match self.session.kind() {
            EngineKind::Chromium => Error::Io(format!("chromium cannot {what} through WebDriver; a local one can")),
            engine => Error::Unsupported { engine, what, alternative: EngineKind::Chromium },
        }
    }

    pub async fn change_emulation(&self, wanted: &Emulation, deadline: Deadline) -> Result<Vec<Error>> {
        if self.session.is_attached() {
            return Err(self.unsupported("emulate in its user's own browser, where all tabs would change"));
        }
        if wanted.color_scheme.is_some() {
            return Err(self.unsupported("set the colour scheme of one session (--color-scheme sets it for all)"));
        }
        let before = std::mem::replace(&mut *lock(&self.overrides.emulation), wanted.clone());
        let send = |(method, mut params): (&'static str, Value)| {
            params["userContexts"] = json!([self.id]);
            self.channel.send(method, params)
        };
        let mut replies: Vec<_> = changes(&before, wanted, &self.overrides.options).into_iter().map(send).collect();
        if wanted.position.is_some() {
            let frames = self.pages().iter().flat_map(|page| page.frames()).collect::<Vec<_>>();
            replies.extend(frames.iter().filter_map(|frame| self.allow_position(&frame.url)));
        } else {
            replies.extend(self.forbid_position());
        }
        for reply in replies {
            reply.wait(deadline).await?;
        }
        let wants_touch = wanted.device.is_some_and(|device| device.touch);
        Ok(wants_touch.then(|| self.unsupported("emulate a touch screen")).into_iter().collect())
    }

    /// To be told of each URL that a frame is about to show.
    pub fn allow_position(&self, url: &str) -> Option<Reply<Ignored>> {
        lock(&self.overrides.emulation).position?;
        let origin = Url::parse(url).ok().map(|url| url.origin()).filter(url::Origin::is_tuple)?.ascii_serialization();
        let is_new = lock(&self.overrides.located).insert(origin.clone());
        is_new.then(|| self.set_permission(&origin, "granted"))
    }

    fn forbid_position(&self) -> Vec<Reply<Ignored>> {
        let origins = std::mem::take(&mut *lock(&self.overrides.located));
        origins.iter().map(|origin| self.set_permission(origin, "prompt")).collect()
    }

    fn set_permission(&self, origin: &str, state: &str) -> Reply<Ignored> {
        let params = json!({
            "descriptor": { "name": "geolocation" }, "state": state, "origin": origin, "userContext": self.id,
        });
        self.session.channel.send("permissions.setPermission", params)
    }

    /// The protocol intercepts for given tabs or for the whole browser, and only the latter has a popup's first request.
    pub async fn change_interceptor(&self, interceptor: Option<Interceptor>, deadline: Deadline) -> Result<()> {
        let is_wanted = interceptor.is_some();
        *lock(&self.overrides.interceptor) = interceptor;
        let pages = lock(&self.pages).clone();
        let in_use = pages.iter().filter(|page| page.tracker.ownership() != crate::Ownership::Untouched);
        in_use.for_each(|page| bypass_cache(page, is_wanted));
        if !is_wanted {
            self.end_interception();
        } else if lock(&self.overrides.intercept).is_none() {
            let params = json!({ "phases": ["beforeRequestSent"] });
            let added = self.channel.get("network.addIntercept", params, "intercept", deadline).await?;
            *lock(&self.overrides.intercept) = Some(added);
        }
        Ok(())
    }

    fn end_interception(&self) {
        if let Some(id) = lock(&self.overrides.intercept).take() {
            self.session.channel.post("network.removeIntercept", json!({ "intercept": id }));
        }
    }

    /// Takes back what would outlive the context.
    pub fn end_overrides(&self) {
        self.end_interception();
        drop(self.forbid_position());
    }
}

/// What comes from the memory cache is not intercepted.
pub fn bypass_cache(page: &BidiPage, is_on: bool) {
    let behavior = if is_on { "bypass" } else { "default" };
    let params = json!({ "cacheBehavior": behavior, "contexts": [page.tracker.main_frame.0] });
    page.channel.post("network.setCacheBehavior", params);
}

pub fn viewport(size: Size, density: u32) -> (&'static str, Value) {
    ("browsingContext.setViewport", json!({ "viewport": size, "devicePixelRatio": density }))
}

pub fn screen(size: Size) -> [(&'static str, Value); 2] {
    let natural = if size.height > size.width { "portrait" } else { "landscape" };
    let orientation = json!({ "natural": natural, "type": format!("{natural}-primary") });
    [
        ("emulation.setScreenSettingsOverride", json!({ "screenArea": size })),
        ("emulation.setScreenOrientationOverride", json!({ "screenOrientation": orientation })),
    ]
}

fn changes(before: &Emulation, now: &Emulation, options: &ContextOptions) -> Vec<(&'static str, Value)> {
    let mut commands = Vec::new();
    if now.device != before.device {
        let device = now.device_or(options);
        commands.push(viewport(device.viewport, device.pixel_density));
        commands.extend(screen(now.screen()));
        commands.push(("emulation.setUserAgentOverride", json!({ "userAgent": now.user_agent_or(options) })));
    }
    if now.locale != before.locale {
        commands.push(("emulation.setLocaleOverride", json!({ "locale": now.locale_or(options) })));
    }
    if now.time_zone != before.time_zone {
        commands.push(("emulation.setTimezoneOverride", json!({ "timezone": now.time_zone })));
    }
    if now.position != before.position {
        let degrees = |Position { latitude, longitude }| json!({ "latitude": latitude, "longitude": longitude });
        commands.push(("emulation.setGeolocationOverride", json!({ "coordinates": now.position.map(degrees) })));
    }
    if now.offline != before.offline {
        let conditions = now.offline.then(|| json!({ "type": "offline" }));
        commands.push(("emulation.setNetworkConditions", json!({ "networkConditions": conditions })));
    }
    if now.headers != before.headers {
        commands.push(("network.setExtraHeaders", json!({ "headers": super::network::on_wire(now.headers.clone()) })));
    }
    commands
}
