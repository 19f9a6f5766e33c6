//! A ref stands for what the agent saw.

use engines::EngineKind;
use serde_json::json;

use crate::support::{Reply, Visit, in_one_session, on_engine};

in_one_session!(refs_follow_their_elements: own_changes_keep_refs, rows_that_move_as_the_pointer_arrives_are_not_hit);
// Whether a row is still the same is judged from its text, by one script for all engines.
on_engine!(chromium: a_ref_to_a_reused_row_is_an_error, a_row_that_only_ticks_keeps_its_refs);

/// Draws `rows` into `#list` by position, as React does with index keys. `$0`, `$1`… in `row` are a row's values.
fn list(tag: &str, row: &str, rows: &str) -> String {
    format!(
        r#"<{tag} id=list></{tag}><script>
        function patch(old, fresh) {{
          [...fresh.childNodes].forEach((node, i) => {{
            const there = old.childNodes[i];
            if (!there) return old.append(node);
            if (node.nodeType === 3) return (there.data = node.data);
            for (const {{ name, value }} of node.attributes) there.setAttribute(name, value);
            if ("value" in node && node.localName === "input") there.value = node.value;
            patch(there, node);
          }});
        }}
        function draw(rows) {{
          const fresh = document.createElement("template");
          fresh.innerHTML = rows.map((values) => `{row}`.replace(/\$(\d)/g, (_, i) => [values].flat()[i])).join("");
          const count = fresh.content.childNodes.length;
          patch(list, fresh.content);
          while (list.childNodes.length > count) list.lastChild.remove();
        }}
        draw({rows});
        list.addEventListener("click", (event) => event.target.closest("button") && out.append("Hit"));
        </script>"#
    )
}

const TREES: &str = "['Ash', 'Birch', 'Cedar']";
const ITEM: &str = "<li><span>$0</span> <button>Delete</button></li>";
const TWO_CELLS: &str = "<div><span>$0</span> <span>$1</span> <button>Delete</button></div>";

/// Replies bring no snapshot, so the page can change unseen.
async fn unwatched(engine: EngineKind) -> Visit {
    Visit::with(engine, &["--snapshot-mode", "none"]).await
}

async fn look_at(visit: &Visit, html: &str) -> Reply {
    visit.show(html).await;
    visit.agent.snapshot().await
}

fn first_button(text: &str) -> String {
    let line = text.lines().find(|line| line.trim_start().starts_with("- button")).unwrap();
    line.split_once("[ref=").unwrap().1.split_once(']').unwrap().0.into()
}

async fn a_ref_to_a_reused_row_is_an_error(engine: EngineKind) {
    let visit @ Visit { agent, .. } = &unwatched(engine).await;

    let tasks = "[['Bug', 'Crash'], ['Wish', 'Dark mode'], ['Chore', 'Docs']]";
    let cases = [
        ("ul", ITEM, TREES, "['Willow', 'Ash', 'Birch', 'Cedar']", "Willow"),
        ("ul", ITEM, TREES, "['Birch', 'Cedar']", "Birch"),
        ("ul", ITEM, TREES, "['Willow', 'Birch', 'Cedar']", "Willow"),
        ("ul", ITEM, "['Ash']", "['Willow']", "Willow"),
        ("ul", ITEM, "['Row 1', 'Row 2', 'Row 3']", "['Row 41', 'Row 2', 'Row 3']", "Row 41"),
        ("ul", ITEM, "['1001', '1002']", "['1002', '1001']", "1002"),
        ("ul", ITEM, "['10:30', '11:00']", "['14:30', '15:00']", "14:30"),
        ("ul", ITEM, "['Ash €3', 'Ash €4']", "['Ash €4']", "€4"),
        ("ul", ITEM, "['김민준', '이서연']", "['박지호', '김민준']", "박지호"),
        ("ul", "<li><button>$0</button></li>", TREES, "['Birch', 'Cedar']", "Birch"),
        ("div", "<div><p>$0</p><div><button>Delete</button></div></div>", "['Ash']", "['Willow', 'Ash']", "Willow"),
        ("div", "<span>$0</span><button>Delete</button>", TREES, "['Willow', 'Ash', 'Birch']", "Willow"),
        ("div", "<div><input value='$0'><button>Delete</button></div>", TREES, "['Birch', 'Cedar']", "Birch"),
        ("div", "<div><button aria-label='Delete $0'></button></div>", TREES, "['Birch', 'Cedar']", "Birch"),
        ("div", TWO_CELLS, "[['Ash', 'Seoul'], ['Birch', 'Ulsan']]", "[['Ash', 'Busan'], ['Ash', 'Seoul']]", "Busan"),
        (
            "div",
            TWO_CELLS,
            "[['Order 11', 'Open'], ['Order 12', 'Paid'], ['Order 13', 'Paid']]",
            "[['Order 21', 'Open'], ['Order 22', 'Paid'], ['Order 23', 'Paid']]",
            "Order 21",
        ),
        ("ul", ITEM, "['a.pdf', 'a (1).pdf', 'a (2).pdf']", "['a (1).pdf', 'a (2).pdf']", "a (1).pdf"),
        ("ul", ITEM, "['C', 'C++', 'C#']", "['C#', 'C++', 'C']", "C#"),
        ("ul", ITEM, "['2026-03-01', '2026-03-02']", "['2026-04-01', '2026-04-02']", "2026-04-01"),
        ("div", TWO_CELLS, tasks, "[['Bug', 'Login']]", "Login"),
        ("div", TWO_CELLS, tasks, "[['Bug', 'Login'], ['Wish', 'Export'], ['Chore', 'Lint']]", "Login"),
        ("ul", ITEM, "['Tea €3', 'Rent €900', 'Pay €2000']", "['Tea €5', 'Books €20', 'Taxi €9']", "€5"),
        ("div", "<button>Delete</button><span>$0</span>", TREES, "['Birch', 'Cedar']", "Birch"),
        ("div", "<span>$0</span><span>Tree</span><button>Delete</button>", TREES, "['Birch', 'Cedar']", "Birch"),
        ("div", "<div><img src=/$0.png width=9 height=9><button>Delete</button></div>", TREES, "['Birch']", "Birch"),
        ("table", "<tr><td>$0<tr><td><button>Delete</button>", TREES, "['Birch', 'Cedar']", "Birch"),
        ("table", "<tr><td>$0<td><ul><li><button>Delete</button><li>Edit</ul>", TREES, "['Elm', 'Fir', 'Oak']", "Elm"),
        ("main", "<h2>$0</h2><p>Details</p><button>Delete</button>", "['Ash']", "['Willow']", "Willow"),
        ("main", "<p>Next step: <button>$0</button>", "['Save']", "['Discard']", "Discard"),
    ];
    for (tag, row, before, after, there_now) in cases {
        let old = first_button(&look_at(visit, &list(tag, row, before)).await.text);
        agent.evaluate(&format!("draw({after})")).await;
        let refusal = agent.fail("click", json!({ "ref": old })).await;
        assert!(refusal.text.lines().next().unwrap().contains(there_now), "{}", refusal.text);
        let new = first_button(&agent.snapshot().await.lacks("Hit").text);
        agent.call("click", json!({ "ref": new })).await;
        assert_eq!(agent.evaluate("out.textContent").await, "Hit");
    }

    // Seeing the change does not bring the old ref back, and it is refused for every use.
    let page = look_at(visit, &list("ul", "<li>$0 <input aria-label=Note></li>", TREES)).await;
    agent.evaluate("draw(['Birch', 'Cedar'])").await;
    agent.snapshot().await;
    let old = page.ref_of("Ash");
    agent.fail("type", json!({ "ref": old, "text": "x" })).await.has("stood for \"Ash Note\"").has("\"Birch Note\"");
    agent.fail("get_text", json!({ "ref": old })).await.has("Birch");

    // A ref that came with a list of matches, and was never in a snapshot.
    visit.show(&list("ul", ITEM, TREES)).await;
    let matches = agent.fail("click", json!({ "selector": "button" })).await.text;
    let old = matches.split_once("[ref=").unwrap().1.split_once(']').unwrap().0;
    agent.evaluate("draw(['Birch', 'Cedar'])").await;
    agent.fail("click", json!({ "ref": old })).await.has("Birch");
}

async fn a_row_that_only_ticks_keeps_its_refs(engine: EngineKind) {
    let visit @ Visit { agent, .. } = &unwatched(engine).await;
    let cases = [
        (TWO_CELLS, "[['Ash', '€3.10'], ['Birch', '€4.20']]", "[['Ash', '€4.20'], ['Birch', '€3.10']]"),
        (TWO_CELLS, "[['12:00:59', 'Ash'], ['12:00:58', 'Birch']]", "[['12:01:00', 'Ash'], ['12:00:59', 'Birch']]"),
        (
            TWO_CELLS,
            "[['just now', 'Ash'], ['an hour ago', 'Birch']]",
            "[['1 minute ago', 'Ash'], ['2 hours ago', 'Birch']]",
        ),
        (TWO_CELLS, "[['Ash', 'In stock'], ['Birch', 'In stock']]", "[['Ash', 'Sold out'], ['Birch', 'Few left']]"),
        (
            TWO_CELLS,
            "[['Running', 'Build 12'], ['Passed', 'Build 11']]",
            "[['Passed', 'Build 12'], ['Passed', 'Build 11']]",
        ),
        (TWO_CELLS, "[['Lot 1', '120'], ['Lot 2', '130']]", "[['Lot 1', '130'], ['Lot 2', '145']]"),
        (ITEM, "['Ash: 1 bid, 59 s left, 1200', 'Birch: 3 bids']", "['Ash: 2 bids, 58 s left, 1300', 'Birch: 4 bids']"),
        (
            TWO_CELLS,
            "[['Ash', 'just now'], ['Ash', '5 minutes ago']]",
            "[['Ash', '1 minute ago'], ['Ash', '6 minutes ago']]",
        ),
        (TWO_CELLS, "[['Ash', 'Running'], ['Birch', 'Queued']]", "[['Ash', 'Done'], ['Birch', 'Running']]"),
        (ITEM, "['Ash €1', 'Oak €2', 'Oak €3']", "['Ash €4', 'Oak €5', 'Oak €6']"),
        (TWO_CELLS, "[['Ash', '3'], ['Birch', '2'], ['Cedar', '1']]", "[['Ash', '1']]"),
        ("<button>Delete</button><span>$0</span>", "['Ash', 'Birch', 'Cedar']", "['Ash', 'Cedar']"),
        ("<span>$0</span><button>Delete</button>", "['Ash', 'Birch', 'Cedar']", "['Ash']"),
        (ITEM, "['Ash €3.10']", "['Ash €3.15']"),
        (ITEM, "['Ash', 'Birch']", "['Ash', 'Birch', 'Cedar']"),
        (ITEM, "['Ash', 'Birch']", "['A<mark>sh</mark>']"),
        (
            "<p>Ash <button>Buy at $0</button><button>Sell at $1</button>",
            "[['€3.10', '€3.00']]",
            "[['€3.20', '€3.10']]",
        ),
        ("<h2>Inbox ($0)</h2><button>Delete</button>", "[3]", "[4]"),
    ];
    for (row, before, after) in cases {
        let old = first_button(&look_at(visit, &list("div", row, before)).await.text);
        agent.evaluate(&format!("draw({after})")).await;
        agent.call("click", json!({ "ref": old })).await;
        assert_eq!(first_button(&agent.snapshot().await.has("Hit").text), old);
    }
}

async fn own_changes_keep_refs(visit: &Visit) {
    let Visit { agent, .. } = visit;
    let toggle = "<button onclick=\"this.textContent = this.textContent == 'Play' ? 'Pause' : 'Play'\">Play</button>";
    let play = visit.show(&format!("{toggle}<button>Next</button><button>Stop</button>")).await.ref_of("Play");
    agent.call("click", json!({ "ref": play })).await.has(&format!("\"Pause\" [ref={play}]"));
    agent.call("click", json!({ "ref": play })).await.has(&format!("\"Play\" [ref={play}]"));

    let page = visit.show(&list("ul", "<li><input value='$0'></li>", "['Ash', 'Birch']")).await;
    let refs = [page.ref_of("Ash"), page.ref_of("Birch")];
    for text in ["Elm", "Fir"] {
        for each in &refs {
            agent.call("type", json!({ "ref": each, "text": format!("{text} {each}") })).await.lacks("gone");
        }
    }

    // A list that scrolls is not itself another thing for showing other rows.
    let pane =
        |id| format!("<div><div id={id} style='height:30px;overflow:auto'><p>Ash {id}<p>Birch<p>Cedar</div></div>");
    let scroller = visit.show(&format!("{}{}", pane("left"), pane("right"))).await.ref_of("scrollable");
    agent.evaluate("left.innerHTML = '<p>Elm<p>Fir<p>Oak'").await;
    agent.call("scroll", json!({ "ref": scroller, "direction": "down" })).await.has("Scrolled");
}

async fn rows_that_move_as_the_pointer_arrives_are_not_hit(visit: &Visit) {
    let Visit { agent, .. } = visit;
    let moving =
        format!("{}<script>list.onpointerover = () => draw(['Willow', 'Ash'])</script>", list("ul", ITEM, TREES));
    let old = visit.show(&moving).await.ref_of("Ash");
    agent.fail("click", json!({ "ref": old })).await.has("Willow");
    agent.snapshot().await.lacks("Hit");
}
