//! Pretending to be another device, or in another place.

use engines::{ColorScheme, Device, Emulation, Position, Size};
use serde_json::{Map, Value};

use super::headers::checked_headers;
use crate::{Error, ErrorKind, config::values, tools::prelude::*};

#[rustfmt::skip]
pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new::<Emulate>("emulate", "Emulate", DEV,
            "Pretend to be a device, or set colour scheme, locale, time zone, position, offline or extra headers for the session. \
             Calls add up. Best before the first navigation."),
    ]
}

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) \
    Version/17.5 Mobile/15E148 Safari/604.1";
const IPAD: &str = "Mozilla/5.0 (iPad; CPU OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) \
    Version/17.5 Mobile/15E148 Safari/604.1";
const ANDROID: &str =
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36";

const DEVICES: [(&str, Device); 7] = [
    ("iphone-se", device(375, 667, 2, Some(IPHONE))),
    ("iphone-15", device(393, 852, 3, Some(IPHONE))),
    ("pixel-7", device(412, 915, 3, Some(ANDROID))),
    ("galaxy-s24", device(360, 780, 3, Some(ANDROID))),
    ("ipad", device(820, 1180, 2, Some(IPAD))),
    ("laptop", device(1440, 900, 2, None)),
    ("desktop", device(1920, 1080, 1, None)),
];
const LONGEST_TIME_ZONE: usize = 64;

const fn device(width: u32, height: u32, pixel_density: u32, user_agent: Option<&'static str>) -> Device {
    Device { viewport: Size { width, height }, pixel_density, user_agent, touch: user_agent.is_some() }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Emulate {
    /// Sets viewport, pixel density, user agent and touch
    #[schemars(extend("enum" = DEVICES.map(|(name, _)| name)))]
    device: Option<String>,
    #[schemars(extend("enum" = ["dark", "light", "no-preference"]))]
    color_scheme: Option<String>,
    /// Such as ko-KR
    locale: Option<String>,
    /// Such as Asia/Seoul
    timezone: Option<String>,
    /// Latitude and longitude, such as 37.57,126.98
    geolocation: Option<String>,
    offline: Option<bool>,
    /// Sent with every request, to every site. Replaces the earlier ones
    headers: Option<Map<String, Value>>,
    /// First undo all emulation
    reset: bool,
}

impl Emulate {
    fn applied_to(self, before: &Emulation) -> Result<Emulation> {
        let wrong = |name: &'static str| move |cause: String| Error::invalid(format!("Wrong `{name}`: {cause}."));
        let before = if self.reset { Emulation::default() } else { before.clone() };
        let device = DEVICES.iter().find(|(name, _)| Some(*name) == given(&self.device)).map(|(_, device)| *device);
        let scheme = given(&self.color_scheme).map(values::color_scheme).transpose().map_err(wrong("colorScheme"))?;
        let locale = given(&self.locale).map(values::locale).transpose().map_err(wrong("locale"))?;
        Ok(Emulation {
            device: device.or(before.device),
            color_scheme: scheme.or(before.color_scheme),
            locale: locale.or(before.locale),
            time_zone: given(&self.timezone).map(time_zone).transpose()?.or(before.time_zone),
            position: given(&self.geolocation).map(position).transpose()?.or(before.position),
            offline: self.offline.unwrap_or(before.offline),
            headers: self.headers.map_or(Ok(before.headers), checked_headers)?,
        })
    }
}

fn time_zone(name: &str) -> Result<String> {
    if name.len() > LONGEST_TIME_ZONE || !name.chars().all(|c| c.is_ascii_alphanumeric() || "/_+-".contains(c)) {
        invalid!("`timezone` is a name such as Asia/Seoul or UTC.");
    }
    Ok(name.to_owned())
}

fn position(text: &str) -> Result<Position> {
    let degrees = |text: &str, most: f64| text.trim().parse().ok().filter(|degrees| (-most..=most).contains(degrees));
    let both = text.split_once(',').and_then(|(north, east)| degrees(north, 90.0).zip(degrees(east, 180.0)));
    let Some((latitude, longitude)) = both else {
        invalid!("`geolocation` is a latitude from -90 to 90 and a longitude from -180 to 180, such as 37.57,126.98.")
    };
    Ok(Position { latitude, longitude })
}

fn describe(emulation: &Emulation) -> String {
    let Emulation { device, color_scheme, locale, time_zone, position, offline, headers } = emulation;
    let preset = DEVICES.iter().find(|(_, preset)| Some(*preset) == *device);
    let names: Vec<_> = headers.iter().map(|(name, _)| name.as_str()).collect();
    let parts = [
        preset.map(|(name, Device { viewport, .. })| format!("{name} ({}x{})", viewport.width, viewport.height)),
        color_scheme.map(|scheme| if scheme == ColorScheme::Dark { "dark colours" } else { "light colours" }.into()),
        locale.as_ref().map(|locale| format!("locale {locale}")),
        time_zone.as_ref().map(|zone| format!("time zone {zone}")),
        position.map(|Position { latitude, longitude }| format!("position {latitude},{longitude}")),
        offline.then(|| "offline".into()),
        (!names.is_empty()).then(|| format!("headers {}", names.join(" "))),
    ];
    match parts.into_iter().flatten().collect::<Vec<_>>().join("; ") {
        all if all.is_empty() => "Nothing is emulated.".into(),
        all => format!("Emulating {all}."),
    }
}

impl Operation for Emulate {
    const SPEC: Spec = Spec {
        effect: Moves,
        categories: &[],
        reveals: Anything,
        flow: Opening,
        trace: Shown,
        roles: &[("headers", RequestHeaders)],
    };

    fn more_categories(&self) -> &'static [Category] {
        if self.headers.is_some() || self.offline.is_some() { &[Category::Network] } else { &[] }
    }

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let before = call.session.dev.emulation.lock().unwrap().clone();
        let wanted = self.applied_to(&before)?;
        let mut lines = vec![describe(&wanted)];
        if wanted == before {
            return Ok(Output::new(lines.concat(), Default::default()));
        }
        let gaps = call.session.emulate(wanted.clone()).await.map_err(|error| match &error.kind {
            ErrorKind::Engine(gap @ engines::Error::FixedAtStart { .. }) => {
                Error::failed(format!("Nothing was changed: {gap}. Call browser_close, and then this first."))
            }
            ErrorKind::Engine(engines::Error::Unsupported { .. }) => error.context("Nothing was changed: "),
            _ => error,
        })?;
        lines.extend(gaps.into_iter().filter(|_| wanted.device != before.device));
        let tab = call.session.tab().await?;
        if tab.url() == "about:blank" {
            return Ok(Output::new(lines.join("\n"), Default::default()));
        }
        if wanted.device != before.device || wanted.locale != before.locale || wanted.headers != before.headers {
            lines.push("The open page was loaded before this. Navigate again for the site to see it.".into());
        }
        call.act(&tab, tab.await_restyling(lines.join("\n"))).await
    }
}
