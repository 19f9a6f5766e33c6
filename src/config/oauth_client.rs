//! An OAuth client, the redirect URIs that it may use, and the list of them in `--oauth-clients`.

use std::str::FromStr;

use engines::is_loopback;
use url::Url;

use super::token::Token;

const MAX_REDIRECT_BYTES: usize = 2000;
/// Any other scheme is taken for an app's own, such as `cursor:`.
const FORBIDDEN_SCHEMES: [&str; 10] =
    ["about", "blob", "data", "file", "filesystem", "ftp", "javascript", "vbscript", "ws", "wss"];

#[derive(Clone, Debug)]
pub struct Client {
    pub id: String,
    pub kind: ClientKind,
    pub name: Option<String>,
    pub secret: Option<Token>,
    pub redirects: Vec<Redirect>,
}

/// Who vouches for a client's name.
#[derive(Clone, Debug, PartialEq)]
pub enum ClientKind {
    Preregistered,
    Published { host: String },
    SelfRegistered,
}

impl Client {
    /// The redirect URI of a login, if it is allowed. A client that has only one need not name it.
    pub fn redirect(&self, asked: Option<&str>) -> Option<Redirect> {
        match (asked, &*self.redirects) {
            (Some(asked), all) => Redirect::exact(asked).ok().filter(|asked| all.iter().any(|one| one.allows(asked))),
            (None, [only]) if !only.is_prefix => Some(only.clone()),
            (None, _) => None,
        }
    }
}

impl FromStr for Client {
    /// Never repeats the text.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (id, rest) = text.split_once(':').ok_or("write it as id:secret or id:secret:redirect|redirect")?;
        let (id, (secret, redirects)) = (id.trim(), rest.split_once(':').unwrap_or((rest, "")));
        if id.is_empty() || !id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte)) {
            return Err("an id is made of A-Z a-z 0-9 . _ -".into());
        }
        let secret = Some(secret.trim()).filter(|secret| !secret.is_empty());
        let secret = secret.map(|secret| Token::parse(secret, "secret")).transpose()?;
        let redirects = redirects.split('|').map(str::trim).filter(|redirect| !redirect.is_empty());
        let redirects = redirects.map(Redirect::exact_or_prefix).collect::<Result<_, _>>()?;
        Ok(Self { id: id.into(), kind: ClientKind::Preregistered, name: Some(id.into()), secret, redirects })
    }
}

#[derive(Clone)]
pub struct Clients(pub Vec<Client>);

impl FromStr for Clients {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut clients: Vec<Client> = Vec::new();
        for (number, text) in (1..).zip(text.split(';').filter(|text| !text.trim().is_empty())) {
            let client: Client = text.parse().map_err(|cause| format!("client {number}: {cause}"))?;
            if clients.iter().any(|other| other.id == client.id) {
                return Err(format!("client {number}: an earlier one has the same id"));
            }
            clients.push(client);
        }
        Ok(Self(clients))
    }
}

#[derive(Clone, Debug)]
pub struct Redirect {
    text: String,
    pub url: Url,
    is_prefix: bool,
}

impl Redirect {
    /// The error never repeats the text.
    pub fn exact(text: &str) -> Result<Self, String> {
        let is_usable = |url: &Url| {
            (url.scheme() != "http" || is_loopback(url))
                && !FORBIDDEN_SCHEMES.contains(&url.scheme())
                && (url.username(), url.password(), url.fragment()) == ("", None, None)
                && text.len() <= MAX_REDIRECT_BYTES
                && text.bytes().all(|byte| byte.is_ascii_graphic())
        };
        let url = Url::parse(text).ok().filter(is_usable).ok_or_else(|| {
            format!(
                "a redirect is an https URL, an http URL on loopback or an app's own URL, of up to {MAX_REDIRECT_BYTES} ASCII \
                 characters, with no user or fragment"
            )
        })?;
        Ok(Self { text: text.into(), url, is_prefix: false })
    }

    /// Only the operator may end one in `*`.
    fn exact_or_prefix(text: &str) -> Result<Self, String> {
        let start = text.strip_suffix('*').unwrap_or(text);
        let redirect = Self { is_prefix: start != text, ..Self::exact(start)? };
        if start.contains('*') || redirect.is_prefix && (redirect.url.query().is_some() || !redirect.url.is_special()) {
            return Err("a * can only end the path of an http or https redirect".into());
        }
        Ok(redirect)
    }

    pub fn allows(&self, asked: &Self) -> bool {
        // A program on the person's own machine takes whichever port is free (RFC 8252).
        let mut url = asked.url.clone();
        let has_any_port = self.is_loopback() && url.set_port(self.url.port()).is_ok();
        if !self.is_prefix {
            return self.text == asked.text || has_any_port && self.url == url;
        }
        // Parsing has resolved `..`, but the client's own server may find more of them in `%2F` or `..;`.
        let stays_below = |rest: &str| !rest.contains(['%', ';']);
        url.origin() == self.url.origin()
            && url.query().is_none()
            && url.path().strip_prefix(self.url.path()).is_some_and(stays_below)
    }

    pub fn is_loopback(&self) -> bool {
        self.url.scheme() == "http" && is_loopback(&self.url)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn allows(rule: &str, asked: &str) -> bool {
        Redirect::exact(asked).is_ok_and(|asked| Redirect::exact_or_prefix(rule).unwrap().allows(&asked))
    }

    #[test]
    fn only_a_loopback_port_may_differ() {
        assert!(allows("https://a.test/cb?x=1", "https://a.test/cb?x=1") && allows("cursor://a/cb", "cursor://a/cb"));
        assert!(
            allows("http://localhost/cb", "http://localhost:5123/cb") && allows("http://[::1]:1/", "http://[::1]:2/")
        );
        for asked in ["https://a.test/cb/", "https://a.test:444/cb", "https://a.test/cb?x", "https://a.test/x/../cb"] {
            assert!(!allows("https://a.test/cb", asked), "{asked}");
        }
        for asked in ["http://127.0.0.1:1/cb", "http://localhost:1/other", "https://localhost:1/cb"] {
            assert!(!allows("http://localhost/cb", asked), "{asked}");
        }
    }

    #[test]
    fn a_prefix_stays_in_its_origin_and_path() {
        assert!(allows("https://a.test/mcps/*", "https://a.test/mcps/3/authorize/oauth:callback"));
        for rest in ["../x", "%2e%2e/x", "..%2Fx", "..;/x", "..\\x", "x?next=y", "x#y"] {
            assert!(!allows("https://a.test/mcps/*", &format!("https://a.test/mcps/{rest}")), "{rest}");
        }
        for asked in ["https://a.test.b.test/", "https://a.test@b.test/", "https://a.test:444/"] {
            assert!(!allows("https://a.test*", asked), "{asked}");
        }
        assert!(
            ["https://*.a.test/", "https://a.test/?a=*", "app://a/*"]
                .map(Redirect::exact_or_prefix)
                .iter()
                .all(Result::is_err)
        );
        assert!(!Redirect::exact("https://a.test/*").unwrap().is_prefix);
    }

    #[test]
    fn a_redirect_is_private_in_transit_and_runs_nothing() {
        for text in
            ["http://a.test/", "JavaScript:alert(1)", "data:,a", "/cb", "https://a.test/\r\nx", "https://u@a.test/"]
        {
            assert!(Redirect::exact(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(1000))]

        #[test]
        fn whatever_a_prefix_allows_is_below_it(rest in r"(\.\.|[/\\@:.;?#ab]|%2[eEfF]){0,8}") {
            let asked = format!("https://a.test/a/{rest}");
            if allows("https://a.test/a/*", &asked) {
                let url = Url::parse(&asked).unwrap();
                prop_assert!(url.as_str().starts_with("https://a.test/a/") && !url.path().contains("/../"));
            }
        }
    }
}
