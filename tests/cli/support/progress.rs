//! Waits until a running binary has looked at a tree, by the files that it opens there.

use crate::support::site::*;
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use std::path::Path;

/// Calls `prompt`, and returns once `file` has been opened at least `times` times since.
fn wait_for_opens(file: &Path, times: usize, prompt: impl FnOnce()) {
    let notices = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).unwrap();
    inotify::add_watch(&notices, file, WatchFlags::OPEN).unwrap();
    prompt();
    for _ in 0..times {
        wait_for(&format!("{file:?} to be opened"), || {
            rustix::io::read(&notices, &mut [0; 256]).is_ok()
        });
    }
}

/// Returns once a gathering of evidence in `folder` has both begun and ended, as in a survey of `run` or a
/// turn of `watch`. `prompt` must cause one, unless they come by themselves.
///
/// Each reads the logs that it found as it began, so three new logs in a row are read by three of them. The
/// first may have been under way already, and the third shows that the second is over.
pub fn wait_for_evidence(folder: &Path, mut prompt: impl FnMut()) {
    for _ in 0..3 {
        let log = write(folder.join(named("stderr")), "\n");
        wait_for_opens(&log, 1, &mut prompt);
        std::fs::remove_file(log).unwrap();
    }
}

/// Returns once an inspection of the job's files by `run` has both begun and ended.
///
/// One opens the shuffle index `index` twice at most, so five openings take three inspections.
pub fn wait_for_inspection(index: &Path) {
    wait_for_opens(index, 5, || {});
}
