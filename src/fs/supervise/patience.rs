//! How long work may be silent before it counts as hung. A quarter of `--timeout` replaces any that is longer.

use std::time::Duration;

/// For a command that nothing else waits for.
pub const USUAL: Duration = Duration::from_secs(60);
/// For the threads of `watch` that must soon return to the kernel's notices or to their figures.
pub const OF_WATCH: Duration = Duration::from_secs(10);
/// For figures on a screen. A disk that is only slow counts again as soon as it has answered.
pub const OF_A_SCREEN: Duration = Duration::from_secs(3);
/// For any work, once `--timeout` has run out or a signal has come.
pub const AFTER_THE_END: Duration = Duration::from_millis(500);
