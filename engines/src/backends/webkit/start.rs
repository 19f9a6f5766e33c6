//! MiniBrowser's command line, environment and home folder.

use std::{fs, net::SocketAddr, path::Path, process::Command};

use super::{download_folder, network_process::IGNORING_SIZE_SIGNAL};
use crate::{
    ContextOptions, Deadline, Error, LaunchOptions, Result,
    process::{ProcessGroup, display::Display, is_root},
    timeouts,
};

const FLAGS: [&str; 7] = [
    "--automation",
    "--cookies-policy=always",
    "--default-font-family=serif",
    "--enable-page-cache=false",
    "--enable-smooth-scrolling=false",
    "--enable-tabs-to-links=true",
    "--javascript-can-open-windows-automatically=true",
];

/// Negative margins leave the bars for downloads, certificates and permissions no room to take from the viewport.
const NO_BARS: &str = "* { min-width: 0; min-height: 0; } infobar, infobar * { margin: -2000px; opacity: 0; }";
/// The toolbar is what keeps a window from being narrow.
const NO_TOOLBAR: &str = "* { padding: 0; margin: 0; border-width: 0; }
    toolbar, window > box > box { margin: -2000px; opacity: 0; }";

/// A scroll bar that takes no room still takes the presses on the last 21 px of its box. A content filter is
/// MiniBrowser's only way to a user style sheet.
const NO_SCROLL_BARS: &str =
    r#"[{"trigger": {"url-filter": ".*"}, "action": {"type": "css-display-none", "selector": "::-webkit-scrollbar"}}]"#;

/// Hinting rounds each letter's width to whole pixels, which the other engines don't. GTK takes it from X resources.
const NO_HINTING: &str = "Xft.hinting: 0\nXft.hintstyle: hintnone\n";

/// MiniBrowser takes commands while it compiles that filter, but opens no window until it has done so.
const NOT_READY: &str = "failed to create a new browsing context";

/// Where MiniBrowser puts the compiled filter, in its home folder.
const COMPILED_FILTER: &str = ".cache/MiniBrowser/filters/ContentRuleList-GTKMiniBrowserFilter";

/// A driver that asks for a session before then may never get an answer. The wait is bounded, since another version may
/// keep the file elsewhere.
pub async fn wait_for_filter(group: &ProcessGroup, deadline: Deadline) {
    let deadline = deadline.at_most(timeouts::webkit_filter());
    while !group.path().join(COMPILED_FILTER).exists() && !deadline.has_passed() {
        tokio::time::sleep(timeouts::webkit_ready_poll()).await;
    }
}

/// Asks for a browser's first window until it is ready to give one. Nothing announces that.
pub async fn when_ready<T, F: Future<Output = Result<T>>>(deadline: Deadline, open: impl Fn() -> F) -> Result<T> {
    loop {
        match open().await {
            Err(error) if error.to_string().contains(NOT_READY) && !deadline.has_passed() => {}
            opened => return opened,
        }
        tokio::time::sleep(timeouts::webkit_ready_poll()).await;
    }
}

pub fn command(
    program: &Path,
    features: &[String],
    options: &LaunchOptions,
    display: Option<&Display>,
    context: &ContextOptions,
    group: &ProcessGroup,
    server: SocketAddr,
) -> Result<Command> {
    let mut command = group.command("/bin/sh");
    command.args(IGNORING_SIZE_SIGNAL).arg(program).args(arguments(context)).args(sandbox_flag(options));
    let filter = group.path().join("filter.json");
    fs::write(&filter, NO_SCROLL_BARS).map_err(Error::webkit_launch)?;
    command.arg("--content-filter").arg(filter).args(features).args(&options.additions.arguments);
    command.env("WEBKIT_INSPECTOR_SERVER", server.to_string());
    set_up_home(&mut command, group, display, context)?;
    Ok(command)
}

/// For a MiniBrowser on another machine, which can't be asked for its features. Every version has this one.
pub fn remote_arguments(context: &ContextOptions) -> Vec<String> {
    [arguments(context), vec!["--features=-PDFJSViewer".into()]].concat()
}

fn arguments(context: &ContextOptions) -> Vec<String> {
    let mut arguments = FLAGS.map(str::to_owned).to_vec();
    arguments.extend(context.user_agent.iter().map(|agent| format!("--user-agent={agent}")));
    arguments.extend(context.proxy.iter().map(|proxy| format!("--proxy={}", proxy.as_str().trim_end_matches('/'))));
    arguments.extend(context.ignore_https_errors.then(|| "--ignore-tls-errors".into()));
    arguments.extend(context.emulation.time_zone.iter().map(|zone| format!("--time-zone={zone}")));
    arguments
}

fn sandbox_flag(options: &LaunchOptions) -> Option<&'static str> {
    if options.sandbox && is_root() {
        // Each context is a start of its own.
        static WARNING: std::sync::Once = std::sync::Once::new();
        WARNING.call_once(|| tracing::warn!("WebKit's sandbox is off, because this process runs as root"));
    }
    (options.sandbox && !is_root()).then_some("--enable-sandbox")
}

/// Sets up the environment and the home folder.
fn set_up_home(
    command: &mut Command,
    group: &ProcessGroup,
    display: Option<&Display>,
    context: &ContextOptions,
) -> Result<()> {
    let emulation = &context.emulation;
    command.env("GDK_SCALE", emulation.device_or(context).pixel_density.to_string()).env("GTK_OVERLAY_SCROLLING", "1");
    if let Some(display) = display {
        display.show(command);
        // Xvfb has no GPU. Compiling shaders for an imitation of one would stall a page's first animation.
        command.env("WEBKIT_SKIA_ENABLE_CPU_RENDERING", "1");
    }
    let gtk_folder = group.subfolder(".config/gtk-3.0")?;
    if let Some(locale) = emulation.locale_or(context) {
        // The sandbox lets web processes read few folders, and this is one.
        set_locale(command, locale, &gtk_folder)?;
    }
    let style = if display.is_some() { [NO_TOOLBAR, NO_BARS].concat() } else { NO_BARS.into() };
    fs::write(gtk_folder.join("gtk.css"), style).map_err(Error::webkit_launch)?;
    group.choose_fonts()?;
    let resources = group.path().join(".Xdefaults");
    fs::write(&resources, NO_HINTING).map_err(Error::webkit_launch)?;
    command.env("XENVIRONMENT", resources);
    let folders = format!("XDG_DOWNLOAD_DIR=\"$HOME/{}\"\n", download_folder::FOLDER);
    fs::write(group.path().join(".config/user-dirs.dirs"), folders).map_err(Error::webkit_launch)?;
    Ok(())
}

/// WebKit takes its language from the name of the C library's character locale, and has its own data for the rest. So
/// the plain UTF-8 locale under another name serves for one that is not installed, and errors stay in English.
fn set_locale(command: &mut Command, locale: &str, folder: &Path) -> Result<()> {
    if locale.is_empty() || !locale.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter)) {
        return Err(Error::webkit_launch(format!("{locale:?} is not a language tag such as de-DE")));
    }
    let name = format!("{}.UTF-8", locale.replace('-', "_"));
    let plain = ["C.utf8", "C.UTF-8"].map(|plain| Path::new("/usr/lib/locale").join(plain).join("LC_CTYPE"));
    let plain = plain.iter().find(|file| file.exists());
    let plain = plain.ok_or(Error::webkit_lacks("set a locale on a system without the C.UTF-8 locale"))?;
    let alias = folder.join(&name);
    fs::create_dir(&alias).and_then(|()| fs::copy(plain, alias.join("LC_CTYPE"))).map_err(Error::webkit_launch)?;
    command.env("LOCPATH", folder).env("LC_CTYPE", name);
    Ok(())
}
