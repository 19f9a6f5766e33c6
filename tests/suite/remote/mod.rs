//! `--http`, with curl as the client.

mod access;
mod browsing;
mod dev;
mod files;
mod harness;
mod lifetime;
mod policy;
mod tokens;
