//! The `--config` file: a JSON object of options.

use std::{collections::HashSet, fmt};

use clap::Arg;
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::{Value, value::RawValue};

use super::{
    unread::{self, AGENT_BROWSER, Unread, Weight},
    values::{agent_browser_variable, flag_of, is_switch, normalize},
};
use crate::{
    json_file::{FileError, JsonFile},
    nearest::nearest,
};

pub struct Entry<'a> {
    pub arg: &'a Arg,
    /// As it would be written after the flag.
    pub value: String,
    /// The file, the line and column of the value, and the key.
    pub place: String,
}

pub fn entries<'a>(
    file: &JsonFile,
    options: &'a [Arg],
    warnings: &mut Vec<String>,
) -> Result<Vec<Entry<'a>>, FileError> {
    let (mut entries, mut seen) = (Vec::new(), HashSet::new());
    for (key, value) in file.parse::<Members>()?.0 {
        let (key, value) = (key.get(), value.get());
        let name = normalize(&serde_json::from_str::<String>(key).unwrap_or_default());
        // `$schema` is for editors.
        if name == "schema" {
            continue;
        }
        let Some(arg) = options.iter().find(|arg| keys_of(arg).any(|known| known == name)) else {
            if let Some(Unread { weight, cause }) = Unread::known(&name) {
                let error = file.error_at(key, format!("{key}: {cause}"));
                match weight {
                    _ if serde_json::from_str(value).is_ok_and(|value| unread::is_unset(&name, &value)) => {}
                    Weight::Harmless => warnings.push(error.to_string()),
                    Weight::Protects => return Err(error),
                }
                continue;
            }
            let nearest = nearest(&name, options.iter().map(flag_of));
            return Err(file.error_at(key, format!("unknown key {key}; the nearest is {nearest:?}")));
        };
        if flag_of(arg) == "config" {
            return Err(file.error_at(key, "a config file can't name another"));
        }
        if !seen.insert(flag_of(arg)) {
            return Err(file.error_at(key, format!("{key} sets --{} a second time", flag_of(arg))));
        }
        let text = flag_text(value, arg).map_err(|cause| file.error_at(value, format!("{key}: {cause}")))?;
        entries.extend(text.map(|text| Entry { arg, value: text, place: file.error_at(value, key).to_string() }));
    }
    Ok(entries)
}

/// `None` for null and an empty string, which leave the option unset.
fn flag_text(json: &str, arg: &Arg) -> Result<Option<String>, &'static str> {
    let kind = arg.get_value_names().map_or("", |names| names[0].as_str());
    // The items of these may hold commas.
    let has_lines = ["ARGS", "PREFS", "PATHS"].contains(&kind);
    let is_list = has_lines || ["HOSTS", "SETS", "TOKENS", "USERS", "ITEMS"].contains(&kind);
    Ok(Some(match serde_json::from_str(json).map_err(|_| "the value is not valid JSON")? {
        Value::Null => return Ok(None),
        Value::String(text) if text.trim().is_empty() => return Ok(None),
        Value::String(text) => text,
        Value::Number(_) => json.to_owned(),
        Value::Bool(_) if is_switch(arg) => json.to_owned(),
        // An empty list of allowed domains could mean all or none, so it stays an error.
        Value::Array(items) if is_list && items.is_empty() && !["allowed-domains", "tools"].contains(&flag_of(arg)) => {
            return Ok(None);
        }
        Value::Array(items) if is_list => {
            let items =
                items.iter().map(Value::as_str).collect::<Option<Vec<_>>>().ok_or("expected a list of strings")?;
            if has_lines { items.join("\n") + "\n" } else { items.join(",") }
        }
        Value::Object(size) if flag_of(arg) == "viewport" => match (size.get("width"), size.get("height")) {
            (Some(width), Some(height)) if size.len() == 2 => format!("{width}x{height}"),
            _ => return Err("expected \"1280x720\", or a width and a height"),
        },
        Value::Object(_) if ["JSON", "PREFS"].contains(&kind) => json.to_owned(),
        _ if is_switch(arg) => return Err("expected true or false"),
        _ => return Err("expected a string or a number"),
    }))
}

/// An option's name, and the one that agent-browser has for it.
fn keys_of(arg: &Arg) -> impl Iterator<Item = String> {
    let other = agent_browser_variable(arg).and_then(|name| name.strip_prefix(AGENT_BROWSER));
    [flag_of(arg)].into_iter().chain(other).map(normalize)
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
