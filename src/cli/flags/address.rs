//! The address that `--listen` takes.

use std::net::{AddrParseError, Ipv4Addr, SocketAddr};
use std::str::FromStr;

#[derive(Clone, Copy, Debug)]
pub struct ListenAddress(pub SocketAddr);

impl FromStr for ListenAddress {
    type Err = String;

    /// Parses an IP address and a port. No name is looked up, since that could hang or lead to an address that
    /// nobody meant.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_lowercase();
        let address: Result<_, AddrParseError> = match text.split_once(':') {
            Some(("", port)) => format!("{}:{port}", Ipv4Addr::UNSPECIFIED).parse(),
            Some(("localhost", port)) => format!("{}:{port}", Ipv4Addr::LOCALHOST).parse(),
            _ => text.parse(),
        };
        address.map(Self).map_err(|_| {
            "give an IP address and a port, such as 127.0.0.1:9847 or [::]:9847, or :9847 for every IPv4 address".into()
        })
    }
}
