//! A press reaches its target, or the call fails.

use engines::EngineKind;
use serde_json::json;

use super::Visit;
use crate::support::{REPORT_PDF, in_one_session, on_every_engine};

on_every_engine!(false_successes_are_errors, covered_tabs_and_saved_files);
in_one_session!(presses_drags_and_scrolls_arrive: things_are_dragged_and_scrolled, awkward_targets_are_hit);

const HIT: &str = "onclick=\"out.append('Hit ', event.isTrusted)\"";

async fn awkward_targets_are_hit(visit: &Visit) {
    let tall = "<div style='height:1500px'></div>";
    // What holds the target back ends only a while after the page's own reply.
    let later = |script: &str| format!("<script>setTimeout(() => {{ {script} }}, 900)</script>");
    let pages = [
        format!("<button id=t {HIT}>Go</button><div id=veil style='position:fixed;inset:0'></div>{}", later("veil.remove()")),
        format!("<button id=t disabled {HIT}>Go</button>{}", later("t.disabled = false")),
        later(&format!("document.body.insertAdjacentHTML('afterbegin', `<button id=t {HIT}>Go</button>`)")),
        format!("<style>@keyframes in {{ from {{ left: 900px }} }}</style><button id=t style='position:relative;left:0;animation:in .8s' {HIT}>Go</button>"),
        format!(
            "<button id=t style='position:relative' {HIT}>Go</button>
            <script>const start = Date.now(); (function move() {{ const x = Math.min(600, (Date.now() - start) * 0.7); t.style.left = `${{x}}px`; if (x < 600) requestAnimationFrame(move); }})()</script>"
        ),
        format!("<style>@keyframes pulse {{ to {{ scale: 1.2 }} }}</style><button id=t style='animation:pulse .3s infinite' {HIT}>Go</button>"),
        format!("<p style='width:200px;line-height:4;font:16px/4 monospace'>aaaaaaaaaaaaaaaa <a id=t href=# {HIT}>on to</a> bbbbbbbbbbbbbbb"),
        format!("<html style='scroll-behavior:smooth'><header style='position:sticky;top:0;height:45vh'></header>{tall}<button id=t {HIT}>Go</button>{tall}<footer style='position:fixed;inset:auto 0 0;height:10vh'></footer><div style='position:fixed;inset:45vh 0 auto;height:20vh'></div>"),
        format!("{tall}<div style='height:200px;overflow:auto'>{tall}<div style='width:200px;overflow:auto'><button id=t style='margin-left:3000px' {HIT}>Go</button></div>{tall}</div>"),
        format!("<button id=t style='position:fixed;left:-280px;top:700px;width:300px;height:200px' {HIT}>Go</button>"),
        format!("<div id=t style='height:5000px' {HIT}>Go</div>"),
        format!("<button id=t style='width:200px;height:80px' {HIT}>Go</button><div style='position:absolute;left:0;top:0;width:170px;height:200px'></div>"),
        format!("<div id=t style='width:200px;text-align:center' {HIT}><button onclick=\"event.stopPropagation(); out.append('Inner')\">Delete</button></div>"),
        format!("<button {HIT}><span id=t style='pointer-events:none'>Go</span></button>"),
        format!("<svg width=100 height=100><circle id=t cx=50 cy=50 r=40 fill=none stroke=red stroke-width=20 {HIT} /></svg>"),
        format!("<input id=t type=checkbox style='position:absolute;left:-9999px' {HIT}><label for=t>I accept <a href=/terms>the terms and conditions of sale</a></label>"),
        format!("<div id=list></div><script>const draw = () => list.innerHTML = `<button id=t {HIT}>Go</button>`; draw(); list.onpointerover = () => {{ list.onpointerover = null; draw(); }}</script>"),
        format!("<div id=gap></div><button id=t onpointerover=\"gap.style.height = '90px'\" {HIT}>Go</button>"),
    ];
    let field = |handler: &str| format!("<input id=field autofocus {handler}><script>field.focus()</script>");
    let more = [
        format!(
            "{}<p id=hint hidden style='height:60px'>Bad</p><div><button id=t {HIT}>Go</button></div>",
            field("onblur='hint.hidden = false'")
        ),
        format!(
            "{}<div id=view><button id=t {HIT}>Go</button></div>",
            field("onblur='view.innerHTML = view.innerHTML'")
        ),
        format!(
            "<img usemap=#m width=300 height=200 alt=Map src=\"data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>\"><map name=m><area id=t shape=circle coords=250,150,20 href=# alt=North {HIT}></map>"
        ),
        format!(
            "<span style='position:relative'><input id=t type=checkbox><ins style='position:absolute;inset:-5px' {HIT}></ins></span>"
        ),
    ];
    let small = format!("<button id=t style='margin:90px 0 0 200px;font-size:8px' {HIT}>Go</button>");
    let frame = visit.foreign_page("/small", &small);
    let zoomed = [
        format!("<body style='zoom:2.5'>{tall}{small}{tall}"),
        format!("{tall}<div style='zoom:3;height:100px;overflow:auto'>{tall}{small}{tall}</div>"),
        format!("{tall}<div style='zoom:1.7'><iframe style='border:9px solid' src={frame}></iframe></div>"),
    ];
    for page in pages.into_iter().chain(more).chain(zoomed) {
        visit.show(&page).await;
        visit.agent.click("#t").await.has("Hit true").lacks("trueHit").lacks("Inner");
    }

    let lock = "<button onclick='this.requestPointerLock()' style='display:block'>Lock</button>";
    visit.show(&format!("{lock}<button id=t {HIT}>Go</button>")).await;
    visit.agent.click("text=Lock").await;
    visit.agent.click("#t").await.has("Hit true");
}

async fn false_successes_are_errors(engine: EngineKind) {
    let visit @ Visit { agent, .. } =
        &Visit::with(engine, &["--tools", "standard,agent-browser", "--timeout", "1200"]).await;
    let frame = visit.foreign_page("/inner", &format!("<button id=t {HIT}>Go</button>"));
    let veil = "<div id=veil style='position:fixed;inset:0' onpointerdown=\"out.append('Hit veil')\"";
    let pages = [
        (format!("<button id=t disabled {HIT}>Go</button>"), "disabled"),
        (
            format!("<input id=f onblur='t.disabled = true'><button id=t {HIT}>Go</button><script>f.focus()</script>"),
            "disabled",
        ),
        ("<select><option>A<option id=t>B</select>".into(), "browser_select_option"),
        (format!("<div aria-disabled=true><div id=t role=button {HIT}>Go</div></div>"), "disabled"),
        (format!("<button id=t style='visibility:hidden' {HIT}>Go</button>"), "hidden"),
        (format!("<button id=t style='pointer-events:none' {HIT}>Go</button>"), "pointer-events"),
        (format!("<button id=t style='position:fixed;top:-90px' {HIT}>Go</button>"), "scrolled into view"),
        (
            format!("<button id=t onpointerover='veil.hidden = false' {HIT}>Go</button>{veil} hidden></div>"),
            "covered by div#veil",
        ),
        (
            "<button id=t onmouseover='ad.hidden = false'>Go</button><iframe id=ad hidden style='position:fixed;inset:0' srcdoc=\"<html style='height:100%' onclick='parent.out.append(`Hit`)'>\"></iframe>".into(),
            "covered by iframe",
        ),
        (format!("<iframe src={frame}></iframe>{veil}></div>"), "covered by div#veil"),
    ];
    for (page, cause) in pages {
        visit.show(&page).await;
        agent.fail("click", json!({ "selector": "#t" })).await.has(cause);
        agent.snapshot().await.lacks("Hit");
    }

    visit.show(&format!("<button id=t onmousedown='veil.hidden = false' {HIT}>Go</button>{veil} hidden></div>")).await;
    agent.click("#t").await.has("no click followed").lacks("Clicked");
    visit.show("<div id=t style='display:inline-flex' onclick=''><button>Delete</button></div>").await;
    agent.click("#t").await.has("Clicked button \"Delete\"");
    visit.show(&format!("<input id=t>{veil}></div>")).await;
    agent.fail("fill", json!({ "selector": "#t", "value": "x" })).await.has("covered by div#veil");
    visit.show("<form><input aria-label=Mail required><button>Send</button></form>").await;
    agent.click("text=Send").await.has("textbox \"Mail\" is invalid: it is required");

    visit
        .show(
            r#"<input id=stuck type=checkbox onclick="return false"><div id=fake role=checkbox aria-checked=false>Fake</div>
            <input id=one type=radio checked><button id=plain onclick="out.append('Hit')">Go</button>
            <div id=slow role=switch aria-checked=false onclick="setTimeout(() => this.ariaChecked = true, 200)">Slow</div>
            <select id=fixed onchange="setTimeout(() => this.value = 'A', 100)"><option>A<option>B<option disabled>C</select>"#,
        )
        .await;
    agent.fail("check", json!({ "selector": "#stuck" })).await.has("not checked");
    agent.fail("check", json!({ "selector": "#fake" })).await.has("not checked");
    agent.fail("uncheck", json!({ "selector": "#one" })).await.has("radio");
    agent.fail("check", json!({ "selector": "#plain" })).await.has("not a checkbox");
    agent.call("check", json!({ "selector": "#slow" })).await.has("[checked]").lacks("Hit");
    for (value, cause) in [("B", "undid"), ("C", "disabled"), ("D", "no option \"D\"")] {
        agent.fail("select_option", json!({ "selector": "#fixed", "values": value })).await.has(cause);
    }
}

async fn things_are_dragged_and_scrolled(visit: &Visit) {
    let Visit { agent, .. } = visit;
    let ends = json!({ "startSelector": "#from", "endSelector": "#to" });
    let card = "<div id=from draggable=true onclick=\"out.append('Clicked')\" ondragstart=\"event.dataTransfer.setData('text/plain', 'card')\">Card</div>";
    let zone = "<div id=to style='height:80px' ondragover='event.preventDefault()' ondrop=\"event.preventDefault(); out.append('Got ', event.dataTransfer.getData('text/plain'))\">Zone</div>";
    let inner = visit.site.page_at("/zone", &format!("{zone}<p id=out>"));
    for between in [format!("<div style='height:2000px'></div>{zone}"), format!("<iframe src={inner}></iframe>")] {
        visit.show(&format!("{card}{between}")).await;
        agent.call("drag", ends.clone()).await.has("Got card").lacks("Clicked");
    }
    visit.show(&format!("{card}<div id=to style='margin-top:99px'>No zone</div>")).await;
    agent.fail("drag", ends.clone()).await.has("did not accept the drop");
    agent.click("#from").await.has("Clicked");

    let by_pointer = r#"<div id=from style="position:relative;width:60px">Knob</div><div id=to style="margin:200px;width:90px">Slot</div>
        <script>
        from.onpointerdown = (start) => {
          from.setPointerCapture(start.pointerId);
          let moves = 0;
          from.onpointermove = (move) => { moves += move.buttons; from.style.translate = `${move.x - start.x}px ${move.y - start.y}px`; };
          from.onpointerup = (end) => out.append(`Over ${document.elementsFromPoint(end.x, end.y).includes(to)} ${moves > 3}`);
        };
        </script>"#;
    visit.show(by_pointer).await;
    agent.call("drag", ends).await.has("Over true true");

    let long = visit
        .foreign_page("/long", "<body onscroll=\"out.textContent = 'Frame moved'\"><div style='height:3000px'></div>");
    visit
        .show(&format!(
            "<body style='margin:0;overflow:hidden'><iframe src={long} style='width:100vw;height:90vh'></iframe>"
        ))
        .await;
    agent.call("scroll", json!({ "direction": "down", "amount": 300 })).await.has("to 300 of").has("Frame moved");

    let wheeled = "<div style='height:300px;overflow:hidden' onwheel='this.scrollTop += event.deltaY' onscroll=\"out.textContent = 'Wheeled'\"><p style='height:900px'>Rows</div>";
    visit.show(wheeled).await;
    agent.call("scroll", json!({ "direction": "down" })).await.has("Wheeled");

    let feed = r#"<div style="height:900px"></div><p id=end>End</p>
        <script>new IntersectionObserver(async ([{ isIntersecting }]) => isIntersecting && out.append(await (await fetch("/slow?ms=150&say=More")).text())).observe(end)</script>"#;
    visit.show(feed).await.lacks("More");
    agent.call("scroll", json!({ "direction": "down" })).await.has("More");
    agent.call("scroll", json!({ "direction": "right" })).await.has("Nothing moved");
}

async fn covered_tabs_and_saved_files(engine: EngineKind) {
    let visit @ Visit { agent, .. } = &Visit::with(engine, &["--device-scale-factor", "2"]).await;
    let noise = r#"<canvas id=c width=2560 height=1300 style="width:1280px"></canvas><script>
        const image = new ImageData(2560, 1300), words = new Uint32Array(image.data.buffer);
        for (let i = 0, x = 1; i < words.length; i++) words[i] = (x ^= x << 13, x ^= x >>> 17, x ^= x << 5) | 0xff000000;
        c.getContext("2d").putImageData(image, 0, 0);
        </script>"#;
    // The server, and not the engine, shrinks a picture that doesn't compress.
    let noise = if engine == EngineKind::Chromium { noise } else { "" };
    let frame = "onclick=\"requestAnimationFrame(() => out.append('Painted'))\"";
    visit
        .show(&format!(
            "<button onclick=\"window.open('/hard/date.html')\">Open</button><button {frame}>Go</button>{noise}"
        ))
        .await;
    agent.click("text=Open").await.has("New tab opened at index 1");
    agent.click("text=Go").await.has("Painted");
    let shot = agent.call("screenshot", json!({})).await;
    let image = shot.has("2560x1440").has("scaled").image();
    assert!(image.width() <= 2000 && shot.images[0].len() * 4 / 3 <= 1_000_000);

    let files = r#"<a href=/report.pdf>Report</a><a href=/report.pdf?ms=1500 target=_blank>Elsewhere</a><button id=blob>Blob</button>
        <script>blob.onclick = () => Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob(["made"])), download: "../made.txt" }).click()</script>"#;
    visit.show(files).await;
    for (link, content) in [("Report", REPORT_PDF), ("Elsewhere", REPORT_PDF), ("Blob", "made")] {
        let reply = agent.click(&format!("text={link}")).await;
        let path = reply.has("Downloaded ").text.split_once("Downloaded ").unwrap().1.split_once(" (").unwrap().0;
        assert_eq!(std::fs::read_to_string(path).unwrap(), content);
    }
    visit.show("<input onfocus=\"out.append('Focused')\">").await;
    agent.type_in("input", "x").await.has("Focused");
}
