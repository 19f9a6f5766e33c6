//! The process that holds a project's browsers between shell commands, and how a command reaches it.

mod client;
mod folder;
mod protocol;
mod server;

pub use self::{
    client::Connection,
    folder::Folder,
    protocol::{Answer, CallRequest, Greeting, Request},
    server::run,
};
