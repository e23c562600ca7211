//! A live JVM's TCP sockets, as the kernel shows them. Unlike its arguments, they are no mere claim.

use crate::host::{Host, Linux, Process, TcpEnd};
use crate::model::Jvm;
use anyhow::{Context, Result};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};

pub struct Sockets {
    pub process: Process,
    /// Every listener in its network namespace.
    listeners: Vec<TcpEnd>,
    /// Its own connections.
    connections: Vec<TcpEnd>,
}

impl Sockets {
    pub fn of(jvm: &Jvm) -> Result<Self> {
        let process = Linux
            .process(jvm.id.pid)
            .filter(|process| process.id == jvm.id);
        let process = process.with_context(|| format!("pid {} has ended", jvm.id))?;
        let read = Linux
            .listening_ends(&process)
            .and_then(|listeners| Ok((listeners, Linux.connections(&process)?)));
        let (listeners, mut connections) =
            read.with_context(|| format!("the sockets of pid {}", jvm.id))?;
        connections.retain(|end| process.sockets.contains(&end.socket));
        Ok(Self {
            process,
            listeners,
            connections,
        })
    }

    /// Where to reach its listener on `port`. `None` if any other process listens on that port too, even at another
    /// address.
    pub fn sole_listener(&self, port: u16) -> Option<SocketAddr> {
        let on_port = || {
            self.listeners
                .iter()
                .filter(|end| end.address.port() == port)
        };
        let is_its_own = on_port().all(|end| self.process.sockets.contains(&end.socket));
        let address = match on_port().next().filter(|_| is_its_own)?.address.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
            address => address,
        };
        Some(SocketAddr::new(address, port))
    }

    pub fn connection_to(&self, port: u16) -> Option<TcpEnd> {
        self.connections
            .iter()
            .copied()
            .find(|end| end.peer.port() == port)
    }

    /// Whether it has the other end of `connection`.
    pub fn is_the_peer_of(&self, connection: TcpEnd) -> bool {
        let mut ends = self.connections.iter();
        ends.any(|end| (end.address, end.peer) == (connection.peer, connection.address))
    }

    /// Whether a connection that we have just made to one of its listeners has arrived in its network namespace.
    pub fn has_received(&self, connection: &TcpStream) -> bool {
        let (Ok(from), Ok(to)) = (connection.local_addr(), connection.peer_addr()) else {
            return false;
        };
        let ends = Linux.connections(&self.process).unwrap_or_default();
        ends.iter().any(|end| (end.address, end.peer) == (to, from))
    }

    /// Whether a listener of its own at `address` may be reached there. A process can bind any address at all, so
    /// in our namespace it must be one of ours.
    pub fn may_serve_at(&self, address: IpAddr) -> bool {
        match self.process.network_namespace {
            Some(_) => !address.is_loopback(),
            None => address.is_loopback() || Linux.names().addresses.contains(&address),
        }
    }

    /// Whether `address` means the same to us as to it. A container's loopback is not ours.
    pub fn shares(&self, address: IpAddr) -> bool {
        self.process.network_namespace.is_none() || !address.is_loopback()
    }
}
