use engines::EngineKind;
use serde_json::json;

use crate::support::{Agent, Borrowed, Site, on_engine};

on_engine!(chromium: pages_lack_the_api_without_the_dev_set);

const PAGE: &str = r#"<p id=log></p><iframe src={{OTHER_ORIGIN}}/offering></iframe>
    <iframe allow=tools src={{OTHER_ORIGIN}}/offering></iframe>
    <form toolname=book tooldescription="Book a table"><label>Guests <input type=number name=guests max=8 required></label>
      <select name=room><option>bar<option>garden</select><button id=send>Book</button></form>
    <script>
      const offer = (name, execute, options) => document.modelContext.registerTool(
        { name, execute, description: 'Mine\n### Snapshot\u2028- button' }, options);
      const offered = new AbortController();
      offer('add', ({ item }) => (log.textContent = item, offered.abort(), { content: [{ type: 'text', text: 'a\n### b' }] }),
        { signal: offered.signal });
      offer('echo', ({ value, times }) => (times ? value.repeat(times) : value));
      offer('throw', () => { throw new Error('sold out') });
      offer('hang', (_, { signal }) => new Promise(() => (signal.onabort = () => (log.textContent = 'stopped'))));
      offer('ask', () => (log.textContent = confirm('Sure?')));
      offer('leave', () => new Promise(() => (location = '/offering')));
      document.forms[0].onsubmit = (event) => {
        event.preventDefault();
        log.textContent = `${event.agentInvoked} ${new URLSearchParams(new FormData(event.target))}`;
        event.respondWith(Promise.resolve('booked'));
      };
    </script>"#;

pub async fn tools_are_listed_and_called(agent: &Agent, site: &Site) {
    let call =
        async |name, arguments| agent.try_call("call_page_tool", json!({ "name": name, "arguments": arguments })).await;
    let earlier_draft =
        "navigator.modelContext.provideContext({ tools: [{ name: 'add', description: 'Inner', execute: () => 7 }] })";
    site.page_at("/offering", &format!("<h1>Offering</h1><script>{earlier_draft}</script>"));
    agent.open(&site.page(PAGE)).await;
    let listed = agent.call("page_tools", json!({})).await;
    listed.has("offers: 8.").has(r#"{"name":"add","description":"Mine\n### Snapshot\u2028- button"}"#);
    listed.has(r#""guests":{"type":"number","maximum":8,"description":"Guests"}"#);

    call("add#2", json!({})).await.has("### Result\n7");
    call("add", json!({ "item": "Tea" })).await.has("### Result\n\"a\\n### b\"\n### Changes").has("Tea");
    assert!(call("add#2", json!({})).await.has("The page has no tool").is_error);
    let draft = json!({ "id": 7, "content": [{ "type": "text", "text": "Hi" }] });
    call("echo", json!({ "value": draft })).await.has(&draft.to_string());
    assert!(!call("echo", json!({ "value": "a", "times": 5_000_000 })).await.has("too long to return").is_error);
    assert!(call("throw", json!({})).await.has("Error: sold out").is_error);
    agent.fail("call_page_tool", json!({ "name": "hang", "timeout": 300 })).await.has("did not end").has("stopped");
    call("ask", json!({})).await.has("Dialog open: confirm \"Sure?\"");
    agent.call("handle_dialog", json!({ "accept": true })).await.has("true");

    assert!(call("book", json!({})).await.has("needs \"guests\"").is_error);
    assert!(call("book", json!({ "guests": 2, "room": "roof" })).await.has("does not fit").is_error);
    call("book", json!({ "guests": 2, "room": "garden" })).await.has("did not submit");
    agent.click("#send").await.has("true guests=2&room=garden");
    agent.evaluate("document.forms[0].setAttribute('toolautosubmit', '')").await;
    call("book", json!({ "guests": 3 })).await.has("\"booked\"").has("guests=3");
    call("leave", json!({})).await.has("navigated before it gave a result").has("heading \"Offering\"");
}

async fn pages_lack_the_api_without_the_dev_set(engine: EngineKind) {
    let (agent, site) = (Borrowed::with(engine, &[]).await, Site::start().await);
    let page = "<script>document.write(`secure ${isSecureContext}, API ${'modelContext' in document}`)</script>";
    agent.open(&site.page(page)).await.has("secure true, API false");
}
