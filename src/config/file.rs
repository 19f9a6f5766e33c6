//! The `--config` file: a JSON object of options.

use std::{collections::HashSet, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::{Value, value::RawValue};

use super::layers::{Setting, is_switch};
use crate::{
    json_file::{FileError, JsonFile},
    nearest::nearest,
};

/// For editors, and from agent-browser's files.
const IGNORED_KEYS: [&str; 3] = ["schema", "native", "path"];

pub struct Entry<'a> {
    pub setting: &'a Setting,
    /// As it would be written after the flag.
    pub value: String,
    /// The file, the line and column of the value, and the key.
    pub place: String,
}

pub fn entries<'a>(file: &JsonFile, settings: &'a [Setting]) -> Result<Vec<Entry<'a>>, FileError> {
    let (mut entries, mut seen) = (Vec::new(), HashSet::new());
    for (key, value) in file.parse::<Members>()?.0 {
        let (key, value) = (key.get(), value.get());
        let name = letters(&serde_json::from_str::<String>(key).unwrap_or_default());
        if IGNORED_KEYS.contains(&name.as_str()) {
            continue;
        }
        let Some(setting) = settings.iter().find(|setting| keys_of(setting).any(|known| known == name)) else {
            let nearest = nearest(&name, settings.iter().map(|setting| &*setting.flag));
            return Err(file.error_at(key, format!("unknown key {key}; the nearest is {nearest:?}")));
        };
        if setting.flag == "config" {
            return Err(file.error_at(key, "a config file can't name another"));
        }
        if !seen.insert(&setting.flag) {
            return Err(file.error_at(key, format!("{key} sets --{} a second time", setting.flag)));
        }
        let text = flag_text(value, setting).map_err(|cause| file.error_at(value, format!("{key}: {cause}")))?;
        entries.extend(text.map(|text| Entry { setting, value: text, place: file.error_at(value, key).to_string() }));
    }
    Ok(entries)
}

/// `None` for null and an empty string, which leave the option unset.
fn flag_text(json: &str, setting: &Setting) -> Result<Option<String>, &'static str> {
    let is_list = setting
        .arg
        .get_value_names()
        .is_some_and(|names| ["HOSTS", "SETS", "TOKENS", "USERS", "ITEMS"].contains(&names[0].as_str()));
    Ok(Some(match serde_json::from_str(json).map_err(|_| "the value is not valid JSON")? {
        Value::Null => return Ok(None),
        Value::String(text) if text.trim().is_empty() => return Ok(None),
        Value::String(text) => text,
        Value::Number(_) => json.to_owned(),
        Value::Bool(_) if is_switch(&setting.arg) => json.to_owned(),
        // An empty list of allowed domains could mean all or none, so it stays an error.
        Value::Array(items)
            if items.is_empty() && setting.flag != "allowed-domains" && setting.flag != "tools" && is_list =>
        {
            return Ok(None);
        }
        Value::Array(items) if is_list => {
            items.iter().map(Value::as_str).collect::<Option<Vec<_>>>().ok_or("expected a list of strings")?.join(",")
        }
        Value::Object(size) if setting.flag == "viewport" => match (size.get("width"), size.get("height")) {
            (Some(width), Some(height)) if size.len() == 2 => format!("{width}x{height}"),
            _ => return Err("expected \"1280x720\", or a width and a height"),
        },
        Value::Object(_) if setting.flag == "webdriver-capabilities" => json.to_owned(),
        _ if is_switch(&setting.arg) => return Err("expected true or false"),
        _ => return Err("expected a string or a number"),
    }))
}

/// An option's name, and the one that agent-browser has for it.
fn keys_of(setting: &Setting) -> impl Iterator<Item = String> {
    let other = setting.agent_browser_variable.as_deref().and_then(|name| name.strip_prefix("AGENT_BROWSER_"));
    [setting.flag.as_str()].into_iter().chain(other).map(letters)
}

/// What kebab-case, camelCase and snake_case spellings have in common.
fn letters(key: &str) -> String {
    key.to_lowercase().replace(['-', '_', ' ', '$'], "")
}

/// Keys and values as slices of the file, which gives their places. Repeats are kept.
pub struct Members<'a>(pub Vec<(&'a RawValue, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
