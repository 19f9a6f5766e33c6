//! `--http`, with curl as the client.

mod access;
mod browsing;
mod files;
mod harness;
mod lifetime;
mod policy;
mod tokens;
