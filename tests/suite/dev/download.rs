use serde_json::json;

use crate::support::{Agent, Home, Site};

pub async fn goes_to_its_path_and_replaces_nothing(agent: &Agent, site: &Site, home: &Home) {
    let download = async |selector: &str, path: &str| {
        agent.try_call("download", json!({ "selector": selector, "path": path })).await
    };
    site.serve("/export", 200, &[("content-disposition", "attachment; filename=list.csv")], "a,b");
    agent.open(&site.page("<a href=/export>Export</a><button id=idle>Idle</button>")).await;
    download("a", "out/mine.csv").await.has("Clicked link \"Export\".\nDownloaded ").has("out/mine.csv (3 bytes)");
    download("a", "out").await.has("out/list.csv (3 bytes)");
    assert_eq!((home.list("out").len(), home.read("out/mine.csv")), (2, "a,b".into()));

    for (path, cause) in [("out/mine.csv", "a file is there"), ("out/mine.csv/", "needs a folder"), ("/a", "outside")] {
        assert!(download("a", path).await.has(cause).has("Nothing was clicked").is_error);
    }
    let idle = json!({ "selector": "#idle", "path": "none.csv", "timeout": 1 });
    agent.fail("download", idle).await.has("No download began within 1 ms");

    // Nothing can be made under a name this long, which only the attempt shows.
    let unusable = format!("new/{}/a.csv", "a".repeat(300));
    assert!(download("a", &unusable).await.has("It is kept as ").is_error);
    assert_eq!(home.read("Downloads/browser-mcp/list.csv"), "a,b");
}
