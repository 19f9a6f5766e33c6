use std::{
    fs,
    io::Write,
    path::Path,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use engines::{ContextOptions, Cookie, EngineKind, Error, LaunchOptions, NavigationFailure, SameSite, World};

use super::harness::*;
use crate::support::{Site, on_every_engine};

on_every_engine!(
    cookies_and_isolation,
    // Each run of the suite tries a profile through the server, in `options::logins`.
    #[ignore = "run by `make conformance`"]
    persistent_profile
);

const USERS_PREFERENCE: &str = r#"user_pref("dom.max_script_run_time", 33);"#;

fn cookie(name: &str, domain: &str) -> Cookie {
    Cookie {
        name: name.into(),
        value: "1".into(),
        domain: domain.into(),
        path: "/".into(),
        expires: None,
        http_only: false,
        secure: false,
        same_site: None,
        partition: None,
    }
}

async fn jar(browser: &Browser) -> Vec<Cookie> {
    let mut cookies = browser.context.cookies(soon()).await.unwrap();
    cookies.sort_by(|a, b| a.name.cmp(&b.name));
    cookies
}

pub async fn cookies_and_isolation(kind: EngineKind) {
    let (site, browser) = (Site::start().await, Browser::start(kind).await);
    let page = site.page("Home");
    let tab = browser.open(&site.url("/set-cookie?header=a%3D1;HttpOnly;SameSite%3DStrict")).await;
    tab.load(&site.other_url(&format!("/set-cookie?header=b%3D1&to={page}"))).await;
    tab.eval("document.cookie = 'c=1; path=/deep; samesite=lax', localStorage.kept = 'yes'").await;
    // Newer versions of WebKit's libsoup store their default with the cookie.
    let is_lax = |cookie: &Cookie| cookie.name == "b" && cookie.same_site == Some(SameSite::Lax);
    let unstated = (kind == EngineKind::WebKit && jar(&browser).await.iter().any(is_lax)).then_some(SameSite::Lax);
    let set_by_sites = [
        Cookie { http_only: true, same_site: Some(SameSite::Strict), ..cookie("a", "127.0.0.1") },
        Cookie { same_site: unstated, ..cookie("b", "127.0.0.2") },
        Cookie { path: "/deep".into(), same_site: Some(SameSite::Lax), ..cookie("c", "127.0.0.1") },
    ];
    // Classic WebDriver shows only the cookies of a document.
    let set_by_sites = &set_by_sites[..if browser.is_classic() { 1 } else { 3 }];
    assert_eq!(jar(&browser).await, set_by_sites);

    let other = Browser::on(&browser.engine, ContextOptions::default()).await;
    assert!(other.context.pages().is_empty());
    let tomorrow = (SystemTime::now() + Duration::from_secs(86_400)).duration_since(UNIX_EPOCH).unwrap().as_secs();
    let given = [
        Cookie { http_only: true, expires: Some(tomorrow as f64), same_site: unstated, ..cookie("d", "127.0.0.1") },
        Cookie { secure: true, same_site: Some(SameSite::None), ..cookie("e", ".shop.example") },
        Cookie { same_site: Some(SameSite::Lax), ..cookie("f", "www.shop.example") },
    ];
    other.context.set_cookies(&given, soon()).await.unwrap();
    assert_eq!(jar(&other).await, given);
    let other_tab = other.open(&site.url("/echo")).await;
    assert!(other_tab.eval("document.body.textContent").await.contains("\ncookie: d=1\n"));
    assert_eq!(other_tab.eval("localStorage.kept").await, "undefined");
    assert!(browser.log.all().iter().all(|seen| !matches!(seen, Seen::Opened { .. })), "events stay in their context");

    other.context.clear_cookies(soon()).await.unwrap();
    assert_eq!(jar(&other).await, []);
    other.context.close(soon()).await.unwrap();
    assert!(other.context.pages().is_empty());
    assert_like!(other_tab.try_call(World::Page, "() => ''", "").await, Err(Error::PageClosed));

    tab.close(soon()).await.unwrap();
    assert!(browser.context.pages().is_empty());
    assert_eq!(jar(&browser).await, set_by_sites);
    assert_eq!(browser.open(&page).await.eval("localStorage.kept").await, "yes");
}

async fn persistent_profile(kind: EngineKind) {
    let (site, folder) = (Site::start().await, tempfile::tempdir().unwrap());
    let (profile, is_firefox) = (folder.path().join("new profile"), kind == EngineKind::Firefox);
    let options = LaunchOptions { profile: Some(profile.clone()), ..LaunchOptions::default() };
    let page = site.page("Home");
    let persistent = ContextOptions { persistent: true, ..ContextOptions::default() };

    // A proxy holds for one run, and is not left in the profile even by a browser that is killed.
    let cut_off = ContextOptions { proxy: Some(site.refused_url().parse().unwrap()), ..persistent.clone() };
    let browser = Browser::on(&launch(kind, &options).await, cut_off).await;
    let attempt = browser.blank_tab().await.navigate(&page, soon()).await;
    assert_like!(attempt, Err(Error::Navigation { cause: NavigationFailure::Proxy, .. }));
    drop(browser);
    if is_firefox {
        let mut preferences = fs::File::options().create(true).append(true).open(profile.join("prefs.js")).unwrap();
        writeln!(preferences, "{USERS_PREFERENCE}").unwrap();
    }

    let mut engine = launch(kind, &options).await;
    for is_second_run in [false, true] {
        let browser = Browser::on(&engine, persistent.clone()).await;
        assert!(browser.context.pages().is_empty());
        let tab = browser.open(&page).await;
        let remembers = is_second_run && engine.capabilities().persistent_profile;
        assert_eq!(tab.eval("[document.cookie, localStorage.kept]").await, if remembers { "kept=1,yes" } else { "," });
        tab.eval("document.cookie = 'kept=1; max-age=3600', localStorage.kept = 'yes'").await;
        if is_firefox {
            assert_eq!(tab.eval("navigator.pdfViewerEnabled").await, "false");
        }
        browser.context.close(soon()).await.unwrap();
        // Firefox quits with the context, so the same engine has to find the profile free again.
        if is_firefox && !is_second_run {
            continue;
        }
        engine.shut_down(soon()).await;
        assert!(!engine.is_alive());
        assert!(browser.log.all().iter().all(|seen| !matches!(seen, Seen::Disconnected(_))));
        if !is_second_run {
            engine = launch(kind, &options).await;
        }
    }
    if is_firefox {
        assert_preferences_are_left_alone(&profile);
    }
}

fn assert_preferences_are_left_alone(profile: &Path) {
    let saved = fs::read_to_string(profile.join("prefs.js")).unwrap();
    assert!(saved.contains(USERS_PREFERENCE) && saved.len() > USERS_PREFERENCE.len() + 1, "{saved}");
    for ours in ["pdfjs.disabled", "network.proxy.", "browser.safebrowsing.malware", "focusmanager.testmode"] {
        assert!(!saved.contains(ours), "{ours} was saved");
    }
    assert!(!profile.join("user.js").exists());
}
