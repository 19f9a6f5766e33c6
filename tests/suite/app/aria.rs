//! Each kind of widget of the ARIA Authoring Practices can be read and worked.

use engines::EngineKind;
use serde_json::json;

use crate::support::{Visit, on_every_engine};

on_every_engine!(
    widgets_are_read,
    #[ignore = "run by `make conformance`"]
    widgets_are_worked,
);

#[derive(Clone, Copy)]
enum Step {
    Click(&'static str),
    Hover(&'static str),
    Press(&'static str),
    PressOn(&'static str, &'static str),
    Type(&'static str, &'static str),
    Select(&'static str, &'static [&'static str]),
    Scroll(&'static str),
}
use Step::*;

/// A page of `fixtures/aria`. Lines are written without their refs.
struct Page {
    name: &'static str,
    lines: &'static [&'static str],
    /// Each with a line that its reply has.
    steps: &'static [(Step, &'static str)],
}

const PAGES: [Page; 5] = [
    Page {
        name: "sections",
        lines: &[
            r#"link "Herbs" [current]"#,
            r#"button "Sowing" [expanded]"#,
            r#"group "1 of 2": Cheap pots"#,
            r#"tab "North" [selected]"#,
            r#"button "Paste" [disabled]"#,
            r#"article "Day 2""#,
        ],
        steps: &[
            (Click("text=Harvest"), r#"region "Harvest": In August"#),
            (Click("text=hardy"), "text: Very."),
            (Click("text=Water"), "alert: Watered"),
            (Click("text=Mute"), r#"button "Mute" [pressed]"#),
            (Click("text=Discard"), "text: The notes will be lost."),
            (Click("text=Yes"), "text: Answered Yes"),
            (Click("label=Next slide"), r#"group "2 of 2": Free seeds"#),
            (Click("text=South"), r#"tabpanel "South": Sun"#),
            (Press("ArrowRight"), r#"tab "North" [selected]"#),
            (Click("label=Bold"), r#"button "Bold" [pressed]"#),
            (Press("ArrowRight"), ""),
            (Press("Enter"), r#"button "Italic" [pressed]"#),
            (Hover("text=Prune"), r#"tooltip "Cuts dead wood""#),
            (Scroll("role=feed"), r#"article "Day 4""#),
        ],
    },
    Page {
        name: "choices",
        lines: &[
            r#"checkbox "All herbs" [checked=mixed]"#,
            r#"radiogroup "Soil" [active="Loam"]"#,
            r#"combobox "Fruit": Choose one"#,
            r#"listbox "Days" [multiselectable]"#,
            "group \"Birds\"\n    - option \"Wren\"",
            r#"textbox "Rows" [invalid] [description="Give a number"]: many"#,
            r#"textbox "Depth" [description="In centimetres"]"#,
        ],
        steps: &[
            (Click("text=All herbs"), r#"checkbox "Mint" [checked]"#),
            (Click("role=switch"), r#"switch "Lamp" [checked]"#),
            (Click("text=Clay"), r#"radio "Clay" [checked]"#),
            (Press("ArrowDown"), r#"radio "Tin" [checked]"#),
            (Click("text=Sand"), r#"radio "Sand" [checked]"#),
            (PressOn("#fruit", "ArrowDown"), r#"combobox "Fruit" [expanded] [active="Fig"]"#),
            (Press("Enter"), r#"combobox "Fruit": Fig"#),
            (Select("#fruit", &["Pear"]), r#"combobox "Fruit": Pear"#),
            (Type("#tree", "As"), r#"option "Aspen""#),
            (Click("text=Aspen"), r#"combobox "Tree": Aspen"#),
            (Type("#flower", "Po"), r#"combobox "Flower" [expanded] [active="Poppy"]: Poppy"#),
            (Press("Enter"), r#"combobox "Flower": Poppy"#),
            (Type("#crop", "L"), "Leek"),
            (Press("ArrowDown"), r#"[active="Leek"]"#),
            (Click("text=Leek"), r#"combobox "Crop": Leek"#),
            (Click("text=Hoe"), r#"option "Hoe" [selected]"#),
            (Press("ArrowDown"), r#"option "Rake" [selected]"#),
            (Select("#days", &["Monday", "Friday"]), "option \"Monday\" [selected]\n  - option \"Friday\" [selected]"),
            (Select("#guest", &["Bee"]), r#"option "Bee" [selected]"#),
        ],
    },
    Page {
        name: "menus",
        lines: &[r#"menuitem "Style" [haspopup]"#, r#"button "Actions" [haspopup]"#],
        steps: &[
            (Click("text=Style"), r#"menuitemcheckbox "Bold" [active]"#),
            (Press("Enter"), r#"menuitemcheckbox "Bold" [checked]"#),
            (Press("ArrowDown"), r#"menuitemradio "Black" [checked] [active]"#),
            (Click("text=Green"), r#"menuitemradio "Green" [checked]"#),
            (Click("text=Size"), r#"menuitem "Smaller" [disabled]"#),
            (Click("text=Larger"), "text: Chose Larger"),
            (Click("text=Actions"), r#"menu "Actions" [active="Sow"]"#),
            (Press("ArrowDown"), r#"menu "Actions" [active="Weed"]"#),
            (Press("Enter"), "text: Chose Weed"),
        ],
    },
    Page {
        name: "ranges",
        lines: &[
            r#"meter "Tank" [max=40]: 12"#,
            r#"slider "Heat": 18 degrees"#,
            r#"slider "Highest price": 16"#,
            r#"slider "Shade" [valuetext="Half"]: 1"#,
            r#"spinbutton "Day": 5"#,
            r#"separator "Plan width": 25"#,
        ],
        steps: &[
            (PressOn("role=separator", "ArrowRight"), r#"separator "Plan width": 26"#),
            (Type("role=separator", "30"), r#"separator "Plan width": 30"#),
            (Type("label=Heat", "21"), r#"slider "Heat": 21 degrees"#),
            (Type("label=Lowest price", "5"), r#"slider "Lowest price": 5"#),
            (Type("label=Highest price", "3"), r#"slider "Highest price": 5"#),
            (Type("label=Shade", "2"), r#"slider "Shade" [valuetext="Full"]: 2"#),
            (Click("label=Next day"), r#"spinbutton "Day": 6"#),
            (Type("role=spinbutton", "9"), r#"spinbutton "Day": 9"#),
        ],
    },
    Page {
        name: "grids",
        lines: &[
            r#"button "Seed" [sort=ascending]"#,
            "row: Basil | 7",
            "row\n    - link \"Ann\": #ann\n    - button \"Remove Ann\"",
            r#"treeitem "Plans" [expanded=false]"#,
            "row [expanded=false]: Slugs | Ann",
        ],
        steps: &[
            (Click("#pick"), r#"gridcell "1" [selected] [active]"#),
            (Press("ArrowDown"), r#"gridcell "8" [active]"#),
            (Click("role=gridcell[name=\"9\"]"), r#"textbox "Date": 2/9/2027"#),
            (Click("text=Packets"), r#"button "Packets" [sort=ascending]"#),
            (Click("text=Twine"), r#"textbox "Note": Twine"#),
            (Type("role=textbox[name=Note]", "Rope"), r#"textbox "Note": Rope"#),
            (Press("Enter"), r#"button "Rope""#),
            (Click("text=\"12\""), "[active]"),
            (Press("ArrowDown"), r#"gridcell "30" [active]"#),
            (Click("label=Remove Ann"), "gone: "),
            (Click("role=treeitem[name=Plans]"), r#"treeitem "Plans" [expanded] [selected]"#),
            (Press("ArrowDown"), r#"treeitem "spring.txt" [active]"#),
            (Click("text=summer.txt"), r#"treeitem "summer.txt" [selected]"#),
            (Click("role=treeitem[name=Plans]"), r#"treeitem "Plans" [selected] [expanded=false]"#),
            (Click("text=Slugs"), "row [level=2]: Re: Slugs | Bo"),
            (Press("ArrowDown"), "row [level=2] [active]"),
        ],
    },
];

async fn widgets_are_read(engine: EngineKind) {
    visit_pages(engine, 1).await;
}

async fn widgets_are_worked(engine: EngineKind) {
    visit_pages(engine, usize::MAX).await;
}

async fn visit_pages(engine: EngineKind, most_steps: usize) {
    let Visit { agent, site, .. } = &Visit::start(engine).await;
    for page in PAGES {
        let reply = agent.open(&site.url(&format!("/aria/{}.html", page.name))).await;
        page.lines.iter().for_each(|line| assert_shows(&reply.text, line));
        for &(step, line) in page.steps.iter().take(most_steps) {
            let (tool, arguments) = match step {
                Click(selector) => ("click", json!({ "selector": selector })),
                Hover(selector) => ("hover", json!({ "selector": selector })),
                Press(key) => ("press_key", json!({ "key": key })),
                PressOn(selector, key) => ("press_key", json!({ "selector": selector, "key": key })),
                Type(selector, text) => ("type", json!({ "selector": selector, "text": text })),
                Select(selector, values) => ("select_option", json!({ "selector": selector, "values": values })),
                Scroll(selector) => ("scroll", json!({ "selector": selector, "direction": "down" })),
            };
            assert_shows(&agent.call(tool, arguments).await.text, line);
        }
    }
}

#[track_caller]
fn assert_shows(reply: &str, line: &str) {
    let mut parts = reply.split(" [ref=");
    let start = parts.next().unwrap().to_owned();
    let without_refs = parts.fold(start, |text, part| text + part.split_once(']').unwrap().1);
    assert!(without_refs.contains(line), "{line} is not in:\n{reply}");
}
