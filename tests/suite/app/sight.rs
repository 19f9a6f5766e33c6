//! What a person sees and can work, the agent can too: icons, canvases, modal dialogs and delegated listeners.

use serde_json::json;

use crate::support::{Visit, in_one_session};

in_one_session!(
    the_agent_sees_what_a_person_does: nameless_controls_get_hints,
    any_markup_gives_a_short_hint_or_none,

    a_canvas_shows_its_fallback,
    an_aria_modal_hides_the_page,
    delegated_listeners_give_refs,
    a_grid_reads_as_it_is_drawn,
    what_libraries_hide_misleads_nobody,
);

async fn nameless_controls_get_hints(visit: &Visit) {
    let Visit { agent, site, .. } = visit;
    let page = agent.open(&site.url("/app/icon-buttons.html")).await;
    page.has("button [hint=\"reply\"]").has("button [hint=\"trash\"]").has("button [hint=\"archive\"]");

    let page = agent.open(&site.url("/app/icon-kinds.html")).await;
    let expected = "[...document.querySelectorAll('[data-expected]')].map(each => each.dataset.expected)";
    let expected: Vec<String> = serde_json::from_value(agent.evaluate(expected).await).unwrap();
    let heads = page.section("Snapshot").lines().filter_map(|line| Some(line.split_once(" [ref=")?.0.trim()));
    assert_eq!(heads.map(|head| &head[2..]).collect::<Vec<_>>(), expected);
    page.has("Rated 5").has("Basil | [hint=\"check\"]").lacks("star");
    agent.call("get_text", json!({})).await.has("Rated 5").lacks("\u{f005}");

    for selector in ["role=button[name=\"Upload\"][exact]", "role=button[name=\"cloud Upload\"]", "text=cloud"] {
        agent.click(selector).await.has("Clicked button \"Upload\"");
    }
    agent.click("role=button[name=delete_forever]").await.has("Clicked button [hint=\"delete_forever\"]");
    agent.type_in("role=textbox[name=Story]", "Once").await.has(": Once");
    agent.type_in("role=document[name=Story]", "Twice \u{e000}").await.has(": Twice \u{e000}");
}

async fn any_markup_gives_a_short_hint_or_none(visit: &Visit) {
    let buttons = r##"<body><script>
        let seed = 7;
        const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
        const parts = ["fa-", "icon", "Icon", "-", "_", " ", "#", "?", "/", ".", "%", ":", "[", "]", '"', "\n", "\ue000",
            "\ud83d", "한", "trash", "3xK9a", "long".repeat(30)];
        const names = ["class", "id", "data-icon", "data-testid", "data-tooltip", "data-action", "href"];
        for (let count = 0; count < 150; count++) {
          const part = document.body.appendChild(document.createElement("button")).appendChild(document.createElement("use"));
          part.setAttribute(names[below(names.length)], Array.from({ length: below(9) }, () => parts[below(parts.length)]).join(""));
        }
        </script>"##;
    let page = visit.show(buttons).await;
    assert_eq!(page.section("Snapshot").lines().count(), 150);
    for line in page.section("Snapshot").lines() {
        let states = line.strip_prefix("- button").unwrap().rsplit_once(" [ref=").unwrap().0;
        let Some(hint) = states.strip_prefix(" [hint=") else {
            assert_eq!(states, "");
            continue;
        };
        let hint: String = serde_json::from_str(hint.strip_suffix(']').unwrap()).unwrap();
        assert!((1..=50).contains(&hint.chars().count()) && !hint.contains('\u{e000}'), "{line}");
    }
}

async fn a_canvas_shows_its_fallback(visit: &Visit) {
    let Visit { agent, site, .. } = visit;
    agent.open(&site.url("/app/canvas-grid.html")).await.has("Basil | 41 packets");
    agent.call("get_text", json!({})).await.has("Basil\t41 packets");
    agent.fail("click", json!({ "selector": "text=41 packets" })).await.has("fallback content").has("x and y");

    let chart = "<canvas><button onclick='out.append(`Zoomed ${event.isTrusted}`)'>Zoom</button>
        <table role=grid><tr><td tabindex=-1 onclick=''>May<td tabindex=-1 onclick=''>June</table>
        <label><input type=checkbox> Grid</label><p hidden>Unseen</p></canvas>
        <canvas>Your browser does not support the canvas element.</canvas><canvas hidden>Unseen</canvas>";
    visit.show(chart).await.has("button \"Zoom\" [ref=").has(": May | June").lacks("Unseen").lacks("browser does not");
    agent.click("role=button[name=Zoom]").await.has("pressed Enter").has("Zoomed true");
    agent.click("role=checkbox").await.has("pressed Space").has("[checked]");
}

async fn an_aria_modal_hides_the_page(visit: &Visit) {
    let Visit { agent, site, .. } = visit;
    agent.open(&site.url("/app/aria-modal.html")).await.has("dialog \"Rename\"").lacks("Behind the dialog");
    agent.call("get_text", json!({})).await.has("Behind the dialog");

    let page = agent.open(&site.url("/app/stacked-modals.html")).await;
    page.has("Page title").has("Cookies").lacks("Never opened");
    agent.click("text=Open").await;
    let page = agent.snapshot().await;
    page.has("dialog \"First\"").has("option \"Basil\"").has("Saved a draft").lacks("Page title").lacks("Top bar");
    // The page has a Delete too.
    agent.click("role=button[name=Delete]").await;
    let page = agent.snapshot().await;
    page.has("alertdialog \"Second\"").has("Saved a draft").lacks("First").lacks("Basil");
    agent.click("text=Done").await;
    agent.snapshot().await.has("Page title");

    let bar = "<div role=dialog aria-modal=true style='position:fixed;inset:auto 0 0;height:80px'>Cookies</div>";
    let inline = "<div role=dialog aria-modal=true style='height:100%'>Calendar</div>";
    for page in [
        format!("<div style='position:fixed;inset:0'></div><p style='position:fixed;inset:20%'>Unhidden</p>{bar}"),
        format!("<h1>Unhidden</h1><canvas style='position:absolute;inset:0;width:100%;height:100%'></canvas>{bar}"),
        format!("<div style='position:absolute;inset:0;padding:40px'><h1>Unhidden</h1>{bar}</div>"),
        format!("<div style='position:fixed;inset:0;padding:40px'><h1>Unhidden</h1>{inline}</div>"),
    ] {
        visit.show(&page).await.has("Unhidden");
    }
}

async fn delegated_listeners_give_refs(visit: &Visit) {
    let Visit { agent, site, .. } = visit;
    let page = agent.open(&site.url("/app/delegated.html")).await;
    let has_ref = |words: &str| {
        let line = page.section("Snapshot").lines().find(|line| line.contains(words));
        line.unwrap_or_else(|| panic!("no line has {words}")).contains("[ref=")
    };
    for words in [
        "Name",
        "Size",
        "a.txt",
        "b.txt",
        "Notes",
        "hint=\"close\"",
        "Written",
        "Keyed",
        "jQuery",
        "React",
        "Toggle",
        "Lit",
        "Picked",
    ] {
        assert!(has_ref(words), "{words} has no ref in {}", page.section("Snapshot"));
    }
    for words in ["Bullet", "Striped", "Prose", "Tipped", "Sold"] {
        assert!(!has_ref(words), "{words} has a ref");
    }
    agent.click("role=clickable[name=Size]").await.has("Sorted by Size");
}

async fn a_grid_reads_as_it_is_drawn(visit: &Visit) {
    let row =
        |index: u8, cells: &str| format!("<div role=row aria-rowindex={index} aria-label='Press Space'>{cells}</div>");
    let cell = |content: &str| format!("<div role=gridcell>{content}</div>");
    let pinned = [row(3, &cell("Mint")), row(2, &cell("<a href=/basil>Basil</a>"))].concat();
    let selectable = "<div role=gridcell aria-selected=false>June</div>";
    let rest = [row(2, &[cell("4"), cell("May")].concat()), row(3, &(cell("7") + selectable))].concat();
    let expected = [
        "- grid",
        "  - row",
        r#"    - link "Basil" [ref]: /basil"#,
        "    - text: 4 | May",
        "  - row: Mint | 7",
        r#"    - gridcell "June" [ref]"#,
    ];
    visit.assert_snapshot(&format!("<div role=grid><div>{pinned}</div><div>{rest}</div></div>"), &expected).await;
}

async fn what_libraries_hide_misleads_nobody(visit: &Visit) {
    let page = "<style>.unseen { position: absolute; width: 1px; height: 1px; overflow: hidden }</style>
        <div class=unseen aria-hidden=true><button tabindex=-1>Data</button></div><button role=tab>Data</button>
        <p class=unseen>For screen readers</p>
        <label for=editors>Editors</label><select id=editors class=unseen aria-hidden=true tabindex=-1></select>
        <div role=combobox>Ann</div><ul><li class=selected><a href=/new>New</a><li class=inactive><a href=/old>Old</a></ul>
        <p>&#x2066;</p><div role=spinbutton aria-label=Month aria-valuetext='03 – March'>03</div>
        <div aria-label='Bot: Sow the basil in early May'>Sow the basil in early May</div>
        <pre onclick=''>if late:\n  wait()</pre>";
    let expected = [
        r#"- tab "Data" [ref]"#,
        "- text: For screen readers",
        "- text: Editors",
        "- combobox [ref]: Ann",
        "- list",
        r#"  - link "New" [current] [ref]: /new"#,
        r#"  - link "Old" [ref]: /old"#,
        r#"- spinbutton "Month" [ref]: 03 – March"#,
        r#"- generic "Bot: Sow the basil in early May""#,
        r"- clickable [ref]: if late:\n  wait()",
    ];
    visit.assert_snapshot(page, &expected).await;
}
