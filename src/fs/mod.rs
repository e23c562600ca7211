//! Filesystem primitives that know nothing of Spark.
//!
//! [`Dir`] and [`Stat`] reach files by descriptor. [`walk`] goes through a tree for a [`visitor`], such as
//! [`du`] or [`remove`]. [`Mounts`] is the mount table, and [`output`] writes files safely. Any call on a path
//! may hang, so callers run under a [`Supervisor`].

mod budget;
mod dir;
pub mod du;
pub mod failures;
mod mounts;
mod names;
mod observed;
pub mod output;
pub mod remove;
mod resolve;
pub mod rights;
mod stat;
mod supervise;
pub mod visitor;
pub mod walk;

pub use budget::{Permit, lasting_descriptors, with_inherited_limit};
pub use dir::{Dir, Links, open_regular};
pub use mounts::{Mount, Mounts, Space, unescape};
pub use names::read_names;
pub use observed::{Observed, proves_absence};
pub use resolve::real_path;
pub use stat::Stat;
pub use supervise::calls::{beat, during, lock};
pub use supervise::helper::HelperTask;
pub use supervise::pulse::Pulse;
#[cfg(test)]
pub use supervise::supervisor::Executor;
pub use supervise::supervisor::{Supervisor, cores};
pub use supervise::{patience, stuck};

use crate::model::Time;
use std::collections::HashMap;
use std::io::{self, Read};

use std::sync::LazyLock;

/// The most that is read of a settings file.
const TEXT_LIMIT: u64 = 1 << 20;

pub fn now() -> Time {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Realtime);
    Time::new(now.tv_sec, now.tv_nsec)
}

pub fn host_name() -> String {
    let system = rustix::system::uname();
    system.nodename().to_string_lossy().into_owned()
}

/// Returns the user's name from `/etc/passwd`, or else the number. `getpwuid` can crash a static binary, or
/// wait on a directory server.
pub fn user_name(uid: u32) -> String {
    account(uid).map_or_else(|| uid.to_string(), |account| account.name.clone())
}

/// A line of `/etc/passwd`.
pub struct Account {
    pub name: String,
    pub gid: u32,
}

static ACCOUNTS: LazyLock<HashMap<u32, Account>> = LazyLock::new(|| {
    let passwd = std::fs::read("/etc/passwd").unwrap_or_default();
    let account = |line: &str| {
        let [name, _, uid, gid, ..] = Vec::from_iter(line.split(':'))[..] else {
            return None;
        };
        Some((
            uid.parse().ok()?,
            Account {
                name: name.into(),
                gid: gid.parse().ok()?,
            },
        ))
    };
    String::from_utf8_lossy(&passwd)
        .lines()
        .rev()
        .filter_map(account)
        .collect()
});

pub fn account(uid: u32) -> Option<&'static Account> {
    ACCOUNTS.get(&uid)
}

pub fn is_an_account(name: &str) -> bool {
    ACCOUNTS.values().any(|account| account.name == name)
}

/// An error's cause without Rust's "(os error N)".
pub fn cause(error: impl Into<io::Error>) -> String {
    let text = error.into().to_string();
    text.split(" (os error").next().unwrap_or_default().into()
}

/// Reads a small text file that a person or their editor wrote. A byte-order mark is honoured.
pub fn read_text(file: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    if file.take(TEXT_LIMIT + 1).read_to_end(&mut bytes)? as u64 > TEXT_LIMIT {
        return Err(io::Error::other("larger than the limit of 1 MiB"));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
