//! Text gets into any field, and the reply says when the page rejected or changed it.

use engines::EngineKind;
use serde_json::json;

use super::Visit;
use crate::support::in_one_session;

in_one_session!(text_is_typed_or_reported: fields_take_text_in_every_form, rejected_and_changed_text_is_reported, undo_and_redo);

const ECHO: &str = "oninput=\"out.textContent = `Holds <${this.value ?? this.innerText.trim()}>`\"";

async fn fields_take_text_in_every_form(visit: &Visit) {
    let Visit { agent, .. } = visit;
    let kinds = [
        ("number value=1", "-42.5"),
        ("email value=a@b", "kim@example.test"),
        ("search value=x", "한글 👩‍👩‍👧 é"),
        ("time", "13:45"),
        ("datetime-local", "2027-03-04T13:45"),
        ("month", "2027-03"),
        ("range", "80"),
        ("color", "#3366cc"),
        ("text value=old", ""),
    ];
    let fields: String =
        kinds.iter().enumerate().map(|(n, (kind, _))| format!("<input id=k{n} type={kind} {ECHO}>")).collect();
    visit.show(&fields).await;
    for (n, (_, text)) in kinds.iter().enumerate() {
        agent.type_in(&format!("#k{n}"), text).await.has(&format!("Holds <{text}>")).lacks("changed the text");
    }
    agent.call("type", json!({ "selector": "#k1", "text": "s", "clear": false })).await.has("<kim@example.tests>");
    agent.call("type", json!({ "selector": "#k2", "text": "aB!한😀", "slowly": true })).await.has("<aB!한😀>");

    let formatter = r#"<input id=t value=5.00 onkeydown="if (event.ctrlKey || event.metaKey) return false"
        onchange="out.append('Changed'); this.value = Number(this.value).toFixed(2)"><button>Away</button>"#;
    visit.show(formatter).await;
    agent.type_in("#t", "12").await.has(": 12").lacks("Changed");
    agent.call("type", json!({ "selector": "#t", "text": "13", "slowly": true })).await.has(": 13").lacks("Changed");
    agent.call("press_key", json!({ "key": "tab" })).await.has(": 13.00").has("Changed");

    let editor = visit.foreign_page("/editor", "<body><script>document.designMode = 'on'</script>Draft");
    let others = format!(
        r#"<input id=keys onkeyup="out.textContent = `Up ${{this.value}}`">
        <input id=locked readonly onfocus="this.readOnly = false" {ECHO}>
        <div id=rich contenteditable {ECHO}><p>One</p></div><div id=wrap><input {ECHO}></div>
        <form onsubmit="out.textContent = `Sent ${{this.q.value}}`; this.reset(); return false"><input name=q></form>
        <div id=view></div><iframe src={editor}></iframe>
        <script>
        const draw = (value) => {{
          view.innerHTML = `<input id=redrawn value="${{value}}" oninput="draw(this.value); redrawn.focus(); redrawn.selectionStart = 99">`;
        }};
        draw("");
        </script>"#
    );
    let page = visit.show(&others).await;
    agent.type_in("#keys", "abc").await.has("Up abc");
    agent.type_in("#locked", "open").await.has("Holds <open>");
    agent.call("type", json!({ "selector": "#rich", "text": " two", "clear": false })).await.has("Holds <One two>");
    agent.type_in("#rich", "줄\n바꿈").await.has(r": 줄\n바꿈").lacks("changed the text");
    agent.type_in("#wrap", "inner").await.has("Holds <inner>");
    agent.call("type", json!({ "selector": "[name=q]", "text": "find", "submit": true })).await.has("Sent find");
    agent
        .call("type", json!({ "selector": "#redrawn", "text": "new", "slowly": true }))
        .await
        .has(": new")
        .lacks("changed the text");
    agent
        .call("type", json!({ "ref": page.ref_of("Draft"), "text": "Framed" }))
        .await
        .has("Framed")
        .lacks("changed the text");
}

async fn rejected_and_changed_text_is_reported(visit: &Visit) {
    let Visit { agent, .. } = visit;
    let fields = r#"<input id=digits value=12 oninput="this.value = this.value.replace(/\D/g, '')">
        <input id=frozen value=kept onbeforeinput="return false"><input id=short maxlength=3>
        <input id=late oninput="setTimeout(() => this.value = this.value.toUpperCase(), 100)">
        <input id=card oninput="this.value = this.value.replace(/\D/g, '').replace(/(....)(?=.)/g, '$1 ')">
        <input id=number type=number value=7><input id=date type=date value=2020-01-01><input id=range type=range max=10>
        <input id=secret type=password maxlength=6><input id=shy onfocus="this.blur()"><button id=button>Go</button>
        <form onsubmit="out.append('Submitted'); return false"><input id=form oninput="this.value = ''"></form>"#;
    visit.show(fields).await;
    let refused = [
        ("#digits", "abc", "rejected"),
        ("#frozen", "new", "holds \"kept\""),
        ("#number", "seven", "like 42.5"),
        ("#date", "03/04/2027", "like 2027-03-04"),
        ("#shy", "x", "focus"),
        ("#button", "x", "does not take text"),
    ];
    for (selector, text, cause) in refused {
        agent.fail("type", json!({ "selector": selector, "text": text })).await.has(cause);
    }
    agent.fail("type", json!({ "selector": "#form", "text": "x", "submit": true })).await.has("rejected");
    agent.snapshot().await.has(": 7\n").has(": 2020-01-01\n").lacks("Submitted");

    let shifting = r#"<input id=proxy onfocus="setTimeout(() => real.focus())"><input id=real>
        <input id=day onfocus="this.type = 'date'">
        <input id=tags onkeydown="if (event.key === ',') { out.append('Tag ', this.value); this.value = ''; return false; }">
        <p id=code oninput="event.target.nextSibling?.focus()"><input maxlength=1><input maxlength=1><input maxlength=1></p>
        <input id=shown type=password><button onclick="shown.type = 'text'">Show</button>
        <input style="-webkit-text-security:disc" value=hunter1>"#;
    visit.show(shifting).await.lacks("hunter");
    agent.fail("type", json!({ "selector": "#proxy", "text": "lost" })).await.has("moves the focus").lacks("lost");
    agent.type_in("#day", "2027-03-04").await.has(": 2027-03-04");
    agent.call("type", json!({ "selector": "#tags", "text": "red,", "slowly": true })).await.has("Tag red");
    agent.call("type", json!({ "selector": "#code :first-child", "text": "123", "slowly": true })).await.has(": 3");
    agent.type_in("#shown", "hunter2").await;
    agent.click("text=Show").await;
    agent.snapshot().await.lacks("hunter").lacks("lost");

    // These editors draw their own text. None can select it, and the last takes nothing.
    let editor = |id: &str, label: &str, handler: &str| {
        format!(
            "<div id={id} style='position:relative'><p>Draft</p><textarea aria-label={label} style='position:absolute;width:1px;padding:0' oninput='{handler}; this.value = ``'>junk</textarea></div>"
        )
    };
    let add = "this.previousSibling.append(event.data)";
    let editors = [editor("adds", "Code", add), editor("shell", "Terminal", add), editor("deaf", "Log", "0")];
    visit.show(&editors.concat()).await.lacks("junk");
    agent.type_in("#adds", "new").await.has("Draftnew").has("The editor shows its old text too.");
    agent.type_in("#shell", "ls").await.has("Draftls").lacks("The editor shows");
    agent.fail("type", json!({ "selector": "#deaf", "text": "x" })).await.has("took none of the text");
    if visit.engine == EngineKind::Chromium {
        let script = "t.editContext = new EditContext(); t.editContext.ontextupdate = ({ text }) => t.append(text)";
        visit.show(&format!("<div id=t aria-label=Code style='height:40px'></div><script>{script}</script>")).await;
        agent.type_in("role=textbox", "typed").await.has(": typed").lacks("The editor shows");
    }

    visit.show(fields).await;
    let changed = [
        ("#short", "abcdef", "\"abc\""),
        ("#late", "kim", "\"KIM\""),
        ("#card", "12345678", "\"1234 5678\""),
        ("#card", "12345678", "\"1234 5678\""),
        ("#secret", "hunter2-hunter2", "6 characters"),
    ];
    for (selector, text, content) in changed {
        agent
            .type_in(selector, text)
            .await
            .has(&format!("The page changed the text: the field holds {content}"))
            .lacks("hunter");
    }
    agent.type_in("#range", "50").await.has(r#"The slider holds "10", not "50"."#);
}

async fn undo_and_redo(visit: &Visit) {
    let Visit { agent, .. } = visit;
    let press = |key| agent.call("press_key", json!({ "key": key }));
    for field in [format!("<input id=f {ECHO}>"), format!("<div id=f contenteditable {ECHO}></div>")] {
        visit.show(&field).await;
        agent.call("press_key", json!({ "selector": "#f", "key": "x" })).await.has("Holds <x>");
        for redo in ["ControlOrMeta+Shift+z", "ControlOrMeta+y"] {
            press("ControlOrMeta+z").await.has("Holds <>");
            press(redo).await.has("Holds <x>");
        }
    }

    visit.show("<input id=f onkeydown='event.key == `z` && (event.preventDefault(), out.append(`Own`))'>").await;
    agent.call("press_key", json!({ "selector": "#f", "key": "x" })).await;
    press("ControlOrMeta+z").await.has("Own");
    assert_eq!(agent.evaluate("f.value").await, "x");
}
