//! The `standard` set, and the part of it that is `lite`.

use super::{
    Effect::{Acts, Moves, Reads, Replaces},
    Tool, batch, capture, flows, input, logs, navigation, reading, tabs, upload, waiting,
};

const LITE: [&str; 14] = [
    "navigate",
    "navigate_back",
    "navigate_forward",
    "snapshot",
    "get_text",
    "click",
    "type",
    "press_key",
    "select_option",
    "scroll",
    "wait_for",
    "handle_dialog",
    "tabs",
    "close",
];

#[rustfmt::skip]
pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new::<navigation::Navigate>("navigate", "Navigate", Acts,
            "Open a URL in the current tab and return the page's snapshot. The first call starts the browser."),
        Tool::new::<navigation::Back>("navigate_back", "Go back", Acts, "Go to the previous page."),
        Tool::new::<navigation::Forward>("navigate_forward", "Go forward", Acts, "Go to the next page."),
        Tool::new::<reading::TakeSnapshot>("snapshot", "Snapshot", Reads,
            "See the page, or one element, as text with refs. Actions already return what changed: use this to search or look again."),
        Tool::new::<capture::Screenshot>("screenshot", "Screenshot", Replaces,
            "Take a picture of the viewport, page or an element. For layout and images; a snapshot is cheaper for reading."),
        Tool::new::<reading::GetText>("get_text", "Get text", Reads,
            "Read the visible text of the page or an element, without refs. Best for articles and code."),
        Tool::new::<reading::Evaluate>("evaluate", "Run JavaScript", Acts,
            "Run JavaScript in the page and return the result as JSON. Use it when no other tool fits.")
            .alias("function", "script").alias("expression", "script"),
        Tool::new::<input::Click>("click", "Click", Acts,
            "Click an element, by ref or selector. Waits for it, scrolls to it, and returns what changed."),
        Tool::new::<input::Type>("type", "Type", Acts,
            "Put text in a field or editor, replacing what is there. Also sets dates (2027-03-04), times, ranges and colours."),
        Tool::new::<input::PressKey>("press_key", "Press a key", Acts, "Press a key or chord on the focused element, or on a target."),
        Tool::new::<input::Hover>("hover", "Hover", Moves, "Move the pointer over an element, to open a menu or tooltip."),
        Tool::new::<input::SelectOption>("select_option", "Select options", Acts, "Choose options in a select or combobox.")
            .taking(&["values"], &["ref", "selector"]),
        Tool::new::<input::Scroll>("scroll", "Scroll", Acts,
            "Scroll the page, or the box around a target, to load more. A target alone is scrolled into view."),
        Tool::new::<input::Drag>("drag", "Drag", Acts, "Drag one element onto another. Give each end as a ref or a selector."),
        Tool::new::<upload::FileUpload>("file_upload", "Upload files", Acts,
            "Give files or a folder to a file input, or to the button that opens a file chooser."),
        Tool::new::<waiting::WaitFor>("wait_for", "Wait", Reads,
            "Wait for text, an element, a URL, a load state or some time. Only for slow things: actions wait for their own effects."),
        Tool::new::<navigation::HandleDialog>("handle_dialog", "Answer a dialog", Acts,
            "Accept or dismiss the open alert, confirm, prompt or beforeunload dialog."),
        Tool::new::<tabs::Tabs>("tabs", "Tabs", Acts, "List, open, select or close tabs."),
        Tool::new::<navigation::Resize>("resize", "Resize", Moves, "Set the viewport of the current tab, in pixels."),
        Tool::new::<logs::ConsoleMessages>("console_messages", "Console", Replaces, "Read the session's console messages and uncaught errors.")
            .taking(&[], &["level", "clear", "offset"]),
        Tool::new::<logs::NetworkRequests>("network_requests", "Network", Replaces, "List the session's requests, or see one in full."),
        Tool::new::<tabs::Close>("close", "Close", Replaces, "Close the session and its tabs. The next call starts it again."),
        Tool::new::<batch::Batch>("batch", "Batch", Acts,
            "Run several tools in one call, such as filling a form. Stops at the first failure, and returns one snapshot."),
        Tool::new::<waiting::Expect>("expect", "Expect", Reads,
            "Assert on the page or a target, retrying until the timeout. Fails with what was found instead."),
        Tool::new::<flows::Compare>("compare", "Compare engines", Acts,
            "Open a URL, or redo this session's steps, in a fresh session on each engine. Fails with where their snapshots, errors, requests or controls differ."),
        Tool::new::<flows::FlowAction>("flow", "Flow", Acts,
            "Export this session's steps as a flow for `browser-mcp check` in CI, run a flow's file here, or clear the steps."),
    ]
}

pub fn named(name: &str) -> Tool {
    tools().into_iter().find(|tool| tool.name.strip_prefix("browser_") == Some(name)).expect("a standard tool")
}

pub fn lite_tools() -> Vec<Tool> {
    tools()
        .into_iter()
        .filter(|tool| tool.name.strip_prefix("browser_").is_some_and(|name| LITE.contains(&name)))
        .collect()
}
