//! Logins that live in IndexedDB, in partitioned cookies and in cookies of paths that were never visited.

use std::path::Path;

use engines::EngineKind;
use serde_json::{Value, json};

use crate::{
    human::https::Web,
    support::{Agent, Home, Site, on_chromium_in_ci, on_engine, on_every_engine},
};

on_every_engine!(
    #[ignore = "run by `make conformance`"]
    databases_pass_from_and_to_playwright
);
on_chromium_in_ci!(a_login_moves_to_another_engine, what_a_save_leaves_out_is_told);
on_engine!(chromium: a_file_that_the_first_release_sealed_opens_whole);

const APP: &str = "/app/indexed-db.html";
const STATE_FILE: &str = ".browser-mcp/sessions/work@default.json";
const PARTITIONED: &str = "Secure; SameSite=None; Partitioned";

struct Setup {
    home: Home,
    site: Site,
    web: Web,
}

impl Setup {
    async fn new() -> Self {
        let site = Site::start().await;
        site.page_at("/embeds", "<iframe src='https://chat.test/echo'></iframe>");
        Self { home: Home::new(), web: Web::of(&site).await, site }
    }

    async fn agent(&self, engine: EngineKind, flags: &[&str]) -> Agent {
        let network = ["--allow-private-network", "--ignore-https-errors", "--proxy", self.web.proxy_url()];
        self.home
            .agent(engine, &[&["--session-name", "work", "--tools", "standard,dev"], &network[..], flags].concat())
            .await
    }

    /// The cookies that the last request for `path` carried, once `url` is open.
    async fn cookies_sent(&self, agent: &Agent, url: &str, path: &str) -> String {
        agent.open(url).await;
        let request = self.site.requests().into_iter().rfind(|seen| seen.path == path).unwrap();
        let mut cookies: Vec<_> = request.header("cookie").unwrap_or_default().split("; ").collect();
        cookies.sort();
        cookies.join(" ")
    }

    fn saved(&self) -> Value {
        // A `Value` can't hold a lone surrogate.
        serde_json::from_str(&self.home.read(STATE_FILE).replace(r"\ud800", "")).unwrap()
    }

    fn saved_databases(&self) -> Vec<String> {
        let mut names: Vec<_> = (self.saved()["origins"][0]["indexedDB"].as_array().unwrap().iter())
            .map(|database| database["name"].as_str().unwrap().to_owned())
            .collect();
        names.sort();
        names
    }
}

async fn a_login_moves_to_another_engine(engine: EngineKind) {
    let setup = Setup::new().await;
    let chip = format!("chip=1; Expires=Wed, 21 Oct 2099 07:28:00 GMT; {PARTITIONED}");
    setup.site.serve(
        "/chat",
        200,
        &[("set-cookie", &chip)],
        format!("<script>document.cookie = 'js=1; {PARTITIONED}'</script>"),
    );
    let headers = [
        ("set-cookie", "refresh=1; Path=/auth/refresh; HttpOnly"),
        ("set-cookie", "wide=1; Domain=shop.test; Path=/wide"),
        ("set-cookie", &format!("own=1; {PARTITIONED}")),
    ];
    let script = "<script>document.cookie = 'script=1; path=/by/script'</script>";
    setup.site.serve("/in", 200, &headers, format!("{script}<iframe src='https://chat.test/chat'></iframe>"));
    setup.site.serve("/sso", 302, &[("location", "/in"), ("set-cookie", "hop=1; Path=/api/auth; HttpOnly")], "");
    let first = setup.agent(engine, &[]).await;
    first.open("https://shop.test/sso").await;
    first.open(&format!("https://shop.test{APP}")).await;
    let databases = first.evaluate("logIn().then(addRareValues).then(dump)").await;
    first.call("storage", json!({ "action": "save", "path": "copy.json" })).await.has("IndexedDB databases: 4");
    // Reading a key generator doesn't move it.
    assert_eq!(first.evaluate("use('app', 'log', (store) => (store.delete(31), store.add({})))").await, 31);
    first.evaluate("use('app', 'log', (store) => store.delete(31))").await;
    first.open("https://news.test/status?code=200").await;
    first.call("close", json!({})).await.lacks("Left out");
    first.finish().await;

    let next = EngineKind::ALL.into_iter().cycle().skip_while(|&kind| kind != engine).nth(1).unwrap();
    let second = setup.agent(next, &[]).await;
    second.open(&format!("https://shop.test{APP}")).await.lacks("refused");
    assert_eq!(second.evaluate("dump()").await, databases);
    assert_eq!(second.evaluate("use('rare', 'outbox', (store) => store.add({}))").await, 4);
    assert_eq!(second.evaluate("use('app', 'people', (store) => store.index('tags').count())").await, 2);
    second.evaluate("done(indexedDB.deleteDatabase('firebaseLocalStorageDb'))").await;
    for (host, path, cookies) in [
        ("shop.test", "/auth/refresh", "own=1 refresh=1"),
        ("shop.test", "/api/auth", "hop=1 own=1"),
        ("shop.test", "/by/script", "own=1 script=1"),
        ("www.shop.test", "/wide", "wide=1"),
    ] {
        assert_eq!(setup.cookies_sent(&second, &format!("https://{host}{path}"), path).await, cookies);
    }
    assert_eq!(setup.cookies_sent(&second, "https://shop.test/embeds", "/echo").await, "chip=1 js=1");
    // WebKit has no partitions, for a site's own Set-Cookie either.
    let elsewhere = if next == EngineKind::WebKit { "chip=1 js=1" } else { "" };
    assert_eq!(setup.cookies_sent(&second, "https://news.test/embeds", "/echo").await, elsewhere);
    second.finish().await;

    assert_eq!(setup.saved_databases(), ["app", "empty", "rare"]);
    let saved = setup.saved();
    let partitioned = saved["cookies"].as_array().unwrap().iter().filter(|cookie| cookie["partitionKey"].is_string());
    let mut partitioned: Vec<_> = partitioned
        .map(|it| format!("{} {} {}", it["name"], it["partitionKey"], it["_crHasCrossSiteAncestor"]))
        .collect();
    partitioned.sort();
    let under_shop = |name, is_cross_site| format!(r#""{name}" "https://shop.test" {is_cross_site}"#);
    assert_eq!(partitioned, [under_shop("chip", true), under_shop("js", true), under_shop("own", false)]);
    assert_eq!(saved["cookies"].as_array().unwrap().len(), 7);
}

async fn playwright(action: &str, file: &Path, url: &str, script: &str) -> Value {
    let mut node = tokio::process::Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sdk/playwright-state.mjs")).arg(action).arg(file);
    let output = node.args([url, script]).output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

async fn databases_pass_from_and_to_playwright(engine: EngineKind) {
    let (home, site) = (Home::new(), Site::start().await);
    let (url, theirs, ours) = (site.url(APP), home.join("theirs.json"), home.join("ours.json"));
    let databases = playwright("save", &theirs, &url, "logIn().then(dump)").await["result"].take();
    assert!(databases.as_str().unwrap().contains(r#"= Object("list",Array(number 1),"self",#0,"again",#1,"#));

    let agent = home.agent(engine, &["--tools", "standard,dev"]).await;
    agent.open(&url).await;
    // The open page has one of the databases open, with another user.
    agent.evaluate("logIn().then(async () => { window.held = await done(indexedDB.open('app')); })").await;
    agent.evaluate("use('app', 'values', (store) => store.put('other', 'text'))").await;
    agent.evaluate("done(indexedDB.deleteDatabase('firebaseLocalStorageDb'))").await;
    agent.call("storage", json!({ "action": "load", "path": theirs })).await.has("databases: 3").lacks("refused");
    assert_eq!(agent.evaluate("dump()").await, databases);

    // Playwright has to put up with what it has no form for. Every engine saves in the same form.
    if engine == EngineKind::Chromium {
        agent.evaluate("addRareValues()").await;
        agent.call("storage", json!({ "action": "save", "path": ours })).await;
        let seen = playwright("load", &ours, &url, "done(indexedDB.deleteDatabase('rare')).then(dump)").await;
        assert_eq!(seen["result"], databases);
    }
}

async fn what_a_save_leaves_out_is_told(engine: EngineKind) {
    let setup = Setup::new().await;
    let agent = setup.agent(engine, &[]).await;
    agent.open(&format!("https://shop.test{APP}")).await;
    let fill = "crypto.subtle.generateKey({ name: 'AES-GCM', length: 128 }, false, ['encrypt']).then(async (key) => {
        await create('cache', 1, (database) => database.createObjectStore('all').put(new ArrayBuffer(7 << 20), 1));
        await create('auth', 1, (database) => database.createObjectStore('all').put(key, 'key').source.put('t', 'token'));
    })";
    let replies = agent.call("evaluate", json!({ "script": fill })).await.text
        + agent.call("close", json!({})).await.text.as_str();
    for told in [
        r#"part of the IndexedDB database "auth" of https://shop.test: 1 record (a CryptoKey that is not extractable)."#,
        r#"the IndexedDB database "cache" of https://shop.test: it is too large; the limit is 8 MB each"#,
    ] {
        assert_eq!(replies.matches(told).count(), 1, "{replies}");
    }
    assert_eq!(setup.saved_databases(), ["auth"]);
    let mut saved = setup.saved();
    let records = &mut saved["origins"][0]["indexedDB"][0]["stores"][0]["records"];
    assert_eq!(*records, json!([{ "key": "token", "value": "t" }]));

    let file = json!({ "blob": { "name": "a.txt", "lastModified": 5, "type": "text/plain", "base64": "aGk=" } });
    let unfit = [json!({ "key": true, "value": 1 }), json!({ "key": "no value" })];
    records.as_array_mut().unwrap().extend(unfit.into_iter().chain([json!({ "key": "file", "valueEncoded": file })]));
    saved["origins"][0]["opfs"] = json!([{ "path": "notes", "type": "directory" }]);
    setup.home.write(STATE_FILE, saved.to_string());
    let reply = agent.open(&format!("https://shop.test{APP}")).await;
    let has_file =
        agent.evaluate("dump()").await.as_str().unwrap().contains(r#"File("a.txt",number 5,"text/plain","hi")"#);
    // WebKit keeps no blobs in a session that has no disk.
    assert_eq!(has_file, engine != EngineKind::WebKit);
    reply.has(&format!(
        r#"refused part of the IndexedDB database "auth" of https://shop.test: {}"#,
        if has_file { 2 } else { 3 }
    ));
    reply.has(r#"The private files ("opfs") of https://shop.test were not loaded"#);
    agent.call("storage", json!({ "action": "save", "path": "copy.json" })).await;
    assert_eq!(setup.home.read("copy.json").contains(&file.to_string()), has_file);
    agent.finish().await;
    assert_eq!(setup.saved(), saved, "what the site didn't change stays in the file");
}

async fn a_file_that_the_first_release_sealed_opens_whole(engine: EngineKind) {
    let setup = Setup::new().await;
    setup.home.write(STATE_FILE, include_str!("../../../fixtures/login/sealed-0.1.0.json"));
    let agent = setup.agent(engine, &["--encryption-key", &"7".repeat(64)]).await;
    assert_eq!(setup.cookies_sent(&agent, &format!("https://shop.test{APP}"), APP).await, "sid=s3cr3t theme=dark");
    assert_eq!(agent.evaluate("localStorage.greeting").await, "안녕 😀");
    let user = r#""al" = Object("id","al","since",Date(number 1577934245000),"roles",Array("admin"),"again",#2)"#;
    assert_eq!(agent.evaluate("dump()").await, format!("auth version 2\n[\"users\",\"id\",false]\n{user}"));
    assert_eq!(setup.cookies_sent(&agent, "https://shop.test/embeds", "/echo").await, "chip=1");
}
