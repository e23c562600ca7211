//! Sleeps until there is something to do, so that an idle `watch` costs nothing.

use super::tracker::Tracker;
use crate::host::Notices;
use crate::model::ProcessId;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::time::Instant;

pub struct Waiter {
    /// Becomes readable at a signal. Any thread may get one, so its handler writes to the other end.
    signals: UnixStream,
    mount_table: File,
}

pub struct Woken {
    pub have_mounts_changed: bool,
    pub ended: Vec<ProcessId>,
}

impl Waiter {
    pub fn new() -> io::Result<Self> {
        let (signals, handlers_end) = UnixStream::pair()?;
        signals.set_nonblocking(true)?;
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::low_level::pipe::register(signal, handlers_end.try_clone()?)?;
        }
        Ok(Self {
            signals,
            mount_table: File::open("/proc/self/mountinfo")?,
        })
    }

    /// Sleeps until a notice or a signal comes, the mounts change, a maker ends, or it is `until`.
    pub fn wait(&self, notices: &Notices, tracker: &Tracker, until: Instant) -> io::Result<Woken> {
        let mut sources = vec![
            PollFd::new(&self.mount_table, PollFlags::PRI),
            PollFd::new(&self.signals, PollFlags::IN),
            PollFd::new(notices, PollFlags::IN),
        ];
        let first_maker = sources.len();
        let ends = tracker.ends();
        sources.extend(ends.map(|(_, end)| PollFd::from_borrowed_fd(end, PollFlags::IN)));
        let left = Timespec::try_from(until.saturating_duration_since(Instant::now()));
        match poll(&mut sources, left.ok().as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let has_news = |source: &PollFd| !source.revents().is_empty();
        if has_news(&sources[1]) {
            (&self.signals).read_exact(&mut [0]).ok();
        }
        let makers = tracker.ends().zip(&sources[first_maker..]);
        let ended = makers.filter(|(_, source)| has_news(source));
        Ok(Woken {
            have_mounts_changed: has_news(&sources[0]),
            ended: ended.map(|((maker, _), _)| maker).collect(),
        })
    }
}
