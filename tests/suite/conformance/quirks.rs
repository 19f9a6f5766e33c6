//! Cases where a back end has to make up for what its browser lacks. Most were found on WebKit.

use engines::{Button, Call, EngineKind, Error, Input, Key, Navigated, PageEvent, Point, PointerTarget, Size, World};

use super::harness::*;
use crate::support::{Site, on_every_engine};

on_every_engine!(scripted_navigation_and_history, windows_stay_usable, popups_at_once, cookies_in_far_corners);

pub async fn scripted_navigation_and_history(kind: EngineKind) {
    let (site, browser) = (Site::start().await, Browser::start(kind).await);
    let (first, second) = (site.page("First"), site.page("Second"));
    let tab = browser.open(&first).await;
    browser.log.clear();
    tab.eval(&format!("void (location.href = '{second}')")).await;
    let _ = tab.try_call(World::Page, "() => ''", "").await;
    if kind == EngineKind::WebKit {
        assert!(tab.saw(|event| matches!(event, PageEvent::NavigationStarted { .. })));
    }
    tab.loaded().await;

    let third = site.page("Third");
    tab.load(&third).await;
    for _ in 0..2 {
        assert_eq!(tab.navigate(&format!("{third}#here"), soon()).await.unwrap(), Navigated::SameDocument);
    }
    while tab.traverse_history(-1, soon()).await.is_ok() {}
    assert_like!(tab.traverse_history(-1, soon()).await, Err(Error::NoHistory));
    assert_ne!(tab.url(), "about:blank");

    let hostile = "<script>function stop() {}; var innerWidth = 5; Promise.prototype.then = null;
        Function.prototype.call = Function.prototype.apply = null; Promise = JSON = Map = null</script>";
    tab.load(&site.page(hostile)).await;
    let later = "async text => { await 0; return text }";
    assert_eq!(tab.try_call(World::Isolated, later, "kept").await.unwrap(), "kept");
    tab.set_viewport(Size { width: 320, height: 480 }, soon()).await.unwrap();
    let width = tab.try_call(World::Isolated, "() => '' + document.documentElement.clientWidth", "").await;
    assert_eq!(width.unwrap(), "320");
}

pub async fn windows_stay_usable(kind: EngineKind) {
    let (site, browser) = (Site::start().await, Browser::start(kind).await);
    let tab = browser.blank_tab().await;
    let asking = site.page("<script>alert(1); confirm(2)</script><iframe srcdoc=Inner></iframe>");
    for visit in 0..10 {
        browser.log.clear();
        let url = format!("{asking}?{visit}");
        let (navigated, ()) = tokio::join!(tab.navigate(&url, soon()), async {
            for message in ["1", "2"] {
                event!(tab, PageEvent::DialogOpened(dialog) if dialog.message == message);
                tab.answer_dialog(true, None, soon()).await.unwrap();
            }
        });
        navigated.unwrap();
        assert_eq!(tab.eval("new Promise(done => requestAnimationFrame(() => done('frame')))").await, "frame");
    }

    tab.load(&site.page(
        "<body style='margin: 0'><div draggable=true style='height: 100px'>Drag</div><div style='height: 100px'></div>
         <select><option>One<option>Two</select> <button onclick='window.clicks = (window.clicks ?? 0) + 1'>Go</button>",
    ))
    .await;
    let [down, up] = press(Button::Left, 1);
    let drag = [tab.move_to(20.0, 20.0), down, tab.move_to(30.0, 60.0), tab.move_to(30.0, 150.0), up];
    tab.send(&drag).await;
    tab.click("button").await;
    assert_eq!(tab.eval("window.clicks").await, "1", "after a drag");
    tab.click("select").await;
    tab.send(&strokes([Key::Escape])).await;
    tab.click("button").await;
    assert_eq!(tab.eval("window.clicks").await, "2", "after a native menu");

    let other = browser.open(&site.page("Other")).await;
    for front in [&tab, &other] {
        front.activate(soon()).await.unwrap();
        front.until("document.hasFocus()").await;
    }
}

pub async fn popups_at_once(kind: EngineKind) {
    let (site, browser) = (Site::start().await, Browser::start(kind).await);
    site.page_at("/popup", "<button onclick='window.clicked = window.name'>Go</button>");
    let tab = browser
        .open(&site.page("<button onclick='for (const name of `abcdef`) window.open(`/popup`, name)'>Go</button>"))
        .await;
    tab.click("button").await;
    let mut loaded = vec![tab.id().clone()];
    for _ in 0..6 {
        let next = browser.log.find("another popup", |seen| match seen {
            Seen::Page(page, PageEvent::Loaded { .. }) if !loaded.contains(page) => Some(page.clone()),
            _ => None,
        });
        let next = next.await;
        loaded.push(next);
    }

    // Each popup must get its own input, though they look alike.
    for popup in browser.context.pages().iter().filter(|page| page.id() != tab.id()) {
        let frame = &popup.main_frame();
        let at = Point { x: 15.0, y: 15.0 };
        let to_button = Input::Move(PointerTarget { in_page: at, frame: frame.clone(), in_frame: at });
        popup.input(frame, &[&[to_button], &press(Button::Left, 1)[..]].concat(), soon()).await.unwrap();
        let function = "() => `${window.clicked === name} ${innerWidth}`";
        let call = Call { frame, world: World::Page, function, argument: "" };
        assert_eq!(popup.call(call, soon()).await.unwrap(), "true 1280");
    }
}

pub async fn cookies_in_far_corners(kind: EngineKind) {
    let (site, browser) = (Site::start().await, Browser::start(kind).await);
    let onward = site.url("/status?code=200");
    site.serve("/hop", 302, &[("set-cookie", "hop=1; Path=/hop; SameSite=Strict"), ("location", &onward)], "");
    let tab = browser.open(&site.other_url("/hop")).await;
    site.serve(
        "/deep/api",
        200,
        &[("set-cookie", "deep=2; HttpOnly"), ("set-cookie", "far=3; Path=/never/visited")],
        "",
    );
    tab.eval("fetch('/deep/api')").await;
    tab.eval("Promise.all(Array.from({ length: 200 }, (_, n) => fetch('/bulk/' + n)))").await;
    browser.log.clear();

    let mut found: Vec<_> =
        browser.context.cookies(soon()).await.unwrap().into_iter().map(|it| it.name + it.path.as_str()).collect();
    found.sort();
    assert_eq!(found, ["deep/deep", "far/never/visited", "hop/hop"]);
    assert_eq!(browser.context.pages().len(), 1);
    assert!(browser.log.all().iter().all(|seen| matches!(seen, Seen::Page(page, _) if page == tab.id())));
}
