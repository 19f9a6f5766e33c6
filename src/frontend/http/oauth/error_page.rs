//! The page that ends a login when there is no client to send the person back to.

use hyper::StatusCode;
use warp::reply::Response;

use super::message::OAuthError;
use crate::web::{HttpError, Page};

pub struct ErrorPage {
    status: StatusCode,
    english: &'static str,
    korean: &'static str,
    /// In English, so the Korean page leaves it out. The log has it too.
    detail: String,
}

impl ErrorPage {
    pub const UNKNOWN_CLIENT: Self = Self::new(
        "This server doesn’t know the app. Remove the server from the app, and add it again.",
        "이 서버에 등록되지 않은 앱입니다. 앱에서 서버를 삭제한 뒤 다시 추가해 주세요.",
    );
    pub const WRONG_REDIRECT: Self = Self::new(
        "The app asked to return to an address that is not registered for it (redirect_uri).",
        "앱이 등록되지 않은 주소(redirect_uri)로 돌아가려고 했습니다.",
    );
    /// The login has expired, was finished, was never begun, or was begun in another browser.
    pub const NO_SUCH_LOGIN: Self = Self::new(
        "This login has ended, or began in another browser. Start again from the app, with cookies on.",
        "이미 끝났거나 다른 브라우저에서 시작한 로그인입니다. 쿠키를 허용하고 앱에서 다시 시작해 주세요.",
    );

    const fn new(english: &'static str, korean: &'static str) -> Self {
        Self { status: StatusCode::BAD_REQUEST, english, korean, detail: String::new() }
    }

    pub fn bad_document(detail: String) -> Self {
        let (english, korean) =
            ("The app’s description of itself could not be used.", "앱이 공개한 정보를 사용할 수 없습니다.");
        Self { detail, ..Self::new(english, korean) }
    }

    pub fn render(self, page: &Page) -> Response {
        let text = page.say([self.english, &self.detail], [self.korean, ""]).join("\n");
        page.notice(self.status, page.say("Can’t log in", "로그인할 수 없습니다"), &text)
    }
}

impl From<OAuthError> for ErrorPage {
    fn from(OAuthError { status, description: detail, .. }: OAuthError) -> Self {
        if status == StatusCode::TOO_MANY_REQUESTS {
            let page = Self::new("Too many tries. Wait a minute.", "시도가 너무 많습니다. 1분 뒤에 다시 해 주세요.");
            return Self { status, ..page };
        }
        tracing::info!("a login was stopped: {detail}");
        let page = Self::new("The request could not be served.", "요청을 처리하지 못했습니다.");
        Self { status, detail, ..page }
    }
}

impl From<HttpError> for ErrorPage {
    fn from(error: HttpError) -> Self {
        OAuthError::from(error).into()
    }
}
