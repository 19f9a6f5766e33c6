//! Command-line arguments for a browser, and those that it must not get.

use std::str::FromStr;

use engines::EngineKind;

use super::harm::{Harm, Harm::*, Rules};
use crate::config::values::split_items;

#[derive(Clone)]
pub struct Arguments(Vec<String>);

impl FromStr for Arguments {
    /// Repeats no value, which may be a key.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let begins_argument = |rest: &str| {
            rest.starts_with('-') && rest.trim_start_matches('-').starts_with(|first: char| first.is_ascii_alphabetic())
        };
        let arguments = split_items(text, begins_argument);
        // A browser would open any other word as a page, before the server has set anything up.
        let is_switch = |argument: &&str| {
            let is_name = name_of(argument).chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it));
            begins_argument(argument) && is_name && !argument.contains(char::is_control)
        };
        match arguments.iter().position(|argument| !is_switch(argument)) {
            Some(index) => Err(format!("argument {} is not written as --name or --name=value", index + 1)),
            None if arguments.is_empty() => Err("the list is empty".into()),
            None => Ok(Self(arguments.into_iter().map(str::to_owned).collect())),
        }
    }
}

/// Names separated by spaces. `name*` is every name that begins so, and `name=word` is one whose value has that word.
type Table = &'static [(&'static str, Harm)];

#[rustfmt::skip]
const CHROMIUM: Table = &[
    ("remote-debugging-* remote-allow-origins single-process incognito guest app app-id restore-last-session dump-dom \
      screenshot print-to-pdf repl type version product-version help h g debug temp-profile \
      blink-settings=scriptenabled enable-features=isolatesandboxediframes", BreaksControl),
    ("headless", HasOption("--headless")),
    ("user-data-dir profile-directory", HasOption("--user-data-dir")),
    ("proxy-server proxy-pac-url proxy-auto-detect", HasOption("--proxy")),
    ("proxy-bypass-list", HasOption("--proxy-bypass")),
    ("load-extension disable-extensions-except", HasOption("--chromium-extensions")),
    ("no-proxy-server host-resolver-rules host-rules enable-quic origin-to-force-quic-on webrtc-ip-handling-policy \
      force-webrtc-ip-handling-policy testing-fixed-* enable-features=mediarouter enable-features=directsockets \
      enable-blink-features=directsockets", PassesProxy),
    ("allow-file-access-from-files disable-web-security", OpensFilesToLocalPages),
];

#[rustfmt::skip]
const FIREFOX: Table = &[
    ("remote-debugging-port remote-allow-* marionette start-debugger-server jsdebugger wait-for-jsdebugger private* \
      safe-mode migration screenshot url search new-tab new-window chrome app backgroundtask version full-version v \
      help h", BreaksControl),
    ("headless", HasOption("--headless")),
    ("profile p profilemanager createprofile", HasOption("--user-data-dir")),
];

#[rustfmt::skip]
const WEBKIT: Table = &[
    ("automation content-filter private editor-mode session-file cookies-file config exit-after-load display version \
      help* enable-javascript enable-page-cache", BreaksControl),
    ("proxy", HasOption("--proxy")),
    ("ignore-host", HasOption("--proxy-bypass")),
    ("enable-dns-prefetching enable-webrtc features=dnsprefetch features=peerconnection features=webtransport",
        PassesProxy),
    ("allow-file-access-from-file-urls allow-universal-access-from-file-urls", OpensFilesToLocalPages),
    ("disable-web-security", OpensFiles),
];

pub fn checked(engine: EngineKind, given: Vec<Arguments>, rules: Rules) -> Result<Vec<String>, String> {
    let table = match engine {
        EngineKind::Chromium => CHROMIUM,
        EngineKind::Firefox => FIREFOX,
        EngineKind::WebKit => WEBKIT,
    };
    let check = |argument: String| {
        let name = name_of(&argument);
        // There `-pe` is two switches.
        if engine == EngineKind::WebKit && !argument.starts_with("--") {
            return Err(format!("write -{name} in its long form, which begins with two dashes"));
        }
        for (patterns, harm) in table {
            if let Some(pattern) = patterns.split(' ').find(|pattern| matches(pattern, &argument)) {
                let word = pattern.split_once('=').map(|(_, word)| format!(" with {word}")).unwrap_or_default();
                harm.check(&format!("--{name}{word}"), rules)?;
            }
        }
        // Chromium and Firefox take one dash too, and the back ends know a switch by two.
        Ok(format!("--{}", argument.trim_start_matches('-')))
    };
    given.into_iter().flat_map(|arguments| arguments.0).map(check).collect()
}

fn name_of(argument: &str) -> &str {
    argument.trim_start_matches('-').split('=').next().unwrap_or_default()
}

/// Firefox, and Chromium on Windows, ignore case.
fn matches(pattern: &str, argument: &str) -> bool {
    let argument = argument.to_lowercase();
    match (pattern.split_once('='), pattern.strip_suffix('*')) {
        (Some((name, word)), _) => name_of(&argument) == name && argument.contains(word),
        (None, Some(start)) => name_of(&argument).starts_with(start),
        (None, None) => name_of(&argument) == pattern,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn arguments_come_back_whole_whatever_joins_them(
            arguments in prop::collection::vec("--[a-z][a-z-]{0,5}(=[a-zé=]{1,3}([, ][a-z0-9]{1,3}|,-1){0,2})?", 1..5),
            separator in ",|, | |\n|\r\n|,\n\n",
        ) {
            prop_assert_eq!(arguments.join(&separator).parse::<Arguments>().unwrap().0, arguments);
        }
    }
}
