//! `/token` and `/revoke`.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use hyper::StatusCode;
use serde_json::json;
use sha2::{Digest, Sha256};
use warp::{Reply, reply::Response};

use super::{
    Login, SCOPE, clients,
    message::{Params, Rejection},
    store::Proof,
};
use crate::frontend::http::request::{Request, json_response};

pub const GRANT_TYPES: [&str; 2] = ["authorization_code", "refresh_token"];

pub async fn issue(login: &Login, request: &Request, params: Params) -> Result<Response, Rejection> {
    let client = clients::authenticate(login, request, &params)?;
    params.check_resources(&login.settings.issuer)?;
    let tokens = match params.require("grant_type")? {
        "authorization_code" => {
            let challenge = |verifier| BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(verifier));
            let proof = Proof {
                challenge: params.get("code_verifier").map(challenge),
                redirect: params.get("redirect_uri").map(Into::into),
            };
            login.store.redeem_code(params.require("code")?, client, proof).await?
        }
        "refresh_token" => login.store.refresh(params.require("refresh_token")?, client).await?,
        _ => return Err(Rejection::new("unsupported_grant_type", format!("Use {}", GRANT_TYPES.join(" or ")))),
    };
    let answer = json!({
        "access_token": tokens.access,
        "token_type": "Bearer",
        "expires_in": login.settings.access_token_ttl.as_secs(),
        "refresh_token": tokens.refresh,
        "scope": SCOPE,
    });
    Ok(json_response(StatusCode::OK, &answer))
}

/// RFC 7009: an unknown token is no error.
pub async fn revoke(login: &Login, request: &Request, params: Params) -> Result<Response, Rejection> {
    let client = clients::authenticate(login, request, &params)?;
    login.store.revoke(params.require("token")?, client).await?;
    Ok(StatusCode::OK.into_response())
}
