use engines::{ContextOptions, EngineKind, Error};

use super::*;
use crate::{
    conformance::harness::{Browser, soon},
    support::{SelfSignedSite, Site, on_every_engine},
};

on_every_engine!(only_the_allowed_host_sees_requests, a_refused_page_is_a_failed_navigation);

/// A browser that may reach only `allowed`, though the network would carry it to `others` too.
async fn browser_for(kind: EngineKind, allowed: &[&str], others: &[&str]) -> (Browser, Proxy) {
    let hosts: Vec<_> = allowed.iter().chain(others).map(|url| authority(url)).collect();
    let routes: Vec<_> = hosts.iter().map(|host| (&**host, &**host)).collect();
    let allow_hosts = hosts[..allowed.len()].iter().map(|host| host.parse().unwrap()).collect();
    let proxy = Network::new(&[], &routes).proxy(Policy { allow_hosts, ..Policy::default() }, None).await;
    let options = ContextOptions { proxy: Some(proxy.url().clone()), ignore_https_errors: true, ..Default::default() };
    (Browser::start_with(kind, options).await, proxy)
}

async fn only_the_allowed_host_sees_requests(kind: EngineKind) {
    let (home, allowed, refused) = (Site::start().await, Site::start().await, Site::start().await);
    let (browser, _proxy) = browser_for(kind, &[&home.url(""), &allowed.url("")], &[&refused.url("")]).await;
    let page = home.page(
        r#"<body><script>
        const outcome = promise => promise.then(() => "ok", () => "failed");
        const reach = async origin => (await Promise.all([
          outcome(fetch(origin + "/fetch", { mode: "no-cors" })),
          outcome(fetch("/redirect?to=" + origin + "/redirected", { mode: "no-cors" })),
          outcome(new Promise((onopen, onerror) =>
            Object.assign(new WebSocket(origin.replace("http", "ws") + "/ws"), { onopen, onerror }))),
          new Promise(done => {
            const source = `fetch("${origin}/worker", { mode: "no-cors" }).then(() => "ok", () => "failed").then(postMessage)`;
            new Worker(URL.createObjectURL(new Blob([source]))).onmessage = event => done(event.data);
          }),
          new Promise(onerror => Object.assign(new Image(), { onerror, src: origin + "/image" })).then(() => "ended"),
        ])).join();
        const frame = origin => new Promise(onload =>
          document.body.append(Object.assign(document.createElement("iframe"), { onload, src: origin + "/frame" })));
        </script>"#,
    );
    let tab = browser.open(&page).await;
    // Not every engine fires an event for a frame that failed.
    tab.eval(&format!("void frame({:?})", refused.url(""))).await;
    assert_eq!(tab.eval(&format!("reach({:?})", refused.url(""))).await, "failed,failed,failed,failed,ended");
    assert_eq!(tab.eval(&format!("reach({:?})", allowed.url(""))).await, "ok,ok,ok,ok,ended");
    tab.eval(&format!("frame({:?})", allowed.url(""))).await;

    let mut paths: Vec<_> = allowed.requests().into_iter().map(|seen| seen.path).collect();
    paths.sort();
    assert_eq!(paths, ["/fetch", "/frame", "/image", "/redirected", "/worker", "/ws"]);
    assert!(refused.requests().is_empty(), "{:?}", refused.requests());
}

async fn a_refused_page_is_a_failed_navigation(kind: EngineKind) {
    let (site, secure) = (Site::start().await, SelfSignedSite::start().await);
    let (refused, closed) = (site.other_url("/"), site.refused_url());
    let (browser, proxy) = browser_for(kind, &[&site.url(""), &secure.url(), &closed], &[&refused]).await;
    let tab = browser.open(&site.page("")).await;
    // Not a navigation, whose idle second connection would block a server that takes one at a time.
    assert_eq!(tab.eval(&format!("fetch({:?}, {{ mode: 'no-cors' }})", secure.url())).await, "[object Response]");
    let refused_tls = refused.replace("http:", "https:");
    for (url, failed_at, cause) in [
        (&refused, &refused, "private or reserved address"),
        (&site.url(&format!("/redirect?to={refused}")), &refused, "private or reserved address"),
        (&refused_tls, &refused_tls, "private or reserved address"),
        (&closed, &closed, "the connection was refused"),
    ] {
        let outcome = tab.navigate(url, soon()).await;
        assert!(matches!(outcome, Err(Error::Navigation { .. })), "{url}: {outcome:?}");
        assert!(proxy.failure(failed_at).unwrap().to_string().contains(cause));
    }
    tab.load(&site.page("Still works")).await;
    assert!(site.requests().iter().all(|seen| seen.host != authority(&refused)));
}
