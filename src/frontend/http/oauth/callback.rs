//! Where a provider sends the person back to, and the client gets its code.

use warp::reply::Response;

use super::{
    Login,
    account::Provider,
    kakao,
    message::{Params, Rejection, one_line},
    oidc,
    pending::{Cookie, Pending},
    stop::Stop,
};
use crate::frontend::http::{off_thread, request::Request};

pub async fn finish(login: &Login, request: &Request, provider: Provider, params: Params) -> Result<Response, Stop> {
    let cookie = Cookie::of(request, &login.settings.issuer);
    let pending = params.get("state").and_then(|id| login.pending.end(id, &cookie, Some(provider)));
    let pending = pending.ok_or(Stop::NoSuchLogin)?;
    Ok(match grant(login, provider, &params, &pending).await {
        Ok(code) => pending.back.with(&[("code", &code)]),
        Err(rejection) => pending.back.with_error(&rejection),
    })
}

async fn grant(login: &Login, provider: Provider, params: &Params, pending: &Pending) -> Result<String, Rejection> {
    let settings = &login.settings;
    let account = match (params.get("error"), params.get("code"), &settings.kakao, &settings.oidc) {
        (Some("access_denied"), ..) => {
            return Err(Rejection::new("access_denied", format!("The login was cancelled or refused at {provider}")));
        }
        (Some(error), ..) => Err(format!("it answered {}", one_line(error, 40))),
        (_, Some(code), Some(kakao), _) if provider == Provider::Kakao => kakao::account(login, kakao, code).await,
        (_, Some(code), _, Some(oidc)) => oidc::account(login, oidc, code, params.get("iss"), pending).await,
        _ => Err("it sent no code".into()),
    };
    let account = account.map_err(|cause| provider.failed(&cause))?;
    if !account.is_allowed(settings) {
        tracing::warn!("login denied: {} ({})", account.id, account.nickname.as_deref().unwrap_or("no nickname"));
        return Err(Rejection::new("access_denied", account.refusal()));
    }

    let user = account.user();
    let (profile, folder) = (account.clone(), login.users_folder.join(user.as_str()));
    if let Err(error) = off_thread(move || profile.save_profile(&folder)).await {
        tracing::warn!("the profile of {user} was not saved: {error}");
    }
    let code = login.store.issue_code(account, pending.clone()).await?;
    tracing::info!("login: user={user} client={}", one_line(&pending.client, 200));
    Ok(code)
}
