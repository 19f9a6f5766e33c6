//! The same pages give the same text on every engine, refs included.

use engines::EngineKind;
use serde_json::json;

use crate::support::{Agent, Site, run_with_time_limit};

const PYTHON_MANUAL: &str = "/usr/share/doc/python3/html";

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
