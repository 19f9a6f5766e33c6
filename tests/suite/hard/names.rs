//! Accessible names against web-platform-tests, from the folder in `WPT_DIR`.

use std::path::{Path, PathBuf};

use engines::EngineKind;
use serde_json::json;

use crate::support::{Agent, Site, on_every_engine};

on_every_engine!(
    #[ignore = "needs WPT_DIR; run by `make wpt`"]
    names_follow_the_w3c_algorithm
);

/// Its `aria-labelledby` has a misspelt id, so no browser passes it either.
const MOST_MISSES: usize = 1;

const NUMBER_CASES: &str = "[...document.querySelectorAll('[data-expectedlabel]')].map((element, index) => {
    element.dataset.case = index;
    return [element.dataset.testname, element.dataset.expectedlabel];
})";

fn pages_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let pages = entries.flat_map(|path| if path.is_dir() { pages_in(&path) } else { vec![path] });
    pages.filter(|path| path.extension().is_some_and(|extension| extension == "html")).collect()
}

fn name_on(line: &str) -> String {
    let after_role = line
        .splitn(3, ' ')
        .nth(2)
        .filter(|rest| rest.starts_with('"') && !line.split(' ').nth(1).unwrap().ends_with(':'));
    after_role
        .map(|rest| serde_json::Deserializer::from_str(rest).into_iter().next().unwrap().unwrap())
        .unwrap_or_default()
}

async fn names_follow_the_w3c_algorithm(engine: EngineKind) {
    let folder = PathBuf::from(std::env::var_os("WPT_DIR").expect("WPT_DIR must name a folder of web-platform-tests"));
    let (agent, site) = (Agent::start(engine).await, Site::of_folder(&folder).await);
    let (mut total, mut misses) = (0, Vec::new());
    for page in pages_in(&folder) {
        agent.open(&site.url(&format!("/{}", page.strip_prefix(&folder).unwrap().display()))).await;
        let cases: Vec<(String, String)> = serde_json::from_value(agent.evaluate(NUMBER_CASES).await).unwrap();
        for (index, (case, expected)) in cases.into_iter().enumerate() {
            let reply = agent.call("snapshot", json!({ "selector": format!("[data-case='{index}']") })).await;
            let name = name_on(reply.section("Snapshot").lines().next().unwrap());
            total += 1;
            if name.split_ascii_whitespace().ne(expected.split_ascii_whitespace()) {
                misses.push(format!("{case}: {name:?}, not {expected:?}"));
            }
        }
    }
    eprintln!("{} of {total} names are right", total - misses.len());
    assert!(total > 0 && misses.len() <= MOST_MISSES, "{misses:#?}");
}
