//! Rations descriptors, so that a low `ulimit -n` slows a walk instead of failing it.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Descriptors that are kept back for the standard streams, the journal, sockets and `/proc`.
const RESERVED: u64 = 20;

static INHERITED: LazyLock<Rlimit> = LazyLock::new(|| getrlimit(Resource::Nofile));

/// How many descriptors walks may use. The first use raises the soft limit to the hard one.
static SPARE: LazyLock<usize> = LazyLock::new(|| {
    let limit = *INHERITED;
    let raised = setrlimit(
        Resource::Nofile,
        Rlimit {
            current: limit.maximum,
            ..limit
        },
    );
    let granted = if raised.is_ok() {
        limit.maximum
    } else {
        limit.current
    };
    granted
        .unwrap_or(u64::MAX)
        .saturating_sub(RESERVED)
        .min(4096) as usize
});

static PERMITS: LazyLock<AtomicUsize> = LazyLock::new(|| AtomicUsize::new(*SPARE / 4));

/// Starts a child under the limit that we were given, and not the one that we have raised it to.
pub fn with_inherited_limit<T>(start: impl FnOnce() -> T) -> T {
    LazyLock::force(&SPARE);
    let raised = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, *INHERITED).ok();
    let child = start();
    setrlimit(Resource::Nofile, raised).ok();
    child
}

/// How many threads may walk at once. Each needs up to six descriptors.
pub fn walkers() -> usize {
    (*SPARE / 8).max(1)
}

/// How many descriptors a service may hold for as long as it likes.
pub fn lasting_descriptors() -> usize {
    *SPARE / 8
}

/// A permit to hold one directory descriptor while other threads walk its children.
pub struct Permit(());

impl Permit {
    /// Returns `None` if no descriptor can be spared.
    pub fn take() -> Option<Self> {
        PERMITS
            .fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1))
            .ok()
            .map(|_| Self(()))
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        PERMITS.fetch_add(1, Relaxed);
    }
}
