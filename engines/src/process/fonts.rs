//! Gives every engine the same font for a name, through the fontconfig file in a browser's home folder.
//!
//! The file adds no folder of fonts, so the system's font cache serves as it is.

use std::{env, fs};

use super::ProcessGroup;
use crate::{Error, Result};

/// Chromium's defaults, which are those of Windows and macOS, and then the free fonts of the same widths.
const SANS: &[&str] = &["Arial", "Liberation Sans", "DejaVu Sans"];
const SERIF: &[&str] = &["Times New Roman", "Liberation Serif", "DejaVu Serif"];
const MONO: &[&str] = &["DejaVu Sans Mono", "Liberation Mono"];

/// Left alone, each engine has its own idea of these.
const GENERIC: [(&str, &[&str]); 5] = [
    ("sans-serif", SANS),
    ("serif", SERIF),
    ("monospace", MONO),
    ("cursive", &["Comic Sans MS", "Times New Roman", "Liberation Serif"]),
    ("fantasy", &["Impact", "Times New Roman", "Liberation Serif"]),
];

/// Chromium takes these for one another by itself.
const STAND_INS: [(&str, &[&str]); 6] = [
    ("Helvetica", &["Arial", "Liberation Sans"]),
    ("Arimo", &["Liberation Sans"]),
    ("Times", &["Times New Roman", "Liberation Serif"]),
    ("Tinos", &["Liberation Serif"]),
    ("Courier", &["Courier New", "Liberation Mono"]),
    ("Cousine", &["Liberation Mono"]),
];

/// Without DejaVu or Noto, as in a slim container, WebKit finds no font for these families, and their text has no height.
const LAST_RESORTS: [(&str, &[&str]); 3] =
    [("sans-serif", &["Liberation Sans"]), ("serif", &["Liberation Serif"]), ("monospace", &["Liberation Mono"])];

impl ProcessGroup {
    /// To be called before a browser starts in the group.
    pub fn choose_fonts(&self) -> Result<()> {
        if !cfg!(target_os = "linux") {
            return Ok(());
        }
        let has_own_rules = ["FONTCONFIG_FILE", "FONTCONFIG_PATH"].iter().any(|name| env::var_os(name).is_some());
        fs::write(self.subfolder(".config/fontconfig")?.join("fonts.conf"), rules(has_own_rules))
            .map_err(|error| Error::Launch { engine: self.engine, cause: format!("cannot choose fonts: {error}") })
    }
}

/// A user's own rules may include this file, which then must not overrule them.
fn rules(has_own_rules: bool) -> String {
    let aliases = |binding: &str, place: &str, table: &[(&str, &[&str])]| {
        let alias = |(name, fonts): &(&str, &[&str])| {
            let fonts = fonts.join("</family><family>");
            format!(
                "<alias binding='{binding}'><family>{name}</family><{place}><family>{fonts}</family></{place}></alias>\n"
            )
        };
        table.iter().map(alias).collect::<String>()
    };
    let body = match has_own_rules {
        true => aliases("weak", "accept", &LAST_RESORTS),
        // A weak choice yields to the font for a page's language. WebKit takes only a strong one for `system-ui`.
        false => [
            aliases("same", "prefer", &[("system-ui", SANS)]),
            aliases("weak", "prefer", &GENERIC),
            aliases("same", "accept", &STAND_INS),
        ]
        .concat(),
    };
    format!("<fontconfig>\n{body}</fontconfig>\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_users_own_rules_are_not_overruled() {
        assert!(super::rules(false).contains("<prefer>") && !super::rules(true).contains("<prefer>"));
    }
}
