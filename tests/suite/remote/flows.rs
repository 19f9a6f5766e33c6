//! Flows and comparisons for a remote user, within their folder, the network policy and the limits.

use engines::EngineKind;
use serde_json::json;

use super::harness::*;
use crate::support::Site;

#[tokio::test]
async fn flows_and_comparisons_stay_within_what_the_user_may_do() {
    let (site, refused) = (Site::start().await, Site::start().await);
    let limits = ["--max-sessions=2", "--max-sessions-per-user=3"];
    let server = Server::for_site(EngineKind::Chromium, &site, &limits).await;
    let (alice, bob) = (server.bare(ALICE), server.bare(BOB));
    let page = site.page(&format!("<h1>Hello</h1><img src='{}'>", refused.url("/image")));
    alice.open(&page).await;

    let flow = |action: &str, path: &str| json!({ "action": action, "path": path });
    alice.call("flow", flow("export", "hello.yaml")).await.has("Saved files/hello.yaml").has("/files/");
    alice.call("flow", flow("run", "hello.yaml")).await.has("Ran 1 step.");
    let home = server.home().to_str().unwrap();
    bob.fail("flow", flow("run", "hello.yaml")).await.has("No such file").lacks(home);
    bob.fail("flow", flow("run", "../../alice/files/hello.yaml")).await.has("has to stay in your files/");
    alice.fail("flow", flow("export", &format!("{home}/out.yaml"))).await.has("has to stay in your files/");
    let steps = format!(
        "- navigate: {}\n- navigate: file://{home}\n- file_upload: {{ selector: input, paths: {home}/a }}",
        refused.url("/flow")
    );
    std::fs::write(server.data("users/alice/files/outside.yaml"), steps).unwrap();
    let outside = alice.fail("flow", flow("run", "outside.yaml")).await;
    outside.has("outside.yaml:1: Cannot open").has("outside.yaml:2: Cannot open").has("outside.yaml:3: Cannot upload");

    let two = ["chromium", "webkit"];
    alice.fail("compare", json!({ "url": refused.url("/"), "browsers": two })).await.has("private or reserved");
    alice.fail("compare", json!({})).await.has("--max-sessions-per-user");
    alice.call("compare", json!({ "browsers": two })).await.has("No difference between chromium and webkit.");
    assert_eq!(server.health().await["browsers"], 1);
    bob.open(&page).await;
    alice.fail("compare", json!({ "browsers": two })).await.has("webkit could not run").has("(--max-sessions)");
    assert_eq!(refused.requests().len(), 0);
}
