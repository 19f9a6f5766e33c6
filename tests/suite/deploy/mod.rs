//! The files that deploy the server, as far as they can be run without Docker.

mod host;
mod proxied;
mod scripts;
