//! The user names and passwords that answer HTTP authentication challenges.

use std::{collections::HashMap, fmt};

use percent_encoding::percent_decode_str;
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
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Credentials")
    }
}
