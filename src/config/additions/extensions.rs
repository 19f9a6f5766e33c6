//! Extensions for a browser, checked as far as can be without starting it.

use std::{path::PathBuf, str::FromStr};

use engines::EngineKind;

use super::harm::{Harm, Rules};
use crate::config::values::UserPath;

/// Separated by line breaks if there are any, which lets a path hold a comma. Otherwise by commas.
#[derive(Clone)]
pub struct Paths(pub Vec<UserPath>);

impl FromStr for Paths {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let paths = text.split(if text.contains('\n') { '\n' } else { ',' }).filter(|path| !path.trim().is_empty());
        let paths = paths.map(str::parse).collect::<Result<Vec<_>, _>>()?;
        if paths.is_empty() { Err("the list is empty".into()) } else { Ok(Self(paths)) }
    }
}

pub fn checked(engine: EngineKind, paths: impl Iterator<Item = PathBuf>, rules: Rules) -> Result<Vec<PathBuf>, String> {
    let mut all = Vec::new();
    for path in paths {
        let (name, is_chromium) = (path.display(), engine == EngineKind::Chromium);
        if is_chromium && path.is_file() {
            return Err(format!("{name} is a file; unpack it, and give the folder that holds manifest.json"));
        }
        let manifest = engines::extension_manifest(&path)
            .map_err(|error| format!("{name} has no manifest.json that can be read: {error}"))?;
        // A manifest may have comments, so it is left for the browser to parse.
        if manifest.contains("\"proxy\"") {
            Harm::PassesProxy.check(&format!("{name} asks for the \"proxy\" permission, and so"), rules)?;
        }
        if is_chromium && manifest.contains("\"not_allowed\"") {
            return Err(format!("{name} has \"incognito\": \"not_allowed\", and Chromium's sessions are incognito"));
        }
        if !all.contains(&path) {
            all.push(path);
        }
    }
    Ok(all)
}
