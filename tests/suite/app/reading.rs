//! Text as it is, Markdown, and bodies in legacy charsets.

use engines::EngineKind;
use serde_json::json;

use crate::support::*;

on_every_engine!(text_and_bodies_are_read_as_they_are);

async fn text_and_bodies_are_read_as_they_are(engine: EngineKind) {
    let (agent, site) = (Borrowed::with(engine, &[]).await, Site::start().await);
    agent.open(&site.url("/app/article.html")).await;
    let code = agent.call("get_text", json!({ "selector": "pre" })).await;
    assert!(code.text.ends_with("### Text\n````\n- a: 1\n### b\n```\n````"), "{}", code.text);
    let markdown = agent.call("get_text", json!({ "format": "markdown" })).await;
    assert_eq!(markdown.section("Text"), include_str!("../../../fixtures/app/article.md").trim_end());

    let korean = encoding_rs::EUC_KR.encode("서울 날씨").0;
    let xml = [b"<?xml version='1.0' encoding='euc-kr'?><a>", &*korean, b"</a>"].concat();
    site.serve("/euc-kr", 200, &[("content-type", "text/plain; charset=euc-kr")], &*korean);
    site.serve("/feed", 200, &[("content-type", "application/xml")], xml);
    let page = [b"<!doctype html><meta charset=euc-kr><p>", &*korean].concat();
    agent.open(&site.serve("/legacy", 200, &[("content-type", "text/html")], page)).await;
    exchange(&agent, "/legacy").await.has("<p>서울 날씨");
    agent.open(&site.url("/app/legacy-encoding.html")).await;
    agent.click("text=Load").await.has("Loaded");
    let post = format!(
        "{{ method: 'POST', headers: {{ 'content-type': 'text/plain; charset=euc-kr' }}, body: new Uint8Array({korean:?}) }}"
    );
    agent.evaluate(&format!("fetch('/feed', {post}).then(answer => answer.text())")).await;
    exchange(&agent, "/euc-kr").await.has("Response body:\n서울 날씨");
    exchange(&agent, "/feed").await.has("Request body:\n서울 날씨").has("<a>서울 날씨</a>");
}

async fn exchange(agent: &Agent, path: &str) -> Reply {
    let list = agent.call("network_requests", json!({ "filter": path })).await;
    let id: u32 = list.section("Network").split(|c: char| !c.is_ascii_digit()).find_map(|it| it.parse().ok()).unwrap();
    agent.call("network_requests", json!({ "id": id })).await
}
