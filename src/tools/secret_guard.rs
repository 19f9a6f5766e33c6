//! Which calls go ahead while a person is in control, or a page holds a value from the vault. Every call passes here,
//! and a tool that is not named gets the strictest rule.

use engines::Key;
use serde_json::{Map, Value};

use crate::{
    error::{Error, Result},
    page::{Chord, Target},
    session::Privacy,
};

/// These read only text that is redacted, or act without showing anything. `request_human` checks for
/// itself before it makes a link.
const HARMLESS: &str = "batch check click close console_messages expect file_upload fill fill_credential focus \
    get_console get_errors get_text get_title get_url go_back go_forward handle_dialog hover is_checked is_enabled \
    is_visible navigate navigate_back navigate_forward network_requests press press_key reload request_credentials \
    request_human resize scroll select select_option session_list snapshot tab_close tab_list tab_new tab_switch tabs \
    type uncheck wait wait_for";
/// These could show a filled value. The scripts and routes among them are noted where they take effect.
const REVEALING: &str = "clear_cookies compare cookies drag emulate evaluate flow get_attribute get_cookies get_html \
    mouse pdf route screenshot storage trace";

/// Any other key could copy a value, or change it into one that is no longer recognised.
const HARMLESS_KEYS: [Key; 5] = [Key::Enter, Key::Tab, Key::Escape, Key::PageUp, Key::PageDown];

fn is_among(tool: &str, names: &str) -> bool {
    names.split(' ').any(|name| tool.strip_prefix("browser_") == Some(name))
}

/// The tool that waits for the person, and the one whose steps are each checked.
pub fn runs_during_hand_off(tool: &str) -> bool {
    is_among(tool, "request_human batch")
}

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

pub fn admit(tool: &str, arguments: &Map<String, Value>, privacy: &Privacy) -> Result<()> {
    if let Some(what) = privacy.holds_filled_value().then(|| what_could_reveal(tool, arguments)).flatten() {
        return Err(could_reveal(&what));
    }
    let text = |name: &str| arguments.get(name).and_then(Value::as_str);
    if is_among(tool, "route") && !matches!(text("action"), Some("list" | "remove")) {
        text("url").into_iter().for_each(|pattern| privacy.note_route(pattern));
    } else if !is_among(tool, HARMLESS) && !is_among(tool, REVEALING) {
        privacy.mark_all_altered();
    }
    Ok(())
}

fn what_could_reveal(tool: &str, arguments: &Map<String, Value>) -> Option<String> {
    if !is_among(tool, HARMLESS) {
        return Some(tool.into());
    }
    let what = arguments.iter().find_map(|(name, value)| match (name.as_str(), value) {
        ("value", _) if is_among(tool, "expect") => Some("An expectation on a value"),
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

    fn reveals(tool: &str, arguments: Value) -> bool {
        what_could_reveal(&format!("browser_{tool}"), arguments.as_object().unwrap()).is_some()
    }

    #[test]
    fn only_what_is_known_to_be_harmless_goes_ahead() {
        for tool in ["evaluate", "screenshot", "pdf", "storage", "drag", "some_new_tool"] {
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
