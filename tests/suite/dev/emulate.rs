use engines::EngineKind::{self, Chromium, Firefox, WebKit};
use serde_json::{Value, json};

use crate::{
    app::media,
    support::{Agent, Site},
};

const DEVICE: &str =
    "[innerWidth, innerHeight, devicePixelRatio, /iPhone/.test(navigator.userAgent), navigator.maxTouchPoints > 0]";
const PLACE: &str = "[navigator.language, (1234.5).toLocaleString(), new Date(0).getHours()]";
const POSITION: &str = "new Promise(done => navigator.geolocation.getCurrentPosition(
    ({ coords }) => done([coords.latitude, coords.longitude]), () => done('denied')))";

pub async fn works_or_says_that_it_cannot(agent: &Agent, site: &Site, engine: EngineKind) {
    // Returns whether the engine can, having checked that it says so if not.
    let emulate = async |arguments: Value, unable: EngineKind| {
        let reply = agent.try_call("emulate", arguments).await;
        assert_eq!(reply.is_error, engine == unable, "{}", reply.text);
        if reply.is_error {
            reply.has(&format!("Nothing was changed: {engine} cannot")).has("chromium can");
        }
        !reply.is_error
    };
    let (echo, page) = (site.url("/echo"), site.page("<button onclick=this.append('!')>Go</button>"));
    agent.open(&page).await;
    let plain = (agent.evaluate(DEVICE).await, agent.evaluate(PLACE).await);

    if emulate(json!({ "colorScheme": "dark" }), Firefox).await {
        assert_eq!(agent.evaluate("matchMedia('(prefers-color-scheme: dark)').matches").await, true);
    }
    if emulate(json!({ "geolocation": "-33.9, 151.2" }), WebKit).await {
        assert_eq!(agent.evaluate(POSITION).await, json!([-33.9, 151.2]));
        agent.open(&site.other_url("/echo")).await;
        assert_eq!(agent.evaluate(POSITION).await, json!([-33.9, 151.2]));
    }
    if emulate(json!({ "offline": true }), WebKit).await {
        let state = "[navigator.onLine, await fetch('/slow?ms=0').then(r => r.ok, () => false)]";
        assert_eq!(agent.evaluate(state).await, json!([false, false]));
        agent.call("emulate", json!({ "offline": false })).await;
        assert_eq!(agent.evaluate(state).await, json!([true, true]));
    }
    let phone = agent.call("emulate", json!({ "device": "iPhone-SE", "headers": { "X-Debug": "on" } })).await;
    assert_eq!(phone.text.contains(&format!("Left out: {engine} cannot emulate a touch screen")), engine != Chromium);
    assert_eq!(agent.evaluate("innerWidth").await, 375);
    agent.open(&echo).await.has("x-debug: on").has("iPhone OS");
    let can_move = emulate(json!({ "locale": "de-DE", "timezone": "Asia/Seoul" }), WebKit).await;
    if can_move {
        agent.fail("emulate", json!({ "timezone": "Asia/Atlantis" })).await.has("does not know the time zone");
    } else {
        agent.call("close", json!({})).await;
        agent.call("emulate", json!({ "device": "iphone-se", "locale": "de-DE", "timezone": "Asia/Seoul" })).await;
    }
    agent.call("tabs", json!({ "action": "new", "url": echo })).await.has("accept-language: de-DE");
    agent.open(&page).await;
    assert_eq!(agent.evaluate(DEVICE).await, json!([375, 667, 2, true, engine == Chromium]));
    assert_eq!(agent.evaluate(PLACE).await, json!(["de-DE", "1.234,5", 9]));
    media::assert_phone(agent, engine).await;
    agent.click("button").await.has("Go!");

    if can_move {
        agent.call("emulate", json!({ "reset": true })).await.has("Nothing is emulated.");
        agent.open(&echo).await.lacks("x-debug");
        assert_eq!((agent.evaluate(DEVICE).await, agent.evaluate(PLACE).await), plain);
        assert_eq!(agent.evaluate(POSITION).await, "denied");
        media::assert_desktop(agent).await;
    }
    agent.fail("emulate", json!({ "geolocation": "91,0" })).await.has("from -90 to 90");
    agent.fail("emulate", json!({ "headers": { "Host": "a" } })).await.has("can't be set");
}
