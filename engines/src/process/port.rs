//! Closes a browser's control port, which takes commands from anybody, once we are connected to it.
//!
//! No browser has a command for that. So we borrow its listening socket, as a parent process may, and attach a filter
//! that drops every packet. Shutting the socket down instead would make the browser spin on a failing `accept`.

use std::{
    collections::HashMap,
    fs, io,
    net::{IpAddr, SocketAddr},
    num::NonZeroU32,
};

use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};
use socket2::{SockFilter, SockRef};

use super::ProcessGroup;
use crate::{EngineKind, Error, Result, timeouts};

/// The BPF program `return 0`.
const DROP_ALL: [SockFilter; 1] = [SockFilter::new(0x06, 0, 0, 0)];

const NO_INTERFACE: Option<NonZeroU32> = NonZeroU32::new(i32::MAX as u32);

const ESTABLISHED: u8 = 1;
/// Closed by its owner, but possibly with data still to deliver.
const FIN_WAIT1: u8 = 4;
const LISTEN: u8 = 10;

impl ProcessGroup {
    /// Runs `connecting`, which makes all the connections that the port is for, and then closes the port. Fails if
    /// another program has connected, in which case the browser must not be used.
    pub async fn close_port_after<T>(
        &self,
        address: SocketAddr,
        connecting: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let port = Port { engine: self.engine, address, processes: self.process_ids() };
        let watching = async {
            loop {
                tokio::time::sleep(timeouts::port_watch()).await;
                if let Err(error) = port.off_thread(Port::refuse_other_programs).await {
                    return error;
                }
            }
        };
        let connected = tokio::select! {
            connected = connecting => connected?,
            error = watching => return Err(error),
        };
        port.off_thread(Port::close).await.map(|()| connected)
    }
}

#[derive(Clone)]
struct Port {
    engine: EngineKind,
    address: SocketAddr,
    processes: Vec<u32>,
}

impl Port {
    async fn off_thread(&self, work: fn(&Self) -> Result<()>) -> Result<()> {
        let port = self.clone();
        tokio::task::spawn_blocking(move || work(&port)).await.map_err(|error| Error::Io(error.to_string()))?
    }

    fn close(&self) -> Result<()> {
        // Firefox grants one session, which is ours, so its port is of no use to others even if it stays open.
        if let (Err(error), EngineKind::WebKit) = (self.drop_all_packets(), self.engine) {
            static WARNING: std::sync::Once = std::sync::Once::new();
            WARNING.call_once(|| {
                tracing::warn!(
                    "WebKit's control port stays open to this machine's other users: {error}. \
                     Closing it needs Linux 5.6 and the pidfd_getfd system call"
                );
            });
        }
        self.refuse_other_programs()
    }

    fn drop_all_packets(&self) -> io::Result<()> {
        for (process, descriptor) in held_sockets(&with_descendants(&self.processes)).into_values() {
            let process = Pid::from_raw(process as i32).ok_or(io::ErrorKind::NotFound)?;
            let borrowed = pidfd_open(process, PidfdFlags::empty())
                .and_then(|process| pidfd_getfd(process, descriptor, PidfdGetfdFlags::empty()));
            let borrowed = match borrowed {
                // The socket or its process has just gone.
                Err(rustix::io::Errno::BADF | rustix::io::Errno::SRCH) => continue,
                borrowed => borrowed?,
            };
            let socket = SockRef::from(&borrowed);
            let address = socket.local_addr().ok().and_then(|address| address.as_socket());
            if address == Some(self.address) && socket.is_listener()? {
                return seal(&socket);
            }
        }
        Err(io::Error::other("its socket was not found"))
    }

    /// A connection that our own driver has just closed has no holder either, so another program's must be seen twice.
    fn refuse_other_programs(&self) -> Result<()> {
        let suspects = self.foreign_sockets();
        if suspects.is_empty() {
            return Ok(());
        }
        if suspects.iter().all(|socket| socket.state == FIN_WAIT1) {
            std::thread::sleep(timeouts::delayed_ack());
        }
        if self.foreign_sockets().iter().any(|socket| suspects.contains(socket)) {
            return Err(Error::Io(format!(
                "{} was stopped, because another program was on its control port ({}) while it started",
                self.engine, self.address
            )));
        }
        Ok(())
    }

    fn foreign_sockets(&self) -> Vec<TcpSocket> {
        let sockets = tcp_sockets();
        // Listed second, so that they include any that the table has just gained.
        let ours = held_sockets(&[with_descendants(&self.processes), vec![std::process::id()]].concat());
        let is_foreign = |socket: &TcpSocket| match socket.state {
            ESTABLISHED | FIN_WAIT1 => socket.remote == self.address && !ours.contains_key(&socket.inode),
            // Firefox names its port only once it has it.
            LISTEN if self.engine == EngineKind::WebKit => {
                socket.local == self.address && !ours.contains_key(&socket.inode)
            }
            _ => false,
        };
        sockets.into_iter().filter(is_foreign).collect()
    }
}

/// Newer kernels let only root filter a TCP socket. Anybody may bind it to an interface on which nothing arrives.
fn seal(listener: &SockRef) -> io::Result<()> {
    listener.attach_filter(&DROP_ALL).or_else(|_| listener.bind_device_by_index_v4(NO_INTERFACE))
}

fn with_descendants(processes: &[u32]) -> Vec<u32> {
    let family = |process: &u32| {
        let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
        let lists: Vec<_> = threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
        let children: Vec<_> = lists.iter().flat_map(|list| list.split_whitespace()).flat_map(str::parse).collect();
        [vec![*process], with_descendants(&children)].concat()
    };
    processes.iter().flat_map(family).collect()
}

/// The process and file descriptor of each socket, by its inode.
fn held_sockets(processes: &[u32]) -> HashMap<u64, (u32, i32)> {
    let sockets = |&process: &u32| {
        fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten().filter_map(move |entry| {
            let target = fs::read_link(entry.path()).ok()?;
            let inode = target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok()?;
            Some((inode, (process, entry.file_name().to_str()?.parse().ok()?)))
        })
    };
    processes.iter().flat_map(sockets).collect()
}

#[derive(Debug, PartialEq)]
struct TcpSocket {
    local: SocketAddr,
    remote: SocketAddr,
    state: u8,
    inode: u64,
}

/// Those of every user. An IPv6 socket can reach an IPv4 port too.
fn tcp_sockets() -> Vec<TcpSocket> {
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(|table| fs::read_to_string(table).unwrap_or_default());
    tables.iter().flat_map(|table| table.lines()).filter_map(parse_socket).collect()
}

fn parse_socket(line: &str) -> Option<TcpSocket> {
    let [_, local, remote, state, _, _, _, _, _, inode, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    let (state, inode) = (u8::from_str_radix(state, 16).ok()?, inode.parse().ok()?);
    Some(TcpSocket { local: parse_address(local)?, remote: parse_address(remote)?, state, inode })
}

/// The kernel prints an address as 32-bit words in the machine's byte order.
fn parse_address(text: &str) -> Option<SocketAddr> {
    let (host, port) = text.split_once(':')?;
    let word = |start| Some(u32::from_str_radix(host.get(start..start + 8)?, 16).ok()?.to_ne_bytes());
    let bytes = (0..host.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let host = <[u8; 4]>::try_from(&*bytes).map(IpAddr::from).or(<[u8; 16]>::try_from(&*bytes).map(IpAddr::from));
    Some(SocketAddr::new(host.ok()?.to_canonical(), u16::from_str_radix(port, 16).ok()?))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn printed(bytes: &[u8], port: u16) -> String {
        let words = bytes.chunks(4).map(|word| format!("{:08X}", u32::from_ne_bytes(word.try_into().unwrap())));
        format!("{}:{port:04X}", words.collect::<String>())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn an_address_reads_alike_from_both_tables(host: [u8; 4], port: u16, inode: u64, noise in "\\PC{0,40}") {
            let address = SocketAddr::from((host, port));
            let mapped = std::net::Ipv4Addr::from(host).to_ipv6_mapped().octets();
            let (local, remote) = (printed(&host, port), printed(&mapped, port));
            let line = format!("  7: {local} {remote} 0A 00000000:00000000 00:00000000 00000000 1000 0 {inode} 1");
            prop_assert_eq!(parse_socket(&line), Some(TcpSocket { local: address, remote: address, state: LISTEN, inode }));
            prop_assert_eq!(parse_address(&format!("x{noise}:50")), None);
        }
    }
}
