use serde_json::json;

use crate::support::{Agent, Site};

const CANVAS: &str = "<body style=margin:0><canvas id=map width=300 height=200></canvas><p id=log></p><script>
    let moves = 0;
    map.onmousemove = (event) => (moves += event.buttons & 1);
    for (const type of ['mousedown', 'mouseup', 'dblclick', 'wheel']) map.addEventListener(type, (event) => {
      event.preventDefault();
      const detail = type == 'wheel' ? event.deltaY : type == 'mouseup' ? moves : event.button;
      if (event.isTrusted) log.textContent = `${type} ${Math.round(event.clientX)},${Math.round(event.clientY)} ${detail}`;
    });</script>";

pub async fn reaches_canvases_and_frames(agent: &Agent, site: &Site) {
    let mouse = async |arguments| agent.call("mouse", arguments).await;
    site.page_at("/canvas", CANVAS);
    let frame = "<iframe src={{OTHER_ORIGIN}}/canvas style='position:fixed;left:400px;top:100px;border:10px solid;height:300px'></iframe>";
    agent.open(&site.page(&format!("{CANVAS}{frame}"))).await;

    agent.fail("mouse", json!({ "action": "down" })).await.has("Give `x` and `y`");
    mouse(json!({ "action": "move", "x": 20, "y": 30 })).await.has("Moved the mouse to (20, 30), over canvas#map.");
    agent.fail("mouse", json!({ "action": "up" })).await.has("No button is down");
    mouse(json!({ "action": "down" })).await.has("mousedown 20,30 0");
    mouse(json!({ "action": "move", "x": 120, "y": 80 })).await;
    mouse(json!({ "action": "up" })).await.has("mouseup 120,80 5");
    mouse(json!({ "action": "down", "button": "middle" })).await.has("mousedown 120,80 1");
    mouse(json!({ "action": "up" })).await;
    mouse(json!({ "action": "click", "x": 50, "y": 60, "doubleClick": true })).await.has("dblclick 50,60");
    mouse(json!({ "action": "wheel", "direction": "up" })).await.has("wheel 50,60 -120");
    mouse(json!({ "action": "click", "x": 450, "y": 150 })).await.has("over canvas#map").has("mouseup 40,40 0");
    agent.fail("mouse", json!({ "action": "click", "x": 800, "y": 0 })).await.has("outside the viewport of 800x600");
}
