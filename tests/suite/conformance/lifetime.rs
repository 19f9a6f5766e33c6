use std::{fs, os::unix::fs::PermissionsExt, path::Path, sync::Arc};

use engines::{Call, ContextOptions, Deadline, EngineKind, Error, LaunchOptions, PageEvent, World};
use rustix::process::{Pid, Signal, kill_process};

use super::harness::*;
use crate::support::{Site, descendants, on_every_engine, renders_pages};

on_every_engine!(failing_to_start, stuck_and_closing_pages, dying_while_in_use);

const NEVER_RETURNS: &str = "() => new Promise(done => { window.keep = done; console.log('waiting') })";

/// Options that start a shell script in place of the browser.
fn running_script(folder: &Path, script: &str) -> LaunchOptions {
    let program = folder.join("browser");
    fs::write(&program, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    LaunchOptions { executable: Some(program), ..LaunchOptions::default() }
}

/// An engine may put off the start until a context says how.
async fn failure_to_start(kind: EngineKind, options: &LaunchOptions, deadline: Deadline) -> Option<Error> {
    match engines::launch(kind, options, deadline).await {
        Ok(engine) => engine.new_context(ContextOptions::default(), Arc::new(drop), deadline).await.err(),
        Err(error) => Some(error),
    }
}

async fn failing_to_start(kind: EngineKind) {
    let folder = tempfile::tempdir().unwrap();
    let missing = LaunchOptions { executable: Some(folder.path().join("missing")), ..LaunchOptions::default() };
    assert_like!(failure_to_start(kind, &missing, soon()).await, Some(Error::NotInstalled { .. }));

    let dying = running_script(folder.path(), "echo 'libexample.so is missing' >&2; exit 3");
    let error = failure_to_start(kind, &dying, soon()).await;
    assert_like!(error, Some(Error::Launch { cause, .. }) if cause.ends_with("libexample.so is missing"));

    let silent = running_script(folder.path(), "exec sleep 60");
    assert_like!(failure_to_start(kind, &silent, briefly()).await, Some(Error::Launch { .. } | Error::Timeout { .. }));
}

/// Leaves the page in a script that never yields.
async fn jam(tab: &Tab) {
    let frame = &tab.main_frame();
    tab.eval("window.mark = 'same document', setTimeout(() => { for (;;); }, 50)").await;
    let probe = Call { frame, world: World::Page, function: "() => ''", argument: "" };
    let error = loop {
        if let Err(error) = tab.call(probe, briefly()).await {
            break error;
        }
    };
    assert_like!(error, Error::Timeout { .. });
}

pub async fn stuck_and_closing_pages(kind: EngineKind) {
    let (site, browser) = (Site::start().await, Browser::start(kind).await);
    assert_eq!(browser.engine.kind(), kind);
    let page = site.page("Page");
    let tab = browser.open(&page).await;
    let (pending, closed) = tokio::join!(tab.try_call(World::Page, NEVER_RETURNS, ""), async {
        event!(tab, PageEvent::Console { .. });
        tab.close(soon()).await
    });
    closed.unwrap();
    assert_like!(pending, Err(Error::PageClosed));
    assert_like!(tab.navigate(&page, soon()).await, Err(Error::PageClosed));
    assert_like!(tab.screenshot(None, soon()).await, Err(Error::PageClosed));

    let tab = browser.open(&page).await;
    jam(&tab).await;
    match tab.interrupt_script(soon()).await {
        Ok(()) => {
            assert_eq!(tab.eval("window.mark").await, "same document");
            jam(&tab).await;
        }
        Err(error) => assert_like!(error, Error::Unsupported { .. }),
    }
    tab.close(soon()).await.unwrap();
    assert!(tab.saw(|event| matches!(event, PageEvent::Closed)));

    let tab = browser.open(&page).await;
    jam(&tab).await;
    browser.context.close(soon()).await.unwrap();
    assert!(tab.saw(|event| matches!(event, PageEvent::Closed)));
    let next = Browser::on(&browser.engine, ContextOptions::default()).await;
    assert_eq!(next.open(&page).await.eval("1 + 1").await, "2");
}

async fn dying_while_in_use(kind: EngineKind) {
    let (site, folder) = (Site::start().await, tempfile::tempdir().unwrap());
    let program = engines::find_browser(kind, &LaunchOptions::default()).unwrap();
    let id_file = folder.path().join("id");
    let script = format!("echo $$ > '{}'; exec '{}' \"$@\"", id_file.display(), program.display());
    let engine = launch(kind, &running_script(folder.path(), &script)).await;
    let browser = Browser::on(&engine, ContextOptions::default()).await;
    let page = site.page("Page");
    let process = || Pid::from_raw(fs::read_to_string(&id_file).unwrap().trim().parse().unwrap()).unwrap();

    let tab = browser.open(&page).await;
    let (pending, ()) = tokio::join!(tab.try_call(World::Page, NEVER_RETURNS, ""), async {
        event!(tab, PageEvent::Console { .. });
        for renderer in descendants(process()).into_iter().filter(|&process| renders_pages(process)) {
            // A spare one may just have left.
            let _ = kill_process(renderer, Signal::KILL);
        }
    });
    assert_like!(pending, Err(Error::PageCrashed));
    event!(tab, PageEvent::Crashed);
    tab.close(soon()).await.unwrap();

    let tab = browser.open(&page).await;
    assert!(engine.is_alive());
    let (pending, ()) = tokio::join!(tab.try_call(World::Page, NEVER_RETURNS, ""), async {
        event!(tab, PageEvent::Console { .. });
        kill_process(process(), Signal::KILL).unwrap();
    });
    assert_like!(pending, Err(Error::Disconnected(_)));
    let told = browser.log.find("disconnection", |seen| match seen {
        Seen::Disconnected(cause) => Some(cause.clone()),
        _ => None,
    });
    assert!(!told.await.is_empty());
    assert!(!engine.is_alive());
    assert_like!(browser.context.new_page(soon()).await.err(), Some(Error::Disconnected(_)));
    engine.shut_down(soon()).await;
}
