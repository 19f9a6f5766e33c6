//! Selectors and choices that match nothing, and Playwright's spellings.

use engines::EngineKind;
use serde_json::json;

use crate::support::*;

on_every_engine!(selectors_and_choices);
on_engine!(chromium: a_miss_ends_with_the_nearest_matches, a_working_page_keeps_the_wait, a_given_timeout_holds);

const AT_REST: &str = "the page is at rest";
const SHORT_REST: &[(&str, u64)] = &[("wait_at_rest", 300), ("rest", 100)];

async fn selectors_and_choices(engine: EngineKind) {
    let (agent, site) = (Borrowed::with(engine, &[]).await, Site::start().await);
    agent.open(&site.url("/app/finding.html")).await;
    for (selector, text) in [
        ("text=/^sa.e$/i", "Save"),
        ("role=button[name=/^sAVE a/i]", "Save as"),
        ("testid=/^row-\\d$/ >> nth=-1 >> span", "Willow"),
        ("li:has(:text-is('Ash')) >> \"Delete\" >> ..", "Ash Delete"),
        ("li:not(:has-text(/ash/i)) > span", "Willow"),
        (":text-matches('^wil+ow$', 'i')", "Willow"),
        ("label=/^ci/i", "Busan"),
        ("label=Street", "Main"),
        ("button >> nth=0", "Save"),
        ("placeholder=/town$/", "Busan"),
    ] {
        assert_eq!(agent.call("get_text", json!({ "selector": selector })).await.section("Text"), text, "{selector}");
    }
    for selector in ["text=/(/", "role=link[name=/a**/]", "p:text-matches('[')"] {
        agent.fail("click", json!({ "selector": selector })).await.has("not a valid regular expression");
    }
    for (list, value, shown) in [
        ("#long", "item 77", "long=Item 77"),
        ("#virtual", "Item 40", "virtual=Item 40"),
        ("#filtered", "Item 99", "filtered=Item 99"),
        ("#several", "Item 1", "already chosen"),
        ("#suggesting", "Seoul", ": ICN"),
    ] {
        agent.call("select_option", json!({ "selector": list, "values": value })).await.has(shown);
    }
    let deaf = "<ul role=listbox id=deaf><li role=option aria-selected=false>Fig</ul>";
    agent.evaluate(&format!("document.body.insertAdjacentHTML('afterbegin', '{deaf}')")).await;
    agent.call("select_option", json!({ "selector": "#deaf", "values": "Fig" })).await.has("marks it as not selected");
    libraries_are_chosen_from(&agent, &site).await;
    agent.open(&site.url("/app/finding.html")).await;
    agent.click("#long").await;
    assert_eq!(agent.call("get_text", json!({ "selector": "#long" })).await.section("Text").lines().count(), 100);
}

async fn libraries_are_chosen_from(agent: &Agent, site: &Site) {
    let page = r#"<ul role=listbox id=toggled onclick="event.target.ariaSelected = event.target.ariaSelected != 'true'">
          <li role=option aria-selected=true>Fig</ul>
        <div><span>Plum<button>×</button></span><input id=chips role=combobox aria-expanded=true aria-controls=toggled></div>
        <div><select id=carrier aria-hidden=true tabindex=-1></select><span role=combobox aria-expanded=false aria-controls=far
          onclick="far.hidden = false, this.ariaExpanded = true">Author</span></div>
        <div><p role=option>Cy</p><p id=host></p></div>
        <ul role=listbox id=far hidden onclick="out.append('Took ', event.target.innerText)"><li role=option>Bo<li role=option>Cy</ul>
        <p id=out></p><script>
        host.attachShadow({ mode: 'open' }).innerHTML = '<p id=inner role=combobox aria-expanded=true aria-controls=far>Inner'
        </script>"#;
    agent.open(&site.page(page)).await;
    let choose = |list: &str, value: &str| agent.call("select_option", json!({ "selector": list, "values": value }));
    choose("#toggled", "Fig").await.lacks("not selected");
    assert_eq!(agent.evaluate("toggled.firstElementChild.ariaSelected").await, "true");
    choose("#chips", "Plum").await.has("already chosen");
    choose("#carrier", "Bo").await.has("Took Bo");
    agent.evaluate("far.hidden = false").await;
    choose("#inner", "Cy").await.has("Took Cy");
}

async fn a_miss_ends_with_the_nearest_matches(engine: EngineKind) {
    let (agent, site) = (Agent::with_timeouts(engine, &[], SHORT_REST).await, Site::start().await);
    let save = agent.open(&site.url("/app/failed-save.html")).await.ref_of("Save");
    let reply = agent.fail("click", json!({ "selector": "role=link[name=\"Save\"]" })).await;
    reply.has(AT_REST).has(&format!("button \"Save\" [ref={save}]"));

    agent.open(&site.url("/app/finding.html")).await;
    for (selector, first) in [
        ("text=Svae", "button \"Save\""),
        ("text=/^SAVE AS/", "button \"Save as\""),
        ("text=Your town", "textbox \"City\""),
        ("label=Cty", "textbox \"City\""),
        ("#saveButton", "button \"Save\""),
        ("form .primary", "button \"Save\""),
        ("text=Archive", "[hidden] behind"),
        ("li:has-text('Willow') >> role=link[name=Delete]", "Willow Delete"),
        ("text=Pay now", "button \"Pay\" [ref=f"),
    ] {
        let reply = agent.fail("click", json!({ "selector": selector })).await;
        assert!(reply.has(AT_REST).text.lines().nth(1).unwrap().contains(first), "{}", reply.text);
    }
    let reply = agent.fail("click", json!({ "selector": "text=Wilow" })).await;
    let offered = reply.text.split_once("[ref=").unwrap().1.split(']').next().unwrap();
    assert_eq!(agent.call("get_text", json!({ "ref": offered })).await.section("Text"), "Willow");

    for list in ["#native", "#long", "#filtered"] {
        let reply = agent.fail("select_option", json!({ "selector": list, "values": "Itme 2" })).await;
        reply.has(AT_REST).has("\"Item 2\"");
    }
    assert_eq!(agent.evaluate("[filtered.value, long.ariaExpanded]").await, json!(["", "false"]));
}

async fn a_working_page_keeps_the_wait(engine: EngineKind) {
    let (agent, site) = (Agent::with_timeouts(engine, &[], SHORT_REST).await, Site::start().await);
    let show = "document.body.innerHTML = '<button>Late</button>'";
    for work in [
        format!("setTimeout(() => {show}, 2000)"),
        format!("setTimeout(() => fetch('/slow?ms=1500').then(() => {show}), 600)"),
        format!(
            "document.write('<progress id=bar max=8 value=0>'); setInterval(() => ++bar.value == 8 && ({show}), 200)"
        ),
        format!("document.write('<meta http-equiv=refresh content=2;url={}>')", site.page("<button>Late</button>")),
    ] {
        agent.open(&site.page(&format!("<body><script>{work}</script>"))).await;
        agent.click("text=Late").await;
    }
    let chat = format!(
        "<button id=ask>Ask</button><script>ask.onclick = async () => {{
            const reader = new ReadableStream({{ start: (it) => setInterval(() => it.enqueue(1), 200) }}).getReader();
            for (let i = 0; i < 10; i++) await reader.read();
            {show} }}</script>"
    );
    agent.open(&site.page(&chat)).await;
    agent.click("#ask").await;
    agent.click("text=Late").await;
}

async fn a_given_timeout_holds(engine: EngineKind) {
    let (agent, site) = (Agent::with_timeouts(engine, &["--timeout", "900"], SHORT_REST).await, Site::start().await);
    agent.open(&site.url("/app/failed-save.html")).await;
    agent.fail("click", json!({ "selector": "text=Svae" })).await.has("waited 900 ms").has("button \"Save\"");
}
