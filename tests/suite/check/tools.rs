//! `browser_flow` and `browser_compare`.

use engines::EngineKind;
use serde_json::{Value, json};

use super::{assert_has, check};
use crate::support::{Agent, Home, Site, descendants, eventually, pid_of};

const DONE: &str = "Done: ${who} joined Yearly with 9 characters; removed Tomato; picked Autumn; basket; more; second twin; \
    right; frame;";

/// Works `club.html` by refs alone, as an agent does.
async fn explore(agent: &Agent, site: &Site) {
    let page = agent.open(&site.url("/check/club.html")).await;
    let last_ref = |part: &str| {
        let line = page.text.lines().rfind(|line| line.contains(part)).unwrap();
        line.rsplit_once("[ref=").unwrap().1.split(']').next().unwrap().to_owned()
    };
    agent.call("type", json!({ "ref": page.ref_of("\"Name\""), "text": "${who}" })).await;
    agent.call("type", json!({ "ref": page.ref_of("\"Password\""), "text": "hunter22" })).await;
    agent.call("press_key", json!({ "key": "!" })).await;
    agent.fail("click", json!({ "ref": "e999" })).await;
    agent.snapshot().await;
    let choose =
        json!({ "tool": "select_option", "arguments": { "ref": page.ref_of("\"Plan\""), "values": "Yearly" } });
    let join = json!({ "tool": "click", "arguments": { "selector": format!("@{}", page.ref_of("\"Join\"")) } });
    agent.call("batch", json!({ "steps": [choose, join] })).await;
    for part in ["\"Remove\"", "\"Pick\"", "Basket", "Show more", "Twin", "- button [", "\"Help\""] {
        agent.call("click", json!({ "ref": last_ref(part) })).await;
    }
    agent.call("expect", json!({ "text": DONE })).await;
}

#[tokio::test]
async fn an_exported_session_replays_unchanged_on_every_engine() {
    let (site, home) = (Site::start().await, Home::new());
    let mut command = home.command(EngineKind::Chromium, &[]);
    let agent = Agent::of(command.env("PASSWORD", "from the environment")).await;
    agent.fail("flow", json!({ "action": "export" })).await.has("no steps yet");
    explore(&agent, &site).await;
    let compared = agent.call("compare", json!({ "name": "club", "browsers": ["chromium", "webkit"] })).await;
    compared.has("No difference between chromium and webkit.").has("Pixels that differ: ");
    agent.call("close", json!({})).await;
    let saved = agent.call("flow", json!({ "action": "export", "path": "flows/club.yaml" })).await;
    saved.has("Exported 15 steps.").has("set in the environment: PASSWORD, PASSWORD_2.");
    assert!(!home.read("flows/club.yaml").contains("hunter22"));

    let flow: Value =
        serde_json::from_str(agent.call("flow", json!({ "action": "export" })).await.section("Flow")).unwrap();
    assert_eq!((&flow["version"], &flow["baseUrl"]), (&json!(1), &json!(site.url(""))));
    let expected = json!([
        { "navigate": "/check/club.html" },
        { "type": { "selector": "role=textbox[name=\"Name\"]", "text": "$${who}" } },
        { "type": { "selector": "role=textbox[name=\"Password\"]", "text": "${PASSWORD}" } },
        { "press_key": "${PASSWORD_2}" },
        { "select_option": { "values": ["Yearly"], "selector": "role=combobox[name=\"Plan\"]" } },
        { "click": "role=button[name=\"Join\"]" },
        { "click": "tr:has-text(\"Tomato\") button:has-text(\"Remove\")" },
        { "click": "div:has-text(\"Autumn\") > div > button:has-text(\"Pick\")" },
        { "click": "testid=\"basket\"" },
        { "click": "text=\"Show more\"" },
        { "click": "html > body > p:nth-of-type(1) > button:nth-of-type(2)" },
        { "click": "#host > button:nth-of-type(2)" },
        { "click": "button[name=\"ask\"]" },
        { "expect": { "text": DONE.replace("${", "$${") } },
        { "compare": "club" },
    ]);
    assert_eq!(flow["steps"], expected);

    let refused = agent.fail("flow", json!({ "action": "run", "path": "flows/club.yaml" })).await;
    refused
        .has("no step was run")
        .has("${PASSWORD} is filled only by `browser-mcp check`")
        .lacks("from the environment");
    agent.finish().await;

    let variables = [("PASSWORD", "8 others"), ("PASSWORD_2", "?")];
    let checked = check(&home, &["flows/club.yaml", "--base-url", &site.other_url("")], &variables).await;
    assert_eq!(checked.code, 0);
    let engines = EngineKind::ALL.map(|engine| format!("ok      club: {engine} ("));
    assert_has(&checked.stdout, &engines.each_ref().map(String::as_str));
    assert_has(&checked.stdout, &["ok      club: compare club", "Flows: 1 passed"]);
    assert!(site.other_url("").ends_with(&site.requests().last().unwrap().host));
}

#[tokio::test]
async fn flows_run_in_the_session_and_a_comparison_leaves_it_alone() {
    let (site, home) = (Site::start().await, Home::new());
    let agent = home.agent(EngineKind::Chromium, &["--tools", "standard,agent-browser,dev", "--timeout", "300"]).await;
    let steps = format!("baseUrl: {}\nsteps:\n- navigate: /check/club.html\n- click: text=Show more\n", site.url(""));
    home.write("more.yaml", &steps);
    home.write("absent.yaml", steps + "- click: text=Absent\n- close\n");
    let failed = agent.fail("flow", json!({ "action": "run", "path": "absent.yaml" })).await;
    failed.has("absent.yaml:5: step 3 (click: text=Absent) failed: Cannot click").has("Done: more;");
    agent.call("flow", json!({ "action": "run", "path": "more.yaml" })).await.has("Ran 2 steps.").has("Done: more;");

    agent.call("flow", json!({ "action": "clear" })).await.has("Forgot 4 steps.");
    agent.fail("compare", json!({})).await.has("no steps yet");
    agent.call("fill", json!({ "selector": "#who", "value": "Al" })).await;
    agent.call("storage", json!({ "action": "set", "key": "a", "value": "b" })).await;
    let exported = agent.call("flow", json!({ "action": "export" })).await;
    exported.has(r##"[{"navigate":"/check/club.html"},{"type":{"selector":"#who","text":"Al""##);
    exported.has("Left out, as no step stands for it: browser_storage, after step 2.");
    agent.fail("compare", json!({})).await.has("can't be replayed");
    agent.fail("compare", json!({ "url": site.url("/"), "browsers": "webkit" })).await.has("two or more");

    let browsers = ["chromium", "webkit"];
    let arguments = json!({ "url": site.url("/check/shadow.html"), "selector": "#host", "browsers": browsers });
    let compared = agent.fail("compare", arguments).await;
    compared.has("chromium and webkit differ.").has("  webkit: button \"Apply\" [disabled]").lacks("Settings");
    agent.snapshot().await.has("Done: more;").has("textbox \"Name\"").has(": Al");
    selectors_name_the_element_by_what_stays(&agent, &site).await;
    every_action_is_a_step_or_a_gap(&agent, &site).await;
    agent.call("close", json!({})).await;
    eventually(|| descendants(pid_of(&agent.server)).first().map(|pid| format!("{pid:?} is left"))).await;
}

async fn selectors_name_the_element_by_what_stays(agent: &Agent, site: &Site) {
    let html = "<div onclick='void 0' style='cursor:pointer'><span>Pick labels</span></div>
        <div><label>Owner</label><div><input role=combobox></div></div>
        <button>Inbox <b>3</b></button> <button>12 Open</button> <button>Saved 2 minutes ago</button>
        <button>Page 2</button> <button id=stars>7</button> <button id=mui-4 name=more></button>
        <ul><li><p>10:42</p><p>Basil</p><button>Undo</button><li><p>10:43</p><p>Sage</p><button>Undo</button></ul>";
    let page = agent.open(&site.page(html)).await;
    let cases = [
        ("Pick labels", r#"role=clickable[name="Pick labels"]"#),
        ("combobox", r#"label="Owner""#),
        ("Inbox", r#"role=button[name="Inbox"]"#),
        ("12 Open", r#"role=button[name="Open"]"#),
        ("Saved", r#"role=button[name="Saved"]"#),
        ("Page 2", r#"role=button[name="Page 2"]"#),
        ("\"7\"", "#stars"),
        ("- button [", r#"button[name="more"]"#),
        ("Undo", r#"li:has-text("Basil") button:has-text("Undo")"#),
    ];
    agent.call("flow", json!({ "action": "clear" })).await;
    for (line, _) in cases {
        agent.call("hover", json!({ "ref": page.ref_of(line) })).await;
    }
    assert_eq!(recorded_steps(agent).await, cases.map(|(_, selector)| json!({ "hover": selector })));
}

async fn every_action_is_a_step_or_a_gap(agent: &Agent, site: &Site) {
    let url = site.page("<input type=checkbox aria-label=Gift><a download href='data:,a'>Save</a>");
    agent.call("flow", json!({ "action": "clear" })).await;
    agent.fail("navigate", json!({ "url": site.url("/redirect?to=http://127.0.0.1:1/") })).await;
    let gift = format!("@{}", agent.open(&url).await.ref_of("Gift"));
    let calls = [
        ("wait", json!({ "target": gift }), json!({ "wait_for": "role=checkbox[name=\"Gift\"]" })),
        ("wait", json!({ "target": "20" }), json!({ "wait_for": { "time": 0.02 } })),
        ("check", json!({ "selector": "input" }), json!({ "set_checked": { "selector": "input", "checked": true } })),
        ("focus", json!({ "selector": "a" }), json!({ "focus": "a" })),
        ("download", json!({ "selector": "a", "path": "saved/" }), json!({ "click": "a" })),
        (
            "mouse",
            json!({ "action": "move", "x": 1, "y": 2 }),
            json!({ "mouse": { "action": "move", "x": 1, "y": 2 } }),
        ),
        ("cookies", json!({ "action": "clear" }), json!("clear_cookies")),
        ("evaluate", json!({ "script": "window.seen = 1" }), json!({ "evaluate": "window.seen = 1" })),
        ("reload", json!({}), json!("reload")),
    ];
    for (tool, arguments, _) in &calls {
        agent.call(tool, arguments.clone()).await;
    }
    agent.evaluate("document.querySelector('a').href").await;
    agent.fail("evaluate", json!({ "script": "document.body.remove(" })).await;
    agent.fail("click", json!({ "selector": "text=“Save”" })).await.has("curly quotes");
    assert_eq!(recorded_steps(agent).await, calls.map(|(.., step)| step));
    agent.call("flow", json!({ "action": "export", "path": "all.yaml" })).await.lacks("Left out");
    agent.call("flow", json!({ "action": "run", "path": "all.yaml" })).await.has("Ran 10 steps.");

    agent.fail("evaluate", json!({ "script": "document.title = 'a'; absent()" })).await;
    let exported = agent.call("flow", json!({ "action": "export" })).await;
    exported.has("browser_evaluate, which reached the page and then failed, after step 20.");
}

/// Those after the one that opens the page.
async fn recorded_steps(agent: &Agent) -> Vec<Value> {
    let exported = agent.call("flow", json!({ "action": "export" })).await;
    let flow: Value = serde_json::from_str(exported.section("Flow")).unwrap();
    flow["steps"].as_array().unwrap()[1..].to_vec()
}
