//! The same pages give the same text on every engine, refs included, and in the same fonts.

use engines::EngineKind;
use serde_json::json;

use crate::support::{Agent, Site, run_with_time_limit};

const PYTHON_MANUAL: &str = "/usr/share/doc/python3/html";

/// Each font with the width of a text in Liberation Serif, Liberation Sans, DejaVu Sans Mono or the font that it names.
const FONTS: [(&str, u32); 9] = [
    ("14px Unknown", 184),
    ("14px serif", 184),
    ("14px sans-serif", 212),
    ("14px -apple-system, 'Segoe UI', system-ui, 'DejaVu Serif'", 212),
    ("14px Helvetica, monospace", 212),
    ("14px cursive", 184),
    ("14px monospace", 287),
    ("14px 'DejaVu Sans'", 236),
    ("1em monospace", 266),
];

async fn assert_fonts(engine: EngineKind, agent: &Agent, site: &Site) {
    let text = "Pull requests, issues and releases";
    let spans = FONTS.map(|(font, _)| format!("<div><span style=\"font: {font}\">{text}</span></div>"));
    agent.open(&site.page(&spans.concat())).await;
    let widths = "[...document.querySelectorAll('span')].map((it) => Math.round(it.getBoundingClientRect().width))";
    assert_eq!(agent.evaluate(widths).await, json!(FONTS.map(|(_, width)| width)), "on {engine}");
}

#[test]
fn snapshots_and_text_are_identical_on_all_engines() {
    run_with_time_limit(async {
        let (manual, site) = (Site::of_folder(PYTHON_MANUAL).await, Site::start().await);
        let chapters = ["index", "library/json", "library/functions", "tutorial/classes"]
            .map(|page| manual.url(&format!("/{page}.html")));
        let ours = ["hard/shop", "hard/frame", "hard/shadow", "widgets/dist/mui", "widgets/dist/shoelace"];
        let urls = [chapters.to_vec(), ours.map(|page| site.url(&format!("/{page}.html"))).to_vec()].concat();
        let mut first: Vec<String> = Vec::new();
        for engine in EngineKind::ALL {
            let agent = Agent::with(engine, &["--snapshot-max-chars", "1000000"]).await;
            assert_fonts(engine, &agent, &site).await;
            let mut texts = Vec::new();
            for url in &urls {
                texts.push(agent.open(url).await.has("[ref=").lacks("HTTP 404").text.clone());
                texts.push(agent.call("get_text", json!({})).await.text);
            }
            for (expected, text) in first.iter().zip(&texts) {
                expected
                    .lines()
                    .zip(text.lines())
                    .for_each(|(expected, line)| assert_eq!(line, expected, "on {engine}"));
                assert_eq!(text.len(), expected.len(), "on {engine}");
            }
            first = texts;
        }
    });
}
