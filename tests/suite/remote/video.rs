//! A remote user's video.

use engines::EngineKind;
use serde_json::json;

use super::{files::link_in, harness::*};
use crate::support::{Site, run_with_time_limit};

const NOISE: &str = "<canvas id=c width=600 height=600></canvas><script>(function draw() {
    const picture = new ImageData(600, 600);
    for (let at = 0; at < picture.data.length; at++) picture.data[at] = Math.random() * 256;
    c.getContext('2d').putImageData(picture, 0, 0);
    requestAnimationFrame(draw);
})()</script>";

#[test]
#[ignore = "run by `make conformance`"]
fn a_video_ends_while_it_still_fits_the_quota() {
    run_with_time_limit(async {
        let site = Site::start().await;
        let server =
            Server::for_site(EngineKind::Chromium, &site, &["--tools=standard,dev", "--max-user-disk=4MB"]).await;
        let alice = server.bare(ALICE);
        alice.open(&site.page(NOISE)).await;
        let mut reply = alice.call("video", json!({ "action": "start" })).await;
        while !reply.text.contains("The video has ended: it came near its limit") {
            reply = alice.call("snapshot", json!({})).await;
        }
        alice.fail("video", json!({ "action": "stop", "path": "../a.webm" })).await.has("has to stay in");
        let saved = alice.call("video", json!({ "action": "stop", "path": "a.webm" })).await;
        assert!(
            curl("GET", &link_in(saved.has("Saved files/a.webm")), &[], "").await.body.starts_with(b"\x1a\x45\xdf\xa3")
        );
        alice.fail("video", json!({ "action": "start" })).await.has("--max-user-disk");
    });
}
