//! Choosing and sharding flows, merging their results, serving the site, and crawling it.

use std::net::TcpStream;

use super::{assert_has, check};
use crate::support::{Home, Site};

#[tokio::test]
async fn shards_share_out_the_chosen_flows_and_merge_into_one_report() {
    let (site, home) = (Site::start().await, Home::new());
    let page = site.page("<p>``` @all <b>");
    for (name, tags, text) in
        [("a", "smoke", "all"), ("b", "[Smoke, slow]", "${UNSET}"), ("c", "[smoke]", "Absent"), ("d", "[]", "")]
    {
        let expect = format!("- expect: {{ text: '{text}.', timeout: 1 }}\n").replace("all.", "all");
        home.write(&format!("flows/{name}.yaml"), format!("tags: {tags}\nsteps:\n- navigate: {page}\n{expect}"));
    }
    let chosen = ["flows", "--browser=chromium", "--tag=SMOKE", "--skip-tag=slow"];
    let mut codes = Vec::new();
    for number in 1..=3 {
        let (shard, report) = (format!("--shard={number}/3"), format!("--report=shard{number}"));
        codes.push(check(&home, &[&chosen[..], &[&shard, &report]].concat(), &[]).await.code);
    }
    assert_eq!(codes, [0, 1, 0]);
    let outputs = ["--merge", "--report=all", "--markdown=all.md", "--junit=all.xml", "shard3", "shard1"];
    let lacking = check(&home, &outputs, &[]).await;
    assert_eq!((lacking.code, &*lacking.stderr), (2, "The result of shard 2/3 is missing.\n"));
    let merged = check(&home, &[&outputs[..], &["shard2/check-results.json"]].concat(), &[]).await;
    assert_eq!(merged.code, 1);
    assert_has(
        &home.read("all.md"),
        &["1 passed, 1 failed", "| ❌ ` c ` | ❌ failed |\n| ✅ ` a `", "````diff\n", "``` @all"],
    );
    assert_has(&home.read("all.xml"), &[r#"tests="2" skipped="0" failures="1""#]);
    let picture = |path: &str| std::fs::read(home.join(path)).unwrap();
    assert_eq!(picture("all/check-flow2-step2-chromium.png"), picture("shard2/check-flow1-step2-chromium.png"));
    assert_has(&check(&home, &["flows", "--name=z"], &[]).await.stderr, &["No flow fits"]);
}

#[tokio::test]
async fn a_served_site_is_awaited_and_ended_with_all_its_processes() {
    let (site, home) = (Site::start().await, Home::new());
    let address = std::net::TcpListener::bind("127.0.0.77:0").unwrap().local_addr().unwrap();
    let listen = format!("listen({}, '{}')", address.port(), address.ip());
    home.write("site.js", format!("require('http').createServer((_, answer) => answer.end('Up')).{listen}"));
    let serve =
        async |command: &str, url: &str| check(&home, &["--browser=chromium", "--serve", command, url], &[]).await;
    let url = format!("http://{address}/");
    assert_eq!(serve("node site.js & wait", &url).await.code, 0);
    assert!(TcpStream::connect(address).is_err());
    assert_has(&serve("echo No such script; exit 3", &url).await.stderr, &["ended (exit status: 3)", "No such script"]);
    assert_has(&serve("touch ran", &site.url("/")).await.stderr, &["Something answers at"]);
    assert!(!home.join("ran").exists());
}

#[tokio::test]
async fn a_crawl_checks_the_linked_and_listed_pages_and_changes_nothing() {
    let (site, home) = (Site::start().await, Home::new());
    let start = site.page_at(
        "/start",
        "<a href=/gone>Gone</a> <a href=/bye>Log out</a> <a href=/item data-method=post>Buy</a> <a href={{OTHER_ORIGIN}}/a>Out</a>
        <a href=/attachment hidden>Totals</a><form method=post action=/order><button>Order</button></form>",
    );
    site.serve("/robots.txt", 200, &[], "Sitemap: /maps.xml");
    site.serve(
        "/maps.xml",
        200,
        &[],
        "<sitemapindex><sitemap><loc>{{OTHER_ORIGIN}}/map.xml</loc></sitemap></sitemapindex>",
    );
    site.serve("/map.xml", 200, &[], "<urlset><url><loc> {{OTHER_ORIGIN}}/listed?a&amp;b </loc></url></urlset>");
    site.page_at("/listed", "<p style='width: 600px'>Wide</p><a href=/deeper>Deeper</a>");
    let arguments = [&start, "--crawl=4", "--browser=chromium", "--viewport=590..640", "--report=report"];
    let checked = check(&home, &arguments, &[]).await;
    assert_eq!(checked.code, 1);
    assert_has(&checked.stdout, &["FAILED  /gone: chromium", "Found through http", "ok      /listed?a&b: chromium"]);
    assert_has(
        &checked.stdout,
        &["at widths 590..", "the page scrolls sideways", "skipped /bye: its link may log out"],
    );
    assert_has(&checked.stdout, &["skipped 1 more pages", ", 1 failed"]);
    assert_has(&home.read("report/index.html"), &["At a width of ", "mark shared"]);
    let is_harmless = |path: &str| !["/bye", "/item", "/order", "/a", "/deeper"].contains(&path);
    assert!(site.requests().iter().all(|it| is_harmless(&it.path) && site.url("").ends_with(&it.host)));
}
