use serde_json::Value;

use super::*;
use crate::support::Wire;

const FORM: &str = "<input type=file onchange='this.files[0].text().then((text) => out.textContent = text)'><p id=out>";

fn upload(path: impl AsRef<Path>) -> Value {
    json!({ "selector": "input", "paths": [path.as_ref()] })
}

/// Each way in which a tool takes a path or opens a file.
async fn assert_refused(agent: &Agent, home: &Home, path: &str, cause: &str) {
    let url = file_url(home.join("project").join(path));
    home.write("project/up.json", json!([{ "file_upload": upload(path) }]).to_string());
    home.write("project/open.json", json!([{ "navigate": url }]).to_string());
    home.write("project/shoot.json", json!([{ "screenshot": { "savePath": path } }]).to_string());
    let mut calls = vec![
        ("file_upload", upload(path)),
        ("screenshot", json!({ "savePath": path })),
        ("pdf", json!({ "path": path })),
        ("navigate", json!({ "url": url })),
        ("compare", json!({ "url": url })),
        ("tabs", json!({ "action": "new", "url": url })),
    ];
    for (tool, action) in [("storage", "save"), ("storage", "load"), ("flow", "export"), ("flow", "run")] {
        calls.push((tool, json!({ "action": action, "path": path })));
    }
    calls.extend(["up.json", "open.json", "shoot.json"].map(|flow| ("flow", json!({ "action": "run", "path": flow }))));
    for (tool, arguments) in calls {
        agent.fail(tool, arguments).await.has(cause).lacks(SECRET);
    }
}

#[tokio::test]
async fn paths_stay_within_the_working_folder() {
    let (home, site) = (home_with_project(), Site::start().await);
    let agent = in_project(&home, EngineKind::Chromium, &["--tools=standard,dev"]).await;
    agent.open(&site.page(FORM)).await;
    for path in ["../private/key.txt", "link.txt", "linked/new"] {
        assert_refused(&agent, &home, path, OUTSIDE).await;
    }
    assert_refused(&agent, &home, "alias/vault.key", CLOSED).await;
    agent.fail("file_upload", upload("~/private/key.txt")).await.has(OUTSIDE).has("--allow-file-access");
    agent.call("trace", json!({ "action": "start" })).await;
    agent.fail("trace", json!({ "action": "stop", "path": "linked/trace" })).await.has(OUTSIDE);
    assert_eq!(home.list("private"), ["key.txt"]);
    assert!(!home.join("Downloads").exists());

    agent.call("trace", json!({ "action": "stop" })).await.has("Downloads/browser-mcp/trace-");
    agent.call("file_upload", upload("note.txt")).await;
    agent.call("expect", json!({ "text": "hello" })).await;
    agent.open("data:text/html,Inline").await.has("Inline");
}

#[tokio::test]
async fn the_flag_opens_all_but_the_data_folder() {
    let (home, site) = (home_with_project(), Site::start().await);
    let agent = in_project(&home, EngineKind::Chromium, &["--tools=standard,dev", "--allow-file-access"]).await;
    agent.open(&site.page(FORM)).await;
    for path in ["data/vault.key", "../.browser-mcp/sessions/a.json"] {
        assert_refused(&agent, &home, path, CLOSED).await;
    }
    agent.fail("navigate", json!({ "url": "file:///proc/self/environ" })).await.has(CLOSED);
    agent.call("file_upload", upload("link.txt")).await.has("Gave \"link.txt\"");
    agent.call("expect", json!({ "text": SECRET })).await;
}

#[tokio::test]
async fn the_clients_roots_take_the_place_of_the_working_folder() {
    let (home, site) = (home_with_project(), Site::start().await);
    home.write("other place/a.txt", "Other");
    let mut command = home.command(EngineKind::Chromium, &[]);
    let agent = Agent::with_roots(command.current_dir(home.join("private")), Some(vec![home.join("project")])).await;
    agent.open(&site.page(FORM)).await;
    agent.call("file_upload", upload("note.txt")).await;
    for path in ["private/key.txt", "other place/a.txt"] {
        agent.fail("file_upload", upload(home.join(path))).await.has(OUTSIDE);
    }
    agent.change_roots(vec![home.join("other place")]).await;
    agent.fail("file_upload", upload(home.join("project/note.txt"))).await.has(OUTSIDE);
    agent.open(&file_url(home.join("other place/a.txt"))).await.has("Other");
}

#[tokio::test]
async fn a_server_in_the_home_folder_has_only_its_output_folder() {
    let (home, site) = (home_with_project(), Site::start().await);
    let agent = Agent::with_roots(&mut home.command(EngineKind::Chromium, &[]), None).await;
    agent.open(&site.page(FORM)).await;
    agent.fail("file_upload", upload(home.join("project/note.txt"))).await.has(OUTSIDE);
    agent.call("screenshot", json!({ "savePath": "shot.png" })).await;
    assert_eq!(home.list("Downloads/browser-mcp"), ["shot.png"]);
    agent.call("file_upload", upload("shot.png")).await;
}

#[tokio::test]
async fn a_client_that_takes_no_requests_is_asked_for_its_roots_in_a_result() {
    let home = home_with_project();
    let mut wire = Wire::without_handshake(&mut home.bare_command());
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { "name": "wire", "version": "1" },
        "io.modelcontextprotocol/clientCapabilities": { "roots": {} },
    });
    let mut call = json!({ "name": "browser_file_upload", "arguments": upload("link.txt"), "_meta": meta });
    assert_eq!(wire.ask("tools/call", call.clone()).await["inputRequests"]["roots"]["method"], "roots/list");
    call["inputResponses"] = json!({ "roots": { "roots": [{ "uri": file_url(home.join("project")) }] } });
    let refusal = wire.ask("tools/call", call).await["content"][0]["text"].to_string();
    assert!(refusal.contains(&format!("{OUTSIDE} ({}, ", home.join("project").display())), "{refusal}");
}
