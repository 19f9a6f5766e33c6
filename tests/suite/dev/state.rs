use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Agent, Home, Site};

pub async fn cookies_and_storage_change_and_travel(agent: &Agent, site: &Site, home: &Home) {
    let cookies = async |arguments| agent.call("cookies", arguments).await;
    let storage = async |arguments| agent.call("storage", arguments).await;
    let (page, other) = (site.page_at("/state", "State"), site.other_url("/state"));
    agent.open(&other).await;
    cookies(json!({ "action": "clear" })).await;
    storage(json!({ "action": "set", "key": "far", "value": "away" })).await;
    agent.open(&page).await;

    cookies(json!({ "action": "set", "name": "a", "value": "1", "httpOnly": true })).await.has("for 127.0.0.1.");
    cookies(json!({ "action": "set", "name": "b", "value": "2", "domain": site.other_url("") })).await;
    agent.fail("cookies", json!({ "action": "set", "name": "c", "value": "3;" })).await.has("no semicolon");
    agent.fail("cookies", json!({ "action": "set", "name": "__Host-c", "value": "3" })).await.has("has to be `secure`");
    agent.open(&site.url("/echo")).await.has("cookie: a=1");
    cookies(json!({ "domain": "127.0.0.2" })).await.has(r#""name":"b""#).lacks(r#""name":"a""#);

    storage(json!({ "action": "set", "key": "clear", "value": "한\n\"" })).await;
    storage(json!({ "action": "set", "type": "session", "key": "s", "value": "" })).await;
    assert_eq!(agent.evaluate("[localStorage.getItem('clear'), sessionStorage.s]").await, json!(["한\n\"", ""]));
    assert_eq!(storage(json!({ "type": "session" })).await.section("Storage"), r#"{"s":""}"#);

    storage(json!({ "action": "save", "path": "state.json" })).await.has("cookies: 2, origins with local storage: 2");
    let saved: Value = serde_json::from_str(&home.read("state.json")).unwrap();
    assert_eq!(
        saved["origins"][1],
        json!({ "origin": site.other_url(""), "localStorage": [{ "name": "far", "value": "away" }] })
    );
    assert_eq!(home.join("state.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    cookies(json!({ "action": "clear", "name": "a" })).await.has("Cookies cleared: 1.");
    storage(json!({ "action": "clear" })).await.has("Items now: 0.");
    agent.open(&site.url("/echo")).await.lacks("cookie:");

    home.write("broken.json", "{\"cookies\": [1]}");
    agent.fail("storage", json!({ "action": "load", "path": "broken.json" })).await.has("broken.json, line 1");
    storage(json!({ "action": "load", "path": "state.json" })).await.lacks("refused").lacks(" tab");
    agent.open(&site.url("/echo")).await.has("cookie: a=1");
    assert_eq!(storage(json!({ "key": "clear" })).await.section("Storage"), r#"{"clear":"한\n\""}"#);
}
