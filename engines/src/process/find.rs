//! Where each browser's program is installed.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
};

use super::package::Package;
use crate::{EngineKind, Error, LaunchOptions, Result};

/// When set, the only folders that are searched, in the form of `PATH`.
const SEARCH_PATH: &str = "BROWSER_MCP_SEARCH_PATH";

/// One build of a browser, and where its installers put it.
struct Build {
    engine: EngineKind,
    channel: &'static str,
    commands: &'static [&'static str],
    /// Absolute.
    linux: &'static [&'static str],
    /// The name of the application, and of the program in it.
    mac: (&'static str, &'static str),
    /// Below the folders for programs.
    windows: &'static str,
}

const fn chromium(
    channel: &'static str,
    commands: &'static [&'static str],
    linux: &'static [&'static str],
    mac: &'static str,
    windows: &'static str,
) -> Build {
    Build { engine: EngineKind::Chromium, channel, commands, linux, mac: (mac, mac), windows }
}

/// In order of preference.
#[rustfmt::skip]
const BUILDS: &[Build] = &[
    chromium("chromium", &["chromium", "chromium-browser"], &["/usr/bin/chromium", "/usr/bin/chromium-browser", "/snap/bin/chromium"],
        "Chromium", r"Chromium\Application\chrome.exe"),
    chromium("chrome", &["google-chrome-stable", "google-chrome", "chrome"], &["/opt/google/chrome/chrome"],
        "Google Chrome", r"Google\Chrome\Application\chrome.exe"),
    chromium("msedge", &["microsoft-edge-stable", "microsoft-edge", "msedge"], &["/opt/microsoft/msedge/msedge"],
        "Microsoft Edge", r"Microsoft\Edge\Application\msedge.exe"),
    chromium("chrome-beta", &["google-chrome-beta"], &["/opt/google/chrome-beta/chrome"],
        "Google Chrome Beta", r"Google\Chrome Beta\Application\chrome.exe"),
    chromium("chrome-dev", &["google-chrome-unstable"], &["/opt/google/chrome-unstable/chrome"],
        "Google Chrome Dev", r"Google\Chrome Dev\Application\chrome.exe"),
    chromium("chrome-canary", &["google-chrome-canary"], &["/opt/google/chrome-canary/chrome"],
        "Google Chrome Canary", r"Google\Chrome SxS\Application\chrome.exe"),
    chromium("msedge-beta", &["microsoft-edge-beta"], &["/opt/microsoft/msedge-beta/msedge"],
        "Microsoft Edge Beta", r"Microsoft\Edge Beta\Application\msedge.exe"),
    chromium("msedge-dev", &["microsoft-edge-dev"], &["/opt/microsoft/msedge-dev/msedge"],
        "Microsoft Edge Dev", r"Microsoft\Edge Dev\Application\msedge.exe"),
    Build { engine: EngineKind::Firefox, channel: "firefox", commands: &["firefox", "firefox-esr"],
        linux: &["/usr/bin/firefox", "/usr/bin/firefox-esr", "/opt/firefox/firefox", "/snap/bin/firefox"],
        mac: ("Firefox", "firefox"), windows: r"Mozilla Firefox\firefox.exe" },
];

impl Build {
    fn usual_places(&self) -> Vec<PathBuf> {
        if cfg!(windows) {
            windows_program_folders(env::var_os).iter().map(|root| root.join(self.windows)).collect()
        } else if cfg!(target_os = "macos") {
            let program = format!("Applications/{}.app/Contents/MacOS/{}", self.mac.0, self.mac.1);
            [Some("/".into()), env::home_dir()].into_iter().flatten().map(|root| root.join(&program)).collect()
        } else {
            self.linux.iter().map(PathBuf::from).collect()
        }
    }
}

/// MCP clients pass few variables on, and hardly ever the one for `Program Files (x86)`, which is where Edge is.
fn windows_program_folders(variable: impl Fn(&'static str) -> Option<OsString>) -> Vec<PathBuf> {
    let below = |base: Option<OsString>, rest: &str| base.map(|base| OsString::from_iter([base, rest.into()]));
    let drive = variable("SystemDrive").or(Some("C:".into()));
    let folders = [
        variable("ProgramFiles").or(below(drive.clone(), r"\Program Files")),
        variable("ProgramFiles(x86)").or(below(drive, r"\Program Files (x86)")),
        variable("LOCALAPPDATA").or(below(variable("USERPROFILE"), r"\AppData\Local")),
    ];
    folders.into_iter().flatten().map(PathBuf::from).collect()
}

/// Distributions keep MiniBrowser off `PATH`, beside WebKit's helper programs.
fn mini_browser_places() -> Vec<PathBuf> {
    let multiarch = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
    let roots = [&multiarch, "/usr/libexec", "/usr/lib64", "/usr/lib", "/usr/local/libexec"];
    let ports = ["webkit2gtk-4.1", "webkit2gtk-4.0", "webkitgtk-6.0"];
    ports.iter().flat_map(|port| roots.map(|root| Path::new(root).join(port).join("MiniBrowser"))).collect()
}

/// The first of `commands` on `PATH`, or else the first of `usual_places` that holds a program.
pub fn find_program(commands: &[&str], usual_places: &[PathBuf]) -> Option<PathBuf> {
    find_programs(commands, usual_places).into_iter().next()
}

fn find_programs(commands: &[&str], usual_places: &[PathBuf]) -> Vec<PathBuf> {
    let (folders, usual_places) = match env::var_os(SEARCH_PATH) {
        Some(folders) => (Some(folders), &[][..]),
        None => (env::var_os("PATH"), usual_places),
    };
    let on_path = commands.iter().flat_map(|name| which::which_in_global(name, folders.as_ref())).flatten();
    on_path.chain(usual_places.iter().flat_map(which::which)).collect()
}

/// The program that [`crate::launch`] would run, or [`Error::NotInstalled`] with the fix.
pub fn find_browser(kind: EngineKind, options: &LaunchOptions) -> Result<PathBuf> {
    let missing = |program: &str, fix: String| Error::NotInstalled { program: program.into(), fix };
    if let Some(path) = &options.executable {
        let fix = "Give --executable-path a file that can be run, or leave it out to search for the browser.";
        let found = which::which(path).ok().map(|program| best_of(kind, vec![program]));
        return found.flatten().unwrap_or_else(|| Err(missing(&path.display().to_string(), fix.into())));
    }
    let builds = || BUILDS.iter().filter(|build| build.engine == kind);
    let find = |build: &Build| find_programs(build.commands, &build.usual_places());
    let channel = options.channel.as_deref().map(str::trim).filter(|_| kind == EngineKind::Chromium);
    let found = match channel {
        Some(channel) => {
            let Some(build) = builds().find(|build| build.channel.eq_ignore_ascii_case(channel)) else {
                let known: Vec<_> = builds().map(|build| build.channel).collect();
                return Err(missing(&format!("the channel {channel:?}"), format!("Use one of {}.", known.join(", "))));
            };
            if build.channel != kind.name() {
                let fix = format!("Install {}, or name its program with --executable-path.", build.mac.0);
                return best_of(kind, find(build)).unwrap_or_else(|| Err(missing(build.channel, fix)));
            }
            find(build)
        }
        None if kind == EngineKind::WebKit => find_programs(&["MiniBrowser"], &mini_browser_places()),
        None => builds().flat_map(find).collect(),
    };
    let program = if kind == EngineKind::WebKit { "webkit (WebKitGTK's MiniBrowser)" } else { kind.name() };
    best_of(kind, found).unwrap_or_else(|| Err(missing(program, how_to_install(kind))))
}

/// The first ordinary program, or else the first snap, which can open fewer files. Or else why none is of use.
fn best_of(kind: EngineKind, programs: Vec<PathBuf>) -> Option<Result<PathBuf>> {
    let (mut snap, mut refusal) = (None, None);
    for program in programs {
        let (missing, why) = match Package::of(&program) {
            Package::Plain => return Some(Ok(program)),
            Package::Snap(_) => {
                snap.get_or_insert(program);
                continue;
            }
            Package::MissingSnap(name) => {
                (kind.to_string(), format!("only starts the {name} snap, which is not installed"))
            }
            Package::Flatpak => (
                format!("{kind} outside Flatpak"),
                "starts a Flatpak, which is not supported, since it sees other files than this program".into(),
            ),
        };
        let fix = format!("{} {why}. {}", program.display(), how_to_install(kind));
        refusal.get_or_insert(Error::NotInstalled { program: missing, fix });
    }
    snap.map(Ok).or(refusal.map(Err))
}

fn how_to_install(kind: EngineKind) -> String {
    let setup =
        |packages: &str| format!("Install it ({packages}; in a clone or the archive: `./geckodriver-setup {kind}`)");
    let way = match (kind, cfg!(target_os = "linux")) {
        (EngineKind::Chromium, true) => {
            setup("on Debian: `apt-get install chromium`; on Ubuntu: `snap install chromium`")
        }
        (EngineKind::Firefox, true) => {
            setup("on Debian: `apt-get install firefox-esr`; on Ubuntu: `snap install firefox`")
        }
        (EngineKind::WebKit, true) => setup("on Debian and Ubuntu: `apt-get install libwebkit2gtk-4.1-0 xvfb`"),
        (EngineKind::Chromium, false) => "Install Chrome or Edge".into(),
        (EngineKind::Firefox, false) => "Install Firefox".into(),
        (EngineKind::WebKit, false) => return "It runs on Linux only. Safari is reached with --webdriver-url.".into(),
    };
    format!("{way}, or name the program with --executable-path.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_folders_are_known_without_their_variables() {
        let given = [("SystemDrive", "D:"), ("USERPROFILE", r"D:\Users\ada")];
        let folders = windows_program_folders(|name| given.iter().find(|it| it.0 == name).map(|it| it.1.into()));
        assert_eq!(
            folders,
            [r"D:\Program Files", r"D:\Program Files (x86)", r"D:\Users\ada\AppData\Local"].map(Path::new)
        );
    }

    #[test]
    fn an_unknown_channel_lists_the_known_ones() {
        let options = LaunchOptions { channel: Some("edge".into()), ..LaunchOptions::default() };
        let error = find_browser(EngineKind::Chromium, &options).unwrap_err().to_string();
        assert!(
            error.starts_with(r#"the channel "edge" was not found. Use one of chromium, chrome, msedge"#),
            "{error}"
        );
    }
}
