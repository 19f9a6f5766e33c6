//! `Cross-Origin-Opener-Policy`, which Django and many others send by default, moves a page to another process.

use serde_json::json;

use crate::support::{Agent, Site};

const ISOLATED: [(&str, &str); 3] = [
    ("content-type", "text/html"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-embedder-policy", "require-corp"),
];

const ACCOUNT: &str = "<h1><script src=/name.js></script></h1><p id=out></p><script>console.error('first script');
    out.textContent = `Isolated ${crossOriginIsolated}, opener ${!!opener}`</script>";

pub async fn cuts_a_page_off_and_changes_nothing_else(agent: &Agent) {
    let site = Site::start().await;
    site.serve("/account", 200, &ISOLATED, ACCOUNT);
    let attachment = [("content-disposition", "attachment; filename=bill.txt"), ISOLATED[1]];
    site.serve("/bill", 200, &attachment, "Twelve");
    agent
        .open(&site.page(
            "<form method=post action=/account><button name=user value=ada>Log in</button></form>
            <a href=/bill>Bill</a><button onclick='window.open(`/account`)'>Window</button>",
        ))
        .await;
    agent.call("route", json!({ "url": "**/name.js", "body": "document.write('Ada')" })).await;
    agent.click("text=Bill").await.has("bill.txt");
    agent.click("text=Log in").await.has("heading \"Ada\"").has("Isolated true, opener false");
    agent.call("console_messages", json!({})).await.has("first script");
    let requests = agent.call("network_requests", json!({})).await;
    let posts: Vec<_> = requests.text.lines().filter(|line| line.contains("POST")).collect();
    assert!(matches!(posts[..], [post] if post.contains("200")), "{posts:?}");

    agent.call("navigate_back", json!({})).await.has("Log in");
    agent.call("navigate_forward", json!({})).await.has("/account");
    agent.call("navigate_back", json!({})).await.has("Log in");
    assert_eq!(site.requests().iter().filter(|request| request.method == "POST").count(), 1);

    agent.click("text=Window").await.has("New tab");
    agent.call("tabs", json!({ "action": "select", "index": 1 })).await.has("Isolated true, opener false");
    agent.call("tabs", json!({ "action": "close" })).await;
    agent.call("route", json!({ "action": "remove" })).await;
}
