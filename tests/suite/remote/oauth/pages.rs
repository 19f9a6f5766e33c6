//! The consent and token pages, as a person with a Korean browser meets them.

use thirtyfour::Key;

use super::harness::*;
use crate::support::{Person, Site, run_with_time_limit};

const FITS: &str = "return document.documentElement.scrollWidth <= innerWidth";

#[test]
fn a_person_gives_consent_and_issues_a_token() {
    run_with_time_limit(async {
        let (site, person) = (Site::start().await, Person::start("ko").await);
        let redirect = site.page("<p>Back in the app</p>");
        let client = format!("--oauth-clients=gateway::{redirect}");
        let setup = Setup::start(&[&client, "--issue-tokens", "--admin-token", ADMIN]).await;
        let (app, to_it) = (setup.app_called("gateway"), [("redirect_uri", &*redirect)]);
        let outcome = async |name| {
            person.sees("Back in the app").await;
            param(person.current_url().await.unwrap().as_str(), name)
        };

        person.open(&app.login_url(&to_it)).await;
        person.sees("서버 운영자가 등록한 앱입니다").await;
        person.picture("consent").await;
        person.click("button[value=cancel]").await;
        assert_eq!(outcome("error").await, "access_denied");

        person.resize(500, 900).await;
        person.open(&app.login_url(&to_it)).await;
        assert_eq!(person.script(FITS).await, true);
        person.picture("consent-narrow").await;
        let keys = format!("{}{}", char::from(Key::Tab), char::from(Key::Enter));
        person.action_chain().send_keys(keys).perform().await.unwrap();
        let tokens = app.redeem(&outcome("code").await, &to_it).await.is(200).json();
        assert_eq!(setup.status_with(&tokens).await, 200);
        assert!(
            site.requests().iter().all(|seen| !seen.header("referer").is_some_and(|from| from.contains("authorize")))
        );

        let enter = async |field, text: &str| {
            person.element(field).await.clear().await.unwrap();
            person.type_in(field, &format!("{text}{}", char::from(Key::Enter))).await;
        };
        person.open(&format!("{}/tokens", setup.url)).await;
        enter("#admin", "wrong").await;
        assert_eq!(person.element("#problem").await.text().await.unwrap(), "관리자 토큰이 올바르지 않습니다.");
        enter("#admin", ADMIN).await;
        enter("#user", "erin").await;
        let token = person.element("#token").await.value().await.unwrap().unwrap();
        setup.bare(&token).ping().await.is(200);
        assert_eq!(person.script(FITS).await, true);
        person.picture("tokens-narrow").await;
        person.leave().await;
    });
}
