//! Whether a host in a manager's list is this one. No name is looked up.

use crate::model::{HostNames, ManagerAddress, is_loopback};

pub const HOW_TO_NAME_IT: &str = "check that this is this host's manager, and if it knows this host by another name, add that with --hostname";

/// Whether `listed`, a host in the answer of the manager `by`, is this host.
pub fn is_this_host(this: &HostNames, listed: &str, by: &ManagerAddress) -> bool {
    if is_loopback(listed) {
        // On a manager elsewhere, that is the manager's own host.
        return is_loopback(&by.host);
    }
    this.include(listed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_domain_or_a_remote_loopback_is_not_this_host() {
        let this = HostNames {
            names: vec!["w1.east.example".into()],
            addresses: vec!["192.0.2.11".parse().unwrap()],
        };
        let manager = ManagerAddress {
            url: "http://master.example:8080".into(),
            host: "master.example".into(),
        };
        let listed = [
            "W1.east.example",
            "w1",
            "192.0.2.11",
            "w1.west.example",
            "w10",
            "127.0.0.1",
            "192.0.2.12",
        ];
        assert_eq!(
            listed.map(|name| is_this_host(&this, name, &manager)),
            [true, true, true, false, false, false, false]
        );
    }
}
