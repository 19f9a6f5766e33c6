//! A snapshot leaves out what tells nothing, and nothing else.

use engines::EngineKind;
use serde_json::json;

use crate::support::{Visit, in_one_session, on_engine};

in_one_session!(
    snapshots_are_brief: structure_is_condensed,
    addresses_are_short,
    long_lists_are_capped,
    a_description_is_cut_between_words,
);
on_engine!(chromium: shown_addresses_can_be_opened);

async fn structure_is_condensed(visit: &Visit) {
    let page = r#"<nav><ul><li><a href=/a>Seeds</a><li><a href=/b>Pots</a></ul></nav>
        <ul><li>Basil <button>Drop</button><li><a href=/m>Mint</a> <button>Drop</button></ul>
        <table><tr><th><th aria-sort=descending><button>Name</button><th>Sown<th>Left<th><th>
        <tr><td><input type=checkbox aria-label=Pick><td>Sage<td><td>4
        <td><a href=/e>Edit</a> <a href=/c>Copy</a><td></table>
        <x-button aria-label=Run onclick=""><button aria-label=Run>R</button></x-button>
        <div style="cursor:pointer;height:200px;background:green"><button>Remove</button></div>
        <div style="cursor:pointer;display:inline-flex"><button>Like</button><button>12</button></div>
        <div onclick=""><input type=checkbox aria-label=Slugs> Slugs</div>
        <p><img alt=Ann><a href=/ann>Ann</a> · <a href=/ann>Profile</a> | <a href=/bo>Bo</a> - <a href=/ann>Ann</a>
        <p><a href=/1>Open</a><a href=/2>Open</a><a href=/1>Open</a>
        <pre><a href=/x>x</a> / <a href=/y>y</a></pre>
        <p>Town: <input aria-label=Town placeholder="town…"> / <input aria-label=Street placeholder=Elm>
        <ul role=menu style="list-style:none"><li onclick="" style="height:4px"><li onclick="" style="height:24px"></ul>
        <div style="overflow:auto">Fits</div>
        <div style="overflow:auto;height:20px"><p style="height:90px">Spills</div>"#;
    let expected = [
        "- navigation",
        r#"  - link "Seeds" [ref]: /a"#,
        r#"  - link "Pots" [ref]: /b"#,
        "- list",
        "  - listitem: Basil",
        r#"    - button "Drop" [ref]"#,
        "  - listitem",
        r#"    - link "Mint" [ref]: /m"#,
        r#"    - button "Drop" [ref]"#,
        "- table",
        "  - row",
        "    - columnheader",
        r#"    - button "Name" [sort=descending] [ref]"#,
        "    - text: Sown | Left |  |",
        "  - row",
        r#"    - checkbox "Pick" [ref]"#,
        "    - text: Sage |  | 4",
        "    - cell",
        r#"      - link "Edit" [ref]: /e"#,
        r#"      - link "Copy" [ref]: /c"#,
        r#"- button "Run" [ref]"#,
        "- clickable [ref]",
        r#"  - button "Remove" [ref]"#,
        r#"- button "Like" [ref]"#,
        r#"- button "12" [ref]"#,
        "- clickable [ref]",
        r#"  - checkbox "Slugs" [ref]"#,
        r#"- link "Ann" [ref]: /ann"#,
        r#"- link "Profile" [ref]"#,
        r#"- link "Bo" [ref]: /bo"#,
        "- text: -",
        r#"- link "Ann" [ref]"#,
        r#"- link "Open" [ref]: /1"#,
        r#"- link "Open" [ref]: /2"#,
        r#"- link "Open" [ref]: /1"#,
        r#"- link "x" [ref]: /x"#,
        "- text: /",
        r#"- link "y" [ref]: /y"#,
        r#"- textbox "Town" [ref]"#,
        "- text: /",
        r#"- textbox "Street" [placeholder="Elm"] [ref]"#,
        "- menu",
        "  - listitem [ref]",
        "- text: Fits",
        "- generic [scrollable] [ref]: Spills",
    ];
    visit.assert_snapshot(page, &expected).await;
}

async fn addresses_are_short(visit: &Visit) {
    let Visit { agent, site, .. } = visit;
    let (own, other, long) = (site.url(""), site.other_url(""), "x".repeat(150));
    let framed = site.page_at("/beds/frame", "<a href=next>Framed</a><a href=?page=2>Paged</a>");
    let page = format!(
        "<nav><a href='/beds/list?sort=age'>Menu</a></nav><a href='/beds/list?sort=age'>Sort</a>
        <a href='{own}/tools?kind=hoe#top'>Whole</a><a href='../a b'>Up</a><a href='list?page=1#end'>End</a>
        <a href='{own}//twice'>Slashes</a><a href='/%EC%94%A8%20%E2%80%AE'>Letters</a><a href='{other}/x'>Away</a>
        <a href='#'>Hash</a><a href='javascript:void 0'>Script</a><a href='/find?q={long}'>Long</a>
        <a href='mailto:ann@example.test'>Mail</a><iframe src={framed}></iframe><iframe src={other}/beds/frame></iframe>"
    );
    let reply = agent.open(&format!("{}?page=1", site.page_at("/beds/list", &page))).await;
    let links = reply.section("Snapshot").lines().filter(|line| line.contains("- link"));
    let addresses: Vec<_> = links.map(|line| line.split_once("]: ").unwrap_or_default().1).collect();
    let expected = format!(
        "/beds/list?sort=age ?sort=age /tools?kind=hoe#top /a%20b #end {own}//twice /씨%20%E2%80%AE {other}/x    \
        mailto:ann@example.test /beds/next /beds/frame?page=2 {other}/beds/next {other}/beds/frame?page=2"
    );
    assert_eq!(addresses.join(" "), expected);
}

async fn long_lists_are_capped(visit: &Visit) {
    let Visit { agent, .. } = visit;
    let many = |line: &str| (0..200).map(|n| line.replace('#', &n.to_string())).collect::<String>();
    let options = many("<div role=option id=o# style='height:20px'>Seed #</div>");
    let items = many("<div style='cursor:pointer'>Pot #</div>");
    let marks = many("<rect width=9 height=9 onclick='' />");
    let files = many("<div role=option>File #</div>");
    let page = visit
        .show(&format!(
            "<div id=seeds role=listbox aria-activedescendant=o60 style='height:100px;overflow:auto'>{options}</div>
            <div style='position:absolute;right:0;top:0;height:100px;overflow:auto'>{items}</div>
            <svg>{marks}</svg><div role=listbox>{files}</div>
            <script>o50.ariaSelected = true; seeds.scrollTop = 2000</script>"
        ))
        .await;
    for kept in ["Seed 29", "Seed 50", "Seed 100", "Seed 104", "Pot 29", "File 199"] {
        page.has(&format!(" \"{kept}\""));
    }
    page.has("option \"Seed 60\"").lacks("Seed 30").lacks("Seed 105").lacks("Pot 30");
    page.has("… 163 more options; browser_snapshot").has("… 170 more options").has("… 197 more like these");
    agent.call("snapshot", json!({ "selector": "#seeds" })).await.has("Seed 199").lacks("more options");
    agent.call("snapshot", json!({ "find": "pot 150" })).await.has("clickable \"Pot 150\" [ref=");
}

/// Redaction knows only whole passwords.
async fn a_description_is_cut_between_words(visit: &Visit) {
    let lead = "Copy the password that was made for your account:";
    visit.show(&format!("<button>{lead} hunter2&more/2024</button>")).await;
    visit.agent.click("button").await.has(&format!("Clicked button \"{lead} …\"."));
}

async fn shown_addresses_can_be_opened(engine: EngineKind) {
    let Visit { agent, site, .. } = &Visit::start(engine).await;
    agent.fail("navigate", json!({ "url": "/beds" })).await;
    site.page_at("/beds", "Beds");
    agent.open(&site.page("Start")).await;
    for (shown, reached) in [("/beds?a=씨", "/beds?a=%EC%94%A8"), ("?b=2", "/beds?b=2"), ("#end", "/beds?b=2#end")] {
        agent.open(shown).await.has(&format!("URL: {}\n", site.url(reached)));
    }
}
