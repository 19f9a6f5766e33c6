//! A browser that someone else starts is only asked to use our proxy. This finds out whether it does.

use std::net::Ipv4Addr;

use engines::Deadline;

use super::SessionContext;
use crate::{Error, Result, egress::Proxy, fail, storage_state::PageOpener, timeouts};

impl SessionContext {
    /// Sends the browser to loopback addresses, which are the first that browsers exempt, and where a direct request harms
    /// nobody. They are random, so that no other browser's request counts, and have the proxy's port, so that it refuses.
    pub(super) async fn check_proxy_is_used(&self, proxy: &Proxy, deadline: Deadline) -> Result<()> {
        let page = self.open_helper_page(deadline).await?;
        for scheme in ["http", "https"] {
            let host = Ipv4Addr::from_bits(0x7f80_0001 | getrandom::u32().map_err(Error::failed)? >> 10);
            let url = format!("{scheme}://{host}:{}/", proxy.url().port_or_known_default().unwrap_or_default());
            let arrival = async {
                while proxy.failure(&url).is_none() {
                    tokio::time::sleep(timeouts::proxy_check_poll()).await;
                }
            };
            let is_plain = scheme == "http";
            tokio::select! {
                // The first has to end, or its failure would pass for that of the second.
                () = arrival, if !is_plain => {}
                outcome = page.navigate(&url, deadline.at_most(timeouts::proxy_check())) => {
                    if let Err(error @ engines::Error::Disconnected(_)) = outcome {
                        return Err(error.into());
                    }
                }
            }
            if proxy.failure(&url).is_none() {
                fail!(
                    "This {} was refused: its {scheme} requests don't come through the proxy that enforces the network \
                 options. Check that its machine can reach --egress-address, and that nothing gives it other proxy \
                 settings.",
                    self.engine
                );
            }
        }
        Ok(page.close(deadline).await?)
    }
}
