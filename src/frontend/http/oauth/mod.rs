//! Login: an OAuth 2.1 authorization server. Kakao or an OpenID Connect provider only says who the person is.

mod account;
mod authorize;
mod callback;
mod clients;
mod documents;
mod fetch;
mod kakao;
mod message;
mod metadata;
mod oidc;
mod pending;
mod stop;
mod store;
mod token;

use std::{error::Error, net::IpAddr, num::NonZeroU32, path::PathBuf, sync::Arc, time::Duration};

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use hyper::{Method, StatusCode, header};
use warp::{Filter, filters::BoxedFilter, path, reply::Response};

pub use self::store::is_access_token;
use self::{
    account::{Account, Provider},
    documents::Documents,
    message::{Params, Rejection},
    pending::Logins,
    stop::Stop,
    store::{Grant, Store},
};
use super::{
    Server,
    endpoint::Endpoint,
    request::{Answer, Body, Refusal, Request, with_headers},
};
use crate::{
    config::{
        oauth::{Allowed, Settings},
        remote::UserName,
    },
    egress,
};

const SCOPE: &str = "browser";
const MOST_BODY_BYTES: usize = 16 << 10;
/// Of each address. A step of a login, or a registration, holds memory or disk or makes us call out.
const STEPS_A_MINUTE: NonZeroU32 = NonZeroU32::new(120).unwrap();

pub struct Login {
    settings: Arc<Settings>,
    users_folder: PathBuf,
    store: Store,
    pending: Logins,
    documents: Documents,
    /// For the providers. The operator chose those, so the network policy does not apply.
    http: reqwest::Client,
    steps: DefaultKeyedRateLimiter<IpAddr>,
}

#[derive(Clone, Copy)]
pub enum Route {
    Page(PageRoute),
    Api(ApiRoute),
}

/// What a person's browser opens.
#[derive(Clone, Copy)]
pub enum PageRoute {
    Authorize,
    Callback(Provider),
}

/// What a client calls.
#[derive(Clone, Copy)]
pub enum ApiRoute {
    ServerMetadata,
    /// With the resource's path.
    ResourceMetadata(&'static str),
    Register,
    Token,
    Revoke,
}

impl Login {
    pub fn new(settings: Arc<Settings>, data_dir: PathBuf, egress: egress::Settings) -> Result<Self, Box<dyn Error>> {
        let login = Self {
            store: Store::open(&data_dir.join("auth").join("oauth.sqlite"), settings.clone())?,
            users_folder: data_dir.join("users"),
            pending: Logins::default(),
            documents: Documents::new(egress),
            http: fetch::client().build().map_err(|error| format!("cannot set up login: {}", fetch::causes(&error)))?,
            steps: RateLimiter::keyed(Quota::per_minute(STEPS_A_MINUTE)),
            settings,
        };
        for provider in login.providers() {
            tracing::info!("{provider} login is on; its redirect URI is {}", login.callback_url(provider));
        }
        if login.settings.allowed.is_empty() {
            tracing::warn!("nobody can log in until --allowed-users names them; a refused login logs its id");
        } else if login.settings.allowed.contains(&Allowed::Everybody) {
            tracing::warn!("--allowed-users * gives a browser to anybody who has an account with the provider");
        }
        Ok(login)
    }

    fn providers(&self) -> impl Iterator<Item = Provider> {
        let kakao = self.settings.kakao.as_ref().map(|_| Provider::Kakao);
        kakao.into_iter().chain(self.settings.oidc.as_ref().map(|_| Provider::Oidc))
    }

    fn callback_url(&self, provider: Provider) -> String {
        format!("{}/oauth/{}/callback", self.settings.issuer, provider.key())
    }

    /// Whose access token this is, if it is live and the options still allow its account and its client.
    pub fn user_of(&self, token: &str) -> Result<Option<UserName>, Refusal> {
        let grant = self.store.grant_of(token)?.filter(|Grant { account, client, is_registered }| {
            let is_known = *is_registered || documents::is_id(client) || self.settings.client(client).is_some();
            is_known && account.is_allowed(&self.settings)
        });
        Ok(grant.as_ref().map(|grant| &grant.account).map(Account::user))
    }

    /// The `WWW-Authenticate` of a 401, from which a client finds all the rest.
    pub fn challenge(&self, endpoint: Endpoint, had_token: bool) -> String {
        let error = if had_token { r#"error="invalid_token", "# } else { "" };
        let metadata = format!("{}/.well-known/oauth-protected-resource{}", self.settings.issuer, endpoint.path());
        format!(r#"Bearer {error}resource_metadata="{metadata}", scope="{SCOPE}""#)
    }

    fn limit_step(&self, request: &Request) -> Result<(), Refusal> {
        let message = || format!("Too many login requests: the limit is {STEPS_A_MINUTE} a minute");
        self.steps.check_key(&request.sender()).map_err(|_| Refusal::too_many(message(), Duration::ZERO))
    }

    pub fn sweep(&self) {
        self.steps.retain_recent();
        self.pending.remove_expired();
    }
}

/// The route of a request, and its query.
pub fn routes() -> BoxedFilter<(Route, String)> {
    use {ApiRoute::*, PageRoute::*};
    let route = path::full().and_then(|path: path::FullPath| async move {
        Ok(match path.as_str().trim_end_matches('/') {
            "/authorize" => Route::Page(Authorize),
            "/oauth/kakao/callback" => Route::Page(Callback(Provider::Kakao)),
            "/oauth/oidc/callback" => Route::Page(Callback(Provider::Oidc)),
            "/register" => Route::Api(Register),
            "/token" => Route::Api(Token),
            "/revoke" => Route::Api(Revoke),
            "/.well-known/oauth-authorization-server" => Route::Api(ServerMetadata),
            other => {
                let rest = other.strip_prefix("/.well-known/oauth-protected-resource");
                let mut resources = ["", Endpoint::Full.path(), Endpoint::Lite.path()].into_iter();
                let resource = resources.find(|&resource| Some(resource) == rest);
                Route::Api(ResourceMetadata(resource.ok_or_else(warp::reject::not_found)?))
            }
        }) as Result<_, warp::Rejection>
    });
    route.and(warp::query::raw().or(warp::any().map(String::new)).unify()).boxed()
}

pub async fn serve(route: Route, query: String, server: Arc<Server>, request: Request, body: Body) -> Answer {
    let off = "This server has no login; --kakao-client-id or --oidc-issuer turns it on";
    let login = server.login.as_ref().ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, off))?;
    Ok(match route {
        Route::Page(route) => {
            let answer = page(route, &query, &server, login, &request, body).await;
            answer.unwrap_or_else(|stop| stop.into_page(&request.page()))
        }
        Route::Api(route) => {
            // Clients that run in a page call these from their own origin. No cookie counts here, so that is safe.
            let open = [
                (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
                (header::ACCESS_CONTROL_ALLOW_HEADERS, "authorization, content-type, mcp-protocol-version"),
            ];
            with_headers(api(route, &server, login, &request, body).await.unwrap_or_else(Rejection::into_json), open)
        }
    })
}

async fn page(
    route: PageRoute,
    query: &str,
    server: &Server,
    login: &Login,
    request: &Request,
    body: Body,
) -> Result<Response, Stop> {
    server.check_host(request)?;
    login.limit_step(request)?;
    match (route, &request.method) {
        (PageRoute::Authorize, &Method::GET) => authorize::ask(login, request, Params::parse(query.as_bytes())?).await,
        (PageRoute::Authorize, &Method::POST) => {
            // Safari before 16.4 doesn't say where a form is from. The cookie and the form's token are proof enough.
            if request.header(header::ORIGIN) != Some("null") || request.header("sec-fetch-site").is_some() {
                server.check_host_and_origin(request)?;
            }
            authorize::decide(login, request, Params::parse(&request.read(body, MOST_BODY_BYTES, None).await?)?).await
        }
        (PageRoute::Authorize, _) => Err(Refusal::method("GET, POST").into()),
        (PageRoute::Callback(provider), &Method::GET) => {
            callback::finish(login, request, provider, Params::parse(query.as_bytes())?).await
        }
        (PageRoute::Callback(_), _) => Err(Refusal::method("GET").into()),
    }
}

async fn api(
    route: ApiRoute,
    server: &Server,
    login: &Login,
    request: &Request,
    body: Body,
) -> Result<Response, Rejection> {
    server.check_host(request)?;
    server.gate.limit_stranger(request)?;
    let body = request.read(body, MOST_BODY_BYTES, None).await?;
    match (route, &request.method) {
        (_, &Method::OPTIONS) => Ok(with_headers(StatusCode::NO_CONTENT, [])),
        (ApiRoute::ServerMetadata, &Method::GET) => Ok(metadata::of_server(login)),
        (ApiRoute::ResourceMetadata(path), &Method::GET) => Ok(metadata::of_resource(login, path)),
        (ApiRoute::ServerMetadata | ApiRoute::ResourceMetadata(_), _) => Err(Refusal::method("GET").into()),
        (ApiRoute::Register, &Method::POST) => {
            login.limit_step(request)?;
            clients::register(login, &body).await
        }
        (ApiRoute::Token, &Method::POST) => token::issue(login, request, Params::parse(&body)?).await,
        (ApiRoute::Revoke, &Method::POST) => token::revoke(login, request, Params::parse(&body)?).await,
        _ => Err(Refusal::method("POST").into()),
    }
}
