//! The page that ends a login where there is no client to send the person back to.

use hyper::StatusCode;
use warp::reply::Response;

use super::message::Rejection;
use crate::{frontend::http::request::Refusal, web::Page};

pub enum Stop {
    UnknownClient,
    /// With the cause.
    Document(String),
    Redirect,
    /// It has expired, was finished, was never begun, or was begun in another browser.
    NoSuchLogin,
    Other(Rejection),
}

impl Stop {
    pub fn into_page(self, page: &Page) -> Response {
        let (text, detail) = match &self {
            Self::UnknownClient => (
                page.say(
                    "This server doesn’t know the app. Remove the server from the app, and add it again.",
                    "이 서버에 등록되지 않은 앱입니다. 앱에서 서버를 삭제한 뒤 다시 추가해 주세요.",
                ),
                "",
            ),
            Self::Document(cause) => (
                page.say(
                    "The app’s description of itself could not be used.",
                    "앱이 공개한 정보를 사용할 수 없습니다.",
                ),
                cause.as_str(),
            ),
            Self::Redirect => (
                page.say(
                    "The app asked to return to an address that is not registered for it (redirect_uri).",
                    "앱이 등록되지 않은 주소(redirect_uri)로 돌아가려고 했습니다.",
                ),
                "",
            ),
            Self::NoSuchLogin => (
                page.say(
                    "This login has ended, or began in another browser. Start again from the app, with cookies on.",
                    "이미 끝났거나 다른 브라우저에서 시작한 로그인입니다. 쿠키를 허용하고 앱에서 다시 시작해 주세요.",
                ),
                "",
            ),
            Self::Other(rejection) if rejection.status == StatusCode::TOO_MANY_REQUESTS => {
                (page.say("Too many tries. Wait a minute.", "시도가 너무 많습니다. 1분 뒤에 다시 해 주세요."), "")
            }
            Self::Other(rejection) => {
                tracing::info!("a login was stopped: {}", rejection.description);
                let text = page.say("The request could not be served.", "요청을 처리하지 못했습니다.");
                (text, rejection.description.as_str())
            }
        };
        let status = if let Self::Other(rejection) = &self { rejection.status } else { StatusCode::BAD_REQUEST };
        // Details are in English, and in the log.
        let text = [text, page.say(detail, "")].join("\n");
        page.notice(status, page.say("Can’t log in", "로그인할 수 없습니다"), &text)
    }
}

impl From<Rejection> for Stop {
    fn from(rejection: Rejection) -> Self {
        Self::Other(rejection)
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Other(refusal.into())
    }
}
