//! Writes flows and steps as people read them.

use std::fmt;

use serde_json::{Value, json};

use super::{Flow, Step, VERSION};
use crate::{flow::steps::main_argument, text::brief};

impl Step {
    /// The main argument, if it is the only one.
    fn sole_argument(&self) -> Option<&Value> {
        self.arguments.get(main_argument(&self.tool)?).filter(|_| self.arguments.len() == 1)
    }

    fn to_json(&self) -> Value {
        match self.sole_argument() {
            Some(sole) => json!({ &self.tool: sole }),
            None if self.arguments.is_empty() => json!(self.tool),
            None => json!({ &self.tool: self.arguments }),
        }
    }
}

/// On one line, for a report.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let show = |value: &Value| brief(&value.as_str().map_or_else(|| value.to_string(), String::from), 200);
        let named = self.arguments.iter().map(|(name, value)| format!("{name}: {}", show(value)));
        match self.sole_argument() {
            Some(sole) => write!(f, "{}: {}", self.tool, show(sole)),
            None if self.arguments.is_empty() => f.write_str(&self.tool),
            None => write!(f, "{}: {{ {} }}", self.tool, named.collect::<Vec<_>>().join(", ")),
        }
    }
}

impl Flow {
    pub(super) fn to_json(&self) -> Value {
        let mut flow = json!({ "version": VERSION, "name": self.name });
        if let Some(base_url) = &self.base_url {
            flow["baseUrl"] = json!(base_url);
        }
        if !self.ignore.is_empty() {
            flow["ignore"] = json!(self.ignore);
        }
        flow["steps"] = self.steps.iter().map(Step::to_json).collect();
        flow
    }

    /// It is read back as YAML, which wants more characters escaped than JSON does.
    pub fn to_json_text(&self, is_indented: bool) -> String {
        let text = if is_indented { format!("{:#}\n", self.to_json()) } else { self.to_json().to_string() };
        let escaped = |c: char| match c {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                format!("\\u{:04x}", c as u32)
            }
            _ => c.into(),
        };
        text.chars().map(escaped).collect()
    }

    pub fn to_yaml(&self) -> String {
        let options = serde_saphyr::ser_options! { prefer_block_scalars: false, compact_list_indent: false };
        serde_saphyr::to_string_with_options(&self.to_json(), options).expect("JSON values are YAML too")
    }
}
