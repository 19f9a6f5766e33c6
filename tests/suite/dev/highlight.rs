use serde_json::json;

use crate::support::{Agent, Site};

const PAGE: &str = "<style>::backdrop { background: #0008 } body { margin: 0 } button { width: 80px; height: 30px }</style>
    <div id=list style='position:absolute;top:100px;height:100px;width:200px;overflow:auto'>
      <div style='height:400px;padding:50px 20px'><button id=go onclick='this.textContent=`Done`'>Go</button></div></div>
    <iframe src={{OTHER_ORIGIN}}/marked style='position:absolute;left:400px;top:100px;border:0'></iframe>
    <dialog id=cover style='margin:0;width:300px;height:300px'>Cover</dialog>";

/// The top left corner of what has the highlight's colour, from `left` on.
async fn corner(agent: &Agent, left: u32) -> Option<(u32, u32)> {
    agent.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))").await;
    let image = agent.call("screenshot", json!({})).await.image();
    let mut points = (0..220).flat_map(|y| (left..left + 120).map(move |x| (x, y)));
    points.find(|&(x, y)| image.get_pixel(x, y).0 == [214, 0, 111])
}

pub async fn follows_its_element_and_changes_nothing(agent: &Agent, site: &Site) {
    site.page_at("/marked", "<body style=margin:10px><button id=inner>Inner</button>");
    agent.open(&site.page(PAGE)).await;
    let before = agent.snapshot().await;
    agent.call("highlight", json!({ "selector": "#go" })).await.has("Highlighted button \"Go\".");
    agent.call("highlight", json!({ "ref": before.ref_of("Inner") })).await;
    assert_eq!(agent.snapshot().await.text, before.text);
    agent.call("expect", json!({ "selector": "div", "count": 2 })).await;
    assert_eq!(corner(agent, 400).await, Some((408, 108)));
    assert_eq!(agent.click("#go").await.section("Changes").lines().count(), 2);

    agent.evaluate("list.scrollTop = 30; cover.showModal()").await;
    assert_eq!(corner(agent, 0).await, Some((18, 118)));
    agent.evaluate("cover.close(); list.scrollTop = 120").await;
    assert_eq!(corner(agent, 0).await, None);
    agent.call("highlight", json!({ "clear": true })).await.has("Removed 2 highlights.");
    assert_eq!(agent.evaluate("document.documentElement.children.length").await, 2);
}
