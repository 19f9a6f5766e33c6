//! No form is sent twice, unless the agent asks for just that.

use engines::EngineKind;
use serde_json::json;

use crate::support::{Agent, Site, on_chromium_in_ci};

on_chromium_in_ci!(forms_are_sent_once);

const NOT_SENT: &str = "The form was not sent again.";

async fn forms_are_sent_once(engine: EngineKind) {
    let agent = Agent::with(engine, &["--tools", "standard,agent-browser"]).await;
    history_and_reloads(&agent, &shop().await).await;
    redirects_and_kept_answers(&agent, &shop().await).await;
    frames_and_popups(&agent, &shop().await).await;
    agent.call("tabs", json!({ "action": "close" })).await;
    a_new_submit_is_always_sent(&agent, &shop().await).await;
}

async fn shop() -> Site {
    let site = Site::start().await;
    site.page_at(
        "/prices",
        "<h1>All prices</h1><form onsubmit='return false'><button onmouseup='history.back()'>Return</button></form>",
    );
    site.page_at("/thanks", "Thanks");
    site.page_at("/receipt", "Receipt");
    site
}

fn posts(site: &Site, path: &str) -> usize {
    site.requests().iter().filter(|request| request.method == "POST" && request.path == path).count()
}

fn form(action: &str, attributes: &str) -> String {
    format!(
        "<form method=post action='{action}' {attributes}><input name=item value=basil><button>Place order</button></form>"
    )
}

async fn history_and_reloads(agent: &Agent, site: &Site) {
    let (order, step) = (site.url("/order"), |tool| agent.call(tool, json!({})));
    agent.open(&site.url("/app/repost.html")).await;
    agent.click("text=Place order").await.has("Order 1");
    agent.fail("reload", json!({})).await.has("Not reloaded").has("`resend: true`");
    for key in ["F5", "Control+r", "Alt+ArrowLeft"] {
        agent.call("press_key", json!({ "key": key })).await;
    }
    agent.snapshot().await.has("Order 1");

    agent.click("text=Prices").await;
    step("navigate_back").await.has("Went back.").has(NOT_SENT).has(&format!("URL: {order}"));
    agent.fail("reload", json!({})).await.has("Not reloaded");
    step("navigate_back").await.has("Place order");
    step("navigate_forward").await.has(NOT_SENT);
    step("navigate_forward").await.has("All prices");
    agent.click("text=Return").await.has(NOT_SENT);
    agent.fail("navigate", json!({ "url": site.url("/prices"), "resend": true })).await.has(&order);
    assert_eq!(posts(site, "/order"), 1);

    let resent = agent.call("navigate", json!({ "url": order, "resend": true })).await;
    resent.has("Sent the form again.").has("Order 2: item=basil");
    agent.open(&format!("{order}#total")).await.has("Order 2");
    agent.open(&format!("{order}#total")).await.has("Order 2").has(NOT_SENT);
    agent.call("evaluate", json!({ "script": "location.reload()" })).await.has("No order").has("/order#total");
    step("reload").await.has("No order");
    assert_eq!(posts(site, "/order"), 2);

    // The same form can be submitted afresh, and its answer can take another address.
    agent.open(&site.url("/app/repost.html")).await;
    agent.click("text=Place order").await.has("Order 3");
    agent.open(&order).await.has("No order").has(NOT_SENT);
    agent.open(&site.url("/app/repost.html")).await;
    agent.click("text=Place order").await.has("Order 4");
    agent.evaluate("history.pushState(null, '', '/prices#basil')").await;
    step("reload").await.has("All prices").has("/prices#basil");
    assert_eq!((posts(site, "/order"), posts(site, "/prices")), (4, 0));

    agent.open(&site.url("/app/repost.html")).await;
    agent.click("text=Place order").await.has("Order 5");
    agent.evaluate("history.pushState(null, '', '/thanks'), history.pushState(null, '', '/receipt')").await;
    agent.click("text=Prices").await;
    for _ in 0..3 {
        step("navigate_back").await;
    }
    assert_eq!(["/order", "/thanks", "/receipt"].map(|path| posts(site, path)), [5, 0, 0]);
}

async fn redirects_and_kept_answers(agent: &Agent, site: &Site) {
    site.page_at("/found", "<h1>바질 found</h1><a href=/prices>Prices</a>");
    let there_and_back = async |action: &str| {
        agent.open(&site.page(&form(action, ""))).await;
        agent.click("text=Place order").await;
        let reloaded = agent.try_call("reload", json!({})).await;
        agent.click("text=Prices").await;
        (reloaded, agent.call("navigate_back", json!({})).await)
    };

    let (reloaded, back) = there_and_back("/found").await;
    reloaded.has("Not reloaded");
    back.has("바질 found").lacks(NOT_SENT);
    agent.fail("reload", json!({})).await.has("Not reloaded");
    assert_eq!(posts(site, "/found"), 1);

    site.serve("/303", 303, &[("location", "/found")], "");
    let (reloaded, back) = there_and_back("/303").await;
    reloaded.has("Reloaded.").has("바질 found");
    back.has("바질 found");
    assert_eq!((posts(site, "/303"), posts(site, "/found")), (1, 1));

    for (status, orders) in [(307, 1), (308, 2)] {
        let path = format!("/{status}");
        site.serve(&path, status, &[("location", "/order")], "");
        let (reloaded, back) = there_and_back(&path).await;
        reloaded.has("Not reloaded");
        back.has(NOT_SENT);
        assert_eq!((posts(site, &path), posts(site, "/order")), (1, orders));
    }
}

async fn frames_and_popups(agent: &Agent, site: &Site) {
    let step = |tool| agent.call(tool, json!({}));
    agent.open(&site.url("/app/frame-history.html")).await;
    agent.click("text=Next page").await.has("Page 2");
    step("navigate_back").await.has("Page 1");

    let order_in_frame = async |frame: String| {
        agent.open(&site.page(&format!("<iframe src={frame}></iframe><a href=/prices>Leave</a>"))).await;
        agent.click("text=Place order").await.has("Order");
    };
    order_in_frame(site.url("/app/repost.html")).await;
    agent.click("text=Prices").await;
    step("navigate_back").await.has("A frame's page").has(NOT_SENT);
    order_in_frame(site.other_url("/app/repost.html")).await;
    agent.click("text=Leave").await;
    step("navigate_back").await.has(NOT_SENT);
    order_in_frame(site.url("/app/repost.html")).await;
    step("reload").await.has("Place order");
    order_in_frame(site.url("/app/repost.html")).await;
    agent.call("evaluate", json!({ "script": "location.reload()" })).await.has("Place order");
    assert_eq!(posts(site, "/order"), 4);

    agent.open(&site.page(&form("/order", "target=_blank"))).await;
    agent.click("text=Place order").await.has("New tab");
    agent.call("tabs", json!({ "action": "select", "index": 1 })).await.has("item=basil");
    agent.fail("reload", json!({})).await.has("Not reloaded");
    agent.click("text=Prices").await;
    step("navigate_back").await.has(NOT_SENT);
    assert_eq!(posts(site, "/order"), 5);
}

/// As after a failed login: the same form with the same data, from wherever it may be submitted.
async fn a_new_submit_is_always_sent(agent: &Agent, site: &Site) {
    let page = format!(
        "<form method=post action=/login><input aria-label=Name name=name value=ada><button>Log in</button>
        <button formenctype=multipart/form-data>Attach</button><button formaction=/307>Forward</button>
        <button type=button onclick='setTimeout(() => form.submit())'>Script</button>
        <button formtarget=inner formaction=/order>Frame</button><button formtarget=side formaction=/order>Side</button>
        </form><p id=host></p><script>const root = host.attachShadow({{ mode: 'closed' }});
        root.innerHTML = '<form method=post action=/login><input name=name value=ada></form>'</script><iframe name=inner></iframe><iframe src={}></iframe>",
        site.page("<form method=post action=/login target=_top><button>Top</button></form>")
    );
    site.serve("/307", 307, &[("location", "/login")], "");
    agent.open(&site.page_at("/login", &page)).await;
    let buttons = ["Log in", "Log in", "Attach", "Attach", "Forward", "Forward", "Script", "Top", "Top"];
    for (done, button) in buttons.into_iter().enumerate() {
        agent.click(&format!("text={button}")).await.lacks(NOT_SENT);
        assert_eq!(posts(site, "/login"), done + 1, "{button}");
    }
    agent.call("type", json!({ "selector": "label=Name", "text": "ada", "submit": true })).await;
    assert_eq!(posts(site, "/login"), buttons.len() + 1);
    agent.call("evaluate", json!({ "script": "root.firstChild.requestSubmit()" })).await.lacks(NOT_SENT);
    assert_eq!(posts(site, "/login"), buttons.len() + 2);

    agent.click("text=Frame").await.has("Order 1");
    agent.click("text=Frame").await.has("Order 2");
    agent.click("text=Side").await.has("New tab");
    agent.click("text=Side").await;
    agent.call("tabs", json!({ "action": "select", "index": 1 })).await;
    agent.call("wait_for", json!({ "text": "Order 4" })).await;
}
