//! The `agent-browser` set: the names, arguments and time limits of agent-browser-mcp-native, over our operations.

use super::{
    Effect::{Acts, Moves, Reads, Replaces},
    Tool, capture, input, logs, navigation, reading, standard, tabs, waiting,
};

const QUICK: u64 = 10;
const INPUT: u64 = 30;
const SLOW: u64 = 60;
const SELECTOR: &[&str] = &["selector"];

pub fn tools() -> Vec<Tool> {
    let limited = |tools: Vec<Tool>, seconds| tools.into_iter().map(move |tool| tool.within_seconds(seconds));
    let values = reading_tools().into_iter().map(Tool::bare).collect();
    limited(slow_tools(), SLOW)
        .chain(limited(input_tools(), INPUT))
        .chain(limited(values, QUICK))
        .chain(limited(state_tools(), QUICK))
        .collect()
}

#[rustfmt::skip]
fn slow_tools() -> Vec<Tool> {
    vec![
        Tool::new::<navigation::Navigate>("navigate", "Navigate", Acts, "Open a URL and return the page's snapshot.")
            .taking(&["url"], &["browser", "resend"]),
        Tool::new::<navigation::Back>("go_back", "Go back", Acts, "Go to the previous page."),
        Tool::new::<navigation::Forward>("go_forward", "Go forward", Acts, "Go to the next page."),
        Tool::new::<navigation::Reload>("reload", "Reload", Acts, "Load the page again."),
        Tool::new::<capture::Screenshot>("screenshot", "Screenshot", Replaces, "Take a picture of the viewport or the whole page.")
            .rename("savePath", "path").taking(&[], &["path", "fullPage", "annotate"]),
        Tool::new::<capture::Pdf>("pdf", "Save as PDF", Replaces, "Save the page as a PDF file."),
        Tool::new::<waiting::Wait>("wait", "Wait", Reads, "Wait for an element to be visible, or for some milliseconds."),
        Tool::new::<tabs::Tabs>("tab_new", "New tab", Acts, "Open a tab and make it the current one.")
            .taking(&[], &["url"]).with_default("action", "new"),
        Tool::new::<tabs::Close>("close", "Close", Replaces, "Close the session and its tabs. The next call starts it again."),
    ]
}

#[rustfmt::skip]
fn input_tools() -> Vec<Tool> {
    vec![
        Tool::new::<input::Click>("click", "Click", Acts, "Click an element, and return what changed.").taking(SELECTOR, &[]),
        Tool::new::<input::Hover>("hover", "Hover", Moves, "Move the pointer over an element.").taking(SELECTOR, &[]),
        Tool::new::<input::SetChecked>("check", "Check", Acts, "Check a checkbox, radio button or switch, unless it is checked.")
            .taking(SELECTOR, &[]).with_default("checked", true),
        Tool::new::<input::SetChecked>("uncheck", "Uncheck", Acts, "Uncheck a checkbox or switch, if it is checked.")
            .taking(SELECTOR, &[]).with_default("checked", false),
        Tool::new::<input::Focus>("focus", "Focus", Moves, "Give an element the keyboard focus.").taking(SELECTOR, &[]),
        Tool::new::<input::Type>("fill", "Fill", Acts, "Replace the text of a field or editor.")
            .rename("text", "value").taking(&["selector", "value"], &[]),
        Tool::new::<input::Type>("type", "Type", Acts, "Add text at the end of a field or editor. To replace it, use browser_fill.")
            .taking(&["selector", "text"], &[]).with_default("clear", false),
        Tool::new::<input::PressKey>("press", "Press a key", Acts, "Press a key or chord on the focused element.").taking(&["key"], &[]),
        Tool::new::<input::Scroll>("scroll", "Scroll", Acts, "Scroll the page, or the box that fills it.").taking(&["direction"], &["amount"]),
        Tool::new::<input::SelectOption>("select", "Select an option", Acts, "Choose an option of a select or combobox.")
            .taking(&["selector", "value"], &[]),
        Tool::new::<input::Drag>("drag", "Drag", Acts, "Drag one element onto another. Each is a selector or @ref.")
            .rename("startSelector", "source").rename("endSelector", "target").taking(&["source", "target"], &[]),
        Tool::new::<reading::Evaluate>("evaluate", "Run JavaScript", Acts, "Run JavaScript in the page and return the result as JSON.")
            .taking(&["script"], &["offset"]).bare(),
        standard::named("handle_dialog"),
    ]
}

#[rustfmt::skip]
fn reading_tools() -> Vec<Tool> {
    let is = |name, title, state, description| {
        Tool::new::<reading::IsInState>(name, title, Reads, description).taking(SELECTOR, &[]).with_default("state", state)
    };
    vec![
        Tool::new::<reading::GetText>("get_text", "Get text", Reads, "Read the visible text of the page or an element.")
            .taking(&[], &["selector", "offset"]),
        Tool::new::<reading::GetHtml>("get_html", "Get HTML", Reads, "Read the HTML inside an element, or of the page.")
            .taking(&[], &["selector", "offset"]),
        Tool::new::<reading::GetAttribute>("get_attribute", "Get an attribute", Reads, "Read an attribute. Answers null if it is absent.")
            .taking(&["selector", "attribute"], &["offset"]),
        Tool::new::<reading::GetUrl>("get_url", "Get the URL", Reads, "Read the current tab's URL."),
        Tool::new::<reading::GetTitle>("get_title", "Get the title", Reads, "Read the current tab's title."),
        is("is_visible", "Is it visible", "visible", "Answer true or false, at once. An absent element is not visible."),
        is("is_enabled", "Is it enabled", "enabled", "Answer true if an element is enabled, else false."),
        is("is_checked", "Is it checked", "checked", "Answer true if a checkbox, radio button or switch is checked, else false."),
        Tool::new::<logs::GetCookies>("get_cookies", "Get cookies", Reads, "List the session's cookies as JSON."),
        Tool::new::<logs::ClearCookies>("clear_cookies", "Clear cookies", Replaces, "Delete all the session's cookies.").closed_world(),
        Tool::new::<logs::ConsoleMessages>("get_console", "Console", Reads, "Read the session's console messages.").taking(&[], &["offset"]),
        Tool::new::<logs::ConsoleMessages>("get_errors", "Page errors", Reads, "Read the session's uncaught errors.")
            .taking(&[], &["offset"]).with_default("onlyUncaught", true),
        Tool::new::<tabs::Tabs>("tab_list", "List tabs", Reads, "List the tabs with their indexes.").taking(&[], &[]),
        Tool::new::<tabs::ListSessions>("session_list", "List sessions", Reads, "List the open sessions and their browsers.").closed_world(),
    ]
}

#[rustfmt::skip]
fn state_tools() -> Vec<Tool> {
    vec![
        Tool::new::<reading::TakeSnapshot>("snapshot", "Snapshot", Reads, "See the page as text with refs. Use a ref as the selector @e12.")
            .taking(&[], &["interactive", "compact", "find", "offset"]),
        Tool::new::<tabs::Tabs>("tab_close", "Close a tab", Acts, "Close a tab, by default the current one.")
            .rename("index", "tabIndex").taking(&[], &["tabIndex"]).with_default("action", "close"),
        Tool::new::<tabs::Tabs>("tab_switch", "Switch tabs", Moves, "Make a tab the current one.")
            .rename("index", "tabIndex").taking(&["tabIndex"], &[]).with_default("action", "select"),
    ]
}
