//! Stand-in jobs that fill a 32 MiB disk, and a guard that keeps half of it free.

use crate::support::site::*;
use crate::support::watcher::*;
use serde_json::Value;
use std::path::{Path, PathBuf};

pub const FLOOR: &str = "--keep-free=50%";
/// Perl that adds 64 KiB to the block directory `$dir`, and takes a twentieth of a second.
pub const WRITE: &str = r#"open my $f, ">", "$dir/00/shuffle_0_".$n++."_0.data"; syswrite $f, "x" x 65536; close $f; select undef, undef, undef, 0.05;"#;

pub struct Filler {
    pub maker: Maker,
    pub dir: PathBuf,
}

impl Filler {
    pub fn driver(site: &Site, watcher: &Watcher, name: &str) -> Self {
        Self::of(Maker::driver(site, name), watcher, &site.root)
    }

    pub fn of(mut maker: Maker, watcher: &Watcher, folder: &Path) -> Self {
        let dir = watcher.sees(&mut maker, folder, "blockmgr");
        maker.run(&format!("$dir = '{}'; mkdir qq($dir/00)", text(&dir)));
        Self { maker, dir }
    }

    /// Writes a cached block of this size at once.
    pub fn holding(mut self, mebibytes: usize) -> Self {
        let write = format!(
            r#"open my $f, ">", "$dir/00/rdd_0_".$n++; syswrite $f, "x" x ({mebibytes} << 20)"#
        );
        self.maker.run(&write);
        self
    }

    /// Writes about 1.2 MiB a second from now on, whatever fails.
    pub fn running_away(mut self) -> Self {
        self.maker.begin(&format!("for (;;) {{ {WRITE} }}"));
        self
    }

    pub fn wait_for_its_end(&mut self) {
        wait_for("its end", || !self.maker.is_alive());
    }
}

pub fn free_mebibytes(path: &Path) -> u64 {
    let disk = rustix::fs::statvfs(path).unwrap();
    (disk.f_bavail * disk.f_frsize) >> 20
}

impl Watcher {
    pub fn events_of(&self, kind: &str) -> Vec<Value> {
        self.all_lines()
            .into_iter()
            .filter(|line| line["event"] == kind)
            .collect()
    }

    /// Waits for the first record of the end of such a step.
    pub fn step(&self, action: &str) -> Value {
        let find = || {
            self.events_of("guard")
                .into_iter()
                .find(|line| line["action"] == action)
        };
        wait_for(action, || find().is_some());
        find().unwrap()
    }

    /// The pids of the jobs that the guard has begun to cancel or to stop, or would have.
    pub fn blamed(&self) -> Vec<u32> {
        let is_harsh = |line: &Value| {
            line["action"]
                .as_str()
                .is_some_and(|action| action.ends_with("cancel") || action.ends_with("stop"))
        };
        let lines = self.lines().into_iter().filter(is_harsh);
        let mut pids =
            Vec::from_iter(lines.flat_map(|line| {
                serde_json::from_value::<Vec<u32>>(line["pids"].clone()).unwrap()
            }));
        pids.sort_unstable();
        pids.dedup();
        pids
    }
}
