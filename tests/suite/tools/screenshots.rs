use image::{ImageFormat, RgbImage};

use super::*;

// This is about the arguments. `conformance::screen` checks the captures of every engine.
on_engine!(chromium: screenshots_show_the_page);

const BANDS: &str = r#"<body style="margin: 0"><div style="height: 1500px; background: #f00">
    <div role="button" aria-label="Box" style="position: absolute; left: 100px; top: 100px; width: 200px; height: 50px; background: #0f0"></div></div>
    <div style="height: 1500px; background: #00f">
    <div id="low" style="position: absolute; left: 40px; top: 2500px; width: 60px; height: 30px; background: #ff0"></div></div>"#;
const NOISE: &str = r#"<body style="margin: 0"><canvas id="noise" width="1280" height="720"></canvas><script>
    const pixels = new ImageData(1280, 720);
    for (let at = 0, seed = 1; at < pixels.data.length; at++) pixels.data[at] = at % 4 == 3 ? 255 : (seed = seed * 48271 % 2147483647) & 255;
    noise.getContext("2d").putImageData(pixels, 0, 0)</script>"#;
const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

#[track_caller]
fn assert_plain(image: &RgbImage, size: (u32, u32), colour: [u8; 3]) {
    assert_eq!(image.dimensions(), size);
    assert_eq!(image.enumerate_pixels().find(|(_, _, pixel)| pixel.0 != colour), None);
}

async fn screenshots_show_the_page(engine: EngineKind) {
    let ((agent, site, page), files) = (&visit(engine, &[], BANDS).await, Home::new());
    let shoot = async |arguments| agent.call("screenshot", arguments).await;
    let format_of = |bytes: &[u8]| image::guess_format(bytes).unwrap();

    let first = shoot(json!({})).await;
    let view = first.lacks("scaled").image();
    assert_eq!((view.dimensions(), format_of(&first.images[0])), ((1280, 720), ImageFormat::Png));
    let corners = [(99, 99), (100, 100), (299, 149), (300, 150), (1279, 719)];
    assert_eq!(corners.map(|at| view[at].0), [RED, GREEN, GREEN, RED, RED]);

    let marked = shoot(json!({ "annotate": true })).await.image();
    let drawn: Vec<_> = marked.enumerate_pixels().filter(|&(x, y, pixel)| view[(x, y)] != *pixel).collect();
    assert!(drawn.len() > 50 && drawn.iter().all(|(x, y, _)| (60..340).contains(x) && (60..190).contains(y)));
    assert!(shoot(json!({ "type": "png", "quality": 5 })).await.image() == view, "marks or losses are in the picture");

    let path = files.join("new folder/whole.png");
    let whole = shoot(json!({ "fullPage": true, "savePath": path })).await;
    assert_eq!(whole.has("scaled").has(path.to_str().unwrap()).image().dimensions(), (853, 2000));
    let saved = image::open(&path).unwrap().to_rgb8();
    assert_eq!(saved.dimensions(), (1280, 3000));
    assert_eq!([(0, 1499), (0, 1500), (1279, 2999), (150, 120)].map(|at| saved[at].0), [RED, BLUE, BLUE, GREEN]);
    agent.fail("screenshot", json!({ "savePath": path.join("below-a-file.png") })).await.has("below-a-file.png");

    let fine = shoot(json!({ "type": "jpeg", "quality": 95, "savePath": files.join("view") })).await;
    let rough = shoot(json!({ "type": "JPEG", "quality": "5" })).await;
    assert_eq!(format_of(&fine.images[0]), ImageFormat::Jpeg);
    assert_eq!(format_of(&std::fs::read(files.join("view")).unwrap()), ImageFormat::Jpeg);
    assert!(fine.image()[(200, 125)].0[1] > 245 && rough.images[0].len() < fine.images[0].len());

    assert_plain(&shoot(json!({ "ref": page.ref_of("Box") })).await.image(), (200, 50), GREEN);
    assert_plain(&shoot(json!({ "selector": "#low" })).await.image(), (60, 30), [255, 255, 0]);
    agent.evaluate("scrollTo(0, 1600)").await;
    assert_plain(&shoot(json!({})).await.image(), (1280, 720), BLUE);

    agent.open(&site.page(NOISE)).await;
    let noise = shoot(json!({ "savePath": files.join("noise.png") })).await;
    assert!(noise.images[0].len() <= 1_000_000 && files.join("noise.png").metadata().unwrap().len() > 1_000_000);
}

/// Only Chromium's capture can be met halfway for certain: a page sees it begin, as a resize.
#[tokio::test]
async fn a_picture_is_taken_again_when_the_page_moves_on() {
    let ((agent, site, _), files) = (&visit(EngineKind::Chromium, &["--tools=standard,dev"], BANDS).await, Home::new());
    site.page_at("/next", "<title>Next</title><body style='margin: 0; height: 900px; background: blue'>");
    let leave_and_draw_no_more = async |event: &str| {
        let url = site.other_url("/next");
        let stall = "const request = new XMLHttpRequest(); request.open('GET', '/endless', false); request.send()";
        agent.evaluate(&format!("addEventListener('{event}', () => {{ location.href = '{url}'; {stall} }})")).await;
    };
    leave_and_draw_no_more("resize").await;
    assert_plain(&agent.call("screenshot", json!({ "fullPage": true })).await.image(), (1280, 900), BLUE);
    assert_plain(&agent.call("screenshot", json!({})).await.image(), (1280, 720), BLUE);

    let path = files.join("next.pdf");
    // The first page's process is stalled, and could be given the next page of its site.
    agent.call("close", json!({})).await;
    agent.open(&site.url("/start")).await;
    leave_and_draw_no_more("beforeprint").await;
    agent.call("pdf", json!({ "path": path })).await;
    assert!(String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains("/Title (Next)"));
}
