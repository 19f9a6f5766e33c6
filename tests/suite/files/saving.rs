use std::fs;

use super::*;

#[tokio::test]
async fn a_tool_replaces_only_a_file_of_its_own_kind() {
    let (home, site) = (home_with_project(), Site::start().await);
    let agent = in_project(&home, EngineKind::Chromium, &["--tools=standard,dev"]).await;
    agent.open(&site.page("Page")).await;
    let save = async |name: &str| {
        let (tool, arguments) = match name.split_once('.').unwrap().0 {
            "shot" => ("screenshot", json!({ "savePath": name })),
            "page" => ("pdf", json!({ "path": name })),
            "flow" => ("flow", json!({ "action": "export", "path": name })),
            "state" => ("storage", json!({ "action": "save", "path": name })),
            _ => {
                agent.try_call("trace", json!({ "action": "start" })).await;
                ("trace", json!({ "action": "stop", "path": name }))
            }
        };
        agent.try_call(tool, arguments).await
    };
    for (name, lookalike) in [
        ("shot.png", "My thesis"),
        ("shot.jpg", "%PDF-1.4"),
        ("page.pdf", "Notes on %PDF-1.4"),
        ("flow.yaml", "steps:\n  - script: make\n"),
        ("flow.json", r#"{"name": "app", "version": "1.0.0"}"#),
        ("state.json", r#"{"origins": [], "port": 80}"#),
        ("trace.html", "<!doctype html><title>Trace of a fox</title>"),
        ("trace.har", r#"{"log": "on"}"#),
    ] {
        let folder = home.join("project");
        let (path, before) = (home.write(&format!("project/{name}"), lookalike), home.list("project"));
        assert!(save(name).await.has("was left as it is").is_error);
        assert_eq!((fs::read_to_string(&path).unwrap(), home.list("project")), (lookalike.into(), before));

        fs::remove_file(&path).unwrap();
        save(name).await.has("Saved").lacks("replaced");
        // A second link keeps the old file, unless that is written in place.
        fs::hard_link(&path, folder.join("earlier")).unwrap();
        save(name).await.has("Saved").has("It replaced");
        fs::write(folder.join("earlier"), "").unwrap();
        assert!(fs::metadata(&path).unwrap().len() > 0, "{name}");
        for name in ["earlier", "trace.html", "trace.har"] {
            let _ = fs::remove_file(folder.join(name));
        }
    }
}
