use engines::{Dialog, DialogKind, EngineKind, Error, Navigated, PageEvent};

use super::harness::*;
use crate::support::{Site, on_every_engine};

on_every_engine!(dialogs);

/// Waits for a dialog, clears the log and answers.
async fn answer(browser: &Browser, tab: &Tab, accept: bool, text: Option<&str>) -> Dialog {
    let dialog = event!(tab, PageEvent::DialogOpened(dialog) => dialog.clone());
    browser.log.clear();
    tab.answer_dialog(accept, text, soon()).await.unwrap();
    assert!(tab.saw(|event| matches!(event, PageEvent::DialogClosed)));
    dialog
}

pub async fn dialogs(kind: EngineKind) {
    let (site, browser) = (Site::start().await, Browser::start(kind).await);
    let tab = browser.blank_tab().await;
    assert_like!(tab.answer_dialog(true, None, soon()).await, Err(Error::NoDialog));

    site.page_at("/inner", "<script>onmessage = () => parent.postMessage(confirm('In a frame?'), '*')</script>");
    let page = site.page(
        "<script>alert('Hello 한😀'); window.sure = confirm('Sure?')</script>
         <button onclick='window.given = prompt(`Name?`, `nobody`)'>Ask</button><iframe src='{{OTHER_ORIGIN}}/inner'></iframe>",
    );
    let (navigated, first) = tokio::join!(tab.navigate(&page, soon()), answer(&browser, &tab, true, None));
    assert_eq!(navigated.unwrap(), Navigated::NewDocument);
    assert_eq!(first, Dialog { kind: DialogKind::Alert, message: "Hello 한😀".into(), default_text: String::new() });
    assert_eq!(answer(&browser, &tab, false, None).await.kind, DialogKind::Confirm);
    event!(tab, PageEvent::Loaded { frame } if *frame == tab.main_frame());
    assert_eq!(tab.eval("sure").await, "false");

    for (accept, text, given) in [(true, Some("Kim 김"), "Kim 김"), (true, None, "nobody"), (false, None, "null")] {
        let ((), dialog) = tokio::join!(tab.click("button"), answer(&browser, &tab, accept, text));
        assert_eq!(dialog, Dialog { kind: DialogKind::Prompt, message: "Name?".into(), default_text: "nobody".into() });
        assert_eq!(tab.eval("given").await, given);
    }

    let ask_frame = "new Promise(done => { onmessage = e => done(e.data); frames[0].postMessage('', '*') })";
    assert_eq!(tokio::join!(tab.eval(ask_frame), answer(&browser, &tab, true, None)).0, "true");

    // Callers give up on the input that opened a dialog.
    let steps = tab.click_steps("button").await;
    tokio::select! {
        () = async { tab.send(&steps).await; std::future::pending().await } => {}
        () = async { event!(tab, PageEvent::DialogOpened(_)) } => {}
    }
    answer(&browser, &tab, true, Some("dropped")).await;
    assert_eq!(tab.eval("given").await, "dropped");

    // An engine may leave without asking. One that asks must respect the answer.
    let guarded = site.page("<button onclick='onbeforeunload = e => e.preventDefault()'>Edit</button>");
    let away = site.page("Away");
    for leave in [false, true] {
        if tab.url() != guarded {
            tab.load(&guarded).await;
        }
        tab.click("button").await;
        browser.log.clear();
        let (navigated, asked) = tokio::join!(tab.navigate(&away, soon()), async {
            event!(tab, PageEvent::DialogOpened(_) | PageEvent::Committed { .. });
            let asked = tab.saw(|event| matches!(event, PageEvent::DialogOpened(_)));
            if asked {
                assert_eq!(answer(&browser, &tab, leave, None).await.kind, DialogKind::BeforeUnload);
            }
            asked
        });
        let left = leave || !asked;
        assert_eq!(navigated.is_ok(), left, "{navigated:?}");
        assert_eq!(tab.eval("location.href").await, *if left { &away } else { &guarded });
    }

    tab.load(&guarded).await;
    tab.click("button").await;
    tab.eval("setTimeout(() => alert('Left open'), 50)").await;
    event!(tab, PageEvent::DialogOpened(_));
    tab.close(soon()).await.unwrap();
    assert!(tab.saw(|event| matches!(event, PageEvent::Closed)));
}
