use rustix::process::{Signal, kill_process};

use super::*;
use crate::support::on_chromium_in_ci;
use crate::support::{eventually, on_engine, pid_of};

on_every_engine!(a_local_page_reaches_only_allowed_files);
on_chromium_in_ci!(a_page_goes_when_its_root_does);
on_engine!(webkit: a_popup_that_outruns_the_server_downloads_no_closed_file);

const PICTURE: &str = "<svg xmlns='http://www.w3.org/2000/svg' width='7' height='7'/>";

async fn a_local_page_reaches_only_allowed_files(engine: EngineKind) {
    let home = home_with_project();
    for folder in ["private", "project/my parts"] {
        home.write(&format!("{folder}/a.js"), format!("loaded.push('script of {folder}')"));
        home.write(&format!("{folder}/a.svg"), PICTURE);
    }
    home.write("private/key.bin", format!("\0\u{1}{SECRET}"));
    let agent = in_project(&home, engine, &[]).await;
    let open = async |html: &str| {
        let url = file_url(home.write("project/page.html", format!("<!doctype html>{html}")));
        agent.try_call("navigate", json!({ "url": url })).await
    };
    let assert_unseen = async || {
        for tool in ["snapshot", "get_text", "console_messages"] {
            agent.try_call(tool, json!({})).await.lacks(SECRET);
        }
    };

    let parts = |folder| {
        format!(
            "<script src='{folder}/a.js'></script><img src='{folder}/a.svg' onload='loaded.push(`image of {folder}`)'>"
        )
    };
    let page = format!(
        "<script>loaded = []</script>{}{}<iframe src=note.txt></iframe>",
        parts("my parts"),
        parts("../private")
    );
    open(&page).await.has("hello");
    agent.call("wait_for", json!({ "loadState": "load" })).await;
    // Nothing can keep Firefox from loading the others.
    let judged = if engine == EngineKind::Firefox { "loaded.filter((one) => !/private/.test(one))" } else { "loaded" };
    let loaded = agent.evaluate(&format!("{judged}.sort()")).await;
    assert_eq!(loaded, json!(["image of my parts", "script of project/my parts"]));
    let fetching = "fetch('../private/key.txt').then((got) => got.text(), () => 'refused')";
    assert_eq!(agent.evaluate(fetching).await, "refused");
    let framing = open("Still here<iframe src=../private/key.txt></iframe>").await;
    framing.has(if engine == EngineKind::Firefox { "Tab 0 closed" } else { "Still here" }).lacks(SECRET);
    assert_unseen().await;

    for html in ["<iframe src=link.txt></iframe>", "<object data=data/vault.key></object>"] {
        open(html).await.lacks(SECRET);
        assert_unseen().await;
    }
    let source = format!("href=view-source:{}", file_url(home.join("private/key.txt")));
    for link in ["href=link.txt", "href=data/vault.key target=_blank", "href=../private/key.bin download", &source] {
        open(&format!("<a {link}>Go</a>")).await.has("Go");
        let clicked = agent.try_call("click", json!({ "selector": "a" })).await;
        clicked.lacks(SECRET).lacks("Downloaded");
        if link == "href=link.txt" {
            clicked.has(OUTSIDE);
        }
        assert_unseen().await;
        if agent.try_call("tabs", json!({ "action": "select", "index": 1 })).await.lacks(SECRET).is_error {
            continue;
        }
        agent.try_call("tabs", json!({ "action": "close" })).await.lacks(SECRET);
    }
    assert!(!home.join("Downloads").exists());
}

async fn a_page_goes_when_its_root_does(engine: EngineKind) {
    let (home, site) = (home_with_project(), Site::start().await);
    let (both, one) = (vec![home.join("project"), home.join("private")], vec![home.join("project")]);
    let agent = Agent::with_roots(&mut home.command(engine, &[]), Some(both.clone())).await;
    let url = file_url(home.join("private/key.txt"));
    agent.open(&url).await.has(SECRET);
    agent.change_roots(one.clone()).await;
    agent.snapshot().await.has(OUTSIDE).lacks(SECRET);

    agent.change_roots(both).await;
    agent.open(&url).await.has(SECRET);
    agent.open(&site.page("Onward")).await;
    agent.change_roots(one).await;
    agent.try_call("navigate_back", json!({})).await.has(OUTSIDE).lacks(SECRET);
    agent.try_call("get_text", json!({})).await.lacks(SECRET);
}

/// WebKit lets a popup load before the server is attached to it. Here the server is paused for that long.
async fn a_popup_that_outruns_the_server_downloads_no_closed_file(engine: EngineKind) {
    let (home, cue) = (home_with_project(), tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap());
    let agent = in_project(&home, engine, &[]).await;
    agent.open(&file_url(home.write("project/page.html", "Local"))).await;
    let address = cue.local_addr().unwrap();
    agent.evaluate(&format!("new WebSocket('ws://{address}').onclose = () => open('data/vault.key'), 0")).await;
    let connection = cue.accept().await.unwrap();
    kill_process(pid_of(&agent.server), Signal::STOP).unwrap();
    drop(connection);
    let saved = || {
        let mut files = home.list("").into_iter().map(|folder| home.join(&folder).join("inbox/vault.key"));
        files.find(|file| file.metadata().is_ok_and(|about| about.len() > 0))
    };
    eventually(|| saved().is_none().then(|| "the browser has saved nothing".into())).await;
    // A file has this only once it is whole, and only on some file systems.
    let _ = rustix::fs::removexattr(saved().unwrap(), "user.xdg.origin.url");
    kill_process(pid_of(&agent.server), Signal::CONT).unwrap();

    let outcome = loop {
        let reply = agent.snapshot().await;
        if reply.text.contains("Downloaded") || reply.text.contains("failed") {
            break reply;
        }
    };
    outcome.has("The download of vault.key failed");
    assert!(!home.join("Downloads").exists());
}
