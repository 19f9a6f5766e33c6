//! `/authorize`: checks a client's request, asks the person's consent, and sends them to a provider.

use askama::Template;
use url::Url;
use warp::reply::Response;

use super::{
    Login,
    account::Provider,
    clients::{self, Client, Kind},
    kakao,
    message::{Params, Rejection, one_line},
    oidc,
    pending::{Cookie, Pending, Return, see_other},
    stop::Stop,
};
use crate::{
    config::redirect::Redirect,
    frontend::http::request::Request,
    web::{Page, random_hex},
};

#[derive(Template)]
#[template(path = "frontend/http/oauth/consent.html")]
struct Consent<'a> {
    page: &'a Page,
    id: &'a str,
    client: &'a Client,
    redirect: &'a Redirect,
    server: &'a str,
    has_kakao: bool,
    oidc_host: Option<String>,
}

impl Consent<'_> {
    /// What the person can check, unlike the client's name.
    fn destination(&self) -> String {
        let url = self.redirect.url();
        if url.is_special() { url.authority().into() } else { format!("{}://{}", url.scheme(), url.authority()) }
    }
}

pub async fn ask(login: &Login, request: &Request, params: Params) -> Result<Response, Stop> {
    let settings = &login.settings;
    let client = clients::find(login, params.require("client_id")?).await?;
    let Some(redirect) = client.redirect(params.get("redirect_uri")) else {
        let asked = one_line(params.get("redirect_uri").unwrap_or("(none)"), 300);
        tracing::info!("a login was stopped: the client {} has no redirect {asked}", one_line(&client.id, 200));
        return Err(Stop::Redirect);
    };
    let back = Return { redirect, state: params.get("state").map(Into::into), issuer: settings.issuer.clone() };
    let challenge = match challenge_of(&params, &client, &settings.issuer) {
        Ok(challenge) => challenge,
        Err(rejection) if client.kind == Kind::Preregistered || back.redirect.is_loopback() => {
            return Ok(back.with_error(&rejection));
        }
        // Anybody can register a site, so going there unasked would make this an open redirector.
        Err(rejection) => return Err(rejection.into()),
    };

    let (cookie, redirect) = (Cookie::of(request, &settings.issuer), back.redirect.clone());
    let (nonce, verifier) = (random_hex::<16>(), random_hex::<32>());
    let id = login.pending.begin(Pending { client: client.id.clone(), back, challenge, nonce, verifier }, &cookie);
    let page = &request.page().with_form_that_leaves();
    let consent = Consent {
        page,
        id: &id,
        client: &client,
        redirect: &redirect,
        server: settings.issuer.split_once("://").unwrap_or_default().1,
        has_kakao: settings.kakao.is_some(),
        oidc_host: settings.oidc.as_ref().and_then(|oidc| Some(Url::parse(&oidc.issuer).ok()?.host_str()?.into())),
    };
    Ok(cookie.set_on(page.respond(&consent)))
}

/// Checks the rest of the request too. Any scope will do, as there is only one to grant.
fn challenge_of(params: &Params, client: &Client, issuer: &str) -> Result<Option<String>, Rejection> {
    if params.require("response_type")? != "code" {
        return Err(Rejection::new("unsupported_response_type", "response_type has to be code"));
    }
    params.check_resources(issuer)?;
    let is_digest =
        |text: &str| text.len() == 43 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    match (params.get("code_challenge"), params.get("code_challenge_method")) {
        (None, _) if client.kind == Kind::Preregistered && client.secret.is_some() => Ok(None),
        (Some(challenge), Some("S256")) if is_digest(challenge) => Ok(Some(challenge.into())),
        _ => Err(Rejection::invalid_request(
            "PKCE is required: code_challenge_method=S256, and a code_challenge of 43 base64url characters",
        )),
    }
}

/// The consent form's answer.
pub async fn decide(login: &Login, request: &Request, params: Params) -> Result<Response, Stop> {
    let (id, cookie) = (params.get("login").ok_or(Stop::NoSuchLogin)?, Cookie::of(request, &login.settings.issuer));
    let consent = |provider| login.pending.consent(id, &cookie, provider).ok_or(Stop::NoSuchLogin);
    match (params.require("choice")?, &login.settings.kakao, &login.settings.oidc) {
        ("kakao", Some(settings), _) => {
            consent(Provider::Kakao)?;
            Ok(see_other(kakao::login_url(login, settings, id).as_str()))
        }
        ("oidc", _, Some(settings)) => {
            let pending = consent(Provider::Oidc)?;
            Ok(match oidc::login_url(login, settings, id, &pending).await {
                Ok(url) => see_other(url.as_str()),
                Err(cause) => pending.back.with_error(&Provider::Oidc.failed(&cause)),
            })
        }
        _ => {
            let pending = login.pending.end(id, &cookie, None).ok_or(Stop::NoSuchLogin)?;
            Ok(pending.back.with_error(&Rejection::new("access_denied", "The login was cancelled")))
        }
    }
}
