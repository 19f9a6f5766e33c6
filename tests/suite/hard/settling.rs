//! A reply holds what its action caused, and is not held up by anything else.

use engines::EngineKind;
use serde_json::json;

use super::Visit;
use crate::support::{in_one_session, on_every_engine};

on_every_engine!(replies_wait_for_what_was_caused);
in_one_session!(replies_wait_only_for_their_own_action: replies_do_not_wait_for_the_rest, replies_follow_named_targets);

const HELPERS: &str = r#"<script>
    const say = (text) => out.append(text), get = async (text, ms = 120) => (await fetch(`/slow?ms=${ms}&say=${text}`)).text();
    const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
    </script>"#;

fn button(script: &str) -> String {
    format!("{HELPERS}<button id=t>Go</button><script>t.onclick = async () => {{ {script} }}</script>")
}

async fn replies_wait_for_what_was_caused(engine: EngineKind) {
    let visit @ Visit { agent, site, .. } = &Visit::start(engine).await;
    site.page_at("/next", &format!("{HELPERS}<p id=out></p><script>get('Done').then(say)</script>"));
    site.page_at("/refresh", "<meta http-equiv=refresh content='0;url=/next'>");
    site.page_at(
        "/hop",
        "<script>onload = () => setTimeout(() => location.replace('{{OTHER_ORIGIN}}/next'), 100)</script>",
    );
    site.serve("/chunk.js", 200, &[("content-type", "text/javascript")], "export const word = 'Done'");
    let scripts = [
        "say(await get(await get(await get('Do') + 'n') + 'e'))",
        "say(await get('Done', 1500))",
        "await sleep(200); await sleep(300); say(await get('Done'))",
        "const x = new XMLHttpRequest(); x.open('GET', '/slow?ms=300&say=Done'); x.addEventListener('load', () => say(x.response)); x.send()",
        "await sleep(50); const x = new XMLHttpRequest(); x.open('GET', '/slow?ms=300&say=Done', false); x.send(); say(x.response)",
        "const timer = setInterval(() => { clearInterval(timer); say('Done'); }, 300)",
        "requestAnimationFrame(() => requestAnimationFrame(() => say('Done')))",
        "const { port1, port2 } = new MessageChannel(); port1.onmessage = ({ data }) => data ? port2.postMessage(data - 1) : get('Done').then(say); port2.postMessage(5)",
        "history.pushState(0, '', '/route'); const { word } = await import('/redirect?to=/chunk.js'); say(await get(word))",
        "onhashchange = () => get('Done').then(say); location.hash = 'two'",
        "const worker = new Worker(URL.createObjectURL(new Blob(['onmessage = () => postMessage(`Done`)']))); await new Promise((wake) => { worker.onmessage = wake; worker.postMessage(0); }); say('Done')",
        "const socket = new WebSocket(`ws://${location.host}/ws`); await get('x'); socket.onmessage = ({ data }) => say(data); await sleep(200); socket.send('Done')",
        "const socket = new WebSocket(`ws://${location.host}/ws`); socket.onopen = () => socket.send('Done'); socket.onmessage = ({ data }) => say(data)",
        "await (window.scheduler?.postTask(() => {}, { delay: 300 }) ?? sleep(300)); say('Done')",
        "indexedDB.open(String(Math.random())).onsuccess = () => crypto.subtle.digest('SHA-256', new Uint8Array(9)).then(() => say('Done'))",
        "await (await caches.open('a')).put('/a', new Response('b')); await Notification.requestPermission(); say('Done')",
        "document.createElement('canvas').toBlob((blob) => createImageBitmap(blob).then(() => say('Done')))",
        "navigator.geolocation.getCurrentPosition(() => {}, () => say('Done'))",
        "document.startViewTransition(() => say('Done'))",
        "await t.animate({ color: ['red', 'blue'] }, 250).finished; say('Done')",
        "const x = new XMLHttpRequest(); x.open('GET', '/slow?ms=400&say=Done'); x.send(); x.onload = () => say(x.response)",
        "out.style = 'visibility:hidden;transition:.3s .1s'; say('Done'); out.clientHeight; out.style.visibility = 'visible'",
        "out.style = 'max-height:0;overflow:hidden;transition:60s linear'; say('Done'); out.clientHeight; out.style.maxHeight = '9000px'",
        "out.addEventListener('transitionend', () => say('Done')); out.style.transition = '.3s'; out.clientHeight; out.style.opacity = 0",
        "location.href = '/redirect?to=/next'",
        "await get('x'); setTimeout(() => location.href = '/hop', 300)",
        "location.href = '/refresh'",
        "location.href = '/slow?ms=800&say=Done'",
        "document.body.innerHTML = '<form action=/next></form>'; document.forms[0].submit()",
        "document.body.append(Object.assign(document.createElement('iframe'), { src: '{{OTHER_ORIGIN}}/next' }))",
    ];
    for script in scripts {
        visit.show(&button(script)).await;
        agent.click("#t").await.has("Done").lacks("still");
    }

    let child = visit.foreign_page("/child", &button("parent.postMessage(await get('Done'), '*')"));
    visit
        .show(&format!(
            "{HELPERS}<iframe src={child}></iframe><script>onmessage = ({{ data }}) => get(data).then(say)</script>"
        ))
        .await;
    agent.click("#t").await.has("Done");

    visit.show("<a href=/redirect?to=/next target=_blank>Open</a>").await;
    agent.click("text=Open").await.has("New tab opened at index 1");
    agent.call("tabs", json!({ "action": "select", "index": 1 })).await.has("Done");

    visit.show(&button("fetch('/status?code=503').then(() => missing())")).await;
    agent.click("#t").await.has("HTTP 503 for GET").has("Page error: ReferenceError");
    visit.show(&format!("<a href={}>Away</a>", site.refused_url())).await;
    agent.click("text=Away").await.has("the connection was refused");

    visit.show(&button("say(await get('Done', 6500))")).await;
    agent.click("#t").await.has("still loading data from /slow.");
    agent.call("wait_for", json!({ "text": "Done" })).await.has("text: Done").lacks("still");
}

/// Each of these goes on for ever, so a reply that waited for it would hit the cap and say "still".
async fn replies_do_not_wait_for_the_rest(visit: &Visit) {
    let endless = [
        "setInterval(() => get('x', 300), 50)",
        "(async () => { for (;;) { await get(Math.random()); await sleep(100); } })()",
        "(async () => { for (;;) await get('x', 200); })()",
        "(function tick() { requestAnimationFrame(tick); })()",
        "(function tick() { setTimeout(tick, 0); })()",
        "(function tick() { window.scheduler?.postTask(tick, { delay: 100 }); })()",
        "new EventSource('/slow?ms=60004')",
        "t.animate({ opacity: [1, 0.5] }, { duration: 300, iterations: Infinity })",
        "t.style.transition = 'width .4s'; setInterval(() => t.style.width = `${Math.random() * 400}px`, 200)",
        "(function poll() { const x = new XMLHttpRequest(); x.open('GET', '/slow?ms=200'); x.onload = poll; x.send(); })()",
        "setTimeout(() => {}, 60000)",
        "fetch('/slow?ms=60000').catch(() => {}); navigator.sendBeacon('/slow?ms=60001'); new Image().src = '/slow?ms=60002'",
        "const x = new XMLHttpRequest(); x.open('POST', '/slow?ms=60003'); x.send('{}')",
        "const reader = new ReadableStream({ pull: (to) => sleep(50).then(() => to.enqueue(1)) }).getReader(); (async () => { for (;;) await reader.read(); })()",
        "const socket = new WebSocket(`ws://${location.host}/ws`); socket.onopen = socket.onmessage = () => setTimeout(() => socket.send('x'), 200)",
    ];
    for script in endless {
        visit.show(&button(&format!("{script}; say('Started')"))).await;
        visit.agent.click("#t").await.has("Started").lacks("still");
    }
    let running = "<script>get('x', 60000); setInterval(() => sleep(400).then(() => get('x', 300)), 100)</script>";
    visit.show(&format!("{}{running}", button("say(await get('Done'))"))).await;
    visit.agent.click("#t").await.has("Done").lacks("still");
}

async fn replies_follow_named_targets(visit: &Visit) {
    let Visit { agent, site, .. } = visit;
    site.page_at("/target", "<body onload='document.body.append(location.search)'>");
    let page = "<base target=side><a href=/target?link>Link</a><a href=/target?framed target=inner>Frame</a>
        <form action=/target target=_self><button formtarget=side>Send</button></form>
        <button onclick='window.open(`/target?script`, `side`)'>Script</button><iframe name=inner></iframe>";
    visit.show(page).await;
    agent.click("text=Link").await.has("New tab opened at index 1").lacks("sent tab");
    for control in ["text=Send", "text=Script", "text=Link"] {
        agent.click(control).await.has("The page sent tab 1 to another address");
    }
    agent.click("text=Frame").await.has("text: ?framed").lacks("sent tab");

    visit.show("<a href=/slow?ms=1500 target=_blank>Slow</a>").await;
    agent.click("text=Slow").await.has(&format!("New tab opened at index 2: {}", site.url("/slow?ms=1500")));
}
