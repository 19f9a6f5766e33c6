//! A big page's blocks are not read again at each step, and yet no change in them is missed.

use serde_json::json;

use crate::support::{Visit, in_one_session};

in_one_session!(big_pages: changes_out_of_view_are_told, refs_in_kept_blocks_stand_for_what_was_seen);

/// `blocks` stand far below the view, among enough others that each is kept by itself.
fn big_page(top: &str, blocks: &str) -> String {
    let (hidden, filler) = ("<i></i>".repeat(5000), "<p>Filler <a>text</a> <span>here</span>".repeat(140));
    format!("{top}<div hidden>{hidden}</div><div style='height: 2000px'></div><main>{blocks}{filler}</main>")
}

async fn changes_out_of_view_are_told(visit: &Visit) {
    let top = "<base href=/><style>.lit:hover { background: gold }
        p { height: 20px } .note, .tool { visibility: hidden } .editing .tool { visibility: visible }
        body:has(#notes:checked) .note { visibility: visible } body:has(#hands:checked) #hand { cursor: pointer }</style>
        <input type=checkbox id=notes><input type=checkbox id=hands><h2 id=caption>Weight</h2>";
    let rows = "<tr><td>Mint<td>3".repeat(30);
    let blocks = format!(
        "<p id=text>Basil<p><a id=link href=/a>Sage</a><p><input id=field><p><input type=checkbox id=box aria-label=Dry>
        <p><input aria-labelledby=caption><p>Dill <span class=note>fresh</span><p><button class=tool aria-label=Cut></button>
        <p><span id=plain>Thyme</span><p><span id=hand>Fennel</span><p id=host>Chives
        <p><span class=lit>Sorrel</span><p><a href=/herbs?page=2>Next</a><table>{rows}<tr><td>Rue<td id=price>4</table>"
    );
    let first = visit.show(&big_page(top, &blocks)).await;
    // The first snapshot is made of kept blocks.
    assert_eq!(visit.agent.snapshot().await.section("Snapshot"), first.section("Snapshot"));
    for (change, told) in [
        ("text.firstChild.data = 'Borage'", "text: Borage"),
        ("link.href = '/b'", ": /b"),
        ("field.value = 'two'", ": two"),
        ("box.checked = true", "\"Dry\" [checked]"),
        ("caption.textContent = 'Height'", "textbox \"Height\""),
        ("notes.checked = true", "Dill fresh"),
        ("document.body.className = 'editing'", "button \"Cut\""),
        ("plain.addEventListener('click', () => {})", "clickable \"Thyme\""),
        ("host.attachShadow({ mode: 'open' }).innerHTML = '<button>Snip</button><slot></slot>'", "button \"Snip\""),
        ("host.shadowRoot.firstChild.textContent = 'Trim'", "button \"Trim\""),
        ("price.textContent = 5", "row: Rue | 5"),
        ("text.before(link.parentNode)", "moved"),
        ("history.pushState(null, '', '/herbs')", ": ?page=2"),
        ("document.addEventListener('click', () => {})", "clickable \"Sorrel\""),
    ] {
        visit
            .agent
            .call("evaluate", json!({ "function": format!("() => {{ {change} }}") }))
            .await
            .has(told)
            .lacks("Filler");
    }

    // Past the first few elements, their texts come from one walk of the page.
    for (selector, count) in
        [("p > span:has-text('here')", 140), ("td:text-is('Rue')", 1), ("main > :has-text('Rue 5')", 1)]
    {
        visit.agent.call("expect", json!({ "selector": selector, "count": count })).await;
    }

    // Only the cursor differs, out of view, and by a style alone. That is for a whole snapshot to find.
    visit.agent.call("evaluate", json!({ "function": "() => { hands.checked = true }" })).await.lacks("Fennel");
    visit.agent.snapshot().await.has("clickable \"Fennel\"");
    visit
        .agent
        .call("evaluate", json!({ "function": "() => { price.textContent = 6 }" }))
        .await
        .has("Rue | 6")
        .lacks("Fennel");
}

async fn refs_in_kept_blocks_stand_for_what_was_seen(visit: &Visit) {
    let Visit { agent, .. } = visit;
    let row = |tree| {
        format!("<p><span id={tree}>{tree}</span> <button onclick='out.append(`Cut {tree}`)'>Fell {tree}</button>")
    };
    let top = "<button onclick='this.append(`!`)'>Top</button>";
    let page = visit.show(&big_page(top, &["Ash", "Birch", "Cedar"].map(row).concat())).await;
    let [ash, birch] = ["Fell Ash", "Fell Birch"].map(|name| page.ref_of(name));
    agent.click("text=Top").await.has("Top!").lacks("Fell");

    let script = "() => { Ash.textContent = 'Willow'; Ash.nextElementSibling.textContent = 'Fell Willow' }";
    assert_ne!(agent.call("evaluate", json!({ "function": script })).await.ref_of("Fell Willow"), ash);
    agent.fail("click", json!({ "ref": ash })).await.has("Willow");
    agent.call("click", json!({ "ref": birch })).await.has("Cut Birch");
}
