//! Sites that ask for a password by HTTP authentication. The vault's part is among its own tests.

use super::*;
use crate::{
    check::check,
    support::{LOGIN, LOGIN_IN_BASE64},
};

on_every_engine!(a_password_is_asked_for_and_goes_to_its_origin_alone);
on_engine!(chromium: a_password_is_kept_out_of_all_that_is_written);

const ASKS: &str = "the site asks for a password (HTTP 401). Open it as http://USER:PASSWORD@host/path, or";
const WRONG: &str = "refused the user name or password as wrong";
const LINKS: &str = "<a href=/basic>Here</a> <a href=/digest target=_blank>There</a>
    <button onclick=\"fetch('/basic/data').then(answer => this.append(answer.status))\">Status </button>
    <img src=/basic/image><link rel=stylesheet href=/basic/style><iframe src={{OTHER_ORIGIN}}/basic></iframe>";

fn with_login(login: &str, url: &str) -> String {
    url.replacen("//", &format!("//{login}@"), 1)
}

#[track_caller]
fn assert_clean(text: &str) {
    assert!(!["same@1", "same%401", LOGIN_IN_BASE64].iter().any(|form| text.contains(form)), "{text}");
}

async fn a_password_is_asked_for_and_goes_to_its_origin_alone(engine: EngineKind) {
    let (agent, site, page) = visit(engine, &[], LINKS).await;
    let (basic, other) = (site.url("/basic"), site.other_url("/basic"));
    let refused = async |url: &str| agent.fail("navigate", json!({ "url": url })).await;
    let sent_to = |url: &str| {
        let requests = site.requests().into_iter().filter(|request| url.contains(&request.host));
        requests.filter(|request| request.header("authorization").is_some()).count()
    };
    page.has(&format!("Cannot open the frame {other}: {ASKS}")).lacks("still loading");
    agent.click("button").await.has("Status 401");
    agent.click("text=There").await.has(&format!("/digest: {ASKS}"));
    agent.click("text=Here").await.has(&format!("{basic}: {ASKS}")).has("Who goes there?");

    refused(&with_login("ada:guess", &basic)).await.has(WRONG).lacks("guess");
    assert_eq!(sent_to(&basic), 1);
    let page = agent.open(&with_login(LOGIN, &site.url("/basic/in/deep"))).await;
    assert_clean(&page.has("Welcome").has("Basic [redacted]").lacks("HTTP 401").text);
    let statuses = "async () => [(await fetch('/basic/up')).status, (await fetch('/digest')).status]";
    assert_eq!(agent.evaluate(statuses).await, json!([200, 200]));

    refused(&format!("{basic}?to={other}")).await.has(&format!("{other}: {ASKS}"));
    assert_eq!(sent_to(&other), 0);
    refused(&with_login("bob:guess", &basic)).await.has("stays logged in");
    refused(&with_login("ada:guess", &site.other_url("/digest"))).await.has(WRONG);
    agent.open(&with_login(LOGIN, &site.url("/redirect?to=/digest/next"))).await.has("Welcome");

    // On WebKit each session is a browser of its own.
    if engine != EngineKind::WebKit {
        let stranger = "without-password";
        agent.fail("navigate", json!({ "url": basic, "sessionId": stranger })).await.has(ASKS);
        agent.call("close", json!({ "sessionId": stranger })).await;
    }
}

async fn a_password_is_kept_out_of_all_that_is_written(engine: EngineKind) {
    let (home, site) = (Home::new(), Site::start().await);
    let option = with_login(LOGIN, &site.other_url(""));
    let agent = home.agent(engine, &["--tools", "standard,dev", "--debug", "--http-credentials", &option]).await;
    agent.call("trace", json!({ "action": "start" })).await;
    agent.open(&with_login(LOGIN, &site.url("/basic"))).await.has("Welcome");
    agent.open(&site.url(&format!("/redirect?to={}", site.other_url("/basic")))).await.has("Welcome");
    let requests = [json!({}), json!({ "id": 1 }), json!({ "id": 3 })];
    for arguments in requests {
        assert_clean(&agent.call("network_requests", arguments).await.lacks("=> 401").text);
    }
    let malformed = with_login("ada:a#sésame@1", &site.url(""));
    assert_clean(&agent.fail("navigate", json!({ "url": malformed })).await.has("not a valid URL").text);
    agent.call("flow", json!({ "action": "export", "path": home.join("flow.yaml") })).await;
    agent.call("trace", json!({ "action": "stop", "path": home.join("trace.html") })).await;
    assert_clean(&agent.stderr());
    an_upload_stays_out_of_the_server(&agent, &home, &site).await;

    let base = with_login(LOGIN, &site.url(""));
    let arguments = ["flow.yaml", "--browser", "chromium", "--base-url", &base, "--report", "report", "--json"];
    let checked = check(&home, &arguments, &[]).await;
    assert_eq!(checked.json()["flows"][0]["runs"][0]["steps"][0]["status"], "passed");
    assert!(checked.code == 1 && checked.stdout.contains(&format!("{}: {ASKS}", site.other_url("/basic"))));
    assert_clean(&[checked.stdout, checked.stderr].concat());
    for file in ["flow.yaml", "trace.html", "trace.har", "report/index.html"] {
        assert_clean(&home.read(file));
    }
}

/// Chromium is asked to pause requests for the sake of their challenges, and then sends their bodies along.
async fn an_upload_stays_out_of_the_server(agent: &Agent, home: &Home, site: &Site) {
    let peak_kilobytes = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", agent.server.id().unwrap())).unwrap();
        status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse::<usize>().unwrap()
    };
    let send = "fetch('/status?code=204', { method: 'PUT', body: files[0] }).finally(() => this.after('Over'))";
    agent.open(&site.page(&format!("<input type=file onchange=\"{send}\">"))).await;
    let (before, file) = (peak_kilobytes(), home.write("zeros.bin", vec![0; 8 << 20]));
    agent.call("file_upload", json!({ "selector": "input", "paths": [file] })).await;
    agent.call("wait_for", json!({ "text": "Over" })).await;
    assert!(peak_kilobytes() - before < 16 << 10);
}
