//! A reply says what was observed, and where it can't see, it says that.

use serde_json::json;

use crate::support::{Visit, in_one_session};

in_one_session!(replies_claim_only_what_was_seen: what_only_the_page_draws_or_scrolls, a_ref_that_works_is_not_gone);

async fn what_only_the_page_draws_or_scrolls(visit: &Visit) {
    let Visit { agent, .. } = visit;
    let down = json!({ "direction": "down", "amount": 120 });
    visit.show("<button>Run</button>").await;
    agent.click("text=Run").await.has("Nothing changed in the page's text or controls");
    agent.call("scroll", down.clone()).await.has("Nothing moved").has("to no effect");

    let sidebar = "<div style='float:left;width:90px;height:90px;overflow:auto'><p style='height:900px'>Files</div>";
    for role in ["", "role=img aria-label=Grid"] {
        let canvas = format!("<canvas id=grid {role} width=600 height=400 onwheel='turned += event.deltaY'></canvas>");
        visit.show(&format!("<button>Run</button>{sidebar}{canvas}<script>var turned = 0</script>")).await;
        agent.click("text=Run").await.has("a canvas, which only browser_screenshot shows").lacks("Nothing changed");
        agent.call("scroll", down.clone()).await.has("Turned the wheel down").lacks("Nothing");
        let first = agent.evaluate("turned").await.as_f64().unwrap();
        agent.call("scroll", json!({ "selector": "#grid", "direction": "up", "amount": 120 })).await.lacks("Nothing");
        assert!(first > 0.0 && agent.evaluate("turned").await == 0);
    }

    visit.show("<div style='height:95vh' onwheel=\"this.textContent = 'Row 24'\">Row 1</div>").await;
    agent.call("scroll", down).await.has("Row 24").lacks("Nothing");
    visit.show(&format!("<section id=panel style='display:flow-root;width:99px'>{sidebar}</section>")).await;
    agent.call("scroll", json!({ "selector": "#panel", "direction": "down", "amount": 50 })).await.has("by 50 px");
}

async fn a_ref_that_works_is_not_gone(visit: &Visit) {
    let Visit { agent, .. } = visit;
    let filler = (1..10).map(|n| format!("<p>Line {n} makes the page longer than its changes.")).collect::<String>();
    let page = format!(
        "<div id=file draggable=true>notes.txt</div><a id=link href=#>Help</a>{filler}
        <button onclick='file.draggable = false; out.before(link)'>Change</button>"
    );
    let file = visit.show(&page).await.ref_of("notes.txt");
    agent.click("text=Change").await.has("1 moved").has(&format!("\"notes.txt\" [ref={file}]")).lacks("gone");
}
