use engines::{EngineKind, Error, PageEvent, World};

use super::harness::*;
use crate::support::{Site, on_every_engine};

on_every_engine!(popups_and_covered_tabs);

pub async fn popups_and_covered_tabs(kind: EngineKind) {
    let options = with_init_scripts(&[(World::Page, "window.early = 'set'")]);
    let (site, browser) = (Site::start().await, Browser::start_with(kind, options).await);
    let child = site.page_at(
        "/child",
        "<script>window.atStart = window.early</script><button onclick='window.close()'>Close</button>",
    );
    let page = site.page(
        "<a href='{{OTHER_ORIGIN}}/child' target=_blank>Link</a> <input id=field>
         <button onclick='window.open(`/child`, ``, `width=300,height=200`)'>Window</button>",
    );
    let tab = browser.open(&page).await;

    for (opener, url) in [("a", site.other_url("/child")), ("button", child.clone())] {
        browser.log.clear();
        tab.click(opener).await;
        let popup = browser.popup_of(&tab).await;
        event!(popup, PageEvent::Committed { url: committed, .. } if *committed == url);
        popup.until("document.readyState == 'complete'").await;
        let about_popup =
            |seen: &Seen| matches!(seen, Seen::Opened { page, .. } | Seen::Page(page, _) if page == popup.id());
        assert_like!(browser.log.all().into_iter().find(about_popup), Some(Seen::Opened { .. }));
        let early = if browser.is_classic() { "window.early" } else { "window.atStart" };
        assert_eq!(popup.url(), url);
        // chromedriver can let a popup's first document start without the init scripts.
        if kind != EngineKind::Chromium || !is_through_driver() {
            assert_eq!(popup.eval(early).await, "set");
        }
        popup.until("innerWidth == 1280 && innerHeight == 720").await;
        assert_eq!(browser.context.pages().len(), 2);

        popup.click("button").await;
        event!(popup, PageEvent::Closed);
        assert_like!(popup.try_call(World::Page, "() => ''", "").await, Err(Error::PageClosed));
        assert_eq!(browser.context.pages().len(), 1);
    }

    browser.log.clear();
    tab.eval("window.open().document.title = 'written'").await;
    assert_eq!(browser.popup_of(&tab).await.eval("document.title").await, "written", "no click is needed");

    let cover = browser.open(&child).await;
    cover.activate(soon()).await.unwrap();
    tab.click("#field").await;
    tab.send(&typing("covered")).await;
    assert_eq!(tab.eval("field.value").await, "covered");
    assert!(tab.screenshot(None, soon()).await.unwrap().starts_with(b"\x89PNG"));
    // Throttled to one a second, these would outlast the deadline.
    tab.eval("(async () => { for (let i = 0; i < 30; i++) await new Promise(done => setTimeout(done, 5)) })()").await;
    tab.eval("(async () => { for (let i = 0; i < 30; i++) await new Promise(done => requestAnimationFrame(done)) })()")
        .await;
    tab.activate(soon()).await.unwrap();
    tab.until("document.visibilityState == 'visible'").await;
}
