use engines::{ContextOptions, EngineKind, Error, Navigated, NavigationFailure, PageEvent};

use super::{drivers::ROUTE, harness::*};
use crate::support::{SelfSignedSite, Site, on_every_engine};

on_every_engine!(navigations_and_history, failed_and_unfinished_navigations);

/// The navigation events of the log, in short.
fn story(tab: &Tab) -> Vec<String> {
    let describe = |event| match event {
        PageEvent::NavigationStarted { .. } => Some("started".to_owned()),
        PageEvent::Committed { url, .. } => Some(format!("committed {url}")),
        PageEvent::NavigationEnded { error: None, .. } => Some("ended".to_owned()),
        PageEvent::NavigationEnded { .. } => Some("failed".to_owned()),
        PageEvent::UrlChanged { url, .. } => Some(format!("changed {url}")),
        PageEvent::DomContentLoaded { .. } => Some("parsed".to_owned()),
        PageEvent::Loaded { .. } => Some("loaded".to_owned()),
        _ => None,
    };
    tab.events().into_iter().filter_map(describe).collect()
}

fn full_load(url: &str) -> [String; 4] {
    ["started", &format!("committed {url}"), "parsed", "loaded"].map(str::to_owned)
}

pub async fn navigations_and_history(kind: EngineKind) {
    let (site, browser) = (Site::start().await, Browser::start(kind).await);
    let first = site.page_at("/first", "<title>First</title><a href='{{OTHER_ORIGIN}}/second'>Next</a>");
    site.page_at("/second", "<title>Second</title>");
    let second = site.other_url("/second");
    let tab = browser.blank_tab().await;
    let main = tab.main_frame();
    assert_eq!([tab.url(), tab.eval("location.href").await], ["about:blank"; 2]);
    assert_like!(tab.traverse_history(-1, soon()).await, Err(Error::NoHistory));

    browser.log.clear();
    assert_eq!(tab.navigate(&site.url("/redirect?to=/first"), soon()).await.unwrap(), Navigated::NewDocument);
    assert!(story(&tab).contains(&format!("committed {first}")), "the commit comes before the reply");
    tab.loaded().await;
    assert_eq!(story(&tab), full_load(&first));
    if !browser.is_classic() {
        assert_like!(tab.traverse_history(-1, soon()).await, Err(Error::NoHistory));
    }
    assert_like!(tab.traverse_history(1, soon()).await, Err(Error::NoHistory));

    tab.eval("window.visited = true").await;
    browser.log.clear();
    tab.click("a").await;
    tab.loaded().await;
    assert_eq!(story(&tab), full_load(&second));
    assert_eq!((tab.main_frame(), tab.url()), (main, second.clone()));

    for (delta, url) in [(-1, &first), (1, &second)] {
        browser.log.clear();
        assert_eq!(tab.traverse_history(delta, soon()).await.unwrap(), Navigated::NewDocument);
        tab.loaded().await;
        assert_eq!(story(&tab), full_load(url));
        assert_eq!(tab.eval("window.visited").await, "undefined", "no back-forward cache");
    }

    tab.eval("window.visited = true").await;
    browser.log.clear();
    let part = format!("{second}#part");
    assert_eq!(tab.navigate(&part, soon()).await.unwrap(), Navigated::SameDocument);
    assert_eq!(tab.url(), part);
    tab.eval("history.pushState(null, '', '/pushed')").await;
    event!(tab, PageEvent::UrlChanged { url, .. } if url.ends_with("/pushed"));
    for url in [&part, &second] {
        assert_eq!(tab.traverse_history(-1, soon()).await.unwrap(), Navigated::SameDocument);
        assert_eq!(tab.url(), *url);
    }
    assert_eq!(story(&tab), [&part, &site.other_url("/pushed"), &part, &second].map(|url| format!("changed {url}")));
    assert_eq!(tab.eval("window.visited").await, "true");

    browser.log.clear();
    assert_eq!(tab.reload(soon()).await.unwrap(), Navigated::NewDocument);
    tab.loaded().await;
    assert_eq!(story(&tab), full_load(&second));
    assert_eq!(tab.eval("window.visited").await, "undefined");

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("local page.html");
    std::fs::write(&file, "<!doctype html><title>Local</title>").unwrap();
    for (url, title) in [
        (site.url("/status?code=404"), "Status 404"),
        (site.url("/status?code=500"), "Status 500"),
        (site.serve("/empty", 503, &[], ""), ""),
        (site.serve("/apart", 200, &[("cross-origin-opener-policy", "same-origin")], "<title>Apart</title>"), "Apart"),
        ("data:text/html,<title>Data</title>".to_owned(), "Data"),
        (url::Url::from_file_path(&file).unwrap().into(), "Local"),
        ("about:blank".to_owned(), ""),
    ] {
        tab.load(&url).await;
        assert_eq!(story(&tab), full_load(&url));
        // Through its driver, Chromium fills an empty error response with a page of its own.
        let is_filled = kind == EngineKind::Chromium && url.ends_with("/empty") && ROUTE.try_with(|_| ()).is_ok();
        assert_eq!(tab.eval("document.title").await, if is_filled { "127.0.0.1" } else { title });
    }

    // Nobody is there to give a password, so the browser must not wait for one.
    let locked = site.serve("/locked", 401, &[("www-authenticate", "Basic realm=\"x\"")], "Locked");
    tab.load(&locked).await;
    assert_eq!(tab.url(), locked);
}

pub async fn failed_and_unfinished_navigations(kind: EngineKind) {
    let (site, untrusted) = (Site::start().await, SelfSignedSite::start().await);
    let browser = Browser::start(kind).await;
    let home = site.page(&format!("<title>Home</title><a href='{}'>Dead link</a>", site.refused_url()));
    let tab = browser.open(&home).await;

    let folder = tempfile::tempdir().unwrap();
    for (url, expected) in [
        (site.refused_url(), NavigationFailure::Refused),
        (untrusted.url(), NavigationFailure::Certificate),
        (url::Url::from_file_path(folder.path().join("missing.html")).unwrap().into(), NavigationFailure::FileNotFound),
    ] {
        browser.log.clear();
        assert_like!(tab.navigate(&url, soon()).await, Err(Error::Navigation { cause, .. }) if cause == expected);
        assert_eq!(tab.eval("1 + 1").await, "2");
        assert_eq!(story(&tab), ["started", "failed"], "{url}");
        tab.load(&home).await;
    }

    browser.log.clear();
    tab.click("a").await;
    let error = event!(tab, PageEvent::NavigationEnded { error, .. } => error.clone());
    assert_like!(error, Some(Error::Navigation { cause: NavigationFailure::Refused, .. }));

    tab.load(&home).await;
    browser.log.clear();
    let no_content = tab.navigate(&site.url("/status?code=204"), soon()).await;
    assert_like!(no_content, Err(Error::Navigation { cause: NavigationFailure::Aborted, .. }));
    assert_eq!(story(&tab), ["started", "ended"]);

    browser.log.clear();
    tab.eval("location.href = '/status?code=204'").await;
    event!(tab, PageEvent::NavigationEnded { .. });
    assert_eq!(story(&tab), ["started", "ended"], "a second try is reported like the first");

    browser.log.clear();
    assert_like!(tab.navigate(&site.url("/slow?ms=60000"), briefly()).await, Err(Error::Timeout { .. }));
    event!(tab, PageEvent::NavigationStarted { .. });
    tab.stop_loading(soon()).await.unwrap();
    event!(tab, PageEvent::NavigationEnded { error: None, .. });
    assert_eq!([tab.url(), tab.eval("document.title").await], [&home, "Home"]);

    browser.log.clear();
    let (slow, endless) = (site.url("/slow?ms=60001"), site.url("/endless"));
    let (overtaken, winner) = tokio::join!(tab.navigate(&slow, soon()), async {
        event!(tab, PageEvent::Request(request) if request.url == slow);
        tab.navigate(&endless, soon()).await
    });
    assert_like!(overtaken, Err(Error::Navigation { cause: NavigationFailure::Aborted, .. }));
    assert_like!(winner, Ok(Navigated::NewDocument));
    tab.until("document.querySelector('h1')").await;
    assert_eq!(tab.eval("document.readyState").await, "loading");
    tab.stop_loading(soon()).await.unwrap();
    if kind == EngineKind::WebKit {
        // It leaves a stopped document in the state that it had reached.
        let request = event!(tab, PageEvent::Request(request) if request.url == endless => request.id.clone());
        event!(tab, PageEvent::RequestEnded { id, .. } if *id == request);
    } else {
        tab.until("document.readyState != 'loading'").await;
    }

    let trusting = ContextOptions { ignore_https_errors: true, ..ContextOptions::default() };
    let trusting = Browser::on(&browser.engine, trusting).await;
    assert!(trusting.open(&untrusted.url()).await.eval("document.body.textContent").await.contains("s_server"));
}
