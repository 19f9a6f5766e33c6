//! Every end-to-end test, in one binary.

mod conformance;
mod deploy;
mod docs;
mod egress;
mod hard;
mod login;
mod support;
