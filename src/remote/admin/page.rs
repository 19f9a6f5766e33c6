//! The page of `/tokens`. Only the fixed texts below go into its HTML; its script shows data as text.

use hyper::header;
use warp::reply::Response;

use crate::remote::{random_hex, request::with_headers};

/// Each `{{name}}` of the HTML, in English and in Korean.
#[rustfmt::skip]
const TEXTS: [(&str, &str, &str); 23] = [
    ("lang", "en", "ko"),
    ("title", "Access tokens", "접속 토큰"),
    ("intro", "Each token gives one user a browser of their own on this server.", "토큰마다 이 서버의 전용 브라우저가 하나씩 주어집니다."),
    ("admin", "Admin token", "관리자 토큰"),
    ("unlock", "Unlock", "확인"),
    ("wrongAdmin", "That is not the admin token.", "관리자 토큰이 올바르지 않습니다."),
    ("user", "User name", "사용자 이름"),
    ("userHint", "A–Z, digits and . _ - @. Leave it empty for a random name.", "영문, 숫자, . _ - @만 쓸 수 있습니다. 비워 두면 임의로 정합니다."),
    ("reuse", "Hand over the logins and files of an earlier user of this name", "같은 이름을 쓰던 사용자의 로그인과 파일을 넘겨주기"),
    ("issue", "Issue a token", "토큰 발급"),
    ("wrongName", "That name can’t be used.", "쓸 수 없는 이름입니다."),
    ("takenName", "That name is taken, or an earlier user left files under it.", "이미 쓰고 있거나 이전 사용자의 파일이 남아 있는 이름입니다."),
    ("failed", "That didn’t work.", "처리하지 못했습니다."),
    ("fresh", "New token", "새 토큰"),
    ("once", "Copy it now. This page won’t show it again.", "지금 복사해 두세요. 이 페이지에서는 다시 볼 수 없습니다."),
    ("copy", "Copy", "복사"),
    ("copied", "Copied", "복사됨"),
    ("connect", "To connect Claude Code:", "Claude Code에 연결하려면:"),
    ("issued", "Issued tokens", "발급한 토큰"),
    ("none", "None yet.", "아직 없습니다."),
    ("revoke", "Revoke", "폐기"),
    ("confirm", "Revoke this user’s token and close their browser?", "이 사용자의 토큰을 폐기하고 브라우저를 닫을까요?"),
    ("noscript", "This page needs JavaScript.", "이 페이지는 JavaScript가 필요합니다."),
];

pub fn respond(accept_language: Option<&str>, asks_for_token: bool) -> Response {
    let (is_korean, nonce) = (accept_language.is_some_and(prefers_korean), random_hex::<16>());
    let texts = TEXTS.into_iter().map(|(name, english, korean)| (name, if is_korean { korean } else { english }));
    let parts = [
        ("nonce", &*nonce),
        ("locked", if asks_for_token { "true" } else { "false" }),
        ("style", include_str!("page.css")),
        ("script", include_str!("page.js")),
    ];
    let html = texts.chain(parts).fold(include_str!("page.html").to_owned(), |html, (name, text)| {
        html.replace(&format!("{{{{{name}}}}}"), text)
    });
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; connect-src 'self'; img-src data:; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    );
    with_headers(warp::reply::html(html), [(header::CONTENT_SECURITY_POLICY, &policy)])
}

fn prefers_korean(accept_language: &str) -> bool {
    let choices = accept_language.split(',').filter_map(|choice| {
        let (tag, weight) = choice.split_once(';').unwrap_or((choice, "q=1"));
        let language = tag.trim().split('-').next()?.to_lowercase();
        let weight: f32 = weight.trim().strip_prefix("q=")?.parse().ok()?;
        (weight > 0.0 && ["en", "ko"].contains(&&*language)).then_some((language, weight))
    });
    choices.min_by(|a, b| b.1.total_cmp(&a.1)).is_some_and(|(language, _)| language == "ko")
}

#[cfg(test)]
mod tests {
    use super::prefers_korean;

    #[test]
    fn the_language_is_the_first_choice_of_the_two() {
        assert!(["ko", "KO-kr,en", "ja, en;q=0.5, ko; q=0.8"].into_iter().all(prefers_korean));
        assert!(!["en-US,ko", "ko;q=0", "kok", "*", ";,;q="].into_iter().any(prefers_korean));
    }
}
