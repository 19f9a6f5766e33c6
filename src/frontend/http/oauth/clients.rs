//! The programs that ask for tokens: finding one, registering one (RFC 7591), and checking its secret.

use base64::{Engine, prelude::BASE64_STANDARD};
use hyper::{StatusCode, header};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::json;
use warp::reply::Response;

use super::{
    Login, SCOPE, documents,
    message::{Params, Rejection, one_line},
    stop::Stop,
    store,
    token::GRANT_TYPES,
};
use crate::{
    config::{redirect::Redirect, remote::Token},
    frontend::http::request::{Request, json_response},
    web::random_hex,
};

pub const AUTH_METHODS: [&str; 3] = ["none", "client_secret_basic", "client_secret_post"];
const MOST_REDIRECTS: usize = 20;
const LONGEST_NAME: usize = 80;

#[derive(Clone)]
pub struct Client {
    pub id: String,
    pub kind: Kind,
    pub name: Option<String>,
    pub secret: Option<Token>,
    pub redirects: Vec<Redirect>,
}

/// Who vouches for a client's name.
#[derive(Clone, PartialEq)]
pub enum Kind {
    Preregistered,
    Published { host: String },
    SelfRegistered,
}

impl Client {
    /// A client that has only one need not name it.
    pub fn redirect(&self, asked: Option<&str>) -> Option<Redirect> {
        match (asked, &*self.redirects) {
            (Some(asked), all) => Redirect::exact(asked).ok().filter(|asked| all.iter().any(|one| one.allows(asked))),
            (None, [only]) if !only.is_prefix() => Some(only.clone()),
            (None, _) => None,
        }
    }
}

/// What a client says of itself, in a registration or a document.
#[derive(Deserialize)]
pub struct Description {
    pub client_id: Option<String>,
    client_name: Option<String>,
    redirect_uris: Option<Vec<String>>,
    grant_types: Option<Vec<String>>,
    pub token_endpoint_auth_method: Option<String>,
    pub token_endpoint_auth_methods_supported: Option<Vec<String>>,
}

impl Description {
    pub fn parse(json: &[u8]) -> Result<Self, String> {
        let description: Self =
            serde_json::from_slice(json).map_err(|error| format!("It is not client metadata in JSON: {error}"))?;
        if description.grant_types.as_ref().is_some_and(|types| !types.iter().any(|name| name == GRANT_TYPES[0])) {
            return Err("grant_types has to include authorization_code".into());
        }
        Ok(description)
    }

    /// Fails only over `redirect_uris`.
    pub fn into_client(self, id: String, kind: Kind, secret: Option<Token>) -> Result<Client, String> {
        let redirects = self.redirect_uris.filter(|all| (1..=MOST_REDIRECTS).contains(&all.len()));
        let redirects = redirects.ok_or_else(|| format!("Give 1 to {MOST_REDIRECTS} redirect_uris"))?;
        let redirects = redirects.iter().map(|text| Redirect::exact(text)).collect::<Result<_, _>>();
        let name = self.client_name.map(|name| one_line(&name, LONGEST_NAME)).filter(|name| !name.is_empty());
        Ok(Client { id, kind, name, secret, redirects: redirects.map_err(|cause| format!("redirect_uris: {cause}"))? })
    }
}

pub async fn find(login: &Login, id: &str) -> Result<Client, Stop> {
    if documents::is_id(id) {
        let client = login.documents.client(id).await.map_err(|cause| one_line(&cause, 400));
        return client.inspect_err(|cause| tracing::info!("a login was stopped: {cause}")).map_err(Stop::Document);
    }
    find_registered(login, id)?.ok_or(Stop::UnknownClient)
}

fn find_registered(login: &Login, id: &str) -> Result<Option<Client>, Rejection> {
    let Some(client) = login.settings.client(id).cloned() else { return Ok(login.store.client(id)?) };
    let (name, kind) = (Some(client.id.clone()), Kind::Preregistered);
    Ok(Some(Client { id: client.id, kind, name, secret: client.secret, redirects: client.redirects }))
}

pub async fn register(login: &Login, body: &[u8]) -> Result<Response, Rejection> {
    let wrong = |cause| Rejection::new("invalid_client_metadata", cause);
    let description = Description::parse(body).map_err(wrong)?;
    let method = description.token_endpoint_auth_method.clone().unwrap_or("client_secret_basic".into());
    if !AUTH_METHODS.contains(&&*method) {
        return Err(wrong(format!("token_endpoint_auth_method has to be one of {}", AUTH_METHODS.join(", "))));
    }
    let secret = (method != "none").then(random_hex::<32>);
    let client = description.into_client(random_hex::<16>(), Kind::SelfRegistered, secret.as_deref().map(Token::of));
    let client = client.map_err(|cause| Rejection::new("invalid_redirect_uri", cause))?;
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
    login.store.add_client(client).await?;
    Ok(json_response(StatusCode::CREATED, &answer))
}

/// Returns the client's id. One that has a secret may send it in either way.
pub fn authenticate(login: &Login, request: &Request, params: &Params) -> Result<String, Rejection> {
    let refusal = |cause| Rejection::new("invalid_client", cause);
    // RFC 6749 has both halves form-encoded first, which many clients skip.
    let decode = |text: &str| percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned();
    let (id, mut secrets) = match basic_credentials(request) {
        Some((id, secret)) => (decode(&id), vec![decode(&secret), secret]),
        None => {
            let missing = "Send client_id in a form, or with HTTP Basic";
            (params.get("client_id").ok_or_else(|| Rejection::invalid_request(missing))?.to_owned(), Vec::new())
        }
    };
    secrets.extend(params.get("client_secret").map(Into::into));
    if params.get("client_id").is_some_and(|named| named != id) {
        return Err(refusal("client_id is not the one in the Authorization header"));
    }
    if documents::is_id(&id) {
        return Ok(id);
    }
    let client = find_registered(login, &id)?.ok_or_else(|| refusal("The client is not registered"))?;
    if client.secret.is_some_and(|right| !secrets.iter().any(|secret| Token::of(secret) == right)) {
        tracing::warn!("a wrong secret for the client {id} came from {}", request.sender());
        return Err(refusal("The client's secret is wrong or missing"));
    }
    Ok(id)
}

fn basic_credentials(request: &Request) -> Option<(String, String)> {
    let (scheme, encoded) = request.header(header::AUTHORIZATION)?.split_once(' ')?;
    let pair = BASE64_STANDARD.decode(encoded.trim()).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    str::from_utf8(&pair).ok()?.split_once(':').map(|(id, secret)| (id.into(), secret.into()))
}
