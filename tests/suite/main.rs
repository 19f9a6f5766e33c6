//! Every end-to-end test, in one binary.

mod conformance;
mod egress;
mod hard;
mod login;
mod support;
