//! Preferences for Firefox, and those that it must not get.

use std::{collections::BTreeMap, str::FromStr};

use serde_json::{Map, Value};

use super::harm::{Harm, Harm::*, Rules};
use crate::config::values::split_items;

/// They reach Firefox in one variable, beside our own, and Windows allows that 32 KB.
const MOST_BYTES: usize = 16_000;

/// By how a name begins. The first match decides.
#[rustfmt::skip]
const HARMFUL: &[(&str, Harm)] = &[
    ("remote. marionette. devtools.debugger. javascript.enabled browser.privatebrowsing.autostart privacy.userContext. \
      browser.tabs.remote.autostart browser.download.dir browser.download.folderList", BreaksControl),
    ("network.proxy.", HasOption("--proxy and --proxy-bypass")),
    ("network.trr. network.dns.disablePrefetch network.dns.forceResolve network.dns.localDomains \
      network.socket.forcePort network.http.http3. network.webtransport. media.peerconnection.ice.proxy_only", PassesProxy),
    ("security.fileuri. security.block_fileuri_script_with_wrong_mime", OpensFilesToLocalPages),
    ("capability.policy.", OpensFiles),
];

/// The server depends on the preferences that it sets itself, except on these.
const REPLACEABLE: &str = "permissions.default. dom.storageManager. geo. dom.push. browser.safebrowsing. signon. \
    extensions.formautofill. browser.formfill. browser.chrome.site_icons privacy.bounceTrackingProtection. \
    dom.security.https_first places.history. layout.testing.scrollbars. ui.useOverlayScrollbars \
    ui.primaryPointerCapabilities ui.allPointerCapabilities";

#[derive(Clone)]
pub struct Preferences(Vec<(String, Value)>);

impl FromStr for Preferences {
    /// Repeats no value, which may be a key.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let given: Vec<(String, Value)> = if text.trim_start().starts_with('{') {
            let object = serde_json::from_str::<Map<_, _>>(text);
            object.map_err(|error| format!("it is not a JSON object ({error})"))?.into_iter().collect()
        } else {
            let begins_pair = |rest: &str| rest.split_once('=').is_some_and(|(name, _)| is_name(name.trim_end()));
            split_items(text, begins_pair).into_iter().map(pair).collect::<Result<_, _>>()?
        };
        for (name, value) in &given {
            if !is_name(name) {
                return Err(format!("{name:?} is not a preference's name, such as intl.accept_languages"));
            }
            let is_integer = value.as_i64().is_some_and(|number| i32::try_from(number).is_ok());
            let is_line = value.as_str().is_some_and(|text| !text.contains(char::is_control));
            if !(value.is_boolean() || is_integer || is_line) {
                return Err(format!(
                    "{name} has to be true, false, a 32-bit integer or one line of text; write a fraction in quotes"
                ));
            }
        }
        Ok(Self(given))
    }
}

fn is_name(name: &str) -> bool {
    name.contains('.') && name.chars().all(|it| it.is_ascii_alphanumeric() || "._-@{}/+".contains(it))
}

/// What is not a boolean, an integer or in quotes is text. Firefox keeps fractions as text too.
fn pair(text: &str) -> Result<(String, Value), String> {
    let (name, value) = text.split_once('=').ok_or("write each preference as name=value")?;
    let value = match (value.trim(), serde_json::from_str::<Value>(value)) {
        (_, Ok(typed)) if typed.is_i64() || typed.is_string() => typed,
        (text, _) => text.to_lowercase().parse().map_or_else(|_| text.into(), Value::Bool),
    };
    Ok((name.trim().to_owned(), value))
}

pub fn checked(given: Vec<Preferences>, rules: Rules) -> Result<BTreeMap<String, Value>, String> {
    let all: BTreeMap<_, _> = given.into_iter().flat_map(|preferences| preferences.0).collect();
    if all.iter().map(|(name, value)| format!("pref(\"{name}\",{value},locked);").len()).sum::<usize>() > MOST_BYTES {
        return Err(format!("together they are over the limit of {MOST_BYTES} bytes"));
    }
    for (name, value) in &all {
        let is_among = |starts: &str| starts.split(' ').any(|start| name.starts_with(start));
        match (engines::own_firefox_preference(name), HARMFUL.iter().find(|(starts, _)| is_among(starts))) {
            (Some(own), _) if own == *value => {}
            (_, Some((_, harm))) => harm.check(name, rules)?,
            (Some(own), None) if !is_among(REPLACEABLE) => {
                return Err(format!("the server needs {name} to be {own}"));
            }
            _ => {}
        }
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_gets_the_type_that_it_looks_like() {
        let text = "a.on=True, a.count=-2,a.text=\"2\" a.scale = 1.5\r\n\r\na.list=ko,en,a.empty=";
        let expected =
            json!({ "a.on": true, "a.count": -2, "a.text": "2", "a.scale": "1.5", "a.list": "ko,en", "a.empty": "" });
        assert_eq!(Value::from_iter(text.parse::<Preferences>().unwrap().0), expected);
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn what_is_taken_is_one_line_that_firefox_can_read(text in "(a\\.b=)?[a.=, \"\\\\\t\n1é{}]{0,12}") {
            for (name, value) in text.parse::<Preferences>().into_iter().flat_map(|all| all.0) {
                let is_line = !value.as_str().unwrap_or_default().contains(char::is_control);
                prop_assert!(!name.contains(['"', '\\', ' ']) && !value.is_f64() && is_line);
            }
        }
    }
}
