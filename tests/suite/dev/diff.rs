use serde_json::json;

use crate::support::{Agent, Home, Site};

const PAGE: &str = "<body style=margin:0><div id=box style='width:200px;height:100px;background:#eee'>
    <div id=spot style='position:absolute;left:30px;top:40px;width:20px;height:10px'></div></div>
    <button id=buy>Buy</button><a href=/help>Help</a>";

pub async fn compares_files_with_the_page_and_each_other(agent: &Agent, site: &Site, home: &Home) {
    let diff = async |arguments| agent.try_call("diff", arguments).await;
    agent.open(&site.page(PAGE)).await;
    let saved = agent.snapshot().await.text;
    home.write("old.txt", format!("\u{feff}{}\r\n", saved.replace("[ref=e", "[ref=e90").replace('\n', "\r\n")));
    agent.call("screenshot", json!({ "selector": "#box", "savePath": "old.png" })).await;
    diff(json!({ "beforePath": "old.txt" })).await.has("The snapshots are the same.").lacks("Not compared");

    agent.evaluate("buy.textContent = 'Pay'; spot.style.background = '#ddd'").await;
    let changed = diff(json!({ "beforePath": "old.txt" })).await;
    changed.has("added: 1, removed: 1").has("\n- button \"Buy\"\n+ button \"Pay\" [ref=e");
    let drawn = diff(json!({ "beforePath": "old.png", "selector": "#box", "savePath": "diff.png" })).await;
    drawn.has("1.00% of the pixels differ: 200 of 200x100.\nRegion at x=30, y=40: 20x10 px");
    assert_eq!(drawn.image(), image::open(home.join("diff.png")).unwrap().to_rgb8());
    assert_eq!(drawn.image().get_pixel(30, 40).0, [214, 0, 111]);

    image::RgbImage::from_pixel(200, 200, [238; 3].into()).save(home.join("tall.png")).unwrap();
    diff(json!({ "beforePath": "old.png", "afterPath": "tall.png" }))
        .await
        .has("50.00%")
        .has("from 200x100 to 200x200");
    home.write("cut.png", &std::fs::read(home.join("old.png")).unwrap()[..60]);
    for (after, cause) in
        [("old.txt", "two of a kind"), ("cut.png", "`afterPath` is damaged"), ("/etc/passwd", "outside")]
    {
        agent.fail("diff", json!({ "beforePath": "old.png", "afterPath": after })).await.has(cause);
    }

    agent.open(&site.page(&format!("<select>{}</select>", "<option>a".repeat(40)))).await;
    home.write("capped.txt", agent.snapshot().await.text);
    diff(json!({ "beforePath": "capped.txt" })).await.has("the same. Not compared: the options");
}
