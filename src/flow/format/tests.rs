use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

fn parse(text: &str) -> Result<Flow, Vec<Problem>> {
    let mut problems = Vec::new();
    let mut flow = Flow::parse(text, &mut problems);
    flow.steps.iter_mut().for_each(|step| *step = Step::new(&step.tool, step.arguments.clone()));
    if problems.is_empty() { Ok(flow) } else { Err(problems) }
}

fn assert_one_problem(text: &str, line: Option<usize>, cause: &str) {
    let problems = parse(text).expect_err(text);
    assert!(matches!(&*problems, [only] if only.line == line && only.cause.contains(cause)), "{text}: {problems:?}");
}

#[test]
fn yaml_and_json_are_read_as_people_write_them() {
    let yaml = "---\r\n# A comment\r\nName: a\r\nbase_url: http://a.test\r\nignore: .ad\r\n\r\nSTEPS:\r\n\
        - Browser_Navigate: /😀\r\n- type: &code { selector: a, text: 007, slowly: true }\r\n- type: *code\r\n\
        - navigate-back\r\n- close:\r\n";
    let json = "{\n\t\"$schema\": \"x\", \"version\": 1, \"name\": \"a\", \"baseUrl\": \"http:\\/\\/a.test\",\n\t\"ignore\": [\".ad\"],\
        \"steps\":[{\"navigate\":{\"url\":\"/\\ud83d\\ude00\"}},\n\t\t{\"type\":{\"selector\":\"a\",\"text\":\"007\",\"slowly\":true}},\
        {\"type\":{\"selector\":\"a\",\"text\":\"007\",\"slowly\":\"true\"}},{\"navigate_back\":{}},{\"close\":null},]}";
    let typed = json!({ "type": { "selector": "a", "text": "007", "slowly": "true" } });
    let steps = json!([{ "navigate": "/😀" }, typed, typed, "navigate_back", "close"]);
    let expected = json!({ "version": 1, "name": "a", "baseUrl": "http://a.test", "ignore": [".ad"], "steps": steps });
    assert_eq!(parse(yaml).unwrap().to_json(), expected);
    assert_eq!(parse(json).unwrap().to_json(), expected);
}

#[test]
fn a_wrong_shape_is_told_with_its_line() {
    let doubling: String = (1..20).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
    let cases = [
        ("", None, "The file is empty."),
        ("name: a", None, "no `steps`"),
        ("name: a\nstep:\n- close", Some(2), "Unknown key `step`; the nearest is `steps`."),
        ("steps: [close]\nversion: 2\nnew: key", Some(2), "reads flows of `version: 1`"),
        ("steps: [close]\nSteps: [close]", Some(2), "already given on line 1"),
        ("steps:\n  click: a", Some(1), "with `- ` before each step"),
        ("steps:\n- type:\n  selector: a", Some(3), "indent it further"),
        ("steps:\n- close\n- click: \"a\n", Some(3), "not valid YAML or JSON"),
        ("steps: [close]\nignore:\n- #ad", Some(3), "Put quotes"),
        ("- close\n---\n- close", Some(3), "A second document"),
        (&format!("{}{}", "[".repeat(100), "]".repeat(100)), Some(1), "limit of 16 levels"),
        (&format!("a0: &a0 x\n{doubling}"), Some(14), "limit of 50000 values"),
        (&"- close\n".repeat(1001), Some(1), "at most 1000 steps"),
    ];
    for (text, line, cause) in cases {
        assert_one_problem(text, line, cause);
    }
}

#[test]
fn a_value_that_yaml_would_cut_is_refused_with_how_to_write_it() {
    let cases = [
        (
            "- expect:\n    selector: #nope\n    text: a",
            2,
            r##"for a comment, and leaves it out of `selector`. Put quotes around the value: "#nope"."##,
        ),
        ("- type:\r\n    selector: 한글\r\n    text: Fixes issue #12\r\n", 3, r#": "Fixes issue #12"."#),
        ("- type:\n    text: Order # 12", 2, r#": "Order # 12"."#),
        ("- expect: text=Order # 12", 1, r#": "text=Order # 12"."#),
        ("- click: Label = Order # 12", 1, r#": "Label = Order # 12"."#),
        ("- click: text= # 12", 1, r#": "text= # 12"."#),
        ("- type:\n    text: Press #", 2, r#": "Press #"."#),
        ("- type:\n    text: 12 #34", 2, r#": "12 #34"."#),
        ("- click: form #save", 1, r#": "form #save"."#),
        ("- compare: #cart\n- close", 1, r##": "#cart"."##),
        ("- select_option:\n    values:\n      - a\n      - Room #2", 4, r#": "Room #2"."#),
        ("ignore: #ad\nsteps: [close]", 1, r##": "#ad"."##),
        (
            "- type:\n    text: !important\n    selector: a",
            2,
            r#"a tag, and leaves it out of `text`. Put quotes around the value: "!important"."#,
        ),
        ("- type: { text: !not now }", 1, r#": "!not now"."#),
        ("- type:\n    text: ! a", 2, r#": "! a"."#),
        (
            "- type:\n    text: &more to come",
            2,
            r#"an anchor, and leaves it out of `text`. Put quotes around the value: "&more to come"."#,
        ),
        ("- type:\n    text: *bold*", 2, "Put quotes"),
        ("- type:\n    text: >\n    selector: a", 2, "a block of lines"),
        ("- type: { text: issue #12 }", 1, "Put quotes"),
        ("- expect: { text: Saved, title }", 1, "`title` has no value"),
        ("- expect: { selector: a, value: null }", 1, "`value` has no value"),
        ("- expect:\n    selector: a\n    text: # later", 3, "`text` has no value"),
        ("- fill_form: { fields: [{ selector: a, value: ~ }] }", 1, "`value` has no value"),
        ("- expect: { selector: a, text: '' }", 1, "checks nothing"),
        ("- expect: { selector: '', text: a }", 1, "checks nothing"),
        ("- expect: { url: '**' }", 1, "checks nothing"),
    ];
    for (text, line, cause) in cases {
        assert_one_problem(text, Some(line), cause);
    }
}

#[test]
fn real_comments_anchors_and_types_change_nothing() {
    let yaml = "# yaml-language-server: $schema=flow.schema.json\nname: a # the name\nsteps: #all\n#- close\n\
        - navigate: /a#b # 1. open it\n- type: #the code\n    selector: &field '#a' #quoted\n    text: !!str 007  # 3 digits\n\
        - expect:\n    selector: *field\n    text: C# # a language\n    timeout: 50 #ms\n- compare: # all of it\n- close: #bye\n";
    let steps = json!([
        { "navigate": "/a#b" },
        { "type": { "selector": "#a", "text": "007" } },
        { "expect": { "selector": "#a", "text": "C#", "timeout": "50" } },
        "compare",
        "close",
    ]);
    assert_eq!(parse(yaml).unwrap().to_json(), json!({ "version": 1, "name": "a", "steps": steps }));
}

#[test]
fn variables_are_filled_but_a_scripts_own_templates_stay() {
    let filled = |text, is_script| fill(text, is_script, &mut |name| format!("<{name}>"));
    assert_eq!(filled("${A}${b_2} $${A} ${} ${1} ${a b} $A ${A", false), "<A><b_2> ${A} ${} ${1} ${a b} $A ${A");
    assert_eq!(filled("`${total} ${TOKEN}`", true), "`${total} <TOKEN>`");
}

#[test]
fn values_are_masked_however_they_are_spelled_or_cut() {
    let mut masks = Masks::default();
    masks.add("USER", "alice");
    masks.add("PASSWORD", "alice \"1\"&2");
    let text = r#"ALICE alice "1"&2 ?p=alice+%221%22%262 "alice \"1\"&2" holds alic… and al…"#;
    assert_eq!(masks.apply(text), r#"${USER} ${PASSWORD} ?p=${PASSWORD} "${PASSWORD}" holds ${PASSWORD}… and al…"#);
}

const AWKWARD: &str =
    r#"([-:#&*!|>'"%@`,\[\]{}~$\\ \n\t\r\u{85}\u{2028}\u{feff}\u{7f}a0.한😀]|null|true|\$\{A\}){0,8}"#;

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn what_is_written_is_read_back(main in AWKWARD, text in AWKWARD, repeats in 1usize..30) {
        let step = |tool, arguments: Value| Step::new(tool, arguments.as_object().unwrap().clone());
        let steps = vec![
            step("evaluate", json!({ "script": main.repeat(repeats) })),
            step("select_option", json!({ "selector": text, "values": [main, text] })),
            step("close", json!({})),
        ];
        let flow = Flow { name: "a".into(), ignore: vec![text], steps, ..Flow::default() };
        prop_assert_eq!(parse(&flow.to_yaml()), Ok(flow.clone()));
        prop_assert_eq!(parse(&flow.to_json_text(true)), Ok(flow));
    }

    #[test]
    fn unquoted_text_is_read_whole_or_refused(text in "[!&a1한]([ ]?[!&#][a1]|[ ]?[a1]){0,4}") {
        if let Ok(flow) = parse(&format!("- type:\n    text: {text}\n")) {
            prop_assert_eq!(&flow.steps[0].arguments["text"], &json!(text));
        }
    }

    #[test]
    fn escaped_text_is_never_filled(text in AWKWARD) {
        prop_assert_eq!(fill(&escape(&text), false, &mut |_| "filled".into()), text);
    }

    #[test]
    fn any_text_gives_steps_or_problems_within_it(text in r#"(steps:|- |click: |!|\n|  |&a |\*a|\? |---|[\[\]{}:,"'#|>a한]){0,24}"#) {
        match parse(&text) {
            Ok(flow) => prop_assert!(!flow.steps.is_empty()),
            Err(problems) => prop_assert!(problems.iter().all(|problem| problem.line <= Some(text.lines().count() + 1))),
        }
    }
}
