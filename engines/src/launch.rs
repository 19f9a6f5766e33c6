//! Picks the back end that starts a browser, or attaches to one.

use std::sync::Arc;

use http_body_util::{BodyExt, Limited};
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use serde_json::Value;
use url::Url;

use crate::{
    Deadline, Engine, EngineKind, Error, LaunchOptions, Result, WebKitRoute,
    backends::{bidi, cdp, webdriver, webkit},
};

const LONGEST_VERSION_ANSWER: usize = 64 << 10;

/// Starts a browser of the given kind.
pub async fn launch(kind: EngineKind, options: &LaunchOptions, deadline: Deadline) -> Result<Arc<dyn Engine>> {
    #[cfg(feature = "fake")]
    if let Some(fake) = &options.fake {
        return fake.launch(kind, deadline).await;
    }
    if let Some(webdriver) = &options.webdriver {
        return webdriver::launch(kind, webdriver, options, deadline).await;
    }
    match (kind, options.webkit_route) {
        (EngineKind::Chromium, _) => cdp::launch(options, deadline).await,
        (EngineKind::Firefox, _) => bidi::firefox::launch(options, deadline).await,
        (EngineKind::WebKit, WebKitRoute::Auto) => webdriver::launch_with_fallback(options, deadline).await,
        (EngineKind::WebKit, WebKitRoute::Socket) => webkit::launch(options, deadline).await,
        (EngineKind::WebKit, WebKitRoute::Classic) => webdriver::launch_classic(options, deadline).await,
    }
}

/// Attaches to the Chromium or Firefox at a host and port, or at the `ws:` URL that it printed when it started.
///
/// The engine has one context, the user's own, for which only the init scripts of the options count. Its downloads end
/// in the user's own folder, where they are to stay. Shutting down closes the pages that we opened, and nothing else.
pub async fn attach(address: &Url, deadline: Deadline) -> Result<Arc<dyn Engine>> {
    let path = match address.path() {
        "/" => deadline.run("the debugging port", socket_path(address)).await?,
        path => path.to_owned(),
    };
    let socket = format!("ws://{}{path}", address.authority());
    if path.starts_with("/devtools/") {
        cdp::attach::attach(&socket, deadline).await
    } else {
        bidi::attach::attach(&socket, deadline).await
    }
}

/// Chromium tells its own. Firefox has no such page, and a fixed path.
async fn socket_path(address: &Url) -> Result<String> {
    let unreachable = |_| Error::Io("nothing answers there".into());
    let page = format!("http://{}/json/version", address.authority()).parse::<http::Uri>();
    let client = Client::builder(TokioExecutor::new()).build_http::<String>();
    let answer = client.get(page.map_err(|error| Error::Io(error.to_string()))?).await.map_err(unreachable)?;
    let body = Limited::new(answer.into_body(), LONGEST_VERSION_ANSWER).collect().await;
    let version: Value = body.ok().and_then(|body| serde_json::from_slice(&body.to_bytes()).ok()).unwrap_or_default();
    let socket = version["webSocketDebuggerUrl"].as_str().and_then(|socket| Url::parse(socket).ok());
    Ok(socket.map_or("/session".into(), |socket| socket.path().to_owned()))
}
