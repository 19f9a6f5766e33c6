//! Named sessions and what they keep.

pub mod login;
