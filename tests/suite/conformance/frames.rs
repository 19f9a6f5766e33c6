use engines::{Button, Call, EngineKind, Error, Input, PageEvent, Point, PointerTarget, World};

use super::harness::*;
use crate::support::{Site, on_every_engine};

on_every_engine!(frames_of_every_kind, closed_shadow_roots);

pub async fn frames_of_every_kind(kind: EngineKind) {
    let options =
        with_init_scripts(&[(World::Page, "window.early = 'page'"), (World::Isolated, "globalThis.ours = 'ours'")]);
    let (site, browser) = (Site::start().await, Browser::start_with(kind, options).await);
    let style = "<style>body { margin: 0 } iframe, input { position: absolute; border: 0 }</style>";
    let field =
        "<input style='left: 10px; top: 10px; width: 80px' onclick='window.hit = [event.isTrusted, event.x, event.y]'>";
    site.page_at("/leaf", &format!("<title>leaf</title>{style}{field}"));
    site.page_at(
        "/middle",
        &format!("<title>middle</title>{style}{field}<iframe style='left: 20px; top: 50px' src='{{{{OTHER_ORIGIN}}}}/leaf'></iframe>"),
    );
    let top = site.page(&format!(
        "{style}<iframe id=cross style='left: 400px; top: 200px; width: 400px; height: 300px' src='{{{{OTHER_ORIGIN}}}}/middle'></iframe>
         <iframe id=boxed sandbox=allow-scripts src=/leaf></iframe>
         <iframe id=inert sandbox src=/leaf></iframe>
         <iframe id=inline srcdoc='<title>inline</title>'></iframe>
         <iframe id=blank></iframe>
         <object id=held data=/leaf type=text/html></object>
         <div id=host><template shadowrootmode=open><iframe src='{{{{OTHER_ORIGIN}}}}/leaf'></iframe></template></div>"
    ));
    let tab = browser.open(&top).await;
    let main = tab.main_frame();

    let by_id = |id: &str| format!("document.getElementById('{id}')");
    let middle = tab.frame_of(&main, &by_id("cross")).await.unwrap();
    for (parent, owner, title) in [
        (&main, by_id("cross"), "middle"),
        (&middle, "document.querySelector('iframe')".to_owned(), "leaf"),
        (&main, by_id("boxed"), "leaf"),
        (&main, by_id("inline"), "inline"),
        (&main, by_id("held"), "leaf"),
        (&main, by_id("host") + ".shadowRoot.firstChild", "leaf"),
    ] {
        let id = tab.frame_of(parent, &owner).await.unwrap_or_else(|| panic!("no frame in {owner}"));
        assert_eq!(tab.eval_in(&id, World::Page, "[document.title, window.early]").await, format!("{title},page"));
        assert_eq!(tab.eval_in(&id, World::Isolated, "globalThis.ours").await, "ours", "{owner}");
        let listed = tab.frames().into_iter().find(|frame| frame.id == id).unwrap();
        assert_eq!(listed.parent.as_ref(), Some(parent));
        assert_eq!(listed.url, tab.eval_in(&id, World::Page, "location.href").await);
    }
    for (id, title) in [("inert", "leaf"), ("blank", "")] {
        let frame = &tab.frame_of(&main, &by_id(id)).await.unwrap();
        let read = Call { frame, world: World::Isolated, function: "() => document.title", argument: "" };
        assert_eq!(tab.call(read, soon()).await.unwrap(), title);
    }
    assert_eq!(tab.frame_of(&main, "document.body").await, None);
    assert_eq!(tab.frame_of(&main, "document.createElement('iframe')").await, None);
    let frames = tab.frames();
    assert_eq!((frames.len(), &frames[0].id, &frames[0].parent), (9, &main, &None));

    let leaf = tab.frame_of(&middle, "document.querySelector('iframe')").await.unwrap();
    // Input is routed by what has been drawn.
    tab.screenshot(None, soon()).await.unwrap();
    for (frame, x, y) in [(&middle, 430.0, 220.0), (&leaf, 450.0, 270.0)] {
        let spot =
            PointerTarget { in_page: Point { x, y }, frame: frame.clone(), in_frame: Point { x: 30.0, y: 20.0 } };
        tab.input(frame, &[Input::Move(spot)], soon()).await.unwrap();
        tab.input(frame, &[&press(Button::Left, 1)[..], &typing("a한")].concat(), soon()).await.unwrap();
        tab.insert_text(frame, "😀", soon()).await.unwrap();
        let outcome = tab.eval_in(frame, World::Page, "[window.hit, document.querySelector('input').value]").await;
        assert_eq!(outcome, "true,30,20,a한😀");
    }

    browser.log.clear();
    let moved = site.url("/leaf?moved");
    tab.eval(&format!("{}.src = '{moved}'", by_id("cross"))).await;
    event!(tab, PageEvent::NavigationStarted { frame } if *frame == middle);
    event!(tab, PageEvent::Committed { frame, url } if *frame == middle && *url == moved);
    event!(tab, PageEvent::FrameDetached { frame } if *frame == leaf);
    event!(tab, PageEvent::Loaded { frame } if *frame == middle);
    assert_eq!(tab.eval_in(&middle, World::Isolated, "document.title").await, "leaf");

    tab.eval(&format!("{}.remove()", by_id("cross"))).await;
    event!(tab, PageEvent::FrameDetached { frame } if *frame == middle);
    let late = Call { frame: &middle, world: World::Page, function: "() => ''", argument: "" };
    assert_like!(tab.call(late, soon()).await, Err(Error::DocumentGone));
    tab.click("body").await;

    tab.load(&site.other_url("/leaf")).await;
    assert_eq!(tab.frames().len(), 1);
}

pub async fn closed_shadow_roots(kind: EngineKind) {
    let (site, browser) = (Site::start().await, Browser::start(kind).await);
    site.page_at(
        "/roots",
        "<div id=scripted></div><div id=plain></div>
         <div id=declared><template shadowrootmode=closed>declared<iframe srcdoc='<title>hidden</title>'></iframe></template></div>
         <div id=opened><template shadowrootmode=open>open</template></div><input><video></video>
         <script>scripted.attachShadow({ mode: 'closed' }).append('scripted')</script>",
    );
    let tab = browser.open(&site.page("<iframe src='{{OTHER_ORIGIN}}/roots'></iframe>")).await;
    let frame = &tab.frame_of(&tab.main_frame(), "document.querySelector('iframe')").await.unwrap();

    for world in [World::Page, World::Isolated] {
        tab.eval_in(frame, world, "globalThis.found = []").await;
        for selector in ["nothing", "div, input, video"] {
            let function = "selector => [...document.querySelectorAll(selector)]";
            let hosts = Call { frame, world, function, argument: selector };
            tab.reveal_closed_roots(hosts, "root => { globalThis.found.push(root) }", soon()).await.unwrap();
        }
        let found = tab.eval_in(frame, world, "found.map(root => root.host.id + '=' + root.textContent).sort()").await;
        assert_eq!(found, "declared=declared,scripted=scripted");
    }
    let hidden = tab.frame_of(frame, "found.find(root => root.host.id == 'declared').lastChild").await.unwrap();
    assert_eq!(tab.eval_in(&hidden, World::Isolated, "document.title").await, "hidden");
}
