//! Cells stay in their columns, and what is struck out says so.

use serde_json::json;

use crate::support::{Visit, in_one_session};

in_one_session!(cells_and_struck_text: merged_cells_keep_their_columns, struck_text_is_marked);

async fn merged_cells_keep_their_columns(visit: &Visit) {
    let Visit { agent, site, .. } = visit;
    let page = agent.open(&site.url("/app/merged-cells.html")).await;
    page.has("row: Herbs | Basil | 3\n")
        .has("row: Herbs | Mint | 4\n")
        .has("row: Fruit |  | 9\n")
        .has("Trowel: ~~20~~ 12");
    agent.call("get_text", json!({})).await.has("Herbs\tBasil\t3\nHerbs\tMint\t4\nFruit\t\t9\nTrowel: ~~20~~ 12");

    let table = "<table><thead><tr><th rowspan=9>Plant<th colspan=2>Price<tr><th>Seed<th>Pot
        <tbody><tr><td colspan=100>Herbs<tr><td>Basil<td rowspan=2 colspan=2>Free<tr hidden><td>Sage<tr><td>Mint
        <tr><td rowspan=0>Fig<td style='visibility:hidden'>1<td>2<tr><td>3<td>4<tr><td>5<td><a href=#>6</a></table>";
    let expected = [
        "- table",
        "  - row: Plant | Price | ←",
        "  - row: Plant | Seed | Pot",
        "  - row: Herbs | ← | ←",
        "  - row: Basil | Free | ←",
        "  - row: Mint | Free | ←",
        "  - row: Fig |  | 2",
        "  - row: Fig | 3 | 4",
        "  - row: Fig | 5",
        "    - link \"6\" [ref]",
    ];
    visit.assert_snapshot(table, &expected).await;

    let grid = "<div role=table><div role=row><p role=cell aria-rowspan=2>A<p role=cell aria-colspan=2>B</div>
        <div role=row><p role=cell>C<p role=cell>D</div></div>";
    visit.assert_snapshot(grid, &["- table", "  - row: A | B | ←", "  - row: A | C | D"]).await;
}

async fn struck_text_is_marked(visit: &Visit) {
    let Visit { agent, .. } = visit;
    let page = "<style>.old { text-decoration: line-through }</style>
        <p><span class=old><b>$</b>20 <i>each</i></span> $12
        <p class=old>Gone <s style='display:inline-block; text-decoration:none'>New</s>
        <p><a href=#>Hoe <del>9</del> 7</a>
        <p><label class=old><input type=checkbox> Buy milk</label>";
    let expected = [
        "- text: ~~$20 each~~ $12",
        "- text: ~~Gone~~ New",
        "- link \"Hoe ~~9~~ 7\" [ref]",
        "- checkbox \"~~Buy milk~~\" [ref]",
    ];
    visit.assert_snapshot(page, &expected).await;
    for selector in
        ["role=link[name=\"Hoe 9 7\"]", "role=link[name=\"Hoe ~~9~~ 7\"]", "label=\"Buy milk\"", "text=~~Gone~~"]
    {
        agent.call("hover", json!({ "selector": selector })).await;
    }
    for text in ["$20 each $12", "~~$20 each~~ $12"] {
        agent.call("wait_for", json!({ "text": text })).await;
    }
}
