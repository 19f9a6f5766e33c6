//! Every end-to-end test, in one binary.

mod conformance;
mod egress;
mod login;
mod support;
