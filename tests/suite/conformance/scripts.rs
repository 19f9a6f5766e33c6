use engines::{Call, ConsoleLevel, EngineKind, Error, PageEvent, World};

use super::harness::*;
use crate::support::{Site, on_every_engine};

on_every_engine!(calls_and_worlds, console_and_errors);

const WORLDS: [World; 2] = [World::Page, World::Isolated];

pub async fn calls_and_worlds(kind: EngineKind) {
    let init_scripts = [
        (World::Page, "window.order = ['one']"),
        (World::Page, "window.order.push('two') // a comment ends the script"),
        (World::Isolated, "globalThis.ours = 'set early'"),
    ];
    let (site, browser) = (Site::start().await, Browser::start_with(kind, with_init_scripts(&init_scripts)).await);
    let tab = browser.open(&site.page("<script>order.push('page')</script>")).await;
    let main = tab.main_frame();
    assert_eq!(tab.eval("order").await, if browser.is_classic() { "one,two" } else { "one,two,page" });
    assert_eq!(tab.eval_in(&main, World::Isolated, "globalThis.ours += ', kept'").await, "set early, kept");
    assert_eq!(tab.eval_in(&main, World::Isolated, "ours").await, "set early, kept");
    if browser.engine.capabilities().isolated_world {
        assert_eq!(tab.eval("typeof ours").await, "undefined");
        assert_eq!(tab.eval_in(&main, World::Isolated, "typeof order").await, "undefined");
    }

    let awkward = "한글 😀 \"'`${x}\\ \n\r\t\0\u{2028} </script>";
    // chromedriver takes many seconds over a few megabytes.
    let large = "é".repeat(if is_through_driver() { 300_000 } else { 3_000_000 });
    for world in WORLDS {
        assert_eq!(tab.try_call(world, "text => text", awkward).await.unwrap(), awkward);
        assert!(tab.try_call(world, "function (text) { return text }", &large).await.unwrap() == large);
        let later = "text => new Promise(done => setTimeout(() => done(text), 1))";
        assert_eq!(tab.try_call(world, later, "later").await.unwrap(), "later");
        assert_eq!(tab.try_call(world, r"() => 'a\ud83db\udc00'", "").await.unwrap(), "a\u{fffd}b\u{fffd}");
        for thrower in
            ["() => { throw new TypeError('no 한') }", "async () => { await 0; throw new TypeError('no 한') }"]
        {
            assert_like!(tab.try_call(world, thrower, "").await, Err(Error::Script(text)) if text == "TypeError: no 한");
        }
        assert_like!(tab.try_call(world, "() => { throw 'bare' }", "").await, Err(Error::Script(text)) if text.contains("bare"));
        assert_like!(tab.try_call(world, "() => { ] }", "").await, Err(Error::Script(text)) if text.starts_with("SyntaxError: "));
    }

    let never =
        Call { frame: &main, world: World::Page, function: "() => new Promise(r => window.keep = r)", argument: "" };
    assert_like!(tab.call(never, briefly()).await, Err(Error::Timeout { .. }));
    let leaving = "url => new Promise(r => { window.keep = r; location.href = url })";
    for url in [site.page_at("/next", "Next"), site.other_url("/next")] {
        browser.log.clear();
        assert_like!(tab.try_call(World::Page, leaving, &url).await, Err(Error::DocumentGone));
        tab.loaded().await;
        assert_eq!(tab.eval_in(&main, World::Isolated, "ours").await, "set early");
    }

    let policy = ("content-security-policy", "default-src 'none'; require-trusted-types-for 'script'");
    let vandal = "<script>const broken = () => { throw new Error('broken') };
        JSON.stringify = JSON.parse = Array.prototype.map = Array.prototype.push = Object.keys = window.eval = broken;
        Function.prototype.apply = Function.prototype.call = Array.prototype.toJSON = window.Promise = broken</script>";
    let strict = site.serve("/strict", 200, &[policy], "<!doctype html>Strict");
    for url in [strict].into_iter().chain((!browser.is_classic()).then(|| site.page(vandal))) {
        tab.load(&url).await;
        for world in WORLDS {
            assert_eq!(tab.try_call(world, "text => text + '!'", "sync").await.unwrap(), "sync!");
            assert_eq!(tab.try_call(world, "async text => text + '!'", "async").await.unwrap(), "async!");
        }
    }
}

pub async fn console_and_errors(kind: EngineKind) {
    let (site, browser) = (Site::start().await, Browser::start(kind).await);
    site.page_at("/inner", "<script>console.log('from the frame')</script>");
    let page = site.page(
        "<script>console.log('first', 1, true, null, undefined, '한😀'); console.debug('debug'); console.info('info');
           console.warn('warn'); console.error('error')</script>
         <meta http-equiv=content-security-policy content=\"img-src 'none'\">
         <img src=/blocked.png><link rel=stylesheet href=/missing.css><script src=/missing.js></script>
         <script>throw new RangeError('thrown')</script>
         <script>Promise.reject(new TypeError('rejected'))</script>
         <iframe src='{{OTHER_ORIGIN}}/inner'></iframe>",
    );
    let tab = browser.open(&page).await;
    event!(tab, PageEvent::Console { text, .. } if text == "from the frame");
    event!(tab, PageEvent::UncaughtError { text, .. } if text.contains("rejected"));
    let place = event!(tab, PageEvent::UncaughtError { text, place } if text.contains("thrown") => place.clone());
    assert_eq!(place, Some(format!("{page}:5")));

    let (mut logged, mut errors) = (Vec::new(), Vec::new());
    for event in tab.events() {
        match event {
            PageEvent::Console { level, text } => logged.push((level, text)),
            PageEvent::UncaughtError { text, .. } => errors.push(text),
            _ => {}
        }
    }
    let expected = [
        (ConsoleLevel::Info, "first 1 true null undefined 한😀"),
        (ConsoleLevel::Debug, "debug"),
        (ConsoleLevel::Info, "info"),
        (ConsoleLevel::Warning, "warn"),
        (ConsoleLevel::Error, "error"),
        (ConsoleLevel::Info, "from the frame"),
    ];
    assert_eq!(logged, expected.map(|(level, text)| (level, text.to_owned())));
    assert_eq!(errors, ["RangeError: thrown", "TypeError: rejected"]);
}
