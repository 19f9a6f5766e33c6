//! Where Chromium's own design could break the contract: frames and workers in other processes, and its helpers.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
    sync::Arc,
    time::{Duration, Instant},
};

use engines::{
    Button, Call, Clip, ContextOptions, EngineKind::Chromium, Error, FrameId, Input, Interception, Key, LaunchOptions,
    Navigated, PageEvent, Point, PointerTarget, World,
};

use super::harness::*;
use crate::support::Site;

fn move_in(frame: &FrameId, x: f64, y: f64) -> Input {
    Input::Move(PointerTarget { in_page: Point { x, y }, frame: frame.clone(), in_frame: Point::default() })
}

#[tokio::test]
async fn frames_in_other_processes() {
    let scripts =
        with_init_scripts(&[(World::Page, "window.runs = (window.runs ?? 0) + 1"), (World::Isolated, "var ours = 1")]);
    let options = ContextOptions { locale: Some("ko-KR".into()), ..scripts };
    let (site, browser) = (Site::start().await, Browser::start_with(Chromium, options).await);
    site.page_at(
        "/inner",
        "<script>window.early = window.runs; window.clicks = 0; onclick = () => clicks++;
           ondragover = e => e.preventDefault(); ondrop = e => { e.preventDefault(); window.got = e.dataTransfer.getData('text') }</script>
         <body style='margin: 0'><div draggable=true ondragstart='event.dataTransfer.setData(`text`, `cargo`)' style='height: 50px'>Drag</div>",
    );
    let top = site.page(
        "<body style='margin: 0'><div style='height: 3000px'></div><iframe id=far src='{{OTHER_ORIGIN}}/inner'></iframe>
         <div style='height: 3000px'></div><iframe id=boxed sandbox=allow-scripts srcdoc='<script>window.early = window.runs</script>'></iframe>
         <iframe id=inert sandbox srcdoc=Text></iframe>",
    );
    let tab = browser.open(&top).await;
    let main = tab.main_frame();
    let far = tab.frame_of(&main, "far").await.unwrap();
    assert_eq!(tab.eval_in(&tab.frame_of(&main, "boxed").await.unwrap(), World::Page, "early").await, "1");
    assert_eq!(tab.eval_in(&tab.frame_of(&main, "inert").await.unwrap(), World::Isolated, "ours").await, "1");
    let locale = "[early, navigator.language, Intl.DateTimeFormat().resolvedOptions().locale]";
    assert_eq!(tab.eval_in(&far, World::Page, locale).await, "1,ko-KR,ko-KR");

    for round in 1..=6 {
        let y = if round % 2 == 0 { 0.0 } else { 400.0 };
        tab.eval(&format!("scrollTo(0, 3000 - {y})")).await;
        tab.send(&[&[move_in(&far, 50.0, y + 100.0)], &press(Button::Left, 1)[..]].concat()).await;
        assert_eq!(tab.eval_in(&far, World::Page, "clicks").await, round.to_string(), "a click right after a scroll");
    }
    let [down, up] = press(Button::Left, 1);
    let carry = [move_in(&far, 50.0, 20.0), down, move_in(&far, 50.0, 40.0), move_in(&far, 50.0, 100.0)];
    tab.send(&[&carry[..], &strokes([Key::Escape]), std::slice::from_ref(&up)].concat()).await;
    assert_eq!(tab.eval_in(&far, World::Page, "window.got").await, "undefined");
    tab.send(&[&carry[..], &[up]].concat()).await;
    assert_eq!(tab.eval_in(&far, World::Page, "window.got").await, "cargo");

    let stuck = Call { frame: &far, world: World::Page, function: "() => { for (;;); }", argument: "" };
    assert_like!(tab.call(stuck, briefly()).await, Err(Error::Timeout { .. }));
    tab.interrupt_script(soon()).await.unwrap();
    assert_eq!([tab.eval("runs").await, tab.eval_in(&far, World::Page, "runs").await], ["1"; 2]);

    browser.log.clear();
    tab.eval("far.src = '/inner?next'").await;
    event!(tab, PageEvent::Loaded { frame } if *frame == far);
    assert_eq!(tab.traverse_history(-1, soon()).await.unwrap(), Navigated::SameDocument);
    event!(tab, PageEvent::Committed { url, .. } if *url == site.other_url("/inner"));
    assert_eq!(tab.eval_in(&far, World::Page, "location.href").await, site.other_url("/inner"));

    let commits = |event: &PageEvent| matches!(event, PageEvent::Committed { frame, .. } if *frame == far);
    assert_eq!(tab.events().iter().filter(|event| commits(event)).count(), 2);
}

#[tokio::test]
async fn workers_run_and_their_requests_end() {
    let (site, browser) = (Site::start().await, Browser::start(Chromium).await);
    let script = |path, source: &str| site.serve(path, 200, &[("content-type", "text/javascript")], source);
    let worker = script("/worker.js", "fetch('/slow?ms=0&say=fetched').then(r => r.text()).then(postMessage)");
    script("/outer.js", "new Worker('/worker.js').onmessage = e => postMessage(e.data)");
    script("/shared.js", "onconnect = e => e.ports[0].postMessage('shared')");
    script("/service.js", "onactivate = () => clients.claim(); onfetch = e => e.respondWith(new Response('service'))");
    script("/paint.js", "");
    let tab = browser.open(&site.page("<link rel=icon href=/icon.png>")).await;
    let first_message = |port: &str| format!("new Promise(done => ({port}).onmessage = e => done(e.data))");

    assert_eq!(tab.eval(&first_message("new Worker('/outer.js')")).await, "fetched");
    for url in [worker, site.url("/outer.js"), site.url("/slow?ms=0&say=fetched")] {
        let request = event!(tab, PageEvent::Request(request) if request.url == url => request.id.clone());
        event!(tab, PageEvent::RequestEnded { id, failure: None } if *id == request);
    }
    assert_eq!(tab.eval(&first_message("new SharedWorker('/shared.js').port")).await, "shared");
    tab.eval("CSS.paintWorklet.addModule('/paint.js')").await;
    tab.eval("navigator.serviceWorker.register('/service.js')").await;
    tab.until("navigator.serviceWorker.controller").await;
    assert_eq!(tab.eval("fetch('/any').then(r => r.text())").await, "service");
    let mock = Interception::Fulfill { status: 299, headers: Vec::new(), body: "mock".into() };
    tab.intercept(Some(Arc::new(move |_| mock.clone())), soon()).await.unwrap();
    assert_eq!(tab.eval("fetch('/any').then(r => r.text())").await, "mock");
    for request in
        tab.events().iter().filter_map(|event| if let PageEvent::Request(it) = event { Some(it) } else { None })
    {
        assert!(!request.url.ends_with("/icon.png"));
        tab.find(&request.url, |event| {
            matches!(event, PageEvent::RequestEnded { id, .. } if *id == request.id).then_some(())
        })
        .await;
    }
}

#[tokio::test]
async fn rarer_ends_of_calls_and_navigations() {
    let (site, browser) = (Site::start().await, Browser::start(Chromium).await);
    let page = site.page("<form action=/echo><input id=line value=old></form><input id=file type=file oncancel='window.dismissed = true'>");
    let tab = browser.open(&page).await;
    let main = tab.main_frame();

    tab.eval("line.focus(), line.select()").await;
    tab.insert_text(&main, "", soon()).await.unwrap();
    assert_eq!(tab.eval("line.value").await, "");
    tab.insert_text(&main, "\n", soon()).await.unwrap();
    assert_eq!(tab.eval("line.value").await, " ");
    tab.click("#file").await;
    tab.until("window.dismissed").await;
    assert_like!(tab.choose_files(&["missing.txt".into()], soon()).await, Err(Error::Io(_)));
    assert_like!(tab.navigate("no address", soon()).await, Err(Error::Navigation { .. }));
    assert_like!(tab.try_call(World::Page, "() => 1 // a number", "").await, Err(Error::Script(_)));
    let clip = Clip { x: 0.0, y: 0.0, width: 50.0, height: 2000.0 };
    tab.screenshot(Some(clip), soon()).await.unwrap();
    assert_eq!(tab.eval("[innerWidth, innerHeight]").await, "1280,720");

    tab.eval("onbeforeunload = e => e.preventDefault()").await;
    let (reloaded, answered) = tokio::join!(tab.reload(soon()), async {
        event!(tab, PageEvent::DialogOpened(_));
        tab.answer_dialog(false, None, soon()).await
    });
    answered.unwrap();
    assert_like!(reloaded, Err(Error::Navigation { .. }));
    tab.eval("onbeforeunload = null").await;

    browser.log.clear();
    tab.eval("location.href = 'unknown-scheme:x'").await;
    event!(tab, PageEvent::NavigationEnded { .. });
    tab.click("#line").await;
    assert_eq!(tab.eval("document.activeElement.id").await, "line");

    tab.load(&site.serve("/guarded", 401, &[("www-authenticate", "Basic realm=x")], "Who are you?")).await;

    browser.log.clear();
    tab.eval(&format!("void open('{page}')")).await;
    let popup = browser.popup_of(&tab).await;
    popup.loaded().await;
    let closing = "() => new Promise(done => { window.keep = done; close() })";
    assert_like!(popup.try_call(World::Page, closing, "").await, Err(Error::PageClosed));

    // Each of these meets a navigation at some point of its way.
    for round in 0..6 {
        let tab = browser.open(&site.other_url("/echo")).await;
        tab.eval(&format!("setTimeout(() => location.href = '{page}', 5)")).await;
        event!(tab, PageEvent::Request(request) if request.url == page);
        match round % 3 {
            0 => {
                while tab.url() != page {
                    assert_like!(tab.traverse_history(1, soon()).await, Err(Error::NoHistory));
                }
            }
            1 => assert!(tab.screenshot(None, soon()).await.unwrap().starts_with(b"\x89PNG")),
            _ => {}
        }
        tab.close(soon()).await.unwrap();
    }
}

/// The command lines that mention `folder`. Those of the watchdog and of the browser's processes do.
fn processes_using(folder: &Path) -> Vec<String> {
    let commands =
        fs::read_dir("/proc").unwrap().flatten().flat_map(|it| fs::read_to_string(it.path().join("cmdline")));
    commands.filter(|command| command.contains(folder.to_str().unwrap())).collect()
}

/// Runs itself again, with a temporary folder of its own, as the browser's owner.
#[tokio::test]
async fn nothing_outlives_its_owner() {
    const ENDING: &str = "OWNER_ENDING";
    if let Ok(ending) = std::env::var(ENDING) {
        let engine = launch(Chromium, &LaunchOptions::default()).await;
        let tab = Browser::on(&engine, ContextOptions::default()).await.blank_tab().await;
        match ending.as_str() {
            "shut down" => engine.shut_down(soon()).await,
            "drop" => drop(engine),
            _ => assert_eq!(tab.url(), "about:blank"),
        }
        println!("\nready");
        return drop(std::io::stdin().read_line(&mut String::new()));
    }
    for ending in ["shut down", "drop", "kill"] {
        let folder = tempfile::tempdir().unwrap();
        let mut owner = Command::new(std::env::current_exe().unwrap());
        owner
            .args(["chromium::nothing_outlives_its_owner", "--nocapture"])
            .env(ENDING, ending)
            .env("TMPDIR", folder.path());
        let mut owner = owner.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        assert!(BufReader::new(owner.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap() == "ready"));
        let left = || (processes_using(folder.path()), fs::read_dir(&folder).unwrap().count());
        let before_death = left();
        owner.kill().unwrap();
        owner.wait().unwrap();
        assert_eq!(before_death == (Vec::new(), 0), ending != "kill", "{ending}: {before_death:?}");
        let limit = Instant::now() + Duration::from_secs(20);
        while left() != (Vec::new(), 0) {
            assert!(Instant::now() < limit, "{:?}", left());
            tokio::task::yield_now().await;
        }
    }
}
