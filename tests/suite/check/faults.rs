//! Pages with a fault on one engine each, and pages that differ in every way that is no fault.

use serde_json::json;

use super::{assert_has, check};
use crate::support::{Home, Site};

/// A page of `fixtures/check`, the kind of its fault, the engine that has it, and what the summary says.
const FAULTS: [(&str, &str, &str, &str); 14] = [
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
    ("../layout/text-clipped", "layout", "firefox", r#"at 375x667, text is cut off in p#x "Total due"#),
    ("../layout/elements-overlap", "layout", "firefox", r#"overlaps p "Subtotal"#),
    ("../layout/sideways", "layout", "webkit", "scrolls sideways"),
    ("../layout/image-undecodable", "layout", "firefox", r#"img#x "Teal sofa" did not load or decode"#),
];

#[tokio::test]
async fn each_fault_is_pinned_on_its_engine_and_noise_is_not() {
    let (site, home) = (Site::start().await, Home::new());
    let mut flow = String::from("ignore: ['#browser', 'You use *', '*/analytics/*']\nsteps:\n");
    for page in FAULTS.map(|(page, ..)| page).iter().chain(&["noisy", "builds", "../layout/sound"]) {
        flow += &format!("  - navigate: {page}.html\n  - compare: {page}\n");
    }
    flow += "  - navigate: ../layout/text-clipped.html\n  - expect: { layout: true, timeout: 1 }\n";
    home.write("faults.yaml", flow);
    let arguments =
        ["--json", "--viewport=375x667", "faults.yaml", "--base-url", &site.url("/check/"), "--junit", "out/junit.xml"];
    let checked = check(&home, &arguments, &[]).await;

    assert_eq!(checked.code, 1);
    let flow = &checked.json()["flows"][0];
    assert_eq!([0, 1, 2].map(|run| flow["runs"][run]["status"].as_str().unwrap()), ["passed", "failed", "passed"]);
    assert_has(
        flow["runs"][1]["problem"].as_str().unwrap(),
        &["no layout fault. Found:\n1. At 375x667, text is cut off"],
    );
    for ((page, kind, engine, summary), comparison) in FAULTS.iter().zip(flow["comparisons"].as_array().unwrap()) {
        let [difference] = &comparison["differences"].as_array().unwrap()[..] else { panic!("{page}: {comparison:#}") };
        assert_eq!((&difference["kind"], &difference["engines"]), (&json!(kind), &json!([engine])), "{page}");
        // The other two show different times there.
        let on = if ["date", "total"].contains(page) { "On" } else { "Only on" };
        assert_has(difference["summary"].as_str().unwrap(), &[&format!("{on} {engine}"), summary]);
    }
    let [noisy, builds, sound] = [14, 15, 16].map(|index| &flow["comparisons"][index]);
    [noisy, builds, sound].iter().for_each(|comparison| assert_eq!(comparison["status"], "passed", "{comparison:#}"));
    let from_builds = builds["fromBuilds"].to_string();
    assert_has(&from_builds, &["this webkit is built without WebAuthn", "Use a key", "names for time zones"]);
    assert_has(&noisy["unsteady"].to_string(), &["It is ", "Your ticket is ", "/share?id="]);

    let junit = home.read("out/junit.xml");
    assert_has(&junit, &[r#"tests="20""#, r#"failures="15""#, r#"<testcase name="faults: webkit""#]);
    assert_has(&junit, &["faults.yaml:16: step 14 (compare: date)", "webkit: text: Packed at Invalid Date"]);
    assert_has(&junit, &["&lt;b&gt;No room&lt;/b&gt;"]);
}
