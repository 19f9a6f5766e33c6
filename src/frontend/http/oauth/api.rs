//! The OAuth routes that clients call: metadata, `/register`, `/token` and `/revoke`.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use hyper::{Method, StatusCode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use warp::{Reply, reply::Response};

use super::{
    client_documents::GRANT_TYPES,
    clients::{self, AUTH_METHODS},
    message::{OAuthError, Params},
    server::{MAX_BODY_BYTES, OAuthServer, RESOURCE_METADATA, SCOPE},
    store::CodeVerification,
};
use crate::frontend::http::{
    access::AccessControl,
    request::{Body, Endpoint, Request},
    response::{HttpError, json_response},
};

const SERVER_METADATA: &str = "/.well-known/oauth-authorization-server";

pub fn is_route(path: &str) -> bool {
    match path.strip_prefix(RESOURCE_METADATA) {
        Some(resource) => ["", Endpoint::Full.path(), Endpoint::Lite.path()].contains(&resource),
        None => [SERVER_METADATA, "/register", "/token", "/revoke"].contains(&path),
    }
}

pub async fn serve(
    oauth: &OAuthServer,
    access: &AccessControl,
    path: &str,
    request: &Request,
    body: Body,
) -> Result<Response, OAuthError> {
    access.check_host(request)?;
    access.limit_anonymous(request)?;
    let body = request.read(body, MAX_BODY_BYTES, None).await?;
    match (path, &request.method) {
        (_, &Method::OPTIONS) => Ok(StatusCode::NO_CONTENT.into_response()),
        ("/register", &Method::POST) => {
            oauth.limit_step(request)?;
            clients::register(oauth, &body).await
        }
        ("/token", &Method::POST) => issue(oauth, request, Params::parse(&body)?).await,
        ("/revoke", &Method::POST) => revoke(oauth, request, Params::parse(&body)?).await,
        ("/register" | "/token" | "/revoke", _) => Err(HttpError::method("POST").into()),
        (_, &Method::GET) => Ok(match path.strip_prefix(RESOURCE_METADATA) {
            Some(resource) => json_response(StatusCode::OK, &resource_metadata(oauth, resource)),
            None => json_response(StatusCode::OK, &server_metadata(oauth)),
        }),
        _ => Err(HttpError::method("GET").into()),
    }
}

/// RFC 9728.
fn resource_metadata(oauth: &OAuthServer, path: &str) -> Value {
    let issuer = &oauth.settings.issuer;
    json!({
        "resource": format!("{issuer}{path}"),
        "resource_name": "browser-mcp",
        "authorization_servers": [issuer],
        "scopes_supported": [SCOPE],
        "bearer_methods_supported": ["header"],
    })
}

/// RFC 8414.
fn server_metadata(oauth: &OAuthServer) -> Value {
    let issuer = &oauth.settings.issuer;
    json!({
        "issuer": issuer,
        "authorization_endpoint": format!("{issuer}/authorize"),
        "token_endpoint": format!("{issuer}/token"),
        "registration_endpoint": format!("{issuer}/register"),
        "revocation_endpoint": format!("{issuer}/revoke"),
        "scopes_supported": [SCOPE],
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": GRANT_TYPES,
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": AUTH_METHODS,
        "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
        "authorization_response_iss_parameter_supported": true,
        "client_id_metadata_document_supported": oauth.documents.can_fetch_from_any_host(),
    })
}

async fn issue(oauth: &OAuthServer, request: &Request, params: Params) -> Result<Response, OAuthError> {
    let client = clients::authenticate(oauth, request, &params)?;
    params.check_resources(&oauth.settings.issuer)?;
    let tokens = match params.require("grant_type")? {
        "authorization_code" => {
            let challenge = |verifier| BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(verifier));
            let given = CodeVerification {
                challenge: params.get("code_verifier").map(challenge),
                redirect: params.get("redirect_uri").map(Into::into),
            };
            oauth.store.redeem_code(params.require("code")?, client, given).await?
        }
        "refresh_token" => oauth.store.refresh(params.require("refresh_token")?, client).await?,
        _ => return Err(OAuthError::new("unsupported_grant_type", format!("Use {}", GRANT_TYPES.join(" or ")))),
    };
    let answer = json!({
        "access_token": tokens.access,
        "token_type": "Bearer",
        "expires_in": oauth.settings.access_token_ttl.as_secs(),
        "refresh_token": tokens.refresh,
        "scope": SCOPE,
    });
    Ok(json_response(StatusCode::OK, &answer))
}

/// RFC 7009: an unknown token is no error.
async fn revoke(oauth: &OAuthServer, request: &Request, params: Params) -> Result<Response, OAuthError> {
    let client = clients::authenticate(oauth, request, &params)?;
    oauth.store.revoke(params.require("token")?, client).await?;
    Ok(StatusCode::OK.into_response())
}
