//! Which files of a folder are checked.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::{assert_has, check};
use crate::support::{Home, Site};

#[tokio::test]
async fn flows_are_found_at_any_depth_and_what_is_left_out_is_named() {
    let (site, home) = (Site::start().await, Home::new());
    let url = site.page("Hello");
    let flow = |text: &str| format!("steps:\n- navigate: {url}\n- expect: {{ text: {text}, timeout: 1 }}\n");
    for name in ["flows/b.yaml", "flows/sub/deep.yml/C.YAML", "elsewhere/d.Yml"] {
        home.write(name, flow("Hello"));
    }
    for name in ["flows/sub/b.yml", "flows/.old/b.yml", "flows/node_modules/x/b.yml", "outside.yml"] {
        home.write(name, flow("Absent"));
    }
    home.write("flows/data/users.json", r#"[{ "type": "admin", "name": "Ada" }]"#);
    home.write("flows/data/compose.yml", "services:\n  web: { ports: [80] }");
    home.write("flows/report/results.json", "");
    for (target, link) in [("..", "flows/sub/loop"), ("..", "flows/up"), ("../elsewhere", "flows/linked")] {
        symlink(target, home.join(link)).unwrap();
    }
    let options = ["flows", "--browser=chromium", "--json", "--jobs=2", "--report=flows/report", "--junit=junit.xml"];
    let checked = check(&home, &options, &[]).await;

    let listed = |list: &str, [a, b]: [&str; 2]| -> Vec<_> {
        checked.json()[list].as_array().unwrap().iter().map(|each| json!([each[a], each[b]])).collect()
    };
    let flows = json!([["b", "passed"], ["linked/d", "passed"], ["sub/b", "failed"], ["sub/deep.yml/C", "passed"]]);
    assert_eq!((checked.code, json!(listed("flows", ["name", "status"]))), (1, flows));
    let left_out = json!([
        ["flows/.old", "it is hidden"],
        ["flows/data/compose.yml", "it has no steps"],
        ["flows/data/users.json", "it has no steps"],
        ["flows/node_modules", "it holds other projects' files"],
        ["flows/report/results.json", "it has no steps"],
        ["flows/up", "it is a link to a folder further up"],
    ]);
    assert_eq!(json!(listed("leftOut", ["path", "reason"])), left_out);
    assert_has(&checked.stderr, &["flows/sub/b.yml:3: step 2", "skipped flows/.old: it is hidden"]);
    assert_has(&home.read("junit.xml"), &[r#"<testcase name="flows/.old""#]);
}

#[tokio::test]
async fn a_flow_with_a_mistake_is_never_taken_for_other_data() {
    let home = Home::new();
    let files = [
        ("misspelt.yml", "stpes:\n- click: a", "Unknown key `stpes`"),
        ("dashless.yml", "navigate: /\nclick: a", "Unknown key `navigate`"),
        ("broken.yml", "- click: \"a", "not valid YAML"),
        ("broken.json", r#"{ "steps": ["#, "not valid YAML"),
        ("begun.yml", "name: later", "no `steps`"),
        ("empty.yml", "", "empty"),
        ("two.yml", "- close\n---\n- close", "A second document"),
        ("line\nbreak.yml", "steps:", "no `steps`"),
    ];
    files.iter().for_each(|(name, text, _)| drop(home.write(&format!("flows/sub/{name}"), text)));
    let checked = check(&home, &["flows"], &[]).await;
    assert_eq!(checked.code, 2);
    for (name, _, cause) in files {
        let start = format!("flows/sub/{}:", name.escape_default());
        assert_has(checked.stderr.lines().find(|line| line.starts_with(&start)).expect(name), &[cause]);
    }
}
