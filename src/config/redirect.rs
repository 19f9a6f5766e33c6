//! Where an OAuth client may have its codes sent.

use engines::is_loopback;
use url::Url;

const LONGEST: usize = 2000;
/// Any other scheme is taken for an app's own, such as `cursor:`.
const NO_APP: [&str; 10] =
    ["about", "blob", "data", "file", "filesystem", "ftp", "javascript", "vbscript", "ws", "wss"];

#[derive(Clone, Debug)]
pub struct Redirect {
    text: String,
    url: Url,
    is_prefix: bool,
}

impl Redirect {
    /// The error never repeats the text.
    pub fn exact(text: &str) -> Result<Self, String> {
        let is_usable = |url: &Url| {
            (url.scheme() != "http" || is_loopback(url))
                && !NO_APP.contains(&url.scheme())
                && (url.username(), url.password(), url.fragment()) == ("", None, None)
                && text.len() <= LONGEST
                && text.bytes().all(|byte| byte.is_ascii_graphic())
        };
        let url = Url::parse(text).ok().filter(is_usable).ok_or_else(|| {
            format!(
                "a redirect is an https URL, an http URL on loopback or an app's own URL, of up to {LONGEST} ASCII \
                 characters, with no user or fragment"
            )
        })?;
        Ok(Self { text: text.into(), url, is_prefix: false })
    }

    /// Only the operator may end one in `*`.
    pub(super) fn exact_or_prefix(text: &str) -> Result<Self, String> {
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

    pub fn is_prefix(&self) -> bool {
        self.is_prefix
    }

    pub fn is_loopback(&self) -> bool {
        self.url.scheme() == "http" && is_loopback(&self.url)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn url(&self) -> &Url {
        &self.url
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
        assert!(!Redirect::exact("https://a.test/*").unwrap().is_prefix());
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
