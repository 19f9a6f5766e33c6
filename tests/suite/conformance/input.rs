use engines::{Button, EngineKind, Input, Key, PageEvent};

use super::harness::*;
use crate::support::{Site, on_every_engine};

on_every_engine!(pointer_input, keys_and_text);

/// Notes the trusted events of the given types in `seen`, as `describe` puts them.
fn recorder(types: &str, describe: &str) -> String {
    format!(
        "<script>window.seen = []; for (const type of '{types}'.split(' '))
           addEventListener(type, e => e.isTrusted && seen.push({describe}), true)</script>"
    )
}

async fn take_seen(tab: &Tab) -> String {
    tab.eval("seen.splice(0).join(' ')").await
}

pub async fn pointer_input(kind: EngineKind) {
    let (site, browser) = (Site::start().await, Browser::start(kind).await);
    let recorder =
        recorder("mousedown mouseup click dblclick", "e.type + e.button + 'x' + e.detail + (e.shiftKey ? 'S' : '')");
    let page = site.page(&format!(
        "{recorder}<body style='margin: 0; height: 5000px; width: 5000px; user-select: none'>
         <div id=pad style='height: 200px' onmousemove='window.at = [event.x, event.y, event.buttons]'
           oncontextmenu='window.menu = true; return false'></div>"
    ));
    let tab = browser.open(&page).await;
    let single = "mousedown0x1 mouseup0x1 click0x1";

    tab.send(&[tab.move_to(40.0, 50.0)]).await;
    assert_eq!(tab.eval("[at, pad.matches(':hover')]").await, "40,50,0,true");
    tab.send(&press(Button::Left, 1)).await;
    tab.send(&[press(Button::Left, 1), press(Button::Left, 1)].concat()).await;
    assert_eq!(take_seen(&tab).await, [single; 3].join(" "));

    tab.send(&[press(Button::Left, 1), press(Button::Left, 2)].concat()).await;
    assert_eq!(take_seen(&tab).await, format!("{single} mousedown0x2 mouseup0x2 click0x2 dblclick0x2"));

    tab.send(&[Input::KeyDown(Key::Shift)]).await;
    tab.send(&[&press(Button::Left, 1)[..], &[Input::KeyUp(Key::Shift)]].concat()).await;
    assert_eq!(take_seen(&tab).await, "mousedown0x1S mouseup0x1S click0x1S");

    let [down, up] = press(Button::Left, 1);
    tab.send(&[down]).await;
    tab.send(&[tab.move_to(90.0, 60.0)]).await;
    assert_eq!(tab.eval("at").await, "90,60,1");
    tab.send(&[up]).await;
    assert_eq!(take_seen(&tab).await, single);

    tab.send(&press(Button::Middle, 1)).await;
    // WebKitWebDriver calls every button that comes up the left one.
    let middle = if browser.is_classic() { "mousedown1x1" } else { "mousedown1x1 mouseup1x1" };
    assert!(take_seen(&tab).await.starts_with(middle));
    tab.send(&press(Button::Right, 1)).await;
    assert!(take_seen(&tab).await.starts_with("mousedown2x1"));
    assert_eq!(tab.eval("window.menu").await, "true");

    for total in [300, 600] {
        tab.send(&[Input::Wheel { dx: 0.0, dy: 300.0 }]).await;
        tab.until(&format!("scrollY == {total}")).await;
    }
    tab.send(&[Input::Wheel { dx: 120.0, dy: -100.0 }]).await;
    tab.until("scrollX == 120 && scrollY == 500").await;

    // The browser's own menu must not take the input that follows.
    tab.load(&site.page(&format!("{recorder}<p>Text</p><button>Button</button>"))).await;
    tab.send(&[&[tab.move_to(300.0, 300.0)], &press(Button::Right, 1)[..]].concat()).await;
    tab.click("button").await;
    assert!(take_seen(&tab).await.ends_with(single));

    if browser.engine.capabilities().native_drop {
        let drag = "<body style='margin: 0'><div draggable=true style='height: 100px'
              ondragstart='event.dataTransfer.setData(`text/plain`, `cargo`)'>Drag</div>
            <div style='height: 100px' ondragover='return false'
              ondrop='window.got = event.dataTransfer.getData(`text/plain`); return false'></div>";
        tab.load(&site.page(drag)).await;
        let [down, up] = press(Button::Left, 1);
        let to = |y| tab.move_to(50.0, y);
        tab.send(&[to(50.0), down, to(70.0), to(140.0), to(150.0), up]).await;
        tab.until("window.got == 'cargo'").await;
    }
}

pub async fn keys_and_text(kind: EngineKind) {
    let (site, browser) = (Site::start().await, Browser::start(kind).await);
    let form = "<form action=/echo><input id=line name=line></form><textarea id=area></textarea><div id=rich contenteditable>old</div>";
    let keys = recorder("keydown", "e.key + (e.ctrlKey ? '+C' : '') + (e.altKey ? '+A' : '')");
    let tab = browser.open(&site.page(&format!("{keys}{form}"))).await;

    tab.click("#line").await;
    let text = "aB1!~ _é한글😀";
    tab.send(&typing(text)).await;
    assert_eq!(tab.eval("line.value").await, text);
    assert!(take_seen(&tab).await.replace("Shift ", "").starts_with("a B 1 ! ~"));

    tab.send(&strokes([Key::Home, Key::Delete, Key::ArrowRight, Key::Char('-'), Key::End, Key::Backspace])).await;
    assert_eq!(tab.eval("line.value").await, "B-1!~ _é한글");
    tab.send(&[Input::KeyDown(Key::Shift)]).await;
    tab.send(&strokes([Key::ArrowLeft, Key::ArrowLeft])).await;
    tab.send(&[Input::KeyUp(Key::Shift)]).await;
    tab.send(&typing("z")).await;
    assert_eq!(tab.eval("line.value").await, "B-1!~ _éz");

    take_seen(&tab).await;
    tab.send(&[&[Input::KeyDown(Key::Control)], &typing("a")[..], &[Input::KeyUp(Key::Control)]].concat()).await;
    let named = [Key::Escape, Key::Function(2), Key::PageUp, Key::PageDown, Key::ArrowUp, Key::ArrowDown, Key::Tab];
    tab.send(&strokes(named)).await;
    assert_eq!(take_seen(&tab).await, "Control+C a+C Escape F2 PageUp PageDown ArrowUp ArrowDown Tab");
    assert_eq!(tab.eval("[line.value, document.activeElement.id]").await, "B-1!~ _éz,area");

    tab.load(&site.page(&format!("{}{form}", recorder("beforeinput input change submit", "e.type")))).await;
    let main = tab.main_frame();
    for (select, text, read, expected) in [
        ("area.value = 'old', area.focus(), area.select()", "한😀\nline\ttwo", "area.value", "한😀\nline\ttwo"),
        ("rich.focus(), getSelection().selectAllChildren(rich)", "한😀\nnew", "rich.innerText.trim()", "한😀\nnew"),
        ("line.value = '[old]', line.focus(), line.setSelectionRange(1, 4)", "new", "line.value", "[new]"),
        ("line.select()", "a\nb", "line.value.replace(' ', '')", "ab"),
    ] {
        tab.eval(&format!("{select}, seen.length = 0")).await;
        tab.insert_text(&main, text, soon()).await.unwrap();
        assert_eq!(tab.eval(read).await, expected);
        assert_eq!(tab.eval("[...new Set(seen)]").await, "beforeinput,input", "{select}");
    }
    let long = "0123456789".repeat(2000);
    tab.eval("area.focus(), area.select()").await;
    tab.insert_text(&main, &long, soon()).await.unwrap();
    assert!(tab.eval("area.value").await == long);

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("form.html");
    std::fs::write(&file, format!("{}{form}", recorder("focusin beforeinput input change", "e.type"))).unwrap();
    let local = browser.open(url::Url::from_file_path(file).unwrap().as_str()).await;
    local.eval("line.focus()").await;
    local.insert_text(&local.main_frame(), "text", soon()).await.unwrap();
    local.eval("line.blur()").await;
    assert_eq!(take_seen(&local).await, "focusin beforeinput input change");

    tab.eval("line.value = 'sent', line.focus()").await;
    tab.send(&strokes([Key::Enter])).await;
    event!(tab, PageEvent::Committed { url, .. } if url.ends_with("/echo?line=sent"));
}
