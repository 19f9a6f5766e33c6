//! Flows and options that are refused before any browser starts.

use super::{assert_has, check};
use crate::support::{Home, Site};

/// A step, and what is said of it.
const WRONG_STEPS: [(&str, &str); 22] = [
    ("clik: text=Save", "Unknown step `clik`; the nearest is `click`."),
    ("click:text=Save", "the nearest is `click`. Put a space after the colon."),
    ("type: { selector: a, txt: b }", "Unknown argument `txt`; the nearest is `text`."),
    ("type: { selector: a }", "The argument `text` is missing. type takes: selector, text (required)"),
    ("type: { text: a }", "Say which element: give `selector`."),
    ("type: hello", "`type` needs its arguments by name"),
    ("click: #save", "Put quotes around the value: \"#save\"."),
    ("click: [data-save]", "`click` does not take a list. Put quotes"),
    ("click: { ref: e3 }", "A ref lasts only as long as its session."),
    ("hover: '@e3'", "A ref lasts only as long as its session."),
    ("click: role=button[size=2]", "role= does not take [size]."),
    ("click: { selector: a, button: top }", "It is one of: left, right, middle."),
    ("press_key: Entr", "\"Entr\" is not a key."),
    ("resize: { width: 5, height: 500 }", "A viewport's sides are from 100"),
    ("expect: {}", "Say what to expect"),
    ("navigate: /shop", "/shop is relative, so give --base-url"),
    ("navigate: javascript:void(0)", "Cannot open"),
    ("file_upload: { selector: input, paths: absent.txt }", "Cannot upload flows/absent.txt"),
    ("type: { selector: a, text: '${UNSET}' }", "needs the variable UNSET, which is not set."),
    ("press_key: ${SET}", "\"${SET}\" is not a key."),
    ("compare: { ignore: '*' }", "would match everything"),
    ("batch: { steps: [] }", "`batch` is no step."),
];

#[tokio::test]
async fn every_wrong_step_is_named_with_its_line_and_nothing_runs() {
    let (site, home) = (Site::start().await, Home::new());
    home.write("flows/a-right.yaml", format!("- navigate: {}", site.url("/")));
    for (name, steps) in ["b", "c"].iter().zip(WRONG_STEPS.chunks(11)) {
        let steps: String = steps.iter().map(|(step, _)| format!("  - {step}\r\n")).collect();
        home.write(&format!("flows/{name}.yaml"), format!("\u{feff}steps:\r\n{steps}"));
    }
    let checked = check(&home, &["flows", "absent.yaml", "absent", "--json"], &[("SET", "hunter2")]).await;
    assert_eq!((checked.code, checked.json()["status"].as_str()), (2, Some("couldNotRun")));
    let lines: Vec<_> = checked.stderr.lines().collect();
    for (index, (line, (_, cause))) in lines[1..].iter().zip(WRONG_STEPS).enumerate() {
        assert_has(line, &[&format!("flows/{}.yaml:{}: ", ["b", "c"][index / 11], index % 11 + 2), cause]);
    }
    assert_eq!(lines.len(), WRONG_STEPS.len() + 2);
    assert_has(
        &checked.stderr,
        &["absent.yaml: Cannot read it: No such file", "absent: There is no such file or folder"],
    );
    assert!(site.requests().is_empty() && !checked.stderr.contains("hunter2"));
}

#[tokio::test]
async fn wrong_includes_variables_and_baselines_are_named_in_their_own_files() {
    let home = Home::new();
    let steps =
        "- include: parts/loop.yaml\n- include: absent.yaml\n- include: { flow: parts/part.yaml, with: { USR: a } }";
    home.write("a.yaml", format!("vars: {{ RUN_ID: 1, a-b: 2 }}\nafter: [compare]\nsteps:\n{steps}"));
    home.write("a.yaml.snap", "## cart at 1x1\n=======");
    home.write("parts/loop.yaml", "- clik\n- include: ../a.yaml");
    home.write("parts/part.yaml", "- close");
    let said = [
        "a.yaml:1: `a-b` is no name for a variable.",
        "a.yaml:1: Each run sets RUN_ID itself.",
        "a.yaml:2: A comparison can't be among the `after` steps.",
        "a.yaml:5: Cannot include absent.yaml: there is no such file.",
        "a.yaml:6: parts/part.yaml does not use the variable USR.",
        "parts/loop.yaml:1: Unknown step `clik`",
        "parts/loop.yaml:2: Cannot include ../a.yaml: it leads back to this flow.",
        "a.yaml.snap:2: This is the mark of a merge conflict.",
    ];
    assert_has(&check(&home, &["a.yaml"], &[]).await.stderr, &said);
}

#[tokio::test]
async fn wrong_options_and_outputs_that_cannot_be_written_stop_the_check() {
    let (site, home) = (Site::start().await, Home::new());
    home.write("site/index.html", "the user's own");
    for (option, cause) in [
        ("--browser=chromium,opera", "unknown browser \"opera\""),
        ("--jobs=0", "--jobs"),
        ("--shard=3/2", "such as 2/4"),
        ("--viewport=900..400", "from narrow to wide"),
        ("--var=A", "NAME=VALUE"),
        ("--update", "a URL has none"),
        ("--max-pixel-diff=101", "from 0 to 100"),
        ("--base-url=ftp://127.0.0.1", "The base URL is wrong."),
        ("--user-data-dir=profile", "--storage-state"),
        ("--junit=site/index.html/junit.xml", "Cannot write site/index.html/junit.xml"),
        ("--report=site", "an index.html that is not a report"),
    ] {
        let checked = check(&home, &[option, &site.url("/")], &[]).await;
        assert_eq!(checked.code, 2);
        assert_has(&checked.stderr, &[cause]);
    }
    assert!(site.requests().is_empty());
    assert_eq!(home.read("site/index.html"), "the user's own");
}

#[tokio::test]
async fn the_password_in_a_mistyped_url_is_not_shown() {
    let home = Home::new();
    for arguments in [["http://ada:ses#ame@127.0.0.1/", "--jobs=1"], ["/", "--base-url=ada:sesame@127.0.0.1"]] {
        let checked = check(&home, &arguments, &[]).await;
        assert_eq!(checked.code, 2);
        assert_has(&checked.stderr, &["…@127.0.0.1"]);
        assert!(!checked.stderr.contains("ada:ses"), "{}", checked.stderr);
    }
}
