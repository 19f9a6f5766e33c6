//! Input that reached its element is never sent twice, and is no error.

use serde_json::json;

use crate::support::{Visit, in_one_session};

in_one_session!(input_arrives_once: a_press_that_took_effect_is_sent_once, a_field_may_answer_the_focus, no_unseen_scroll_bar_takes_a_press, hover_follows_the_page_but_not_into_the_next, enter_sends_its_form_before_it_comes_up);

const COUNT: &str = "<script>const seen = [];
    for (const type of ['mousedown', 'mouseup', 'click', 'contextmenu']) addEventListener(type, () => seen.push(type), true)</script>";

async fn a_press_that_took_effect_is_sent_once(visit: &Visit) {
    let Visit { agent, site, .. } = visit;
    let count = async |kind: &str| agent.evaluate(&format!("seen.filter((type) => type === '{kind}').length")).await;

    let page = agent.open(&site.url("/app/replaced-on-focus.html")).await;
    agent.type_in("label=Title", "Seeds").await;
    agent.call("click", json!({ "ref": page.ref_of("Start writing") })).await.has("Blocks 1");

    let answers = [
        "onfocus='this.replaceWith(this.cloneNode(true))'",
        "onfocus='veil.hidden = false'",
        "onfocus='this.disabled = true'",
        "onfocus='this.hidden = true'",
        "onmousedown='this.disabled = true'",
        "onmousedown='this.remove()'",
    ];
    let after_field = |on_blur: &str, button: &str| {
        format!(
            "{COUNT}<input id=field onblur='{on_blur}'><div id=gap></div><div id=view><button id=t tabindex=0 {button}>Go</button></div>
            <div id=veil hidden style='position:fixed;inset:0'></div><script>field.focus()</script>"
        )
    };
    for answer in answers {
        visit.show(&after_field("", answer)).await;
        agent.click("#t").await.has("Pressed button \"Go\"");
        assert_eq!(count("mousedown").await, 1, "{answer}");
    }

    // The page sees one whole click, though the button moved between the press and the release.
    visit.show(&after_field("gap.style.height = `90px`", "")).await;
    agent.click("#t").await.has("Clicked");
    assert_eq!(agent.evaluate("seen.join()").await, "mousedown,mouseup,click");
    let button = visit.show(&after_field("view.innerHTML = ``", "")).await.ref_of("button");
    agent.call("click", json!({ "ref": button })).await.has("no click followed");
    assert_eq!(count("mousedown").await, 1);

    // Context menus open over their row, and come one after another.
    let menu = "oncontextmenu='event.preventDefault(); veil.hidden = false'";
    visit.show(&after_field("", menu)).await;
    for round in 1..=3 {
        agent.call("click", json!({ "selector": "#t", "button": "right" })).await.has("Right-clicked");
        assert_eq!(count("contextmenu").await, round);
        agent.evaluate("veil.hidden = true").await;
    }
    agent.click("#t").await.has("Clicked");
    assert_eq!(count("click").await, 1);
}

async fn a_field_may_answer_the_focus(visit: &Visit) {
    let Visit { agent, .. } = visit;
    let swap = "const swap = (old, html) => { old.outerHTML = html; real.focus() }";
    let fields = [
        "<input aria-label=Start onfocus='swap(this, `<input id=real>`)'>",
        "<input aria-label=Start onfocus='requestAnimationFrame(() => swap(this, `<input id=real>`))'>",
        "<p aria-label=Start contenteditable onfocus='swap(this, `<p id=real contenteditable><br></p>`)'>Write</p>",
    ];
    for field in fields {
        let start = visit.show(&format!("{field}<script>{swap}</script>")).await.ref_of("Start");
        agent.call("type", json!({ "ref": start, "text": "basil" })).await;
        assert_eq!(agent.evaluate("real.value ?? real.textContent").await, "basil", "{field}");
    }
    agent.type_in("#real", "a\tb").await.has("The page changed the text");
    visit.show("<input id=find onfocus='box.showModal()'><dialog id=box><input aria-label=Query></dialog>").await;
    let refusal = agent.fail("type", json!({ "selector": "#find", "text": "basil" })).await;
    refusal.has("moves the focus").has("Query").lacks("waited");
}

async fn enter_sends_its_form_before_it_comes_up(visit: &Visit) {
    let Visit { agent, .. } = visit;
    let guarded =
        "<form method=post action=/order onkeyup='dirty = true' onsubmit='dirty = false'><input name=q></form>
        <script>let dirty = false; onbeforeunload = (event) => { if (dirty) event.preventDefault() }</script>";
    visit.show(guarded).await;
    agent.call("type", json!({ "selector": "input", "text": "a", "submit": true })).await.has("Order 1: q=a");
    visit.show(guarded).await;
    agent.type_in("input", "b").await;
    agent.call("press_key", json!({ "key": "Enter" })).await.has("Order 2: q=b");

    // Where nothing is sent the key still comes up, and a dialog leaves no modifier down.
    let keys = "onkeydown='event.ctrlKey && event.key == `Enter` && alert(`Sent`)' onkeyup='seen.push(event.key)'";
    visit.show(&format!("<script>const seen = []</script><input {keys}>")).await;
    agent.call("type", json!({ "selector": "input", "text": "c", "submit": true })).await;
    assert_eq!(agent.evaluate("seen.at(-1)").await, "Enter");
    agent.call("press_key", json!({ "key": "Control+Enter" })).await.has("Dialog open");
    agent.call("handle_dialog", json!({ "accept": true })).await;
    agent.call("press_key", json!({ "key": "d" })).await.has("cd");
}

async fn no_unseen_scroll_bar_takes_a_press(visit: &Visit) {
    let Visit { agent, .. } = visit;
    let button = "<button style='float:right;width:20px;padding:0' onclick=\"out.append('Hit')\">x</button>";
    let content = format!("{button}<div style='height:2000px'></div>");
    for style in ["", "scrollbar-width:thin"] {
        visit.show(&format!("<div style='width:300px;height:99px;overflow:auto;{style}'>{content}</div>")).await;
        agent.click("button").await.has("Hit");
    }
    let styled = "<style>::-webkit-scrollbar { width: 12px }</style>";
    visit.show(&format!("{styled}<body style='margin:0'>{content}")).await;
    agent.click("button").await.has("Hit");
    assert_eq!(agent.evaluate("innerWidth - document.documentElement.clientWidth").await, 0);
}

async fn hover_follows_the_page_but_not_into_the_next(visit: &Visit) {
    let Visit { agent, site, .. } = visit;
    let style = "<style>a, p { display: block; height: 200px; margin: 0 } p:not(:hover) b { display: none }</style>";
    let rows =
        ["Ash", "Birch", "Cedar"].map(|name| format!("<p onclick='this.remove()'>{name} <b>Edit {name}</b></p>"));
    let moves = "<div style='height:3000px'></div><script>let moves = 0; onmousemove = () => moves++</script>";
    let list = site.page(&format!("{style}{}{moves}", rows.concat()));
    visit.show(&format!("{style}<a href='{list}'>Trees</a>")).await;
    agent.click("a").await.has("Cedar").lacks("Edit");
    agent.evaluate("document.body.style.width = '900px'").await;
    agent.snapshot().await.lacks("Edit");

    agent.click("text=Ash").await.has("Edit Birch");
    agent.evaluate("moves = 0, document.querySelector('p').remove()").await;
    agent.snapshot().await.has("Edit Cedar");
    assert_eq!(agent.evaluate("moves").await, 0);
    agent.evaluate("scrollBy(0, 500)").await;
    agent.snapshot().await.lacks("Edit");
}
