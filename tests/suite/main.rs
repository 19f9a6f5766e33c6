//! Every end-to-end test, in one binary.

mod conformance;
mod docs;
mod egress;
mod hard;
mod login;
mod support;
