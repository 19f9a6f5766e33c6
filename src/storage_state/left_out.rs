//! What a save could not take.

use std::fmt;

use engines::{Cookie, Partition};

use crate::page::text::{brief, quoted};

#[derive(Clone, Debug)]
pub struct LeftOut {
    pub(super) what: String,
    why: String,
}

impl LeftOut {
    pub(super) fn new(what: String, why: impl ToString) -> Self {
        Self { what, why: why.to_string() }
    }

    /// Takes out the cookies that could never be restored to their place.
    pub(super) fn take_cookies(cookies: &mut Vec<Cookie>, matters: impl Fn(&Cookie) -> bool) -> Vec<Self> {
        let describe = |cookie: Cookie| {
            let what = format!("the cookie {} of {}", quoted(&cookie.name, 80), brief(&cookie.domain, 253));
            Self::new(what, "the browser doesn't say which partition it is in")
        };
        let unplaced = cookies.extract_if(.., |cookie| cookie.partition == Some(Partition::Unknown));
        unplaced.filter(matters).map(describe).collect()
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Left out of the saved state: {}: {}.", self.what, self.why.trim_end_matches('.'))
    }
}
