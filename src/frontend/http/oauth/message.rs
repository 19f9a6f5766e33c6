//! OAuth's parameters and errors.

use std::fmt::Display;

use hyper::{StatusCode, header};
use serde_json::json;
use url::{Url, form_urlencoded};
use warp::reply::Response;

use crate::web::{HttpError, json_response, with_headers};

const MAX_PARAMS: usize = 50;
const LONGEST_VALUE: usize = 4000;

/// A query or a form. An empty value counts as absent.
pub struct Params(Vec<(String, String)>);

impl Params {
    pub fn parse(encoded: &[u8]) -> Result<Self, OAuthError> {
        let mut params = Self(Vec::new());
        for (name, value) in form_urlencoded::parse(encoded.trim_ascii()).filter(|(_, value)| !value.is_empty()) {
            if params.0.len() == MAX_PARAMS || value.len() > LONGEST_VALUE {
                let limits = format!("The limits are {MAX_PARAMS} parameters, of {LONGEST_VALUE} bytes each");
                return Err(OAuthError::invalid_request(limits));
            }
            if name != "resource" && params.get(&name).is_some_and(|earlier| earlier != value) {
                return Err(OAuthError::invalid_request(format!("{name:.40} is given twice")));
            }
            params.0.push((name.into_owned(), value.into_owned()));
        }
        Ok(params)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(given, _)| given == name).map(|(_, value)| value.as_str())
    }

    pub fn require(&self, name: &str) -> Result<&str, OAuthError> {
        self.get(name).ok_or_else(|| OAuthError::invalid_request(format!("{name} is missing")))
    }

    /// RFC 8707. A token is good for every endpoint of this server, and is issued for no other.
    pub fn check_resources(&self, issuer: &str) -> Result<(), OAuthError> {
        let is_ours =
            |resource: &str| Url::parse(resource).is_ok_and(|url| url.origin().ascii_serialization() == issuer);
        if self.0.iter().any(|(name, value)| name == "resource" && !is_ours(value)) {
            return Err(OAuthError::new("invalid_target", format!("resource has to be on {issuer}")));
        }
        Ok(())
    }
}

#[derive(Debug)]
pub struct OAuthError {
    pub status: StatusCode,
    pub error: &'static str,
    pub description: String,
}

impl OAuthError {
    pub fn new(error: &'static str, description: impl Display) -> Self {
        let status = match error {
            "invalid_client" => StatusCode::UNAUTHORIZED,
            "server_error" => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::BAD_REQUEST,
        };
        // RFC 6749 allows no other characters, and they are safe in a log too.
        let is_barred = |character: char| !(' '..='~').contains(&character) || "\"\\".contains(character);
        Self { status, error, description: description.to_string().replace(is_barred, "?") }
    }

    pub fn invalid_request(description: impl Display) -> Self {
        Self::new("invalid_request", description)
    }

    pub fn invalid_grant(description: impl Display) -> Self {
        Self::new("invalid_grant", description)
    }

    pub fn into_json(self) -> Response {
        let response =
            json_response(self.status, &json!({ "error": self.error, "error_description": self.description }));
        match self.status {
            StatusCode::UNAUTHORIZED => {
                with_headers(response, [(header::WWW_AUTHENTICATE, r#"Basic realm="clients""#)])
            }
            StatusCode::TOO_MANY_REQUESTS => with_headers(response, [(header::RETRY_AFTER, "1")]),
            _ => response,
        }
    }
}

impl From<HttpError> for OAuthError {
    fn from(error: HttpError) -> Self {
        let code = match error.status {
            StatusCode::TOO_MANY_REQUESTS => "too_many_requests",
            StatusCode::INTERNAL_SERVER_ERROR => "server_error",
            _ => "invalid_request",
        };
        Self { status: error.status, ..Self::new(code, error.message) }
    }
}

/// Makes untrusted text safe for one line of a log or a page.
pub fn one_line(text: &str, most_chars: usize) -> String {
    let reorders =
        |character| matches!(character, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    crate::text::one_line(&text.replace(reorders, " ")).chars().take(most_chars).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_a_resource_may_be_given_twice() {
        let params = Params::parse(b"a=1+%2B&b=&resource=https://a.test/mcp&resource=https://b.test\r\n").unwrap();
        assert_eq!((params.get("a"), params.get("b")), (Some("1 +"), None));
        assert_eq!(params.check_resources("https://a.test").unwrap_err().error, "invalid_target");
        assert_eq!(Params::parse(b"a=1&a=2").err().unwrap().description, "a is given twice");
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn any_value_comes_through_and_any_text_stays_on_its_line(text in "(?s:.){1,20}") {
            let form = form_urlencoded::Serializer::new(String::new()).append_pair("state", &text).finish();
            prop_assert_eq!(Params::parse(form.as_bytes()).unwrap().get("state").map(str::to_owned), Some(text.clone()));
            let is_break = |character: char| character.is_control() || character == '\u{2028}';
            prop_assert!(!one_line(&text, 10).contains(is_break) && !OAuthError::new("", &text).description.contains(is_break));
        }
    }
}
