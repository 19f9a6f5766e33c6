//! One Firefox process and its session.

use std::{
    fs,
    net::{Ipv4Addr, SocketAddr},
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{prefs, start_cache::StartCache};
use crate::{
    Context, ContextOptions, Deadline, EngineKind, Error, EventSink, GuardedPort, LaunchOptions, Result,
    backends::bidi::{
        add_on,
        state::{BidiContext, Session},
    },
    core::{extension, lock},
    process::{Process, ProcessGroup},
    timeouts,
    transport::WebSocket,
};

/// Earlier ones lack commands, and might ignore the preferences that keep traffic on the proxy.
const OLDEST_VERSION: u32 = 153;
/// Where in the profile Firefox writes the address that it listens on.
const ADDRESS_FILE: &str = "WebDriverBiDiServer.json";
const SANDBOX_SWITCHES: [&str; 5] = [
    "MOZ_DISABLE_CONTENT_SANDBOX",
    "MOZ_DISABLE_GMP_SANDBOX",
    "MOZ_DISABLE_RDD_SANDBOX",
    "MOZ_DISABLE_SOCKET_PROCESS_SANDBOX",
    "MOZ_DISABLE_UTILITY_SANDBOX",
];
/// A headless Firefox still draws and animates its tabs and toolbars, at a cost to every navigation.
const NO_TOOLBARS: &str = "#navigator-toolbox, #statuspanel { display: none !important; }";

pub struct Instance {
    /// It runs on the profile that outlives it.
    pub is_persistent: bool,
    session: Arc<Session>,
    process: Process,
    group: ProcessGroup,
    contexts_made: AtomicU64,
    _port: Option<GuardedPort>,
}

impl Instance {
    /// Starts a process that suits `context`.
    pub async fn start(
        program: &Path,
        options: &LaunchOptions,
        context: &ContextOptions,
        deadline: Deadline,
    ) -> Result<Self> {
        let group = ProcessGroup::for_browser(EngineKind::Firefox, program)?;
        group.choose_fonts()?;
        let is_persistent = context.persistent;
        let profile = match options.profile.as_ref().filter(|_| is_persistent) {
            Some(folder) => {
                let folder = std::path::absolute(folder).map_err(|error| cannot_write(folder, error))?;
                group.reach().require(&folder)?;
                prepare_persistent(&folder).map_err(|error| cannot_write(&folder, error))?;
                folder
            }
            None => group.subfolder("profile")?,
        };
        let cache = match options.cache.as_ref().filter(|_| !is_persistent) {
            Some(folder) => StartCache::seed(folder, &profile).await,
            None => None,
        };
        if options.headless && !is_persistent {
            let style = group.subfolder("profile/chrome")?.join("userChrome.css");
            fs::write(&style, NO_TOOLBARS).map_err(|error| cannot_write(&style, error))?;
        }

        let mut command = group.command(program);
        command.args(options.headless.then_some("--headless")).arg("--profile").arg(&profile);
        command.args(&options.additions.arguments);
        command.args(["--no-remote", "--remote-debugging-port", "0", "about:blank"]);
        // There the program is a launcher, whose end would look like the browser's.
        command.args(cfg!(windows).then_some("--wait-for-browser"));
        command.env(prefs::VARIABLE, prefs::source(options, context)?);
        // The second lets the preferences turn off the fetching of remote settings.
        command.envs([("MOZ_CRASHREPORTER_DISABLE", "1"), ("MOZ_REMOTE_SETTINGS_DEVTOOLS", "1")]);
        // The cache may be from a later version, for which Firefox would refuse the profile.
        command.envs(cache.as_ref().map(|_| ("MOZ_ALLOW_DOWNGRADE", "1")));
        if !options.sandbox {
            command.envs(SANDBOX_SWITCHES.map(|name| (name, "1")));
        }
        let process = group.spawn(command)?;
        let address =
            process.while_starting(deadline.run("the browser's address", published_address(&profile))).await?;
        let port = options.port_guard.as_ref().map(|ports| ports.guard(address));
        let url = format!("ws://{address}/session");
        let socket =
            group.close_port_after(address, process.while_starting(WebSocket::connect(&url, deadline))).await?;
        let starting = start_session(socket, is_persistent && context.ignore_https_errors, deadline);
        let session = process.while_starting(starting).await?;
        *lock(&session.reach) = group.reach().clone();
        for path in &options.additions.extensions {
            let readable = group.reach().extension(path).await?;
            let installed = add_on::install_from(&session.channel, &readable, deadline).await;
            installed.map_err(|cause| extension::not_loaded(path, cause))?;
        }
        // Every other start reads the cache, so nothing that the user added may shape it.
        if let Some(cache) = cache.filter(|_| options.additions.is_empty()) {
            tokio::spawn(cache.renew());
        }
        Ok(Self { is_persistent, session, process, group, contexts_made: AtomicU64::new(0), _port: port })
    }

    pub fn is_alive(&self) -> bool {
        self.session.channel.closed().is_none()
    }

    pub fn has_contexts(&self) -> bool {
        !lock(&self.session.contexts).is_empty()
    }

    pub async fn new_context(
        &self,
        options: &ContextOptions,
        sink: EventSink,
        deadline: Deadline,
    ) -> Result<Arc<dyn Context>> {
        let downloads =
            self.group.subfolder(format!("downloads-{}", self.contexts_made.fetch_add(1, Ordering::Relaxed)))?;
        Ok(BidiContext::open(&self.session, options, downloads, sink, deadline).await?)
    }

    pub async fn shut_down(&self, deadline: Deadline) {
        let is_quitting = self.is_persistent && self.is_alive();
        if is_quitting {
            self.session.channel.post("browser.close", json!({}));
        }
        self.session.end("it was shut down");
        if is_quitting {
            let _ = tokio::time::timeout_at(deadline.at(), self.process.exited()).await;
        }
        self.group.shut_down().await;
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.session.end("it was shut down");
    }
}

fn cannot_write(folder: &Path, error: std::io::Error) -> Error {
    Error::Launch { engine: EngineKind::Firefox, cause: format!("cannot write to {}: {error}", folder.display()) }
}

fn prepare_persistent(profile: &Path) -> std::io::Result<()> {
    fs::create_dir_all(profile)?;
    // A browser that was killed leaves its address behind.
    fs::write(profile.join(ADDRESS_FILE), "")
}

async fn published_address(profile: &Path) -> Result<SocketAddr> {
    #[derive(Deserialize)]
    struct Address {
        ws_host: String,
        ws_port: u16,
    }
    loop {
        match serde_json::from_slice(&fs::read(profile.join(ADDRESS_FILE)).unwrap_or_default()) {
            Ok(Address { ws_host, ws_port }) => {
                let host = ws_host.trim_matches(['[', ']']).parse().unwrap_or(Ipv4Addr::LOCALHOST.into());
                return Ok(SocketAddr::new(host, ws_port));
            }
            Err(_) => tokio::time::sleep(timeouts::firefox_address_poll()).await,
        }
    }
}

async fn start_session(socket: WebSocket, trusts_any_certificate: bool, deadline: Deadline) -> Result<Arc<Session>> {
    let session = Session::new(socket);
    let prompts = json!({ "default": "ignore", "beforeUnload": "ignore" });
    let wanted = json!({ "unhandledPromptBehavior": prompts, "acceptInsecureCerts": trusts_any_certificate });
    let params = json!({ "capabilities": { "alwaysMatch": wanted } });
    let started: Value = session.channel.call("session.new", params, deadline).await?;
    let version = started["capabilities"]["browserVersion"].as_str().unwrap_or_default();
    if version.split('.').next().and_then(|major| major.parse().ok()) < Some(OLDEST_VERSION) {
        return Err(Error::Io(format!("it is version {version}, and {OLDEST_VERSION} or later is needed")));
    }
    tokio::try_join!(session.listen(deadline), add_on::install(&session.channel, add_on::FILES, deadline))?;
    Ok(session)
}
