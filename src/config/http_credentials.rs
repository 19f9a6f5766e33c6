//! The values of `--http-credentials`. No error repeats one, since it holds a password.

use std::str::FromStr;

use engines::{Credentials, HttpCredentials};
use url::{Origin, Url};

use super::values::List;

const FORM: &str =
    "give each as https://user:password@host, and percent-encode any , / ? # % or \\ in the user name or password";

#[derive(Clone, PartialEq)]
pub struct OriginCredentials(Origin, Credentials);

impl FromStr for OriginCredentials {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or(FORM)?;
        // A URL parser drops line breaks, which would join two entries into one.
        let is_one = !text.contains(char::is_control) && url.path() == "/" && url.query().or(url.fragment()).is_none();
        match Credentials::take_from(&mut url).ok_or(FORM)? {
            credentials if is_one => Ok(Self(url.origin(), credentials)),
            _ => Err("a password is for a whole origin, so end each entry after the host and port, with a comma"),
        }
    }
}

pub fn by_origin(lists: &[List<OriginCredentials>]) -> Result<HttpCredentials, String> {
    let mut all = HttpCredentials::new();
    for OriginCredentials(origin, credentials) in lists.iter().flat_map(|list| &list.0) {
        if all.insert(origin.clone(), credentials.clone()).is_some_and(|other| other != *credentials) {
            return Err(format!("{} is given twice", origin.ascii_serialization()));
        }
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::prelude::*;

    use super::*;

    fn parse(text: &str) -> Result<HttpCredentials, String> {
        by_origin(&[text.parse()?])
    }

    #[test]
    fn a_mistake_is_named_without_the_password() {
        for (text, cause) in [
            ("ada:sesame@a.test", "give each as"),
            ("https://a.test", "give each as"),
            ("https://ada:sesame,1@a.test", "percent-encode"),
            ("https://ada:sesame#1@a.test", "percent-encode"),
            ("https://ada:sesame@a.test/admin", "a whole origin"),
            ("https://ada:sesame@a.test\nhttps://bob:x@b.test", "with a comma"),
            ("https://ada:sesame@a.test,https://bob:x@A.test:443", "https://a.test is given twice"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.contains(cause) && !error.contains("sesame"), "{text}: {error}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn any_password_arrives_as_it_was(password in r"[a,/?#%@:\\ 한]{0,8}") {
            let encoded = utf8_percent_encode(&password, NON_ALPHANUMERIC);
            let all = parse(&format!("http://b:c@a.test, https://a%40b:{encoded}@a.test/")).unwrap();
            let origin = Url::parse("https://a.test").unwrap().origin();
            prop_assert_eq!((all.len(), &all[&origin]), (2, &Credentials { username: "a@b".into(), password }));
        }
    }
}
