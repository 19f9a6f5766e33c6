//! The user names and passwords that answer HTTP authentication challenges.

use std::{collections::HashMap, fmt};

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::{Origin, Url};

/// What each origin is told when it asks for a password.
pub type HttpCredentials = HashMap<Origin, Credentials>;

/// A user name and a password. `Debug` shows neither.
#[derive(Clone, PartialEq, Eq)]
pub struct Credentials {
    pub username: String,
    pub password: String,
}

impl Credentials {
    /// Takes `user:password@` out of a URL, and decodes it.
    pub fn take_from(url: &mut Url) -> Option<Self> {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (username, password) = (decode(url.username()), decode(url.password().unwrap_or_default()));
        url.set_password(None).and(url.set_username("")).ok()?;
        (!username.is_empty() || !password.is_empty()).then_some(Self { username, password })
    }

    /// The opposite of [`Self::take_from`].
    pub fn put_in(&self, url: &Url) -> Url {
        let (mut url, encode) = (url.clone(), |text| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string());
        let _ = url.set_username(&encode(&self.username)).and(url.set_password(Some(&encode(&self.password))));
        url
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Credentials")
    }
}
