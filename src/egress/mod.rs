//! The network policy, and the proxy that enforces it on every request of a browser.

mod address;
mod connect;
mod error;
mod forward;
mod network;
mod pattern;
mod policy;
mod proxy;
mod upstream;

use std::{io, sync::Arc};

use tokio::sync::OnceCell;

pub use error::{CannotOpen, Cause};
pub use network::{Network, SystemNetwork};
pub use pattern::{Endpoint, HostPattern};
pub use policy::{OwnPort, OwnPorts, Policy};
pub use proxy::Proxy;
pub use upstream::Upstream;
pub(crate) use {address::is_public, proxy::next_connection};

/// What browsers may reach, and through which proxy.
#[derive(Clone, Debug)]
pub struct Settings {
    pub policy: Policy,
    pub upstream: Option<Upstream>,
    /// The users are not the operator, so metadata addresses and our own ports are closed whatever else is open.
    pub(crate) is_shared: bool,
    /// Where browsers on other machines reach the proxy.
    pub(crate) address: Option<Endpoint>,
    /// Only one proxy can listen there, so all users share it.
    pub(crate) listening: Arc<OnceCell<Arc<Proxy>>>,
}

impl Settings {
    /// False when browsers may connect by themselves, which saves a hop on every request.
    pub fn needs_proxy(&self) -> bool {
        self.is_shared
            || self.upstream.is_some()
            || !self.policy.allowed_domains.is_empty()
            || !self.policy.allow_private_network
    }

    pub async fn start_proxy(&self) -> io::Result<Arc<Proxy>> {
        let (policy, upstream, network) =
            (self.policy.clone(), self.upstream.clone(), Arc::new(SystemNetwork::default()));
        let Some(address) = &self.address else {
            return Proxy::start(policy, upstream, network).await.map(Arc::new);
        };
        let start = || async {
            let proxy = Proxy::start_at(&address.host, address.port, policy, upstream, network).await;
            let at = |error| io::Error::other(format!("--egress-address {address} can't be listened on: {error}"));
            proxy.map(Arc::new).map_err(at)
        };
        self.listening.get_or_try_init(start).await.cloned()
    }
}
