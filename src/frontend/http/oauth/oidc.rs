//! Any OpenID Connect provider. Its metadata and keys are read at each login, so a change of keys needs no restart.

use std::io;

use futures_util::{FutureExt, future::BoxFuture};
use openidconnect::{
    AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier,
    RedirectUrl, RequestTokenError, Scope, TokenResponse,
    core::{CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreProviderMetadata, CoreUserInfoClaims},
};
use secrecy::ExposeSecret;
use url::Url;

use super::{
    account::{Account, AccountId, Provider},
    fetch::{self, causes},
    pending::PendingLogin,
    server::OAuthServer,
};
use crate::config::oauth::Oidc;

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

impl<'c> AsyncHttpClient<'c> for OAuthServer {
    type Error = io::Error;
    type Future = BoxFuture<'c, io::Result<HttpResponse>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        let (head, body) = request.into_parts();
        let request = self.http.request(head.method, head.uri.to_string()).headers(head.headers).body(body);
        fetch::send(request, fetch::MAX_ANSWER_BYTES).boxed()
    }
}

/// With the scopes to ask for.
async fn discover(oauth: &OAuthServer, oidc: &Oidc) -> Result<(Client, Vec<Scope>), String> {
    let issuer = IssuerUrl::new(oidc.issuer.clone()).map_err(|error| error.to_string())?;
    let metadata = CoreProviderMetadata::discover_async(issuer, oauth).await;
    let metadata =
        metadata.map_err(|error| format!("cannot read the metadata of --oidc-issuer: {}", causes(&error)))?;
    let scopes = ["email", "profile"].map(|name| Scope::new(name.into())).into_iter();
    let scopes = scopes.filter(|scope| metadata.scopes_supported().is_none_or(|all| all.contains(scope))).collect();
    let methods = metadata.token_endpoint_auth_methods_supported();
    let takes_basic = methods.is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
    let secret = oidc.client_secret.as_ref().map(|secret| ClientSecret::new(secret.expose_secret().into()));
    let client = CoreClient::from_provider_metadata(metadata, ClientId::new(oidc.client_id.clone()), secret)
        .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody })
        .set_redirect_uri(RedirectUrl::new(oauth.callback_url(Provider::Oidc)).map_err(|error| error.to_string())?);
    Ok((client, scopes))
}

pub async fn login_url(oauth: &OAuthServer, oidc: &Oidc, state: &str, pending: &PendingLogin) -> Result<Url, String> {
    let (client, scopes) = discover(oauth, oidc).await?;
    let (state, nonce) = (CsrfToken::new(state.into()), Nonce::new(pending.nonce.clone()));
    let challenge = PkceCodeChallenge::from_code_verifier_sha256(&PkceCodeVerifier::new(pending.verifier.clone()));
    let request = client.authorize_url(CoreAuthenticationFlow::AuthorizationCode, || state, || nonce);
    Ok(request.add_scopes(scopes).set_pkce_challenge(challenge).url().0)
}

pub async fn account(
    oauth: &OAuthServer,
    oidc: &Oidc,
    code: &str,
    named_issuer: Option<&str>,
    pending: &PendingLogin,
) -> Result<Account, String> {
    if named_issuer.is_some_and(|issuer| issuer != oidc.issuer) {
        return Err("the answer names another issuer".into());
    }
    let (client, _) = discover(oauth, oidc).await?;
    let exchange = client.exchange_code(AuthorizationCode::new(code.into())).map_err(|error| error.to_string())?;
    let exchange = exchange.set_pkce_verifier(PkceCodeVerifier::new(pending.verifier.clone()));
    // A description can repeat the code, and a parser's message a token.
    let tokens = exchange.request_async(oauth).await.map_err(|error| match error {
        RequestTokenError::ServerResponse(answer) => format!("the token request got {}", answer.error()),
        RequestTokenError::Parse(error, _) => format!("the token answer is malformed, at {}", error.path()),
        error => causes(&error),
    })?;
    let id_token = tokens.id_token().ok_or("the token answer has no ID token")?;
    let claims = id_token.claims(&client.id_token_verifier(), &Nonce::new(pending.nonce.clone()));
    let claims = claims.map_err(|error| format!("the ID token is not valid: {}", causes(&error)))?;

    let mut email = claims.email().filter(|_| claims.email_verified() == Some(true)).cloned();
    let mut nickname = claims.nickname().and_then(|name| name.get(None)).map(|name| name.to_string());
    nickname = nickname.or(claims.name().and_then(|name| name.get(None)).map(|name| name.to_string()));
    // Many providers put only the subject in the ID token.
    let request = client.user_info(tokens.access_token().clone(), Some(claims.subject().clone()));
    if let (None, Ok(request)) = (claims.email_verified(), request) {
        let info: CoreUserInfoClaims =
            request.request_async(oauth).await.map_err(|error| format!("user info: {}", causes(&error)))?;
        email = info.email().filter(|_| info.email_verified() == Some(true)).cloned();
        nickname = nickname.or(info.nickname().and_then(|name| name.get(None)).map(|name| name.to_string()));
        nickname = nickname.or(info.name().and_then(|name| name.get(None)).map(|name| name.to_string()));
    }
    let id = AccountId::Oidc { issuer: oidc.issuer.clone(), subject: claims.subject().to_string() };
    Ok(Account::new(id, nickname.as_deref(), email.as_ref().map(|email| email.as_str())))
}
