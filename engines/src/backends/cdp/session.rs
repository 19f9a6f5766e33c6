//! A page has a session for itself, for each frame in another process, and for each worker. Each is set up here while
//! it is still paused.

use serde_json::{Value, json};

use crate::{ColorScheme, ContextOptions, FrameId, Size, World, core::Target, transport::Channel};

/// How much of the bodies of past responses the browser keeps, in each session.
const KEPT_BODY_BYTES: usize = 64 << 20;
/// A request's body up to this size comes with its event.
const EVENT_BODY_BYTES: usize = 256 << 10;

#[derive(Clone)]
pub struct Session {
    pub id: String,
    pub channel: Channel,
    /// The outermost frame that it serves. A worker has none.
    pub frame: Option<FrameId>,
}

impl Session {
    pub fn new(id: &str, target: &Target, parent: &Channel) -> Self {
        let frame = (target.kind != "worker").then(|| FrameId(target.target_id.clone()));
        Self { id: id.into(), channel: parent.for_session(id), frame }
    }
}

pub type Command = (&'static str, Value);

pub fn auto_attach() -> Value {
    json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true })
}

/// A size of zero leaves the window and the screen as they are.
pub fn viewport(size: Size, density: u32, screen: Size) -> Command {
    let Size { width, height } = size;
    let mut metrics = json!({ "width": width, "height": height, "deviceScaleFactor": density, "mobile": false });
    if width > 0 {
        let orientation = if screen.height > screen.width { "portraitPrimary" } else { "landscapePrimary" };
        metrics["screenWidth"] = screen.width.into();
        metrics["screenHeight"] = screen.height.into();
        metrics["screenOrientation"] = json!({ "type": orientation, "angle": 0 });
    }
    ("Emulation.setDeviceMetricsOverride", metrics)
}

pub fn file_chooser(has_files: bool) -> Command {
    ("Page.setInterceptFileChooserDialog", json!({ "enabled": true, "cancel": !has_files }))
}

/// The browser tells only of the challenges of requests that it has paused. For any other it opens a dialog, headless
/// too, which holds up the request and all input. So HTTP requests are paused even without an interceptor.
pub fn pausing(has_interceptor: bool, filters_files: bool, has_large_files: bool) -> Command {
    let mut patterns = match (has_interceptor, has_large_files) {
        (true, _) => vec![json!({ "urlPattern": "*" })],
        (false, false) => vec![json!({ "urlPattern": "http*" })],
        // A paused `fetch` or XHR brings us all of its body, which for hundreds of megabytes freezes the browser.
        (false, true) => ["Document", "Stylesheet", "Script", "Image", "Font", "Media"]
            .map(|kind| json!({ "urlPattern": "http*", "resourceType": kind }))
            .into(),
    };
    patterns.extend(filters_files.then(|| json!({ "urlPattern": "file:*" })));
    ("Fetch.enable", json!({ "patterns": patterns, "handleAuthRequests": true }))
}

pub fn set_cache_disabled(is_disabled: bool) -> Command {
    ("Network.setCacheDisabled", json!({ "cacheDisabled": is_disabled }))
}

/// The cache and service workers would answer requests before the interceptor saw them.
pub fn bypass_caches(is_on: bool) -> [Command; 2] {
    [set_cache_disabled(is_on), ("Network.setBypassServiceWorker", json!({ "bypass": is_on }))]
}

/// The setup commands of every session.
pub fn observing() -> Vec<Command> {
    // Durable bodies are kept outside the page's process, which never sees one that is read as a blob.
    let network = json!({
        "maxTotalBufferSize": KEPT_BODY_BYTES, "maxPostDataSize": EVENT_BODY_BYTES, "enableDurableMessages": true,
    });
    vec![("Runtime.enable", json!({})), ("Network.enable", network), ("Target.setAutoAttach", auto_attach())]
}

/// For the sessions that have documents.
pub fn documents(options: &ContextOptions, scheme: Option<ColorScheme>) -> Vec<Command> {
    let mut commands = vec![
        ("Page.enable", json!({})),
        ("Page.setLifecycleEventsEnabled", json!({ "enabled": true })),
        // This also keeps a covered tab drawing.
        ("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })),
        color_scheme(scheme),
    ];
    if options.user_agent.is_some() || options.locale.is_some() {
        commands.push(identity(options.user_agent.as_deref(), options.locale.as_deref()));
    }
    if options.ignore_https_errors {
        commands.push(("Security.setIgnoreCertificateErrors", json!({ "ignore": true })));
    }
    // The empty script makes the isolated world in every document, so that no call has to.
    let scripts = options.init_scripts.iter().map(|script| (script.world, script.source.as_str()));
    for (world, source) in scripts.chain([(World::Isolated, "")]) {
        let mut script = json!({ "source": source, "runImmediately": true });
        if world == World::Isolated {
            script["worldName"] = json!(ISOLATED_WORLD);
        }
        commands.push(("Page.addScriptToEvaluateOnNewDocument", script));
    }
    commands
}

pub fn color_scheme(scheme: Option<ColorScheme>) -> Command {
    let value = match scheme {
        Some(ColorScheme::Dark) => "dark",
        Some(ColorScheme::Light | ColorScheme::NoPreference) => "light",
        None => "",
    };
    ("Emulation.setEmulatedMedia", json!({ "features": [{ "name": "prefers-color-scheme", "value": value }] }))
}

pub fn identity(user_agent: Option<&str>, locale: Option<&str>) -> Command {
    let mut identity = json!({ "userAgent": user_agent.unwrap_or_default() });
    if let Some(locale) = locale {
        identity["acceptLanguage"] = json!(locale);
    }
    ("Emulation.setUserAgentOverride", identity)
}

pub const ISOLATED_WORLD: &str = "browser-mcp";
