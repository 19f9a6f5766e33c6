//! Pages find the same kind of screen and pointer on every engine.

use engines::EngineKind;
use serde_json::json;

use crate::support::{Agent, Visit, in_one_session};

in_one_session!(media_features_agree: a_desktop_with_a_mouse);

const EVERYWHERE: &str = "prefers-reduced-motion: no-preference, \
    prefers-contrast: no-preference, forced-colors: none, color: 8, color-index: 0, monochrome: 0, color-gamut: srgb, \
    dynamic-range: standard, scripting: enabled, update: fast, overflow-block: scroll, overflow-inline: scroll, grid: 0";
const MOUSE: &str = "hover: hover, any-hover: hover, pointer: fine, any-pointer: fine";
const FINGER: &str = "hover: none, any-hover: none, pointer: coarse, any-pointer: coarse";

async fn assert_media(agent: &Agent, features: &[&str], screen: [u32; 2]) {
    let [width, height] = screen;
    let all = format!("{EVERYWHERE}, {}, device-width: {width}px, device-height: {height}px", features.join(", "));
    let unmatched = format!("'{all}'.split(', ').filter(feature => !matchMedia(`(${{feature}})`).matches)");
    let upright = "screen.orientation?.type.startsWith('portrait') ?? screen.height > screen.width";
    let found = agent.evaluate(&format!("[{unmatched}, screen.width, screen.height, {upright}]")).await;
    assert_eq!(found, json!([[], width, height, height > width]));
}

pub async fn assert_desktop(agent: &Agent) {
    assert_media(
        agent,
        &[MOUSE, "resolution: 1dppx, orientation: landscape, prefers-color-scheme: light"],
        [1920, 1080],
    )
    .await;
}

/// For a session that emulates `iphone-se`.
pub async fn assert_phone(agent: &Agent, engine: EngineKind) {
    let pointer = if engine == EngineKind::Chromium { FINGER } else { MOUSE };
    assert_media(agent, &[pointer, "resolution: 2dppx, orientation: portrait"], [375, 667]).await;
}

async fn a_desktop_with_a_mouse(Visit { agent, site, .. }: &Visit) {
    agent.open(&site.url("/app/hover-media.html")).await;
    assert_desktop(agent).await;
    agent.call("hover", json!({ "selector": "text=Account" })).await;
    agent.click("text=Sign out").await.has("Signed out");
}
