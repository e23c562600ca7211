//! TCP listeners and our own addresses, from `/proc`. Nothing here sends a packet.

use crate::fs::Observed;
use crate::host::Listener;
use std::io::{self, BufRead, BufReader};
use std::net::{IpAddr, Ipv6Addr};
use std::path::Path;

const LISTENING: &str = "0A";

pub fn listeners(process_dir: &Path) -> io::Result<Vec<Listener>> {
    let (v4, v6) = rayon::join(
        || listeners_in(&process_dir.join("net/tcp")),
        || listeners_in(&process_dir.join("net/tcp6")),
    );
    // A kernel without IPv6 has no such table.
    let v6 = Observed::from(v6).unless_failed()?;
    Ok([v4?, v6.unwrap_or_default()].concat())
}

/// The kernel lists them before the connections, of which a shuffle service has very many.
fn listeners_in(table: &Path) -> io::Result<Vec<Listener>> {
    let mut listeners = Vec::new();
    let mut lines = BufReader::new(std::fs::File::open(table)?).lines();
    let _heading = lines.next().transpose()?;
    for line in lines {
        match parse_listener(&line?) {
            Some(listener) => listeners.push(listener),
            None => break,
        }
    }
    Ok(listeners)
}

fn parse_listener(line: &str) -> Option<Listener> {
    let fields: Vec<_> = line.split_whitespace().collect();
    let [_, address, _, LISTENING, _, _, _, _, _, socket, ..] = fields[..] else {
        return None;
    };
    Some(Listener {
        port: u16::from_str_radix(address.rsplit(':').next()?, 16).ok()?,
        socket: socket.parse().ok()?,
    })
}

pub fn own_addresses() -> Vec<IpAddr> {
    let read = |name: &str| std::fs::read_to_string(name).unwrap_or_default();
    let (routes, interfaces) = (
        read("/proc/self/net/fib_trie"),
        read("/proc/self/net/if_inet6"),
    );
    let local = routes
        .lines()
        .zip(routes.lines().skip(1))
        .filter(|(_, kind)| kind.trim() == "/32 host LOCAL");
    let v4 = local.filter_map(|(address, _)| address.rsplit(' ').next()?.parse().ok());
    let v6 = interfaces
        .lines()
        .filter_map(|line| u128::from_str_radix(line.get(..32)?, 16).ok());
    v4.chain(v6.map(|bits| Ipv6Addr::from(bits).into()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listening_socket_is_listed() {
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, socket) = (
            server.local_addr().unwrap().port(),
            rustix::fs::fstat(&server).unwrap().st_ino,
        );
        assert!(
            listeners(Path::new("/proc/self"))
                .unwrap()
                .iter()
                .any(|found| (found.port, found.socket) == (port, socket))
        );
    }
}
