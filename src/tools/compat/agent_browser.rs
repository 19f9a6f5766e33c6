//! The `agent-browser` set: the names, arguments and time limits of agent-browser-mcp-native, over our operations.

use crate::{
    config::ToolSet,
    timeouts,
    tools::{
        Effect::{Moves, Reads},
        Operation, Tool,
        ops::{cookies, input, logs, navigation, pdf, reading, screenshot, sessions, snapshot, tabs, waiting},
    },
};

const SELECTOR: &[&str] = &["selector"];

pub fn tools() -> Vec<Tool> {
    let limited = |tools: Vec<Tool>, limit| tools.into_iter().map(move |tool| tool.within(limit));
    let values = reading_tools().into_iter().map(Tool::bare).collect();
    limited(slow_tools(), timeouts::agent_browser_load())
        .chain(limited(input_tools(), timeouts::agent_browser_input()))
        .chain(limited(values, timeouts::agent_browser_query()))
        .chain(limited(state_tools(), timeouts::agent_browser_query()))
        .collect()
}

fn tool<T: Operation>(name: &str, title: &'static str, description: &'static str) -> Tool {
    Tool::new::<T>(name, title, &[ToolSet::AgentBrowser], description)
}

#[rustfmt::skip]
fn slow_tools() -> Vec<Tool> {
    vec![
        tool::<navigation::Navigate>("navigate", "Navigate", "Open a URL and return the page's snapshot.")
            .with_arguments(&["url"], &["browser", "resend"]),
        tool::<navigation::Back>("go_back", "Go back", "Go to the previous page."),
        tool::<navigation::Forward>("go_forward", "Go forward", "Go to the next page."),
        tool::<navigation::Reload>("reload", "Reload", "Load the page again."),
        tool::<screenshot::Screenshot>("screenshot", "Screenshot", "Take a picture of the viewport or the whole page.")
            .rename("savePath", "path").with_arguments(&[], &["path", "fullPage", "annotate"]),
        tool::<pdf::Pdf>("pdf", "Save as PDF", "Save the page as a PDF file."),
        tool::<waiting::Wait>("wait", "Wait", "Wait for an element to be visible, or for some milliseconds."),
        tool::<tabs::Tabs>("tab_new", "New tab", "Open a tab and make it the current one.")
            .with_arguments(&[], &["url"]).with_default("action", "new"),
        tool::<sessions::Close>("close", "Close", "Close the session and its tabs. The next call starts it again."),
    ]
}

#[rustfmt::skip]
fn input_tools() -> Vec<Tool> {
    vec![
        tool::<input::Click>("click", "Click", "Click an element, and return what changed.").with_arguments(SELECTOR, &[]),
        tool::<input::Hover>("hover", "Hover", "Move the pointer over an element.").with_arguments(SELECTOR, &[]),
        tool::<input::SetChecked>("check", "Check", "Check a checkbox, radio button or switch, unless it is checked.")
            .with_arguments(SELECTOR, &[]).with_default("checked", true),
        tool::<input::SetChecked>("uncheck", "Uncheck", "Uncheck a checkbox or switch, if it is checked.")
            .with_arguments(SELECTOR, &[]).with_default("checked", false),
        tool::<input::Focus>("focus", "Focus", "Give an element the keyboard focus.").with_arguments(SELECTOR, &[]),
        tool::<input::Type>("fill", "Fill", "Replace the text of a field or editor.")
            .rename("text", "value").with_arguments(&["selector", "value"], &[]),
        tool::<input::Type>("type", "Type", "Add text at the end of a field or editor. To replace it, use browser_fill.")
            .with_arguments(&["selector", "text"], &[]).with_default("clear", false),
        tool::<input::PressKey>("press", "Press a key", "Press a key or chord on the focused element.").with_arguments(&["key"], &[]),
        tool::<input::Scroll>("scroll", "Scroll", "Scroll the page, or the box that fills it.").with_arguments(&["direction"], &["amount"]),
        tool::<input::SelectOption>("select", "Select an option", "Choose an option of a select or combobox.")
            .with_arguments(&["selector", "value"], &[]),
        tool::<input::Drag>("drag", "Drag", "Drag one element onto another. Each is a selector or @ref.")
            .rename("startSelector", "source").rename("endSelector", "target").with_arguments(&["source", "target"], &[]),
        tool::<reading::Evaluate>("evaluate", "Run JavaScript", "Run JavaScript in the page and return the result as JSON.")
            .with_arguments(&["script"], &["offset"]).bare(),
        tool::<tabs::HandleDialog>("handle_dialog", "Answer a dialog", "Accept or dismiss the open alert, confirm, prompt or beforeunload dialog."),
    ]
}

#[rustfmt::skip]
fn reading_tools() -> Vec<Tool> {
    let is = |name, title, state, description| {
        tool::<reading::IsInState>(name, title, description).with_arguments(SELECTOR, &[]).with_default("state", state)
    };
    vec![
        tool::<reading::GetText>("get_text", "Get text", "Read the visible text of the page or an element.")
            .with_arguments(&[], &["selector", "offset"]),
        tool::<reading::GetHtml>("get_html", "Get HTML", "Read the HTML inside an element, or of the page.")
            .with_arguments(&[], &["selector", "offset"]),
        tool::<reading::GetAttribute>("get_attribute", "Get an attribute", "Read an attribute. Answers null if it is absent.")
            .with_arguments(&["selector", "attribute"], &["offset"]),
        tool::<reading::GetUrl>("get_url", "Get the URL", "Read the current tab's URL."),
        tool::<reading::GetTitle>("get_title", "Get the title", "Read the current tab's title."),
        is("is_visible", "Is it visible", "visible", "Answer true or false, at once. An absent element is not visible."),
        is("is_enabled", "Is it enabled", "enabled", "Answer true if an element is enabled, else false."),
        is("is_checked", "Is it checked", "checked", "Answer true if a checkbox, radio button or switch is checked, else false."),
        tool::<cookies::GetCookies>("get_cookies", "Get cookies", "List the session's cookies as JSON."),
        tool::<cookies::ClearCookies>("clear_cookies", "Clear cookies", "Delete all the session's cookies.").closed_world(),
        tool::<logs::ConsoleMessages>("get_console", "Console", "Read the session's console messages.").with_arguments(&[], &["offset"]).at_most(Reads),
        tool::<logs::ConsoleMessages>("get_errors", "Page errors", "Read the session's uncaught errors.")
            .with_arguments(&[], &["offset"]).with_default("onlyUncaught", true).at_most(Reads),
        tool::<tabs::Tabs>("tab_list", "List tabs", "List the tabs with their indexes.").with_arguments(&[], &[]).at_most(Reads),
        tool::<sessions::ListSessions>("session_list", "List sessions", "List the open sessions and their browsers.").closed_world(),
    ]
}

#[rustfmt::skip]
fn state_tools() -> Vec<Tool> {
    vec![
        tool::<snapshot::TakeSnapshot>("snapshot", "Snapshot", "See the page as text with refs. Use a ref as the selector @e12.")
            .with_arguments(&[], &["interactive", "compact", "find", "offset"]),
        tool::<tabs::Tabs>("tab_close", "Close a tab", "Close a tab, by default the current one.")
            .rename("index", "tabIndex").with_arguments(&[], &["tabIndex"]).with_default("action", "close"),
        tool::<tabs::Tabs>("tab_switch", "Switch tabs", "Make a tab the current one.")
            .rename("index", "tabIndex").with_arguments(&["tabIndex"], &[]).with_default("action", "select").at_most(Moves),
    ]
}
