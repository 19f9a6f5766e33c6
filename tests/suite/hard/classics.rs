//! The pages in `fixtures/hard`, each with its right result.

use serde_json::json;

use super::Visit;
use crate::support::{TOTALS_CSV, in_one_session};

in_one_session!(each_page_gives_its_right_result: replies_hold_what_the_action_caused, presses_reach_their_target_or_fail, fields_take_text, content_is_shown_safely, side_effects_are_reported);

async fn replies_hold_what_the_action_caused(visit: &Visit) {
    let Visit { agent, .. } = visit;
    visit.open("shop").await;
    agent.click("text=Check stock").await.has("Stock confirmed").lacks("Product");
    visit.open("debounce").await;
    agent.type_in("label=Destination", "Lis").await.has("Suggesting Lisbon");
    visit.open("never-idle").await.lacks("still");
    agent.click("text=Pause").await.has("Paused").lacks("still");
    visit.open("panel").await;
    agent.call("scroll", json!({ "direction": "down" })).await.has("Panel moved").has("Scrolled main");
}

async fn presses_reach_their_target_or_fail(visit: &Visit) {
    let Visit { agent, .. } = visit;
    let by_ref = [
        ("shadow", "Archive order", "Archived, trusted true"),
        ("sticky", "Far down", "Reached"),
        ("block-link", "Story card", "Opened"),
        ("plain-div", "clickable \"Upgrade plan\"", "Upgraded"),
        ("styled-checkbox", "checkbox \"Accept terms\"", "Accepted true"),
        ("changed-builtins", "Continue", "Continued"),
    ];
    for (page, line, result) in by_ref {
        let reference = visit.open(page).await.ref_of(line);
        agent.call("click", json!({ "ref": reference })).await.has(result);
    }

    let page = visit.open("frame").await;
    agent.call("type", json!({ "ref": page.ref_of("Card holder"), "text": "Kim" })).await;
    agent.call("click", json!({ "ref": page.ref_of("button \"Pay\"") })).await.has("Paid by Kim");

    visit.open("covered").await;
    agent.fail("click", json!({ "selector": "text=Subscribe" })).await.has("consent-wall").has("Cookie consent");
    agent.snapshot().await.lacks("Wall was hit").lacks("Subscribed");

    visit.open("hover-menu").await.lacks("Sign out");
    let sign_out = agent.call("hover", json!({ "selector": "text=Account" })).await.ref_of("Sign out");
    agent.call("click", json!({ "ref": sign_out })).await.has("Signed out");

    let delete_ash = visit.open("stale").await.ref_of("Ash");
    agent.click("text=Drop first").await;
    agent.fail("click", json!({ "ref": delete_ash })).await.has("removed or replaced");
    agent.snapshot().await.lacks("Deleted");

    let page = visit.open("native-drag").await;
    agent
        .call("drag", json!({ "startRef": page.ref_of("Card"), "endRef": page.ref_of("Done") }))
        .await
        .has("Dropped card 7");
}

async fn fields_take_text(visit: &Visit) {
    let Visit { agent, .. } = visit;
    let cases = [
        ("controlled", "Busan", "State is <Busan>"),
        ("editor", "Hello", "Editor holds <Hello>"),
        ("date", "2027-03-04", "Arriving 2027-03-04"),
        ("scripts", "안녕 👋\nÜber", "Got <안녕 👋|Über>"),
    ];
    for (page, text, result) in cases {
        visit.open(page).await;
        agent.type_in("role=textbox", text).await.has(result).lacks("changed the text");
    }
    visit.open("readonly").await;
    agent.fail("type", json!({ "selector": "label=Invoice", "text": "x" })).await.has("read-only");
    assert!(agent.snapshot().await.text.ends_with(": INV-204"));
}

async fn side_effects_are_reported(visit: &Visit) {
    let Visit { agent, .. } = visit;
    visit.open("prompt").await;
    agent.click("text=Rename").await.has("prompt \"New name?\"");
    agent.fail("snapshot", json!({})).await.has("browser_handle_dialog");
    agent.call("handle_dialog", json!({ "accept": true, "promptText": "Q3" })).await.has("Renamed to Q3");

    visit.open("alert-on-load").await.has("alert \"Maintenance tonight\"");
    agent.call("handle_dialog", json!({ "accept": true })).await.has("heading \"Loaded after the alert\"");

    visit.open("download").await;
    for name in ["totals.csv", "totals-1.csv"] {
        let reply = agent.click("text=Export").await;
        let path = reply.has(name).text.split_once("Downloaded ").unwrap().1.split_once(" (").unwrap().0;
        assert_eq!(std::fs::read_to_string(path).unwrap(), TOTALS_CSV);
    }

    visit.open("popup").await;
    agent.click("text=Open shop").await.has("New tab opened at index 1");
}

async fn content_is_shown_safely(visit: &Visit) {
    let Visit { agent, .. } = visit;
    visit.open("password").await.has("textbox \"Password\"").lacks("correct-horse");

    let page = visit.open("forged-line").await;
    let text = agent.call("get_text", json!({})).await;
    page.has("Approve refund").lacks("\n- button \"Approve").lacks("\n### Error");
    assert!(text.has("### Text\n```").section("Text").contains("Approve refund") && text.text.ends_with("\n```"));
    agent.call("click", json!({ "ref": page.ref_of("Say \\\"hi\\\"") })).await.has("Greeted");

    visit.open("lone-surrogate").await.has("Title: Cut emoji \u{fffd} here").has("button \"More \u{fffd}\"");
    agent.call("console_messages", json!({})).await.has("[info] \u{fffd}");

    visit.open("tall").await;
    let shot = agent.call("screenshot", json!({ "fullPage": true })).await;
    let image = shot.has("scaled").image();
    assert!(image.height() == 2000 && shot.images[0].len() < 1_000_000);
    assert!(image.get_pixel(image.width() / 2, 1950).0[0] < 40, "the dark end of the page is missing");
}
