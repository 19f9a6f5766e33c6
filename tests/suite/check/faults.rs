//! Ten pages with a fault on one engine each, and one that differs in every way that is no fault.

use serde_json::json;

use super::{assert_has, check};
use crate::support::{Home, Site};

/// A page of `fixtures/check`, the kind of its fault, the engine that has it, and what the summary says.
const FAULTS: [(&str, &str, &str, &str); 10] = [
    ("error", "error", "firefox", "errors are not caught"),
    ("rejection", "error", "webkit", "RangeError: <b>No room</b> for drafts"),
    ("request", "request", "chromium", "/list.json"),
    ("covered", "control", "firefox", r#"button "Pay now" can't be clicked: it is covered by div#offer"#),
    ("off-screen", "control", "webkit", r#"link "Account": #account can't be clicked: it is off screen"#),
    ("zero-size", "control", "chromium", r#"button "Find" can't be clicked: it has zero size"#),
    ("date", "snapshot", "webkit", "differs at text: Packed at"),
    ("frame", "snapshot", "firefox", r#"lacks button "Save card""#),
    ("shadow", "snapshot", "webkit", r#"differs at button "Apply""#),
    ("total", "snapshot", "chromium", "differs at text: Total 42 euros"),
];

#[tokio::test]
async fn each_fault_is_pinned_on_its_engine_and_noise_is_not() {
    let (site, home) = (Site::start().await, Home::new());
    let mut flow = String::from("ignore: ['#browser', 'You use *', '*/analytics/*']\nsteps:\n");
    for page in FAULTS.map(|(page, ..)| page).iter().chain(&["noisy"]) {
        flow += &format!("  - navigate: {page}.html\n  - compare: {page}\n");
    }
    home.write("faults.yaml", flow);
    let arguments = ["--json", "faults.yaml", "--base-url", &site.url("/check/"), "--junit", "out/junit.xml"];
    let checked = check(&home, &arguments, &[]).await;

    assert_eq!(checked.code, 1);
    let flow = &checked.json()["flows"][0];
    assert!(flow["runs"].as_array().unwrap().iter().all(|run| run["status"] == "passed"));
    for ((page, kind, engine, summary), comparison) in FAULTS.iter().zip(flow["comparisons"].as_array().unwrap()) {
        let [difference] = &comparison["differences"].as_array().unwrap()[..] else { panic!("{page}: {comparison:#}") };
        assert_eq!((&difference["kind"], &difference["engines"]), (&json!(kind), &json!([engine])), "{page}");
        assert_has(difference["summary"].as_str().unwrap(), &[&format!("Only on {engine}, "), summary]);
    }
    let noisy = &flow["comparisons"][10];
    assert_eq!(noisy["status"], "passed", "{noisy:#}");
    assert_has(&noisy["unsteady"].to_string(), &["It is ", "Your ticket is ", "/share?id="]);

    let junit = home.read("out/junit.xml");
    assert_has(&junit, &[r#"tests="14""#, r#"failures="10""#, r#"<testcase name="faults: webkit""#]);
    assert_has(&junit, &["faults.yaml:16: step 14 (compare: date)", "webkit: text: Packed at Invalid Date"]);
    assert_has(&junit, &["&lt;b&gt;No room&lt;/b&gt;"]);
}
