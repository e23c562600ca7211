//! The names of the gauges, and what each means. A name is never changed.

use crate::named::named_enum;

named_enum! {
    /// Every gauge, in the order in which they are printed.
    Gauge {
        Bytes = "sparkdirs_bytes",
        Files = "sparkdirs_files",
        Directories = "sparkdirs_directories",
        YarnBytes = "sparkdirs_yarn_bytes",
        OldestOrphanAge = "sparkdirs_oldest_orphan_age_seconds",
        UntilFreeMet = "sparkdirs_until_free_met",
        BlockedDirectories = "sparkdirs_blocked_directories",
        BlockedBytes = "sparkdirs_blocked_bytes",
        FilesystemSize = "sparkdirs_filesystem_size_bytes",
        FilesystemFree = "sparkdirs_filesystem_free_bytes",
        FilesystemInodes = "sparkdirs_filesystem_inodes",
        FilesystemFreeInodes = "sparkdirs_filesystem_free_inodes",
        FilesystemDeletedOpen = "sparkdirs_filesystem_deleted_open_bytes",
        ScanTimestamp = "sparkdirs_scan_timestamp_seconds",
        ScanErrors = "sparkdirs_scan_errors",
        LastCleanTimestamp = "sparkdirs_last_clean_timestamp_seconds",
        LastCleanSuccess = "sparkdirs_last_clean_success",
        LastCleanFreed = "sparkdirs_last_clean_freed_bytes",
        WatchTimestamp = "sparkdirs_watch_timestamp_seconds",
        WatchLiveRemovals = "sparkdirs_watch_live_removals",
        WatchLastLiveRemoval = "sparkdirs_watch_last_live_removal_timestamp_seconds",
        WatchOverflows = "sparkdirs_watch_overflows",
        WatchFilesystemGrowth = "sparkdirs_watch_filesystem_growth_bytes_per_second",
        WatchScratchGrowth = "sparkdirs_watch_scratch_growth_bytes_per_second",
        WatchSecondsToFull = "sparkdirs_watch_filesystem_seconds_to_full",
        WatchBelowFloor = "sparkdirs_watch_filesystem_below_floor",
        WatchHealthy = "sparkdirs_watch_healthy",
        WatchGuardSteps = "sparkdirs_watch_guard_steps",
        WatchLastGuardStep = "sparkdirs_watch_last_guard_step_timestamp_seconds",
    }
}

/// The prefix of the gauges that only `watch` can count.
pub const OF_WATCH: &str = "sparkdirs_watch_";

impl Gauge {
    pub fn help(self) -> &'static str {
        match self {
            Self::Bytes => "Allocated bytes of scratch and leftovers, each byte counted once.",
            Self::Files => "Files in scratch and leftovers.",
            Self::Directories => "Scratch directories and leftovers.",
            Self::YarnBytes => {
                "Allocated bytes of YARN's file caches and container logs, which are in no other gauge."
            }
            Self::OldestOrphanAge => {
                "How long the oldest orphaned scratch directory has been idle, or 0."
            }
            Self::UntilFreeMet => {
                "1 if the root's filesystem has what --until-free asks for, so that its orphans may stay."
            }
            Self::BlockedDirectories => {
                "Directories that are kept only because of an unreadable source or a stranger's process."
            }
            Self::BlockedBytes => "Allocated bytes in the blocked directories.",
            Self::FilesystemSize => "Size of a filesystem that holds a root.",
            Self::FilesystemFree => "Bytes free to unprivileged users.",
            Self::FilesystemInodes => "Inodes of the filesystem, or 0 if it has no limit.",
            Self::FilesystemFreeInodes => "Inodes free to unprivileged users.",
            Self::FilesystemDeletedOpen => "Bytes in files that are deleted but still open.",
            Self::ScanTimestamp => "When these figures were taken.",
            Self::ScanErrors => "Roots, directories and named sources that could not be read.",
            Self::LastCleanTimestamp => "When clean --delete last ran.",
            Self::LastCleanSuccess => "1 if the last clean --delete exited with status 0.",
            Self::LastCleanFreed => "Bytes that the last clean --delete freed.",
            Self::WatchTimestamp => "When watch was last known to run.",
            Self::WatchLiveRemovals => {
                "Directories that another process has removed from under a live Spark JVM."
            }
            Self::WatchLastLiveRemoval => "When a live Spark JVM last lost a directory, or 0.",
            Self::WatchOverflows => {
                "How often the kernel's queue was full, so that watch missed directories."
            }
            Self::WatchFilesystemGrowth => {
                "How fast the filesystem has filled over the last minute, or 0."
            }
            Self::WatchScratchGrowth => {
                "How fast scratch and leftovers on the filesystem have grown, or 0."
            }
            Self::WatchSecondsToFull => {
                "Until its bytes or its inodes run out, at the faster of the last minute's and the last seconds' rates. Absent if it is not filling."
            }
            Self::WatchBelowFloor => "1 if the filesystem has less free than --keep-free.",
            Self::WatchHealthy => {
                "0 while watch is not stamping, reclaiming or guarding as it should."
            }
            Self::WatchGuardSteps => {
                "How often the guard has taken a step, failed to, or would have, since watch started."
            }
            Self::WatchLastGuardStep => "When it last did.",
        }
    }
}
