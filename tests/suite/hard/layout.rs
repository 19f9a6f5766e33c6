//! Each planted layout fault is named, and nothing that is meant to be so.

use engines::EngineKind;
use serde_json::json;

use crate::support::{Borrowed, Site, on_every_engine};

on_every_engine!(layout_faults_are_named);

/// One for each section of `planted.html`. Figures that depend on the fonts are left out.
const PLANTED: [&str; 19] = [
    r#"text is cut off in p#narrow "Total due: $1,249.00 including tax" ("#,
    "text is cut off in p#low ",
    "text is cut off in button#pay ",
    "text is cut off in input#send ",
    "text is cut off by the edge of the page in p#off ",
    "text spills out of p#wide ",
    "text spills out of p#tall ",
    r#"p#total "Total: $1,249.00" overlaps p#subtotal "#,
    r#"span#price "$999.00" overlaps p#name "#,
    r#"button#discard "Discard" overlaps button#save "#,
    r#"button#agree "Agree" overlaps p#terms "#,
    "the lines of p#tight ",
    r#"p#column "Order notes" is squeezed to a sliver (15 px wide"#,
    r#"the image img#sofa "Teal sofa" did not load or decode"#,
    "text has the colour of its background in p#white ",
    "text has the colour of its background in p#navy ",
    r#"the page scrolls sideways by 236 px because of div#banner "Summer sale""#,
    "text is cut off in p#shadowed ",
    r#"text has the colour of its background in p#framed "Card number", in a frame"#,
];

async fn layout_faults_are_named(engine: EngineKind) {
    let (agent, site) = (Borrowed::with(engine, &[]).await, Site::start().await);
    agent.open(&site.url("/layout/planted.html")).await;
    let whole = agent.fail("expect", json!({ "layout": true, "timeout": 1 })).await;
    whole.has("Expected: the page has no layout fault.").has(&format!("; and {} more.", PLANTED.len() - 5));
    for (index, fault) in PLANTED.iter().enumerate() {
        let selector = format!("section:nth-of-type({})", index + 1);
        let reply = agent.fail("expect", json!({ "layout": true, "selector": selector, "timeout": 1 })).await;
        reply.has(&format!("Found: {fault}")).lacks("; ");
    }

    agent.open(&site.url("/layout/meant.html")).await;
    agent.call("expect", json!({ "layout": true, "timeout": 1 })).await.has("the page has no layout fault");
}
