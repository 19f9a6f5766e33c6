//! Registers an OAuth client (RFC 7591), and authenticates one.

use base64::{Engine, prelude::BASE64_STANDARD};
use hyper::{StatusCode, header};
use percent_encoding::percent_decode_str;
use serde_json::json;
use warp::reply::Response;

use super::{
    client_documents::{self, ClientMetadata, GRANT_TYPES},
    message::{OAuthError, Params},
    server::{OAuthServer, SCOPE},
    store,
};
use crate::{
    config::{
        oauth_client::{ClientKind, Redirect},
        token::Token,
    },
    frontend::http::{request::Request, response::json_response},
    web::random_hex,
};

pub const AUTH_METHODS: [&str; 3] = ["none", "client_secret_basic", "client_secret_post"];

pub async fn register(oauth: &OAuthServer, body: &[u8]) -> Result<Response, OAuthError> {
    let wrong = |cause| OAuthError::new("invalid_client_metadata", cause);
    let description = ClientMetadata::parse(body).map_err(wrong)?;
    let method = description.token_endpoint_auth_method.clone().unwrap_or("client_secret_basic".into());
    if !AUTH_METHODS.contains(&&*method) {
        return Err(wrong(format!("token_endpoint_auth_method has to be one of {}", AUTH_METHODS.join(", "))));
    }
    let secret = (method != "none").then(random_hex::<32>);
    let client =
        description.into_client(random_hex::<16>(), ClientKind::SelfRegistered, secret.as_deref().map(Token::of));
    let client = client.map_err(|cause| OAuthError::new("invalid_redirect_uri", cause))?;
    let mut answer = json!({
        "client_id": client.id,
        "client_id_issued_at": store::now(),
        "redirect_uris": client.redirects.iter().map(Redirect::as_str).collect::<Vec<_>>(),
        "token_endpoint_auth_method": method,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
        "scope": SCOPE,
    });
    if let Some(name) = &client.name {
        answer["client_name"] = name.as_str().into();
    }
    if let Some(secret) = secret {
        (answer["client_secret"], answer["client_secret_expires_at"]) = (secret.into(), 0.into());
    }
    oauth.store.add_client(client).await?;
    Ok(json_response(StatusCode::CREATED, &answer))
}

/// Returns the client's id. One that has a secret may send it in either way.
pub fn authenticate(oauth: &OAuthServer, request: &Request, params: &Params) -> Result<String, OAuthError> {
    let invalid_client = |cause| OAuthError::new("invalid_client", cause);
    // RFC 6749 has both halves form-encoded first, which many clients skip.
    let decode = |text: &str| percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned();
    let (id, mut secrets) = match basic_credentials(request) {
        Some((id, secret)) => (decode(&id), vec![decode(&secret), secret]),
        None => {
            let missing = "Send client_id in a form, or with HTTP Basic";
            (params.get("client_id").ok_or_else(|| OAuthError::invalid_request(missing))?.to_owned(), Vec::new())
        }
    };
    secrets.extend(params.get("client_secret").map(Into::into));
    if params.get("client_id").is_some_and(|named| named != id) {
        return Err(invalid_client("client_id is not the one in the Authorization header"));
    }
    if client_documents::is_id(&id) {
        return Ok(id);
    }
    let client = oauth.store.client(&id)?.ok_or_else(|| invalid_client("The client is not registered"))?;
    if client.secret.is_some_and(|right| !secrets.iter().any(|secret| Token::of(secret) == right)) {
        tracing::warn!("a wrong secret for the client {id} came from {}", request.sender());
        return Err(invalid_client("The client's secret is wrong or missing"));
    }
    Ok(id)
}

fn basic_credentials(request: &Request) -> Option<(String, String)> {
    let (scheme, encoded) = request.header(header::AUTHORIZATION)?.split_once(' ')?;
    let pair = BASE64_STANDARD.decode(encoded.trim()).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    str::from_utf8(&pair).ok()?.split_once(':').map(|(id, secret)| (id.into(), secret.into()))
}
