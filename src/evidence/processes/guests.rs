//! Finds the directories that are shared with a Kata or gVisor guest. The guest's processes are not in `/proc`.
//! Only the server of its files is.

use super::namespaces::Namespaces;
use crate::host::Process;
use std::path::{Path, PathBuf};

const KATA_SHARES: &str = "/run/kata-containers";

/// The directories that a guest can reach, by their paths in our namespace.
pub fn shares(live: &[Process], namespaces: &Namespaces) -> Vec<PathBuf> {
    let ours = namespaces.our_mounts;
    let servers: Vec<_> = live
        .iter()
        .filter(|process| is_file_server(process) || is_qemu(process))
        .collect();
    let named: Vec<_> = servers
        .iter()
        .flat_map(|server| named_shares(server))
        .chain([KATA_SHARES.into()])
        .collect();

    // What is mounted inside a share is shared too, in whichever namespace it was mounted.
    let tables = namespaces
        .other_mounts()
        .map(|(_, mounts)| mounts)
        .chain([ours]);
    let mut served: Vec<_> = tables.flat_map(|mounts| mounts.iter()).collect();
    served.retain(|mount| named.iter().any(|share| mount.point.starts_with(share)));

    // A server that has made the share its root, or that names none, serves exactly its own mounts.
    let our_root = ours
        .at(Path::new("/"))
        .map(|mount| (&mount.device, &mount.root));
    for server in servers.into_iter().filter(|server| is_file_server(server)) {
        let mounts = namespaces.own_mounts_of(server).unwrap_or(ours);
        let has_own_root = mounts
            .at(Path::new("/"))
            .map(|mount| (&mount.device, &mount.root))
            != our_root;
        if has_own_root || named_shares(server).is_empty() {
            served.extend(mounts.iter());
        }
    }
    let shown = served.into_iter().flat_map(|mount| ours.showing(mount));
    shown.chain(named).filter(|dir| dir.is_absolute()).collect()
}

fn is_file_server(process: &Process) -> bool {
    matches!(process.program(), "virtiofsd" | "runsc-gofer")
}

fn is_qemu(process: &Process) -> bool {
    process.program().starts_with("qemu")
}

fn named_shares(server: &Process) -> Vec<PathBuf> {
    let settings = server
        .args
        .iter()
        .filter(|arg| !arg.starts_with("socket,"))
        .flat_map(|arg| arg.split(','));
    let named = settings.filter_map(|setting| {
        ["source=", "-osource=", "path="]
            .iter()
            .find_map(|key| setting.strip_prefix(key))
    });
    named
        .chain(server.option("--shared-dir"))
        .map(Into::into)
        .collect()
}
