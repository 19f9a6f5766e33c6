//! What is on screen is in the snapshot, once, and what is hidden is not.

use engines::EngineKind;
use serde_json::json;

use super::Visit;
use crate::support::in_one_session;

in_one_session!(snapshots_hold_what_is_shown: structure_and_visibility, shadow_roots_and_frames, hostile_and_huge_pages);

async fn structure_and_visibility(visit: &Visit) {
    let hiding = r#"
        <div style="display:contents"><button style="display:contents">Boxless</button></div>
        <div hidden>No 1</div><div style="visibility:hidden">No 2 <b style="visibility:visible">Peeks out</b></div>
        <div inert><button>No 3</button></div><div style="content-visibility:hidden">No 4</div>
        <details><summary>Closed</summary>No 5<button>No 6</button></details>
        <details open><summary>Open</summary>Inside</details>
        <div style="max-height:0;overflow:hidden"><a href=/x>No 7</a><i style="position:fixed;bottom:0">Escapes</i></div>
        <div popover id=tip>No 8</div><dialog>No 9</dialog><template>No 10</template><noscript>No 11</noscript>
        <div hidden=until-found>No 12</div><span aria-hidden=true>Drawn</span>
        <div style="height:3000px"></div><div style="content-visibility:auto">Far below</div>"#;
    let expected = [
        r#"- button "Boxless" [ref]"#,
        "- text: Peeks out",
        r#"- button "Closed" [ref]"#,
        r#"- button "Open" [expanded] [ref]"#,
        "- text: Inside",
        "- text: Escapes",
        "- text: Drawn",
        "- text: Far below",
    ];
    visit.assert_snapshot(hiding, &expected).await;
    visit.agent.call("get_text", json!({})).await.has("Far below").lacks("No 1").lacks("No 5").lacks("No 7");
    visit.agent.click("text=Boxless").await;
    visit.agent.click("text=Closed").await.has("No 6");

    let layers = r#"<button popovertarget=tip>Tip</button><div popover id=tip>Popped</div>
        <button onclick="box.showModal()">Ask</button>
        <dialog id=box aria-label=Sure><form method=dialog><button>Ask</button></form></dialog>"#;
    let tip = visit.show(layers).await.ref_of("Tip");
    visit.agent.click("text=Tip").await.has("Popped");
    visit.agent.click("text=Ask").await.has("dialog \"Sure\"").lacks("button \"Tip\"");
    visit.agent.fail("click", json!({ "ref": tip })).await.has("covered by the modal dialog \"Sure\"");
    visit.agent.click("text=Ask").await.has("button \"Tip\"");

    let structure = r#"<style>.price::before { content: "$" } .icon::after { content: "\e901" }</style>
        <h2>Plans <a href=#more>more</a></h2><div><span>One</span> <b>line</b> <i class=icon></i><u class=price>5</u></div>
        <table><caption>Rates</caption><tr><th>Plan<th>Price<tr><td>A|B<td><tr><td>Team<td><button>Buy</button></table>
        <ol><li>First<ul><li>Inner</ul></ol>
        <fieldset disabled><legend>Ship</legend><label><input type=radio checked> Air</label></fieldset>
        <label for=size>Size</label><select id=size><option>S<option selected>M</select>
        <input type=time aria-label=At value=09:30><input aria-label=Mail placeholder=me@x><textarea aria-label=Note>a
b</textarea><img alt=Logo><img alt="">
        <svg width=90 height=40><text y=15>Up</text><text y=35>Down</text></svg>
        <div style="overflow:auto;height:40px"><p style="height:90px">Scrolls</div><section aria-label=Zone>Here</section>
        <label><input type=checkbox hidden checked>Styled</label>"#;
    let expected = [
        "- heading [level=2]: Plans",
        r#"  - link "more" [ref]: #more"#,
        "- text: One line $5",
        r#"- table "Rates""#,
        "  - row: Plan | Price",
        r"  - row: A\|B |",
        "  - row: Team",
        r#"    - button "Buy" [ref]"#,
        "- listitem: First",
        "  - listitem: Inner",
        r#"- group "Ship""#,
        r#"  - radio "Air" [checked] [disabled] [ref]"#,
        r#"- combobox "Size" [ref]: M"#,
        r#"  - option "S""#,
        r#"  - option "M" [selected]"#,
        r#"- textbox "At" [ref]: 09:30"#,
        r#"- textbox "Mail" [placeholder="me@x"] [ref]"#,
        r#"- textbox "Note" [ref]: a\nb"#,
        r#"- img "Logo""#,
        "- text: Up Down",
        "- generic [scrollable] [ref]: Scrolls",
        r#"- region "Zone" [ref]: Here"#,
        r#"- checkbox "Styled" [checked] [ref]"#,
    ];
    visit.assert_snapshot(structure, &expected).await;

    let meanings = r#"<p><span style="margin-right:20px">Qty 1</span><span>20 USD</span>, un<b>broken</b>, 10<sup>3</sup></p>
        <p><del>$20</del><ins>$10</ins></p><div style="opacity:0;pointer-events:none">No</div>
        <div style="max-height:0;overflow:hidden;border:1px solid">No</div><input type=submit aria-label=Order value="Send now">
        <select aria-label=Pick><optgroup label=One><option>a</optgroup><option>b</select>
        <ul style="cursor:pointer"><li>Apple<li>Pear</ul><label><input type=radio><h3>Plan</h3></label>
        <p><math><mi>x</mi><mo>=</mo><mfrac><mn>1</mn><mn>2</mn></mfrac></math> holds"#;
    let expected = [
        "- text: Qty 1 20 USD, unbroken, 10^3",
        "- text: ~~$20~~$10",
        r#"- button "Order" [ref]: Send now"#,
        r#"- combobox "Pick" [ref]: a"#,
        r#"  - group "One""#,
        r#"    - option "a" [selected]"#,
        r#"  - option "b""#,
        "- list",
        "  - listitem [ref]: Apple",
        "  - listitem [ref]: Pear",
        r#"- radio "Plan" [ref]"#,
        "- text: x=1 2 holds",
    ];
    visit.assert_snapshot(meanings, &expected).await;

    let clickables = r#"<div id=a>Listener</div><span id=b>Property</span><div onclick="">Attribute</div>
        <div style="cursor:pointer"><span>Cursor</span></div><div draggable=true>Dragged</div>
        <ul id=c><li><button>1</button><li><button>2</button><li><button>3</button></ul><div id=host></div><div>Plain</div>
        <script>
        a.addEventListener("click", () => out.textContent = "Heard"); b.onmousedown = () => {}; c.onclick = () => {};
        const made = document.createElement("div");
        made.addEventListener("pointerdown", () => {});
        made.textContent = "Made";
        host.attachShadow({ mode: "closed" }).append(made);
        document.body.addEventListener("click", () => {});
        </script>"#;
    let page = visit.show(clickables).await;
    for name in ["Listener", "Property", "Attribute", "Cursor", "Dragged", "Made"] {
        page.has(&format!("- clickable \"{name}\""));
    }
    page.has("- list\n").has("- text: Plain");
    visit.agent.click("role=clickable[name=Listener]").await.has("Heard");
}

async fn shadow_roots_and_frames(visit: &Visit) {
    let Visit { agent, site, .. } = visit;
    let shadows = r#"<section class=outer><x-box>Slotted<i slot=none>Unslotted</i></x-box></section>
        <div><template shadowrootmode=closed><button onclick="out.textContent = 'Declared hit'">Declared</button><slot></slot></template>Light</div>
        <script>
        customElements.define("x-box", class extends HTMLElement {
          connectedCallback() {
            const root = this.attachShadow({ mode: "closed" });
            root.innerHTML = "<button><slot></slot></button><slot name=empty>Fallback</slot><label>Code <input></label>";
            root.firstChild.onclick = (event) => out.textContent = `Closed ${event.isTrusted}`;
          }
        });
        </script>"#;
    let expected = [
        r#"- button "Slotted" [ref]"#,
        "- text: Fallback",
        r#"- textbox "Code" [ref]"#,
        r#"- button "Declared" [ref]"#,
        "- text: Light",
    ];
    visit.assert_snapshot(shadows, &expected).await;
    agent.click("section.outer x-box > button").await.has("Closed true");
    agent.type_in("label=Code", "7").await.has(": 7");
    agent.click("text=Declared").await.has("Declared hit");
    let value = agent.call("evaluate", json!({ "selector": "label=Code", "script": "field => field.value" })).await;
    assert_eq!(value.section("Result"), "\"7\"");

    let internals = r#"<label for=dark>Dark</label><x-switch id=dark style="padding:9px"></x-switch><x-switch role=checkbox>Own</x-switch>
        <script>
        customElements.define("x-switch", class extends HTMLElement {
          static formAssociated = true;
          #internals = Object.assign(this.attachInternals(), { role: "switch", ariaChecked: "false" });
          connectedCallback() { this.onclick = () => this.#internals.ariaChecked = "true"; }
        });
        </script>"#;
    visit.assert_snapshot(internals, &[r#"- switch "Dark" [ref]"#, r#"- checkbox "Own" [ref]"#]).await;
    agent.click("role=switch").await.has(r#"switch "Dark" [checked]"#);
    let labelled = "<h2 id=head>Size</h2><input id=size><script>size.ariaLabelledByElements = [head]</script>";
    visit.show(labelled).await.has(r#"textbox "Size""#);

    let button = |name: &str| {
        format!("<button style='margin:20px;font-size:8px' onclick=\"out.textContent = '{name} hit'\">{name}</button>")
    };
    let deepest = site.page_at("/deepest", &format!("<div style='height:900px'></div>{}<p id=out>", button("Deepest")));
    let middle =
        visit.foreign_page("/middle", &format!("<div style='height:700px'></div><iframe src={deepest}></iframe>"));
    let turned = visit.foreign_page("/turned", &button("Turned"));
    let boxed = visit.foreign_page("/boxed", &button("Boxed"));
    let in_shadow = visit.foreign_page("/in-shadow", &button("Shadowed"));
    let page = visit
        .show(&format!(
            r#"<div style="width:400px;margin:90px;transform:scale(.7) rotate(25deg)"><iframe src={turned} style="scale:1.3 .8;border:9px solid"></iframe></div>
            <iframe sandbox=allow-scripts src={boxed}></iframe>
            <iframe srcdoc="<button onclick='this.append(1)'>Inline</button>"></iframe>
            <iframe sandbox srcdoc="<label><input type=checkbox>Scriptless</label>"></iframe>
            <iframe hidden srcdoc="Unseen"></iframe><iframe width=1 height=1 srcdoc="Unseen"></iframe><iframe title=Broken src={}></iframe><iframe id=written></iframe><div id=host></div>
            <div style="height:1000px"></div><iframe src={middle} width=400 height=250></iframe>
            <script>
            host.attachShadow({{ mode: "open" }}).innerHTML = "<iframe src={in_shadow}></iframe>";
            written.contentDocument.write("<button onclick='this.append(2)'>Written</button>");
            written.contentDocument.close();
            </script>"#,
            site.refused_url()
        ))
        .await;
    page.lacks("Unseen")
        .has("- iframe \"Broken\"\n  - text: (this frame is not loaded")
        .has("    - button \"Deepest\"");
    for name in ["Deepest", "Turned", "Boxed", "Shadowed"] {
        agent.call("click", json!({ "ref": page.ref_of(name) })).await.has(&format!("{name} hit"));
    }
    agent.click("text=Inline").await.has("Inline1");
    agent.click("text=Written").await.has("Written2");
    agent.click("label=Scriptless").await.has("[checked]");
    agent.call("get_text", json!({})).await.has("Deepest hit");

    let inner = site.page_at("/embedded", &format!("{}<p id=out>", button("Embedded")));
    for tag in ["object data", "embed type=text/html src", "frameset><frame src"] {
        agent.open(&site.page(&format!("<{tag}={inner}>"))).await.lacks("still");
        agent.click("text=Embedded").await.has("Embedded hit");
    }

    for refusal in [("x-frame-options", "DENY"), ("content-security-policy", "frame-ancestors 'none'")] {
        site.serve("/unframed", 200, &[("content-type", "text/html"), refusal], "Unseen");
        let frames =
            format!("<iframe src={}></iframe><iframe src=/unframed#own></iframe>", site.other_url("/unframed"));
        let unread = ["- iframe", "  - text: (this frame is not loaded or does not respond)"];
        visit.assert_snapshot(&frames, &unread.repeat(2)).await;
        agent.evaluate(&format!("document.querySelector('iframe').src = '{inner}'")).await;
        agent.click("text=Embedded").await.has("Embedded hit");
    }

    for (kind, source) in [("json", r#"{"rows":[1,2]}"#), ("xml", "<rows><row>1</row></rows>")] {
        let url = site.serve("/data", 200, &[("content-type", &format!("application/{kind}"))], source);
        let page = agent.open(&url).await;
        // WebKit's viewer leaves nothing of the source.
        let is_in_viewer = kind == "xml" && visit.engine == EngineKind::WebKit;
        page.has(&format!("- text: {}", if is_in_viewer { "<row>1</row>" } else { source }));
    }
}

async fn hostile_and_huge_pages(visit: &Visit) {
    let Visit { agent, site, .. } = visit;
    let form = r#"<label>Name <input oninput="out.textContent = 'Got ' + this.value"></label>
        <button onclick="setTimeout(() => out.textContent = 'Went ' + [].map(), 50)">Go</button>"#;
    let builtins = r#"<script>
        const broken = () => { throw "page builtin"; };
        for (const name of ["push", "filter", "forEach", "join", "includes", "slice", "find", "some"]) Array.prototype[name] = broken;
        Array.prototype.map = () => "its own way";
        Array.prototype[Symbol.iterator] = String.prototype.trim = String.prototype.replace = broken;
        Element.prototype.getAttribute = Element.prototype.getBoundingClientRect = Element.prototype.matches = broken;
        Document.prototype.querySelectorAll = Document.prototype.elementFromPoint = getComputedStyle = broken;
        JSON.stringify = JSON.parse = Object.keys = Object.assign = Date.now = Map.prototype.get = WeakMap.prototype.get = broken;
        Function.prototype.call = Function.prototype.apply = Function.prototype.bind = broken;
        Object.prototype.toJSON = () => "object";
        Object.prototype.extra = 1;
        Promise = Set = Symbol = getSelection = undefined;
        class Event {}; var scrollY = "far", innerHeight = 0;
        </script>"#;
    let shadowing = r#"<img name=documentElement alt=""><img name=body alt=""><img name=title alt=""><img name=createRange alt="">
        <img name=styleSheets alt=""><img name=scrollingElement alt=""><img name=activeElement alt=""><img name=hidden alt="">
        <form><input type=hidden name=children><input type=hidden name=firstChild><input type=hidden name=localName>
        <input type=hidden name=getAttribute><input type=hidden name=parentNode><input type=hidden name=nodeType>
        <input type=hidden name=getAnimations><input type=hidden name=scrollHeight><input type=hidden name=shadowRoot>
        <input type=hidden name=isContentEditable><div style="height:2000px"></div><button type=button onclick="this.append('!')">In form</button></form>"#;
    for (trap, went) in [
        (builtins, "Went its own way"),
        (&format!("{shadowing}<script>Array.prototype.map = () => 1</script>"), "Went 1"),
    ] {
        let page = visit.show(&format!("<title>Trap</title>{form}{trap}")).await;
        page.has("Title: Trap");
        agent.type_in("label=Name", "Kim").await.has("Got Kim");
        agent.call("click", json!({ "ref": page.ref_of("Go") })).await.has(went);
        assert_eq!(agent.evaluate("({ list: [1, 'a'] })").await, json!({ "list": [1, "a"] }));
        agent.call("get_text", json!({})).await.has(went);
    }
    agent.click("text=In form").await.has("In form!");
    agent.call("scroll", json!({ "direction": "up" })).await.has("Scrolled the page up");

    let policy = "default-src 'none'; script-src 'nonce-n'; require-trusted-types-for 'script'; trusted-types 'none'; sandbox allow-scripts";
    let strict = "<!doctype html><button id=go>Go</button><input aria-label=Field><script nonce=n>go.onclick = () => go.append('ne')</script>";
    agent.open(&site.serve("/strict", 200, &[("content-security-policy", policy)], strict)).await;
    agent.click("text=Go").await.has("button \"Gone\"");
    agent.type_in("label=Field", "ok").await.has(": ok");
    assert_eq!(agent.evaluate("const n = await 20; n + 1").await, 21);
    agent.fail("evaluate", json!({ "script": "'x'.repeat(6e6)" })).await.has("over 5000000 characters");
    agent.call("screenshot", json!({ "annotate": true })).await.lacks("Page error");

    let deep = r#"<script>
        let inner = document.body ?? document.documentElement;
        for (let depth = 0; depth < 450; depth++) {
          inner = inner.appendChild(document.createElement(depth % 3 ? "div" : "article"));
          if (depth % 50 === 1) inner = inner.attachShadow({ mode: "open" });
        }
        inner.innerHTML = `<button onclick="this.append(' reached')">Bottom</button>`;
        </script>"#;
    let bottom = visit.show(&format!("<body>{deep}")).await.ref_of("Bottom");
    agent.call("click", json!({ "ref": bottom })).await.has("Bottom reached");

    let long = r#"<body><script>
        for (let n = 0; n < 3000; n++) document.body.insertAdjacentHTML("beforeend", `<p>Paragraph <a href=#${n}>number ${n}</a> ends.`);
        </script>"#;
    let page = visit.show(long).await;
    assert!(page.section("Snapshot").chars().count() <= 30_000);
    page.has("\"number 0\"").lacks("\"number 2000\"").has("offset=");
    agent
        .call("scroll", json!({ "selector": "text=number 2000" }))
        .await
        .has("### Now in view")
        .has("\"number 2000\"")
        .lacks("\"number 0\"");
    agent.snapshot().await.has("\"number 2000\"").lacks("\"number 0\"");
}
