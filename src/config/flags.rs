//! The one list of options. Variables, config keys, `--help` and docs/options.md are all made from it.
//!
//! `env` names an option's agent-browser variable. Its `BROWSER_MCP_` variable and config key follow from its name.

use std::{net::IpAddr, time::Duration};

use clap::{Args, Parser, Subcommand};
use engines::{ColorScheme, EngineKind, Size, WebKitRoute};
use secrecy::SecretString;
use url::Url;

use super::{
    SnapshotMode, ToolSet,
    check::{self, CheckOptions},
    oauth,
    remote::{AdminToken, FixedToken},
    values::{self, List, UserPath},
};
use crate::{
    egress::{Endpoint, HostPattern, Upstream},
    storage_state::EncryptionKey,
};

/// An MCP server that lets AI agents use stock Chromium, Firefox and WebKit
#[derive(Parser)]
#[command(name = "browser-mcp", version, subcommand_precedence_over_arg = true, args_override_self = true)]
#[command(after_help = "Each option is also a variable (--user-agent is BROWSER_MCP_USER_AGENT) and a key of the \
    --config file.\nA flag wins over a variable, and a variable over the file. Switches take true or false, 1 or 0.")]
pub struct Flags {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten, next_help_heading = "Browser")]
    pub browser: Browser,
    #[command(flatten, next_help_heading = "Pages")]
    pub pages: Pages,
    #[command(flatten, next_help_heading = "Tools and replies")]
    pub tools: Tools,
    #[command(flatten, next_help_heading = "Sessions and logins")]
    pub logins: Logins,
    #[command(flatten, next_help_heading = "Network")]
    pub network: Network,
    #[command(flatten, next_help_heading = "Browsers on other machines")]
    pub webdriver: super::webdriver::Flags,
    #[command(flatten, next_help_heading = "Remote server")]
    pub remote: Remote,
    #[command(flatten, next_help_heading = "Login to the remote server")]
    pub login: Login,
    #[command(flatten, next_help_heading = "General")]
    pub general: General,
}

/// What to do instead of serving MCP.
#[derive(Clone, Debug, PartialEq, Subcommand)]
pub enum Command {
    /// Replay flows on each engine, and report where they fail or differ
    Check(CheckOptions),
    /// Start each browser, or the one of --browser, and say how to fix what doesn't work
    Doctor,
    /// Print the script that makes a shell complete these options
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Browser {
    /// chromium, firefox or webkit; for check, a list of them or all [default: the first that is installed; all for check]
    #[arg(long, value_name = "ENGINE", value_parser = check::engines)]
    pub browser: Option<List<EngineKind>>,
    /// Show no window [default: on where there is no display, for check, or with --tools agent-browser]
    #[arg(long, value_parser = values::switch)]
    pub headless: Option<bool>,
    /// Show the browser's window
    #[arg(long, value_parser = values::switch, env = "AGENT_BROWSER_HEADED")]
    pub headed: Option<bool>,
    /// An installed build of Chromium: chrome, chrome-beta, msedge, msedge-dev, …
    #[arg(long, value_name = "NAME", value_parser = values::channel)]
    pub channel: Option<String>,
    /// The browser's program [default: found on PATH and in the usual places]
    #[arg(long, value_name = "FILE", env = "AGENT_BROWSER_EXECUTABLE_PATH")]
    pub executable_path: Option<UserPath>,
    /// Give the default session a Chromium or Firefox that runs with --remote-debugging-port: its port, or host:port
    #[arg(long, value_name = "ADDRESS", value_parser = super::connect::address)]
    pub connect: Option<Url>,
    /// Turn the browser's sandbox off, for containers that can't provide it
    #[arg(long, value_parser = values::switch)]
    pub no_sandbox: Option<bool>,
    /// How a local WebKit is driven: socket, classic, or auto, which tries both, except with --http and check
    #[arg(long, value_name = "ROUTE", value_parser = values::webkit_route, default_value = "auto")]
    pub webkit_route: WebKitRoute,
}

#[derive(Args)]
pub struct Pages {
    /// The size of a page, in CSS pixels. For check, it may be repeated
    #[arg(long, value_name = "WxH", value_parser = values::viewport, default_value = "1280x720")]
    pub viewport: Vec<Size>,
    /// Device pixels for each CSS pixel, from 1 to 4
    #[arg(long, value_name = "N", value_parser = values::scale_factor, default_value = "1")]
    pub device_scale_factor: u32,
    /// Replaces the browser's User-Agent
    #[arg(long, value_name = "TEXT", value_parser = values::user_agent, env = "AGENT_BROWSER_USER_AGENT")]
    pub user_agent: Option<String>,
    /// The language of pages, such as en-GB or ko-KR
    #[arg(long, value_name = "TAG", value_parser = values::locale)]
    pub locale: Option<String>,
    /// dark, light or no-preference
    #[arg(long, value_name = "SCHEME", value_parser = values::color_scheme, env = "AGENT_BROWSER_COLOR_SCHEME")]
    pub color_scheme: Option<ColorScheme>,
    /// The output folder, which keeps downloads, and traces that are given no path [default: ~/Downloads/browser-mcp]
    #[arg(long, value_name = "DIR", env = "AGENT_BROWSER_DOWNLOAD_PATH")]
    pub downloads_dir: Option<UserPath>,
    /// The room for a session's unfinished downloads. Past it, the largest is cancelled
    #[arg(long, value_name = "SIZE", value_parser = values::bytes, default_value = "2GB")]
    pub max_download: u64,
}

#[derive(Args)]
pub struct Tools {
    /// Tool sets, separated by commas: standard, lite, agent-browser, dev, human. The first one's defaults apply
    #[arg(long, value_name = "SETS", value_parser = values::tool_sets, default_value = "standard")]
    pub tools: List<ToolSet>,
    /// How long an action waits for its element [default: 15000, or 25000 with --tools agent-browser]
    #[arg(long, value_name = "MS", value_parser = values::milliseconds, env = "AGENT_BROWSER_DEFAULT_TIMEOUT")]
    pub timeout: Option<Duration>,
    /// How long a page may take to load
    #[arg(long, value_name = "MS", value_parser = values::milliseconds, default_value = "30000")]
    pub navigation_timeout: Duration,
    /// The most characters of a snapshot, text, HTML or script result in one reply
    #[arg(long, value_name = "N", value_parser = values::characters, default_value = "30000")]
    #[arg(env = "AGENT_BROWSER_MAX_OUTPUT")]
    pub snapshot_max_chars: usize,
    /// What an action's reply shows of the page: changes, full or none [default: changes, or full with --tools lite]
    #[arg(long, value_name = "MODE", value_parser = values::snapshot_mode)]
    pub snapshot_mode: Option<SnapshotMode>,
    /// Reply with JSON text
    #[arg(long, value_parser = values::switch, env = "AGENT_BROWSER_JSON")]
    pub json: Option<bool>,
}

#[derive(Args)]
pub struct Logins {
    /// The sessionId of calls that give none
    #[arg(long, value_name = "ID", value_parser = values::one_line, default_value = "default")]
    #[arg(env = "AGENT_BROWSER_SESSION")]
    pub session: String,
    /// A profile folder that keeps the default session's logins [default: a temporary profile]
    #[arg(long, value_name = "DIR", env = "AGENT_BROWSER_PROFILE")]
    pub user_data_dir: Option<UserPath>,
    /// A Playwright storage-state file for the default session to load. It is never written
    #[arg(long, value_name = "FILE")]
    pub storage_state: Option<UserPath>,
    /// Save and restore each session's cookies, local storage and IndexedDB under this name
    #[arg(long, value_name = "NAME", value_parser = values::one_line, env = "AGENT_BROWSER_SESSION_NAME")]
    pub session_name: Option<String>,
    /// 64 hex digits that seal saved state with AES-256-GCM
    #[arg(long, value_name = "HEX", env = "AGENT_BROWSER_ENCRYPTION_KEY")]
    pub encryption_key: Option<EncryptionKey>,
}

#[derive(Args)]
pub struct Network {
    /// A proxy for all traffic: http://host:port or socks5://host:port, with user:password@ if it needs them
    #[arg(long, value_name = "URL", env = "AGENT_BROWSER_PROXY")]
    pub proxy: Option<Upstream>,
    /// Hosts to reach without --proxy, such as localhost,*.internal
    #[arg(long, value_name = "HOSTS")]
    pub proxy_bypass: Option<List<HostPattern>>,
    /// The only hosts that any request may go to, such as example.com,*.example.org [default: all]
    #[arg(long, value_name = "HOSTS", env = "AGENT_BROWSER_ALLOWED_DOMAINS")]
    pub allowed_domains: Option<List<HostPattern>>,
    /// Allow loopback, private and other reserved addresses [default: on, but off with --http]
    #[arg(long, value_parser = values::switch)]
    pub allow_private_network: Option<bool>,
    /// Private sites that are open all the same, each as host:port. May be repeated
    #[arg(long, value_name = "HOSTS")]
    pub allow_host: Vec<List<Endpoint>>,
    /// Let paths and file: URLs lead anywhere but to --data-dir; false turns file: and data: URLs off [default: only the
    /// client's roots and the output folder; false with --http]
    #[arg(long, value_parser = values::switch)]
    pub allow_file_access: Option<bool>,
    /// Accept certificates that are not trusted
    #[arg(long, value_parser = values::switch, env = "AGENT_BROWSER_IGNORE_HTTPS_ERRORS")]
    pub ignore_https_errors: Option<bool>,
}

#[derive(Args)]
pub struct Remote {
    /// Serve many users over HTTP, instead of one over stdio
    #[arg(long, value_parser = values::switch)]
    pub http: Option<bool>,
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", value_parser = values::listen_address, default_value = "127.0.0.1")]
    pub host: IpAddr,
    /// The port to listen on; 0 picks a free one
    #[arg(long, value_name = "N", value_parser = values::port, default_value = "3000")]
    pub port: u16,
    /// The address that clients see, such as https://browser.example.com [default: the Host of each request]
    #[arg(long, value_name = "URL", value_parser = values::public_url)]
    pub public_url: Option<Url>,
    /// Where users' files, logins and issued tokens are kept
    #[arg(long, value_name = "DIR", default_value = "~/.browser-mcp")]
    pub data_dir: UserPath,
    /// Fixed tokens, as token:user,token:user. Best given as a variable
    #[arg(long, value_name = "TOKENS")]
    pub tokens: Option<List<FixedToken>>,
    /// A JSON file of fixed tokens, as {"token": "user"}
    #[arg(long, value_name = "FILE")]
    pub tokens_file: Option<UserPath>,
    /// Serve requests without a token, as the user local. Loopback only
    #[arg(long, value_parser = values::switch)]
    pub allow_unauthenticated: Option<bool>,
    /// Serve /tokens, which issues and revokes tokens
    #[arg(long, value_parser = values::switch)]
    pub issue_tokens: Option<bool>,
    /// Guards /tokens and /metrics; none opens /tokens to everybody [default: both are open, on loopback only]
    #[arg(long, value_name = "TOKEN")]
    pub admin_token: Option<AdminToken>,
    /// 64 hex digits that seal saved logins and issued tokens [default: vault.key in --data-dir, made on first use]
    #[arg(long, value_name = "HEX")]
    pub vault_key: Option<EncryptionKey>,
    /// How long a browser or an MCP session may go unused before it is closed
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds, default_value = "900")]
    pub idle_timeout: Duration,
    /// The most connections at once. One that is waiting for a request makes room
    #[arg(long, value_name = "N", value_parser = values::connections, default_value = "2000")]
    pub max_connections: usize,
    /// The most browser processes at once: one per user and engine, and one per WebKit session
    #[arg(long, value_name = "N", value_parser = values::sessions, default_value = "20")]
    pub max_sessions: usize,
    /// The most MCP sessions of one user, and likewise named sessions. The longest idle one goes
    #[arg(long, value_name = "N", value_parser = values::sessions, default_value = "10")]
    pub max_sessions_per_user: usize,
    /// The room for one user's files, screenshots and downloads
    #[arg(long, value_name = "SIZE", value_parser = values::bytes, default_value = "1GB")]
    pub max_user_disk: u64,
}

#[derive(Args)]
pub struct Login {
    /// A Kakao app's REST API key, which turns Kakao login on
    #[arg(long, value_name = "KEY", value_parser = values::one_line)]
    pub kakao_client_id: Option<String>,
    /// That app's client secret. Best given as a variable
    #[arg(long, value_name = "SECRET", value_parser = oauth::secret)]
    pub kakao_client_secret: Option<SecretString>,
    /// The consent items to ask for, such as profile_nickname,account_email [default: those set in the app]
    #[arg(long, value_name = "ITEMS", value_parser = values::one_line)]
    pub kakao_scope: Option<String>,
    /// A stand-in for Kakao's servers, for tests [default: kauth.kakao.com and kapi.kakao.com]
    #[arg(long, value_name = "URL", value_parser = values::public_url)]
    pub kakao_url: Option<Url>,
    /// An OpenID Connect provider's issuer, which turns login through it on
    #[arg(long, value_name = "URL", value_parser = oauth::issuer)]
    pub oidc_issuer: Option<String>,
    /// This server's client id at that provider
    #[arg(long, value_name = "ID", value_parser = values::one_line)]
    pub oidc_client_id: Option<String>,
    /// Its secret there. Best given as a variable
    #[arg(long, value_name = "SECRET", value_parser = oauth::secret)]
    pub oidc_client_secret: Option<SecretString>,
    /// Who may log in: Kakao ids, oidc:SUBJECT, verified e-mail addresses, or * [default: nobody]
    #[arg(long, value_name = "USERS")]
    pub allowed_users: Option<List<String>>,
    /// How long an access token lasts. A refresh token lasts 30 days
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds, default_value = "86400")]
    pub access_token_ttl: Duration,
    /// Clients that don't register by themselves, as id:secret:redirect, joined by semicolons. Best given as a variable
    #[arg(long, value_name = "CLIENTS")]
    pub oauth_clients: Option<oauth::Clients>,
}

#[derive(Args)]
pub struct General {
    /// A JSON file of these options
    #[arg(long, value_name = "FILE", env = "AGENT_BROWSER_CONFIG")]
    pub config: Option<UserPath>,
    /// Log more, to stderr
    #[arg(long, value_parser = values::switch, env = "AGENT_BROWSER_DEBUG")]
    pub debug: Option<bool>,
}
