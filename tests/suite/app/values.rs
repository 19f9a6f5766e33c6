//! A value reaches an application that keeps it only on a release, or only from trusted events.

use serde_json::json;

use crate::support::{Visit, in_one_session};

in_one_session!(values_reach_the_application: ranges_are_set_as_a_person_does, custom_sliders_are_set, dates_and_choices_come_with_real_events);

/// Notes the value at each trusted event.
const LISTENER: &str = "<script>var kept = {};
    for (const type of ['input', 'change', 'keyup', 'pointerup', 'mouseup'])
      document.addEventListener(type, (event) => event.isTrusted && (kept[type] ??= []).push(event.target.value));
    var take = (...types) => [types.map((type) => kept[type]?.join()), (kept = {})][0];</script>";

async fn ranges_are_set_as_a_person_does(visit: &Visit) {
    let Visit { agent, site, .. } = visit;
    agent.open(&site.url("/app/committed-range.html")).await;
    agent.type_in("role=slider", "9").await;
    agent.click("text=Order").await.has("Ordered 9");

    let ranges = [
        ("max=1000000000", "123456789"),
        ("min=-5 max=5 step=0.25", "-5"),
        ("max=1 step=any", "0.377"),
        ("dir=rtl", "100"),
        ("style='writing-mode: vertical-lr'", "1"),
        ("style='writing-mode: vertical-lr; direction: rtl'", "49"),
    ];
    let inputs: String =
        ranges.iter().enumerate().map(|(n, (rest, _))| format!("<input id=r{n} type=range {rest}>")).collect();
    // As React Aria has it: the page holds the value, and takes the keys on a thumb around a hidden input.
    let thumb =
        "<div id=thumb style='width: 20px; height: 20px'><div style='width: 1px; height: 1px; overflow: hidden'>
        <input id=unseen type=range max=5000 step=5 value=10 oninput='state = +value'></div></div>
        <input id=odd type=range min=1 max=9 step=2><input id=stuck type=range oninput='value = 50'>
        <input id=keyless type=range onkeydown='return false' onpointerup='saved = [+value]'>
        <script>var state = 10, saved = [];
        thumb.onkeydown = ({ key }) => {
          saved.push(unseen.value = state += { ArrowUp: 5, ArrowDown: -5 }[key]);
          return false;
        };</script>";
    visit.show(&format!("{inputs}{thumb}{LISTENER}")).await;
    for (n, (rest, value)) in ranges.into_iter().enumerate() {
        agent.type_in(&format!("#r{n}"), value).await.lacks("slider holds").lacks("a script");
        let kept = agent.evaluate("take('input', 'change', 'keyup', 'pointerup', 'mouseup')").await;
        assert_eq!(kept, json!(vec![value; 5]), "{rest}");
    }
    agent.type_in("#unseen", "4005").await;
    assert_eq!(agent.evaluate("saved").await, json!([4005]));
    agent.type_in("#keyless", "81").await;
    assert_eq!(agent.evaluate("saved").await, json!([81]));
    agent.type_in("#odd", "7.4").await.has("holds \"7\", not \"7.4\". It goes from 1 to 9.");
    agent.fail("type", json!({ "selector": "#stuck", "text": "70" })).await.has("still holds \"50\"");
    agent.fail("type", json!({ "selector": "#odd", "text": "high" })).await.has("like 42.5");

    let shared_track = "<style>.thumb { position: absolute; pointer-events: none; appearance: none }
        .thumb::-webkit-slider-thumb { pointer-events: auto } .thumb::-moz-range-thumb { pointer-events: auto }</style>
        <p><input id=low class=thumb type=range value=20><input class=thumb type=range value=80>";
    let capped = "<input id=capped type=range max=10 value=2 oninput='value = Math.min(6, value)'>
        <input id=reset type=range value=20 onchange='queueMicrotask(() => value = 20)'>";
    visit.show(&format!("{capped}{shared_track}{LISTENER}")).await;
    agent.type_in("#low", "45").await;
    assert_eq!(agent.evaluate("take('change', 'pointerup')").await, json!(["45", "45"]));
    agent.type_in("#capped", "9").await.has("holds \"6\", not \"9\"");
    assert_eq!(agent.evaluate("take('pointerup', 'keyup')").await, json!(["6", "6"]));
    agent.fail("type", json!({ "selector": "#reset", "text": "9" })).await.has("still holds \"20\"");
    assert_eq!(agent.evaluate("take('input')").await, json!(["9"]));
}

async fn custom_sliders_are_set(visit: &Visit) {
    let Visit { agent, site, .. } = visit;
    agent.open(&site.url("/app/aria-slider.html")).await;
    agent.type_in("role=slider", "7").await.has("Volume 7");
    agent.type_in("role=slider", "99").await.has("Volume 10").has("It goes from 0 to 10.");

    let sliders = "<script>var saved = {};
        function slider(id, max, keys, drags) {
          const thumb = Object.assign(document.createElement('div'), { id, role: 'slider', ariaValueMin: 0, ariaValueMax: max });
          const set = (value) => {
            thumb.ariaValueNow = Math.max(0, Math.min(max, Math.round(value)));
            thumb.style = `width: 20px; height: 20px; margin-left: ${40 + 500 * thumb.ariaValueNow / max}px`;
          };
          if (keys) thumb.tabIndex = 0;
          thumb.onkeydown = ({ key }) => !(key in keys) || !!set(+thumb.ariaValueNow + keys[key]);
          thumb.onpointerdown = () => {
            onpointermove = (event) => drags && set((event.clientX - 58) / 500 * max);
            onpointerup = () => { saved[id] = +thumb.ariaValueNow; onpointermove = onpointerup = null; };
          };
          thumb.onkeyup = () => saved[id] = +thumb.ariaValueNow;
          set(0);
          document.body.append(thumb);
        }</script><body><script>
        slider('huge', 50000, { ArrowUp: 1, ArrowDown: -1 }, true);
        slider('backwards', 20, { ArrowLeft: 1, ArrowRight: -1 });
        slider('paged', 1000, { ArrowUp: 1, ArrowDown: -1, PageUp: 50, PageDown: -50 });
        slider('pointed', 100, null, true);
        slider('dead', 10, {});</script>";
    visit.show(sliders).await;
    for (id, value) in [("huge", 31_337), ("backwards", 13), ("paged", 612), ("pointed", 64)] {
        agent.type_in(&format!("#{id}"), &value.to_string()).await.lacks("slider holds");
        assert_eq!(agent.evaluate(&format!("saved.{id}")).await, value, "{id}");
    }
    agent.fail("type", json!({ "selector": "#dead", "text": "5" })).await.has("still holds \"0\"");
}

async fn dates_and_choices_come_with_real_events(visit: &Visit) {
    let Visit { agent, .. } = visit;
    let fields =
        "<p onchange='changed = event.target.value'><input id=day type=date><input id=hour type=time value=01:00>
        <input id=paint type=color>
        <input id=left type=date onblur='out.append(`Left at `, value)'><input id=gone oninput='this.remove()'>
        <select id=size onkeydown='out.append(`Key`)'><option>S<option disabled>M<option>L<option>XL</select>";
    visit.show(&format!("{fields}{LISTENER}")).await;
    for (selector, value) in [("#day", "2028-01-01"), ("#hour", "13:45"), ("#day", ""), ("#day", "2027-03-31")] {
        agent.type_in(selector, value).await.lacks("changed the text");
        assert_eq!(agent.evaluate("take('input', 'keyup')").await, json!([value, value]), "{selector}");
        // WebKit keeps its own `change` until the focus leaves, so there this one is ours.
        assert_eq!(agent.evaluate("changed").await, value, "{selector}");
    }
    agent.type_in("#paint", "#3366cc").await;
    assert_eq!(agent.evaluate("take('keyup')").await, json!(["#3366cc"]));
    for value in ["L", "S", "XL"] {
        agent.call("select_option", json!({ "selector": "#size", "values": value })).await.lacks("Key");
        assert_eq!(agent.evaluate("take('input', 'change', 'keyup')").await, json!(vec![value; 3]));
    }
    agent.type_in("#left", "2027-03-04").await;
    agent.type_in("#gone", "x").await.has("Left at 2027-03-04").has("was not read back");
}
