use proptest::prelude::*;

use super::{file::parse, *};

/// With `|` between its lines.
fn page(text: &str) -> Vec<String> {
    text.split_terminator('|').map(|line| format!("- {line}")).collect()
}

fn learnt(previous: &[Expected], pages: &[&str]) -> Vec<Expected> {
    learn(previous, &pages.iter().map(|text| page(text)).collect::<Vec<_>>(), "2027-01-04T10:53:00Z".parse().unwrap())
}

fn written(lines: &[Expected]) -> String {
    lines.iter().map(|line| line.to_string().replace("- ", "")).collect::<Vec<_>>().join("|")
}

#[test]
fn only_what_changes_between_runs_is_left_open() {
    let cases: [(&[&str], &str); 7] = [
        (&["text: Total $12 in 7ms", "text: Total $12 in 7ms"], "text: Total $12 in {{duration}}"),
        (
            &["link \"Edit\": /pages/9/edit", "link \"Edit\": /pages/1,204/edit"],
            "link \"Edit\": /pages/{{number}}/edit",
        ),
        (&["text: commit 3fa9", "text: commit 12", "text: commit a-b"], "text: commit {{word}}"),
        (&["text: 1 repository", "text: 2 repositories"], "text: {{number}} {{word}}"),
        (&["main|text: Tip: sleep well|link", "main|text: Tip: eat|link"], "main|text: Tip: {{any}}|link"),
        (
            &["button \"Pay\"|button \"Passkey\"|link", "button \"Pay\"|link"],
            "button \"Pay\"|? button \"Passkey\"|link",
        ),
        (
            &["list|end", "list|item: a 1|end", "list|item: a 2|item: a 3|end"],
            "list|? item: a {{number}}|? item: a 3|end",
        ),
    ];
    for (pages, expected) in cases {
        assert_eq!(written(&learnt(&[], pages)), expected);
    }
}

#[test]
fn an_update_keeps_the_edits_that_still_hold() {
    let edited = &parse("## a at 1x1\n- text: Due {{time}}\n? link\n- button \"Pay\"").unwrap()[0].lines;
    assert_eq!(written(&learnt(edited, &["text: Due Mar 5|button \"Pay\""])), written(edited));
    assert_eq!(written(&learnt(edited, &["text: Due Mar 5|button \"Buy\""])), "text: Due {{time}}|button \"Buy\"");
}

#[test]
fn a_mismatch_is_what_no_placeholder_or_optional_line_covers() {
    let text = "## a at 1x1\n- row\n- cell: A\n? row\n? cell: {{number}}\n- row\n- cell: Total ${{number}}\n- button";
    let expected = &parse(text).unwrap()[0].lines;
    assert_eq!(mismatches(expected, &page("row|cell: A|row|cell: 1|row|cell: 2|row|cell: Total $5|button")), []);
    let found = mismatches(expected, &page("row|cell: A|row|cell: 1|row|cell: Total $NaN"));
    assert_eq!(found, [Mismatch { at: 5, missing: vec![5, 6], extra: vec![5] }]);
}

#[test]
fn a_file_is_read_as_people_save_it_and_a_broken_one_is_refused() {
    let sections = parse("# mine\r\n\r\n## cart at noon at 375X667 \r\n- list  \r\n  ? listitem\r\n").unwrap();
    let clean = Baseline { file: String::new(), sections }.to_string();
    assert!(clean.ends_with("\n\n## cart at noon at 375x667\n# mine\n- list\n  ? listitem\n"), "{clean}");
    let broken = [
        ("## a at 1x1\n<<<<<<< HEAD", "merge conflict"),
        ("- list", "no heading"),
        ("## a\n- list", "no heading"),
        ("## a at 1x1\n## a at 1x1", "come before"),
        ("# browser-mcp baseline, version 2", "newer"),
        ("\n", "empty"),
    ];
    for (text, cause) in broken {
        assert!(parse(text).unwrap_err().cause.contains(cause), "{text}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn a_written_baseline_takes_every_page_that_it_was_learnt_from(
        pages in prop::collection::vec(r#"((text: |link "|row)(a|b|7|12|ms|[ ./?한-]|\{\{any\}\}){0,4}x\|){1,5}"#, 2..5),
    ) {
        let lines = learnt(&[], &pages.iter().map(String::as_str).collect::<Vec<_>>());
        let sections = vec![Section { name: "a".into(), viewport: "1x1".into(), lines }];
        let read = parse(&Baseline { file: String::new(), sections }.to_string()).unwrap();
        for text in &pages {
            prop_assert_eq!(mismatches(&read[0].lines, &page(text)), [], "{}", written(&read[0].lines));
        }
    }
}
