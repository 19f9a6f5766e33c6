//! The network policy, and the proxy that holds every request of a browser to it.

mod address;
mod connect;
mod error;
mod forward;
mod network;
mod pattern;
mod policy;
mod proxy;
mod upstream;

pub use error::{CannotOpen, Cause};
pub use network::{Dialer, Resolver, SystemNetwork};
pub use pattern::{Endpoint, HostPattern};
pub use policy::{OwnPort, OwnPorts, Policy};
pub use proxy::Proxy;
pub use upstream::Upstream;
pub(crate) use {address::is_public, proxy::next_connection};

/// What browsers may reach, and by which way.
#[derive(Clone, Debug)]
pub struct Settings {
    pub policy: Policy,
    pub upstream: Option<Upstream>,
    /// The users are not the operator, so metadata addresses and our own ports are closed whatever else is open.
    pub(crate) is_shared: bool,
}

impl Settings {
    /// False when browsers may connect by themselves, which saves a hop on every request.
    pub fn needs_proxy(&self) -> bool {
        self.is_shared
            || self.upstream.is_some()
            || !self.policy.allowed_domains.is_empty()
            || !self.policy.allow_private_network
    }
}
