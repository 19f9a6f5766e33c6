//! The options that add arguments, preferences and extensions to a browser. Each is for one engine, since a session may
//! pick any.

mod arguments;
mod extensions;
mod harm;
mod preferences;

use std::collections::BTreeMap;

use clap::Args;
use engines::{Additions, EngineKind};

pub use self::harm::Rules;
use self::{arguments::Arguments, extensions::Paths, preferences::Preferences};
use super::layers::{Error, Sources};

#[derive(Args)]
#[group(id = "additions")]
pub struct Flags {
    /// Arguments for Chromium's command line, such as --lang=ko,--disable-gpu. May be repeated
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true, env = "AGENT_BROWSER_ARGS")]
    chromium_args: Vec<Arguments>,
    /// Arguments for Firefox's command line. May be repeated
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    firefox_args: Vec<Arguments>,
    /// Arguments for the command line of WebKit's MiniBrowser, such as --enable-webgl=false. May be repeated
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    webkit_args: Vec<Arguments>,
    /// Firefox preferences, each as name=value, or a JSON object of them. May be repeated
    #[arg(long, value_name = "PREFS")]
    firefox_prefs: Vec<Preferences>,
    /// Folders of unpacked extensions for Chromium, separated by commas. May be repeated
    #[arg(long, value_name = "PATHS", env = "AGENT_BROWSER_EXTENSIONS")]
    chromium_extensions: Vec<Paths>,
    /// Extensions for Firefox, as folders or .xpi files, separated by commas. May be repeated
    #[arg(long, value_name = "PATHS")]
    firefox_extensions: Vec<Paths>,
}

impl Flags {
    /// Leaves out an engine to which nothing is added.
    pub fn resolve(self, rules: Rules, sources: &Sources) -> Result<BTreeMap<EngineKind, Additions>, Error> {
        let mut all = BTreeMap::new();
        for (engine, arguments, preferences, paths) in [
            (EngineKind::Chromium, self.chromium_args, Vec::new(), self.chromium_extensions),
            (EngineKind::Firefox, self.firefox_args, self.firefox_prefs, self.firefox_extensions),
            (EngineKind::WebKit, self.webkit_args, Vec::new(), Vec::new()),
        ] {
            let flag = |kind| format!("{engine}-{kind}");
            let refusal = |kind| move |cause: String| sources.error(&flag(kind), cause);
            let paths = paths.iter().flat_map(|paths| &paths.0).map(|path| sources.path(&flag("extensions"), path));
            let additions = Additions {
                arguments: arguments::checked(engine, arguments, rules).map_err(refusal("args"))?,
                preferences: preferences::checked(preferences, rules).map_err(refusal("prefs"))?,
                extensions: extensions::checked(engine, paths, rules).map_err(refusal("extensions"))?,
            };
            // Chromium would report them as loaded, and not run them.
            if !additions.extensions.is_empty() && additions.arguments.iter().any(|it| it == "--disable-extensions") {
                return Err(refusal("args")(format!("--disable-extensions contradicts --{}", flag("extensions"))));
            }
            all.extend((!additions.is_empty()).then_some((engine, additions)));
        }
        Ok(all)
    }
}
