//! An item that a save had to leave out, and why.

use std::fmt;

use engines::{Cookie, Partition};

use crate::text::{brief, quoted};

#[derive(Clone, Debug)]
pub struct LeftOut {
    pub(super) what: String,
    why: String,
}

impl LeftOut {
    pub(super) fn new(what: String, why: impl ToString) -> Self {
        Self { what, why: why.to_string() }
    }

    /// Removes the cookies whose partition is unknown, since they could not be restored, and reports those that matter.
    pub(super) fn remove_unknown_partitions(cookies: &mut Vec<Cookie>, matters: impl Fn(&Cookie) -> bool) -> Vec<Self> {
        let describe = |cookie: Cookie| {
            let what = format!("the cookie {} of {}", quoted(&cookie.name, 80), brief(&cookie.domain, 253));
            Self::new(what, "the browser doesn't say which partition it is in")
        };
        let removed = cookies.extract_if(.., |cookie| cookie.partition == Some(Partition::Unknown));
        removed.filter(matters).map(describe).collect()
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Left out of the saved state: {}: {}.", self.what, self.why.trim_end_matches('.'))
    }
}
