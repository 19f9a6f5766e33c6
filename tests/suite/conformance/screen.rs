use engines::{Clip, ColorScheme, ContextOptions, EngineKind, Error, LaunchOptions, Size};
use image::RgbImage;

use super::harness::*;
use crate::support::{Site, on_every_engine};

on_every_engine!(screenshots_and_emulation);

const RED: [u8; 3] = [255, 0, 0];
const BLUE: [u8; 3] = [0, 0, 255];

async fn capture(tab: &Tab, clip: Option<Clip>) -> RgbImage {
    let png = tab.screenshot(clip, soon()).await.unwrap();
    image::load_from_memory_with_format(&png, image::ImageFormat::Png).unwrap().into_rgb8()
}

/// The size, and the colours of the first and last pixels.
fn corners(image: &RgbImage) -> ((u32, u32), [u8; 3], [u8; 3]) {
    (image.dimensions(), image.get_pixel(0, 0).0, image.get_pixel(image.width() - 1, image.height() - 1).0)
}

pub async fn screenshots_and_emulation(kind: EngineKind) {
    let site = Site::start().await;
    let engine =
        launch(kind, &LaunchOptions { color_scheme: Some(ColorScheme::Dark), ..LaunchOptions::default() }).await;
    let browser = Browser::on(&engine, ContextOptions::default()).await;
    let page = site.page_at(
        "/stripes",
        "<body style='margin: 0'><div style='height: 2000px; background: red'></div><div style='height: 1000px; background: blue'></div>",
    );
    let tab = browser.open(&page).await;
    let measure = "[innerWidth, innerHeight, document.documentElement.clientWidth, devicePixelRatio]";
    assert_eq!(tab.eval(measure).await, "1280,720,1280,1");
    assert_eq!(tab.eval("matchMedia('(prefers-color-scheme: dark)').matches").await, "true");
    assert_eq!(corners(&capture(&tab, None).await), ((1280, 720), RED, RED));

    let border = Clip { x: 10.0, y: 1990.0, width: 100.0, height: 20.0 };
    let whole = Clip { x: 0.0, y: 0.0, width: 1280.0, height: 3000.0 };
    for scroll in ["0", "1500"] {
        tab.eval(&format!("scrollTo(0, {scroll})")).await;
        assert_eq!(corners(&capture(&tab, Some(border)).await), ((100, 20), RED, BLUE));
        assert_eq!(corners(&capture(&tab, Some(whole)).await), ((1280, 3000), RED, BLUE));
        assert_eq!(tab.eval("scrollY").await, scroll);
    }
    assert_eq!(corners(&capture(&tab, None).await), ((1280, 720), RED, BLUE));

    for (width, height) in [(1600, 1000), (375, 667)] {
        tab.set_viewport(Size { width, height }, soon()).await.unwrap();
        assert_eq!(tab.eval(measure).await, format!("{width},{height},{width},1"));
        assert_eq!(capture(&tab, None).await.dimensions(), (width, height));
    }
    tab.load(&site.other_url("/stripes")).await;
    assert_eq!(tab.eval(measure).await, "375,667,375,1");

    match tab.pdf(soon()).await {
        Ok(pdf) => assert!(engine.capabilities().pdf && pdf.starts_with(b"%PDF-")),
        Err(error) => assert_like!(error, Error::Unsupported { .. } if !engine.capabilities().pdf),
    }

    let phone = ContextOptions {
        viewport: Size { width: 400, height: 600 },
        pixel_density: 2,
        user_agent: Some("Phone/1.0".into()),
        locale: Some("ko-KR".into()),
        ..ContextOptions::default()
    };
    let phone = Browser::on(&engine, phone).await;
    let tab = phone.open(&format!("{page}?phone")).await;
    assert_eq!(tab.eval(measure).await, "400,600,400,2");
    assert_eq!(tab.eval("[navigator.userAgent, navigator.language]").await, "Phone/1.0,ko-KR");
    let request = site.requests().into_iter().find(|request| request.path.ends_with("?phone")).unwrap();
    assert_eq!(request.header("user-agent"), Some("Phone/1.0"));
    assert_like!(request.header("accept-language"), Some(languages) if languages.starts_with("ko"));
    assert_eq!(capture(&tab, None).await.dimensions(), (800, 1200));
    assert_eq!(corners(&capture(&tab, Some(border)).await), ((200, 40), RED, BLUE));
    tab.eval("onclick = e => window.at = [e.x, e.y]").await;
    tab.send(&[&[tab.move_to(100.0, 200.0)], &press(engines::Button::Left, 1)[..]].concat()).await;
    assert_eq!(tab.eval("window.at").await, "100,200");
}
