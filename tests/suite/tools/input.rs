use super::*;

on_every_engine!(the_pointer_acts_on_the_page);
// This is about the arguments. `hard::typing`, `app` and `conformance` fill such fields on every engine.
on_engine!(chromium: fields_take_text_choices_and_files);

const PAD: &str = r#"<script>var events = []</script><h1>A heading that never changes, and is not sent again</h1>
    <p>Nor is this paragraph, which is here to make the page a good deal longer than any change to it.</p>
    <button id="pad">Pad</button> <button>Twin</button> <button>Twin</button>
    <button onclick="events.push('save')">Save</button> <button onclick="events.push('all')">Save all</button>
    <button onclick="old.remove(); this.after(Object.assign(document.createElement('button'), { textContent: 'Fresh' }))">Swap</button>
    <a id="old" href="/old">Stale</a> <button id="tip" onmouseenter="events.push('over', event.isTrusted)">Tip</button>
    <div id="card" draggable="true" ondragstart="event.dataTransfer.setData('text/plain', 'card')">Card</div>
    <div id="bin" role="region" aria-label="Bin" style="height: 50px" ondragover="return false"
      ondrop="events.push(event.dataTransfer.getData('text/plain')); return false">Drop here</div>
    <div id="box" style="height: 100px; width: 300px; overflow: auto"><div style="height: 900px">Inside</div></div>
    <div style="width: 3000px; height: 3000px"></div><p id="end">The end</p>
    <script>for (const type of ["click", "dblclick", "auxclick", "contextmenu"]) pad.addEventListener(type, event => {
      const keys = ["shift", "ctrl"].filter(key => event[key + "Key"]);
      if (event.isTrusted && !(type == "auxclick" && event.button == 2)) events.push([type, ...keys].join("+"));
      event.preventDefault();
    })</script>"#;

async fn the_pointer_acts_on_the_page(engine: EngineKind) {
    let (agent, site, page) = &visit(engine, &[], PAD).await;
    let (pad, card, bin) = (page.ref_of("\"Pad\""), page.ref_of("Card"), page.ref_of("Bin"));
    let cases = [
        ("click", json!({ "ref": pad, "element": "The pad", "selector": null, "button": "left" }), "click"),
        ("click", json!({ "ref": pad, "button": "RIGHT" }), "contextmenu"),
        ("click", json!({ "ref": pad, "button": "middle" }), "auxclick"),
        ("click", json!({ "ref": pad, "doubleClick": "true" }), "click click dblclick"),
        ("click", json!({ "ref": pad, "modifiers": ["Shift", "Control"] }), "click+shift+ctrl"),
        ("click", json!({ "Ref": pad, "modifiers": "shift", "doubleclick": false }), "click+shift"),
        ("click", json!({ "selector": format!("@{pad}") }), "click"),
        ("click", json!({ "selector": "text=Save" }), "save"),
        ("hover", json!({ "ref": page.ref_of("Tip") }), "over true"),
        ("drag", json!({ "startRef": card, "endSelector": "#bin" }), "card"),
        ("drag", json!({ "startSelector": "#card", "endRef": bin }), "card"),
        ("hover", json!({ "selector": "#tip" }), "over true"),
    ];
    for (tool, arguments, expected) in cases {
        agent.call(tool, arguments).await.has(&site.url("/start")).has("Nothing changed").lacks("\n- ");
        assert_eq!(events(agent).await, expected);
    }
    let twins = agent.fail("click", json!({ "selector": "text=Twin" })).await;
    assert_eq!(twins.has(&page.ref_of("Twin")).text.matches("button \"Twin\"").count(), 2);

    let changes = agent.click("text=Swap").await;
    changes.has("- button \"Fresh\" [ref=").has("gone: link \"Stale\"").lacks("- heading").lacks("- link");
    assert_eq!(agent.snapshot().await.ref_of("Fresh"), changes.ref_of("- button \"Fresh\""));

    agent.evaluate("void setTimeout(() => tip.insertAdjacentHTML('afterend', `<button onclick='events.push(1)'>Late</button>`), 900)").await;
    agent.click("text=Late").await;
    assert!(events(agent).await.as_str().unwrap().ends_with('1'));
    scrolling(agent, page).await;
}

async fn scrolling(agent: &Agent, page: &Reply) {
    let cases = [
        (json!({ "direction": "down", "amount": 300 }), "300", [0, 300, 0]),
        (json!({ "direction": "Right", "amount": "250" }), "250", [250, 300, 0]),
        (json!({ "direction": "left", "amount": 50 }), "200", [200, 300, 0]),
        (json!({ "direction": "up", "amount": 999 }), "to 0", [200, 0, 0]),
        (json!({ "direction": "up" }), "Nothing moved", [200, 0, 0]),
        (json!({ "direction": "down", "amount": 70, "selector": "text=Inside" }), "70", [200, 0, 70]),
        (json!({ "direction": "down", "amount": 70, "ref": page.ref_of("scrollable") }), "140", [200, 0, 140]),
    ];
    for (arguments, position, expected) in cases {
        agent.call("scroll", arguments).await.has(position);
        assert_eq!(agent.evaluate("[scrollX, scrollY, box.scrollTop]").await, json!(expected));
    }
    agent.call("scroll", json!({ "direction": "down" })).await;
    assert_eq!(agent.evaluate("scrollY > 360 && scrollY <= 720").await, true);
    agent.call("scroll", json!({ "selector": "#end" })).await;
    assert_eq!(agent.evaluate("end.getBoundingClientRect().bottom <= innerHeight").await, true);
    agent.evaluate("document.documentElement.remove()").await;
    agent.fail("scroll", json!({ "direction": "down" })).await.has("nothing to scroll");
}

const FORM: &str = r#"<script>var events = []</script>
    <form onsubmit="events.push('sent', city.value); return false"><label>City <input id="city" value="Busan"></label></form>
    <input id="keyed" aria-label="Keyed" onkeydown="if (event.key.length == 1 || event.key == 'Escape') events.push(event.key)">
    <input id="day" type="date"><input id="hour" type="time"><input id="level" type="range"><input id="paint" type="color">
    <div id="editor" contenteditable><b>Old</b> words</div><input id="secret" type="password">
    <select id="size" aria-label="Size" onchange="events.push(this.value)"><option value="s">Small<option value="m">Medium
      <option value="l">Large<option value="x1">Extra<option value="x2">Extra</select>
    <select id="toppings" multiple><option selected>Ham<option>Egg<option>Corn</select>
    <input id="files" type="file" multiple aria-label="Files"><button onclick="unseen.click()">Attach</button>
    <input id="unseen" type="file" hidden>"#;

async fn fields_take_text_choices_and_files(engine: EngineKind) {
    let (agent, _site, page) = &visit(engine, &[], FORM).await;
    let city = page.ref_of("textbox \"City\"");
    let cases = [
        ("type", json!({ "ref": city, "text": "Seoul" }), "city.value", "Seoul"),
        ("type", json!({ "ref": city, "text": 2, "clear": "false" }), "city.value", "Seoul2"),
        ("type", json!({ "ref": city, "text": "" }), "city.value", ""),
        ("type", json!({ "selector": "label=City", "text": "Jeju", "submit": true }), "events.splice(0)", "sent,Jeju"),
        ("press_key", json!({ "key": "enter" }), "events.splice(0)", "sent,Jeju"),
        ("press_key", json!({ "key": "Control+a" }), "[city.selectionStart, city.selectionEnd]", "0,4"),
        ("press_key", json!({ "key": "BACKSPACE" }), "city.value", ""),
        ("type", json!({ "selector": "#keyed", "text": "aB1", "slowly": true }), "events.splice(0)", "a,B,1"),
        ("press_key", json!({ "key": "x", "ref": city }), "city.value", "x"),
        ("press_key", json!({ "key": "Escape", "selector": "#keyed" }), "events.splice(0)", "Escape"),
        ("press_key", json!({ "key": "shift+tab" }), "document.activeElement.id", "city"),
        ("type", json!({ "selector": "#day", "text": "2027-03-04" }), "day.value", "2027-03-04"),
        ("type", json!({ "selector": "#hour", "text": "13:45" }), "hour.value", "13:45"),
        ("type", json!({ "selector": "#level", "text": "70" }), "level.value", "70"),
        ("type", json!({ "selector": "#paint", "text": "#00ff80" }), "paint.value", "#00ff80"),
        ("type", json!({ "selector": "#editor", "text": "New" }), "editor.textContent", "New"),
        ("type", json!({ "selector": "#editor", "text": "er", "clear": false }), "editor.textContent", "Newer"),
        ("select_option", json!({ "ref": page.ref_of("Size"), "values": ["m"] }), "events.splice(0)", "m"),
        ("select_option", json!({ "selector": "#size", "values": "Large" }), "events.splice(0)", "l"),
        (
            "select_option",
            json!({ "selector": "#toppings", "values": ["Egg", "Corn"] }),
            "[...toppings.selectedOptions].map(option => option.text)",
            "Egg,Corn",
        ),
    ];
    for (tool, arguments, effect, expected) in cases {
        agent.call(tool, arguments).await;
        assert_eq!(agent.evaluate(&format!("String({effect})")).await, expected);
    }
    agent.type_in("#secret", "hunter2").await.lacks("hunter2");
    agent.snapshot().await.lacks("hunter2");
    assert_eq!(agent.evaluate("secret.value").await, "hunter2");

    agent.fail("select_option", json!({ "selector": "#size", "values": ["Extra"] })).await.has("Extra");
    assert_eq!(agent.evaluate("size.value").await, "l");
    agent.fail("press_key", json!({ "key": "Entre" })).await.has("Entre");
    uploads(agent, page).await;
}

async fn uploads(agent: &Agent, page: &Reply) {
    let folder = Home::new();
    let paths = [folder.write("a.txt", "first"), folder.write("영수증 2.txt", "second")];
    let held = async |input: &str| {
        agent
            .evaluate(&format!("Promise.all([...{input}.files].map(async file => [file.name, await file.text()]))"))
            .await
    };
    agent.call("file_upload", json!({ "ref": page.ref_of("Files"), "paths": paths })).await;
    assert_eq!(held("files").await, json!([["a.txt", "first"], ["영수증 2.txt", "second"]]));
    agent.call("file_upload", json!({ "selector": "text=Attach", "paths": paths[0] })).await;
    assert_eq!(held("unseen").await, json!([["a.txt", "first"]]));
}
