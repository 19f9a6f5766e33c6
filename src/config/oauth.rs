//! The options of OAuth login, checked against each other.

use std::time::Duration;

use secrecy::SecretString;
use url::Url;

use super::{
    flags,
    layers::{Error, Sources},
    oauth_client::Client,
};
use crate::timeouts;

#[derive(Debug)]
pub struct Settings {
    /// `--public-url`, without its last slash.
    pub issuer: String,
    pub kakao: Option<Kakao>,
    pub oidc: Option<Oidc>,
    pub allowed: Vec<Allowed>,
    pub access_token_ttl: Duration,
    pub clients: Vec<Client>,
}

#[derive(Debug)]
pub struct Kakao {
    pub client_id: String,
    pub client_secret: Option<SecretString>,
    /// Joined by commas.
    pub scope: Option<String>,
    pub test_url: Option<Url>,
}

#[derive(Debug)]
pub struct Oidc {
    /// As it was written, since the provider's metadata has to match it exactly.
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Option<SecretString>,
}

impl Settings {
    /// `None` if no provider is on.
    pub(super) fn new(flags: flags::Login, public_url: Option<&Url>, sources: &Sources) -> Result<Option<Self>, Error> {
        let is_given = |flag| sources.is_given(flag);
        for (flag, needed) in [
            ("kakao-client-secret", "kakao-client-id"),
            ("kakao-scope", "kakao-client-id"),
            ("kakao-url", "kakao-client-id"),
            ("oidc-issuer", "oidc-client-id"),
            ("oidc-client-id", "oidc-issuer"),
            ("oidc-client-secret", "oidc-issuer"),
        ] {
            if is_given(flag) && !is_given(needed) {
                return Err(sources.error(flag, format!("it needs --{needed}")));
            }
        }
        let Some(provider) = ["kakao-client-id", "oidc-issuer"].into_iter().find(|&flag| is_given(flag)) else {
            let stray = ["allowed-users", "oauth-clients"].into_iter().find(|&flag| is_given(flag));
            let cause = "it applies to login, which needs --kakao-client-id or --oidc-issuer";
            return stray.map_or(Ok(None), |flag| Err(sources.error(flag, cause)));
        };
        let public_url = public_url.ok_or_else(|| sources.error(provider, "login needs --public-url"))?;
        if flags.access_token_ttl > timeouts::refresh_token() {
            let cause = format!("the most is {}, the life of a refresh token", timeouts::refresh_token().as_secs());
            return Err(sources.error("access-token-ttl", cause));
        }
        let with_commas = |scope: String| scope.replace(',', " ").split_whitespace().collect::<Vec<_>>().join(",");
        let kakao = flags.kakao_client_id.map(|client_id| Kakao {
            client_id,
            client_secret: flags.kakao_client_secret,
            scope: flags.kakao_scope.map(with_commas),
            test_url: flags.kakao_url,
        });
        let oidc = flags.oidc_issuer.zip(flags.oidc_client_id).map(|(issuer, client_id)| Oidc {
            issuer,
            client_id,
            client_secret: flags.oidc_client_secret,
        });
        let entries = flags.allowed_users.into_iter().flat_map(|list| list.0);
        let allowed: Result<_, _> = entries.map(|text| Allowed::read(&text, kakao.is_some(), oidc.is_some())).collect();
        Ok(Some(Self {
            issuer: public_url.origin().ascii_serialization(),
            allowed: allowed.map_err(|cause| sources.error("allowed-users", cause))?,
            kakao,
            oidc,
            access_token_ttl: flags.access_token_ttl,
            clients: flags.oauth_clients.map(|clients| clients.0).unwrap_or_default(),
        }))
    }

    pub fn client(&self, id: &str) -> Option<&Client> {
        self.clients.iter().find(|client| client.id == id)
    }
}

/// An entry of `--allowed-users`.
#[derive(Debug, PartialEq)]
pub enum Allowed {
    Everybody,
    Email(String),
    Kakao(i64),
    OidcSubject(String),
}

impl Allowed {
    fn read(text: &str, has_kakao: bool, has_oidc: bool) -> Result<Self, String> {
        let after = |prefix: &str| {
            let (start, rest) = text.split_at_checked(prefix.len())?;
            start.eq_ignore_ascii_case(prefix).then_some(rest.trim())
        };
        let kakao_id = after("kakao:").or(after("kakao-")).or(has_kakao.then_some(text)).and_then(|id| id.parse().ok());
        match (kakao_id, after("oidc:")) {
            _ if text == "*" => Ok(Self::Everybody),
            (Some(id), _) => Ok(Self::Kakao(id)),
            (_, Some(subject)) if !subject.is_empty() => Ok(Self::OidcSubject(subject.into())),
            _ if text.contains(['*', ';']) || text.contains(char::is_whitespace) || text.starts_with('@') => {
                Err(format!("{text:?} is not one account; separate accounts by commas, and use * only by itself"))
            }
            _ if text.contains('@') => Ok(Self::Email(text.into())),
            _ if has_oidc && !has_kakao => Ok(Self::OidcSubject(text.into())),
            _ => Err(format!("{text:?} is not a Kakao id, an e-mail address or oidc:SUBJECT")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_id_belongs_to_the_provider_that_is_on() {
        let subject = |text: &str| Ok(Allowed::OidcSubject(text.into()));
        assert_eq!(Allowed::read("12", true, true), Ok(Allowed::Kakao(12)));
        assert_eq!(Allowed::read("12", false, true), subject("12"));
        assert_eq!(Allowed::read("Kakao-12", false, true), Ok(Allowed::Kakao(12)));
        assert_eq!(Allowed::read("OIDC:Al@b", true, true), subject("Al@b"));
        assert_eq!(Allowed::read("al@b.test", false, true), Ok(Allowed::Email("al@b.test".into())));
        for text in ["al", "kakao:al", "oidc:", "*@b.test", "@b.test", "a@b.test c@b.test", "한글 이름"] {
            assert!(Allowed::read(text, true, true).is_err(), "{text}");
        }
    }
}
