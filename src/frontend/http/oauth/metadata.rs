//! What a client reads to find its way: RFC 9728 and RFC 8414.

use hyper::StatusCode;
use serde_json::json;
use warp::reply::Response;

use super::{Login, SCOPE, clients::AUTH_METHODS, token::GRANT_TYPES};
use crate::frontend::http::request::json_response;

pub fn of_resource(login: &Login, path: &str) -> Response {
    let issuer = &login.settings.issuer;
    let metadata = json!({
        "resource": format!("{issuer}{path}"),
        "resource_name": "browser-mcp",
        "authorization_servers": [issuer],
        "scopes_supported": [SCOPE],
        "bearer_methods_supported": ["header"],
    });
    json_response(StatusCode::OK, &metadata)
}

pub fn of_server(login: &Login) -> Response {
    let issuer = &login.settings.issuer;
    let metadata = json!({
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
        "client_id_metadata_document_supported": login.documents.can_be_anywhere(),
    });
    json_response(StatusCode::OK, &metadata)
}
