//! TCP listeners and connections, from `/proc`, and our own addresses. Nothing here sends a packet.

use crate::fs::Observed;
use crate::host::{Listener, TcpEnd};
use std::io::{self, BufRead, BufReader};
use std::net::{IpAddr, SocketAddr};
use std::path::Path;

const ESTABLISHED: &str = "01";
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

/// Reads the listeners at the top of one table, and stops there. The kernel lists them before the connections,
/// of which a shuffle service has very many.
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

/// The ends of the established TCP connections in a network namespace.
pub fn connections(process_dir: &Path) -> io::Result<Vec<TcpEnd>> {
    ends_in_state(process_dir, ESTABLISHED)
}

pub fn listening_ends(process_dir: &Path) -> io::Result<Vec<TcpEnd>> {
    ends_in_state(process_dir, LISTENING)
}

fn ends_in_state(process_dir: &Path, state: &str) -> io::Result<Vec<TcpEnd>> {
    let mut connections = Vec::new();
    for table in ["net/tcp", "net/tcp6"] {
        let text =
            Observed::from(std::fs::read_to_string(process_dir.join(table))).unless_failed()?;
        connections.extend(
            text.unwrap_or_default()
                .lines()
                .filter_map(|line| parse_end(line, state)),
        );
    }
    Ok(connections)
}

fn parse_listener(line: &str) -> Option<Listener> {
    let TcpEnd {
        address, socket, ..
    } = parse_end(line, LISTENING)?;
    Some(Listener {
        port: address.port(),
        socket,
    })
}

fn parse_end(line: &str, wanted_state: &str) -> Option<TcpEnd> {
    let fields: Vec<_> = line.split_whitespace().collect();
    let [_, address, peer, state, _, _, _, _, _, socket, ..] = fields[..] else {
        return None;
    };
    (state == wanted_state).then_some(TcpEnd {
        address: parse_address(address)?,
        peer: parse_address(peer)?,
        socket: socket.parse().ok()?,
    })
}

/// Reads `0100007F:1F90`. The kernel prints each four bytes of an address as one number, in its own byte order.
fn parse_address(text: &str) -> Option<SocketAddr> {
    let (digits, port) = text.split_once(':')?;
    let word = |at: usize| {
        Some(
            u32::from_str_radix(digits.get(at..at + 8)?, 16)
                .ok()?
                .to_ne_bytes(),
        )
    };
    let address = match digits.len() {
        8 => IpAddr::from(word(0)?),
        _ => IpAddr::from(
            <[u8; 16]>::try_from([word(0)?, word(8)?, word(16)?, word(24)?].concat()).ok()?,
        ),
    };
    Some(SocketAddr::new(
        address.to_canonical(),
        u16::from_str_radix(port, 16).ok()?,
    ))
}

/// The addresses of this network namespace's interfaces. If they cannot be read, no address is known as ours.
pub fn own_addresses() -> Vec<IpAddr> {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    interfaces.iter().map(if_addrs::Interface::ip).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loopback_address_is_ours() {
        assert!(own_addresses().contains(&IpAddr::from([127, 0, 0, 1])));
    }

    #[test]
    fn a_connection_is_listed_with_both_of_its_addresses() {
        // The first takes IPv4 on an IPv6 socket, as a JVM does.
        for address in ["[::ffff:127.0.0.2]:0", "127.0.0.2:0"] {
            let server = std::net::TcpListener::bind(address).unwrap();
            let server_end =
                SocketAddr::from(([127, 0, 0, 2], server.local_addr().unwrap().port()));
            let client = std::net::TcpStream::connect(server_end).unwrap();
            let _accepted = server.accept().unwrap();
            let wanted = (server_end, client.local_addr().unwrap());
            let ends = connections(Path::new("/proc/self")).unwrap();
            assert!(ends.iter().any(|end| (end.address, end.peer) == wanted));
        }
    }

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
