use std::path::PathBuf;

use engines::{Call, EngineKind, Navigated, PageEvent, World};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpListener,
};

use super::harness::*;
use crate::support::{REPORT_PDF, Site, TOTALS_CSV, on_every_engine};

on_every_engine!(downloads, uploads);

/// Waits for a download to end, clears the log, and gives the download's id, name and file.
async fn downloaded(browser: &Browser) -> (String, String, PathBuf) {
    let start = browser.log.find("download", |seen| match seen {
        Seen::DownloadStarted { id, name, .. } => Some((id.clone(), name.clone())),
        _ => None,
    });
    let (started, name) = start.await;
    let end = browser.log.find("end of the download", |seen| match seen {
        Seen::DownloadEnded { id, result } if *id == started => Some(result.clone()),
        _ => None,
    });
    let file = end.await.unwrap();
    browser.log.clear();
    (started, name, file)
}

pub async fn downloads(kind: EngineKind) {
    let (site, browser) = (Site::start().await, Browser::start(kind).await);
    let page = site.page(
        "<a id=link href=/attachment>Link</a> <a id=pdf href=/report.pdf>PDF</a> <a id=tab href=/attachment target=_blank>Tab</a>
         <a id=blob download='메모 (1).txt'>Blob</a><script>blob.href = URL.createObjectURL(new Blob(['한😀']))</script>",
    );
    let tab = browser.open(&page).await;
    let mut expected = Vec::new();
    let mut files = Vec::new();

    for (path, name, content) in [("/attachment", "totals.csv", TOTALS_CSV), ("/report.pdf", "report.pdf", REPORT_PDF)]
    {
        browser.log.clear();
        assert_eq!(tab.navigate(&site.url(path), soon()).await.unwrap(), Navigated::Download);
        let announced = |seen: &Seen| matches!(seen, Seen::DownloadStarted { url, .. } if *url == site.url(path));
        assert!(browser.log.all().iter().any(announced));
        event!(tab, PageEvent::NavigationEnded { error: None, .. });
        files.push(downloaded(&browser).await);
        expected.push((name, content));
    }
    for (link, name, content) in [
        ("#link", "totals.csv", TOTALS_CSV),
        ("#pdf", "report.pdf", REPORT_PDF),
        ("#blob", "메모 (1).txt", "한😀"),
        ("#blob", "메모 (1).txt", "한😀"),
        ("#tab", "totals.csv", TOTALS_CSV),
    ] {
        tab.click(link).await;
        files.push(downloaded(&browser).await);
        expected.push((name, content));
    }

    for (index, ((id, name, file), (expected_name, content))) in files.iter().zip(expected).enumerate() {
        assert_eq!((&**name, &*std::fs::read_to_string(file).unwrap()), (expected_name, content));
        assert!(files[..index].iter().all(|earlier| earlier.0 != *id && earlier.2 != *file));
    }
    assert_eq!([tab.url(), tab.eval("[innerWidth, innerHeight]").await], [&page, "1280,720"]);

    // A download outlasts a navigation to a page that gets a process and a window group of its own.
    let server = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/late.bin", server.local_addr().unwrap());
    let half = "x".repeat(4096);
    let (navigated, mut connection) = tokio::join!(tab.navigate(&url, soon()), async {
        let mut connection = BufReader::new(server.accept().await.unwrap().0);
        let mut request = String::new();
        while !request.ends_with("\r\n\r\n") && connection.read_line(&mut request).await.unwrap() > 0 {}
        let head = "HTTP/1.1 200 OK\r\ncontent-disposition: attachment\r\ncontent-type: application/octet-stream";
        connection.write_all(format!("{head}\r\ncontent-length: 8192\r\n\r\n{half}").as_bytes()).await.unwrap();
        connection
    });
    assert_eq!(navigated.unwrap(), Navigated::Download);
    site.serve("/apart", 200, &[("cross-origin-opener-policy", "same-origin")], "Apart");
    tab.navigate(&site.other_url("/apart"), soon()).await.unwrap();
    tab.until("document.readyState == 'complete'").await;
    connection.write_all(half.as_bytes()).await.unwrap();
    assert_eq!(std::fs::read(downloaded(&browser).await.2).unwrap().len(), 8192);
}

pub async fn uploads(kind: EngineKind) {
    let (site, browser) = (Site::start().await, Browser::start(kind).await);
    let folder = tempfile::tempdir().unwrap();
    let paths = [("a.txt", "first"), ("한 글.txt", "second")].map(|(name, content)| {
        std::fs::write(folder.path().join(name), content).unwrap();
        folder.path().join(name)
    });
    let page = site.page(
        "<input id=unseen type=file multiple hidden><input id=shown type=file><button onclick='pick()'>Pick</button>
         <script>window.seen = []; oninput = onchange = e => seen.push(e.type);
           const read = input => Promise.all([...input.files].map(async file => file.name + ':' + await file.text()));
           function pick() {
             window.loose = Object.assign(document.createElement('input'), { type: 'file' });
             loose.click();
           }</script>",
    );
    let tab = browser.open(&page).await;
    let function = "id => document.getElementById(id)";
    let hidden = Call { frame: &tab.main_frame(), world: World::Isolated, function, argument: "unseen" };
    tab.set_files(hidden, &paths, soon()).await.unwrap();
    assert_eq!(tab.eval("read(unseen)").await, "a.txt:first,한 글.txt:second");
    assert_eq!(tab.eval("seen.splice(0)").await, "input,change");

    tab.click("#shown").await;
    assert!(!event!(tab, PageEvent::FileChooser { answered } => *answered));

    for (target, input) in [("#shown", "shown"), ("button", "loose")] {
        browser.log.clear();
        tab.choose_files(&paths[..1], soon()).await.unwrap();
        tab.click(target).await;
        assert!(event!(tab, PageEvent::FileChooser { answered } => *answered));
        tab.until(&format!("{input}.files.length")).await;
        assert_eq!(tab.eval(&format!("read({input})")).await, "a.txt:first");
    }

    browser.log.clear();
    tab.click("button").await;
    assert!(!event!(tab, PageEvent::FileChooser { answered } => *answered), "an answer is used once");
}
