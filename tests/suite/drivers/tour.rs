//! The main tools in one session, for any route.

use serde_json::json;

use crate::support::{Agent, Home, Site, TOTALS_CSV};

pub struct Route {
    /// It has console and network events.
    pub sees_all: bool,
    pub gets_downloads: bool,
    pub reaches_other_sites: bool,
}

pub async fn main_tools(agent: &Agent, home: &Home, route: Route) {
    let site = Site::start().await;
    site.page_at("/inner", "<button onclick='this.textContent = `Pressed`'>Inside</button>");
    site.page_at("/next", "<title>Next</title><h1>Arrived</h1>");
    let page = site.page(
        "<title>Order</title><body style='min-height: 1500px'><label>Name <input id=who></label>
         <label>Size <select><option>Small<option>Large</select></label><label><input type=checkbox> Gift</label>
         <label>File <input type=file
           onchange='files[0].arrayBuffer().then(bytes => out.textContent = [files[0].name, files[0].type, bytes.byteLength])'>
         </label>
         <button onclick='fetch(`/slow?ms=200&say=Saved`).then(r => r.text()).then(t => out.textContent = t + ` ` + who.value)'>Save</button>
         <button onclick='out.textContent = prompt(`Coupon?`, `none`)'>Coupon</button>
         <button onclick='console.log(`noted`); missing()'>Break</button>
         <a href=/attachment download=totals.csv>Totals</a> <a href=/next>Onward</a> <a href=/next target=_blank>Aside</a>
         <p id=out></p><iframe src='{{OTHER_ORIGIN}}/inner'></iframe>",
    );
    let button = |name: &str| format!("role=button[name=\"{name}\"]");
    agent.open(&site.url("/next")).await;
    assert_eq!(agent.call("screenshot", json!({})).await.image().dimensions(), (1280, 720), "of a still page");
    let first = agent.open(&page).await;
    let inside = agent.try_call("click", json!({ "ref": first.ref_of("button \"Inside\"") })).await;
    inside.has(if route.reaches_other_sites { "Pressed" } else { "the pointer does not reach it" });
    agent.type_in("label=Name", "Zoë 한").await;
    agent.call("type", json!({ "selector": "label=Name", "text": "Kim, é!", "slowly": true })).await;
    agent.call("select_option", json!({ "selector": "select", "values": ["Large"] })).await;
    agent.click("label=Gift").await.has("[checked]");
    agent.click(&button("Save")).await.has("Saved Kim, é!");
    agent.click(&button("Coupon")).await.has("Coupon?");
    agent.call("handle_dialog", json!({ "accept": true, "promptText": "HALF" })).await.has("HALF");

    // Larger than one message, and gone before the page reads it again.
    let file = home.write("메모.txt", "x".repeat(300_000));
    agent.call("file_upload", json!({ "selector": "label=File", "paths": [file] })).await;
    agent.call("expect", json!({ "text": "메모.txt,text/plain,300000" })).await;
    std::fs::remove_file(file).unwrap();
    assert_eq!(agent.evaluate("(await document.querySelector('[type=file]').files[0].text()).length").await, 300_000);

    let mut told = agent.click("text=Totals").await.text;
    while !told.contains("Downloaded") && !told.contains("failed") {
        told = agent.call("wait_for", json!({ "time": 0.2 })).await.text;
    }
    if route.gets_downloads {
        assert_eq!(home.read("saved/totals.csv"), TOTALS_CSV, "{told}");
    } else {
        assert!(told.contains("The download of totals.csv failed") && told.contains("browser's machine"), "{told}");
    }

    agent.click(&button("Break")).await;
    let errors = agent.fail("expect", json!({ "noErrors": true })).await;
    if route.sees_all {
        errors.has("missing is not defined");
        agent.call("console_messages", json!({})).await.has("[info] noted");
        agent.call("network_requests", json!({})).await.has("say=Saved => 200");
    } else {
        errors.has("Not checked");
        agent.fail("console_messages", json!({})).await.has("Not checked");
        agent.fail("network_requests", json!({})).await.has("Not checked");
        agent.fail("wait_for", json!({ "loadState": "networkidle" })).await.has("Not checked");
    }

    assert_eq!(agent.call("screenshot", json!({})).await.image().dimensions(), (1280, 720));
    agent.click("text=Onward").await.has("heading \"Arrived\"");
    agent.call("navigate_back", json!({})).await.has("Order");
    agent.open(&site.url("/app/frame-history.html")).await;
    agent.click("text=Next page").await.has("Page 2");
    agent.call("navigate_back", json!({})).await.has("Page 1");
    agent.call("navigate_back", json!({})).await.has("Order");
    agent.click("text=Aside").await.has("tab");
    agent.call("tabs", json!({ "action": "select", "index": 1 })).await.has("heading \"Arrived\"");
    agent.fail("navigate", json!({ "url": site.refused_url() })).await.has("the connection was refused");
}
