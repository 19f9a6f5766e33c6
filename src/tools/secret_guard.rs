//! Which calls go ahead while a person is in control, or a page holds a value from the vault.

use engines::Key;
use serde_json::Value;

use super::{Arguments, Reveals, Role, Tool};
use crate::{
    Error, Result,
    page::{Chord, Target},
    session::Privacy,
};

/// Any other key could copy a value, or change it into one that is no longer recognised.
const HARMLESS_KEYS: [Key; 5] = [Key::Enter, Key::Tab, Key::Escape, Key::PageUp, Key::PageDown];

pub fn person_in_control() -> Error {
    Error::failed(
        "A person is in control of this session until they press Done. To wait for that, call browser_request_human \
         with `wait`.",
    )
}

pub fn could_reveal(what: &str) -> Error {
    Error::failed(format!(
        "{what} is refused while a page holds a saved login or a person's password, which it could reveal. Submit the \
         form, or navigate (to the same address, if the page logs in without leaving), and then try again."
    ))
}

pub fn admit(tool: &Tool, arguments: &Arguments, privacy: &Privacy) -> Result<()> {
    let what = privacy.holds_filled_value().then(|| what_could_reveal(tool, arguments)).flatten();
    what.map_or(Ok(()), |what| Err(could_reveal(&what)))
}

/// The rules for arguments go by their names, which mean the same in every tool.
fn what_could_reveal(tool: &Tool, arguments: &Arguments) -> Option<String> {
    if tool.spec.reveals == Reveals::Anything {
        return Some(tool.name.clone());
    }
    let what = arguments.iter().find_map(|(name, value)| match (name.as_str(), value) {
        (name, _) if tool.spec.roles.contains(&(name, Role::ExpectedValue)) => Some("An expectation on a value"),
        ("key", Value::String(key)) if key.parse().is_ok_and(|chord| !is_harmless(&chord)) => {
            Some("Any key but Enter, Tab, Escape, PageUp and PageDown")
        }
        // These select, paste, or open a menu that copies.
        ("button", button) if button != "left" => Some("A click with that button"),
        ("doubleClick", Value::Bool(true)) => Some("A double click"),
        ("modifiers", Value::Array(held)) if !held.is_empty() => Some("A click with a key held"),
        (_, Value::String(selector)) if name == "target" || name.to_lowercase().ends_with("selector") => {
            let could = Target::from_selector(selector).is_ok_and(|target| target.could_test_a_value());
            could.then_some("A selector that could test a value (use a ref instead)")
        }
        _ => None,
    });
    what.map(String::from)
}

fn is_harmless(chord: &Chord) -> bool {
    HARMLESS_KEYS.into_iter().any(|key| *chord == Chord::of(key))
        || "Shift+Tab".parse().is_ok_and(|back| *chord == back)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn reveals(name: &str, arguments: Value) -> bool {
        let all = [crate::tools::TOOLS.clone(), crate::flow::tools(), crate::tools::agent_browser_tools()].concat();
        let tool = all.iter().find(|tool| tool.short_name() == name).unwrap();
        what_could_reveal(tool, arguments.as_object().unwrap()).is_some()
    }

    #[test]
    fn only_what_is_known_to_be_harmless_goes_ahead() {
        let revealing = "clear_cookies compare cookies drag emulate evaluate flow get_attribute get_cookies get_html \
            mouse pdf route screenshot storage trace";
        for tool in revealing.split(' ') {
            assert!(reveals(tool, json!({})), "{tool}");
        }
        for key in ["Control+c", "Control+Insert", "Shift+Delete", "Backspace", "a", "Shift+Home"] {
            assert!(reveals("press_key", json!({ "key": key })), "{key}");
        }
        for key in ["enter", "Shift+Tab"] {
            assert!(!reveals("press_key", json!({ "key": key })), "{key}");
        }
        assert!(reveals("click", json!({ "ref": "e1", "button": "middle" })));
        assert!(!reveals("click", json!({ "ref": "e1", "button": "left", "doubleClick": false, "modifiers": [] })));
        assert!(reveals("expect", json!({ "ref": "e1", "value": "a" })));
        assert!(!reveals("select", json!({ "selector": "#land", "value": "a" })));
    }

    #[test]
    fn no_selector_can_test_a_value() {
        let probing = [
            "input[value^=a]",
            "[ VALUE = 'a' ]",
            r"[\76 alue^=a]",
            "[*|value^=a]",
            "[name|value^=a]",
            "[data-typed$=a]",
            "form:has([/**/value*=a])",
            "//input[starts-with(@value, 'a')]",
        ];
        for selector in probing {
            assert!(reveals("wait_for", json!({ "selector": selector })), "{selector}");
            assert!(reveals("fill_credential", json!({ "passwordSelector": selector })), "{selector}");
        }
        for selector in ["#go", "button[type=submit]", "a[href*='next']", "text=Log in", "role=button[name=Go]", "@e1"]
        {
            assert!(!reveals("click", json!({ "selector": selector })), "{selector}");
        }
    }
}
