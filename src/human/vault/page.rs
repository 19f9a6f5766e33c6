//! `/secrets/<code>` and the requests of its script. The agent has the link too, so no value ever comes back.

use askama::Template;
use hyper::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use warp::Reply;

use super::{LONGEST_NAME, LONGEST_VALUE, Login, MOST_LOGINS, Refusal, Vault};
use crate::{
    human::request::{LinkRequest, nothing_here, read_json},
    web::{Body, HttpError, HttpResult, Page},
};

#[derive(Template)]
#[template(path = "human/vault/secrets.html")]
struct Secrets<'a> {
    page: &'a Page,
    script: &'static str,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Form {
    name: String,
    domain: String,
    username: String,
    password: String,
}

pub async fn answer(vault: &Vault, request: &LinkRequest<'_>, body: Body) -> HttpResult {
    let page = &request.http.page();
    let changed = match (request.http.method.clone(), request.part) {
        (Method::GET | Method::HEAD, "") => {
            return Ok(page.respond(&Secrets { page, script: include_str!("secrets.js") }));
        }
        (Method::GET, "logins") => Ok(()),
        (Method::POST, "logins") => {
            let Form { name, domain, username, password } = read_json(body).await?;
            async { vault.add(Login::new(&name, &domain, &username, &password)?).await }.await
        }
        (Method::DELETE, "logins") => vault.delete(read_json::<Form>(body).await?.name).await,
        _ => return Err(nothing_here()),
    };
    changed.map_err(|refusal| explain(refusal, page))?;
    let logins = vault.logins().await.map_err(|error| explain(Refusal::Storage(error.message), page))?;
    let describe = |login: &Login| json!({ "name": login.name, "domain": login.domain, "user": login.masked_user() });
    Ok(warp::reply::json(&logins.iter().map(describe).collect::<Value>()).into_response())
}

fn explain(refusal: Refusal, page: &Page) -> HttpError {
    let (english, korean): (String, String) = match refusal {
        Refusal::Storage(cause) => {
            let lead = page.say(
                "The saved logins can't be opened or written, and nothing was changed. Tell whoever runs the server:",
                "저장된 로그인을 열거나 쓸 수 없어 아무것도 변경되지 않았습니다. 서버 운영자에게 다음 내용을 전달하세요:",
            );
            return HttpError::new(StatusCode::INTERNAL_SERVER_ERROR, format!("{lead} {cause}"));
        }
        Refusal::Name => (
            format!("A name is one line of at most {LONGEST_NAME} characters."),
            format!("이름은 {LONGEST_NAME}자 이내의 한 줄이어야 합니다."),
        ),
        Refusal::NameTaken => (
            "A login has that name already. Choose another name, or delete the old login first.".into(),
            "같은 이름의 로그인이 이미 있습니다. 다른 이름을 쓰거나 기존 로그인을 먼저 삭제하세요.".into(),
        ),
        Refusal::Domain => (
            "Give the site as a domain, such as example.com.".into(),
            "사이트는 example.com 같은 도메인으로 입력하세요.".into(),
        ),
        Refusal::PublicSuffix => (
            "That is an ending that many sites share. Give the site's whole domain, such as example.com.".into(),
            "여러 사이트가 함께 쓰는 도메인 끝부분입니다. example.com 같은 전체 도메인을 입력하세요.".into(),
        ),
        Refusal::Values => (
            format!("Give a user name, a password or both, each one line of at most {LONGEST_VALUE} characters."),
            format!("아이디나 비밀번호를 각각 {LONGEST_VALUE}자 이내의 한 줄로 입력하세요."),
        ),
        Refusal::Full => (
            format!("{MOST_LOGINS} logins are saved, which is the limit. Delete one first."),
            format!("로그인은 {MOST_LOGINS}개까지 저장할 수 있습니다. 먼저 하나를 삭제하세요."),
        ),
    };
    HttpError::bad_request(page.say(english, korean))
}
