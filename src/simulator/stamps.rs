//! Stamps a world's directories as `watch` would have, with all that can go wrong on the way.
//!
//! It runs after the life is played out, and draws from a generator of its own. So each world can be
//! judged both with and without `watch`.

use super::snapshot;
use super::world::{HOUR, JOB_USER, KEPT, Made, Pid, Proc, World, words};
use crate::evidence::describe_maker;
use crate::host::fake::{Fake, Node, Tree};
use crate::model::{JOB_ATTRIBUTE, STAMP_ATTRIBUTE, Seal, Stamp};
use crate::spark::jvm::Role;
use crate::spark::kinds::Kind;
use crate::verdict::stamp_for;
use std::ops::Range;

struct Watcher<'a> {
    world: &'a World,
    random: fastrand::Rng,
    /// The uptimes at which it had not been started yet, or had been killed.
    downtime: Range<u64>,
    /// It ran in a PID namespace, where every process has another pid.
    is_namespaced: bool,
}

/// Writes the stamps on a world's directories. In a calm world, `watch` ran all along and missed nothing.
pub fn apply(world: &mut World, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let is_hostile = !world.is_calm;
    let [down, up] = [(); 2].map(|()| random.u64(HOUR..=world.uptime));
    let mut watcher = Watcher {
        world,
        downtime: if is_hostile { down..up } else { 0..0 },
        is_namespaced: is_hostile && random.u32(..100) < 8,
        random,
    };
    let (mut files, mut paths) = (world.files.clone(), Vec::new());
    find_scratch(world.files.get("/").expect("the root"), "", &mut paths);
    for (path, name) in paths {
        if let Some(made) = world.made.get(&name) {
            let node = files.get_mut(&path).expect("it was just found");
            // A rename keeps the birth, and the stamp with it.
            let is_a_copy = path.starts_with(KEPT) && node.stat.birth != Some(made.birth);
            let made = Made {
                copied_at: is_a_copy.then_some(node.stat.ctime).or(made.copied_at),
                ..made.clone()
            };
            watcher.stamp(node, &name, &made);
        }
    }
    world.files = files;
}

fn find_scratch(node: &Node, path: &str, found: &mut Vec<(String, String)>) {
    for (name, child) in node.children().filter(|(_, child)| child.stat.is_dir()) {
        let path = format!("{path}/{name}");
        find_scratch(child, &path, found);
        if Kind::of_name(name.as_bytes()).is_some() {
            found.push((path, name.clone()));
        }
    }
}

impl Watcher<'_> {
    fn mishap(&mut self, percent: u32) -> bool {
        !self.world.is_calm && self.random.u32(..100) < percent
    }

    fn stamp(&mut self, node: &mut Node, name: &str, made: &Made) {
        // The queue overflowed, or the maker was gone before it was read.
        if self.downtime.contains(&made.uptime) || self.mishap(10) {
            return;
        }
        let own_seal = Seal::of(name.as_bytes(), node.stat.id.ino, node.stat.birth);
        let anothers_seal = Seal::of(name.as_bytes(), 0, Some(made.birth));
        let (stamp, seal) = match (made.maker, self.some_dead_jvm()) {
            // Root has copied a dead job's attributes over it.
            (_, Some(dead)) if self.mishap(3) => (self.stamp_by(dead, name), anothers_seal),
            (Some(maker), _) if made.copied_at.is_none() => (self.stamp_by(maker, name), own_seal),
            // Only root's `cp -a` carries the original's stamp along.
            (Some(maker), _) if self.random.bool() => (self.stamp_by(maker, name), anothers_seal),
            _ => (self.stamp_by_cp(name), own_seal),
        };
        let mut bytes = stamp.to_bytes(seal);
        // A later release wrote it, and means something else by the same bytes.
        if self.mishap(3) {
            bytes[0] += 1;
            bytes[2..].reverse();
        }
        node.attributes.insert(STAMP_ATTRIBUTE.into(), bytes);
        let is_disk_full = self.mishap(10);
        if let Some(job) = stamp.job.to_bytes(seal).filter(|_| !is_disk_full) {
            node.attributes.insert(JOB_ATTRIBUTE.into(), job);
        }
    }

    fn some_dead_jvm(&mut self) -> Option<Pid> {
        let world = self.world;
        let is_one = |pid: &Pid| !world.is_alive(*pid) && world.processes[*pid].args[0] == "java";
        let dead = Vec::from_iter((0..world.processes.len()).filter(is_one));
        self.random.choice(dead)
    }

    fn stamp_by(&mut self, maker: Pid, name: &str) -> Stamp {
        let mut stamp = self.stamp_of(maker, &self.world.processes[maker], name);
        let world = self.world;
        let live = Vec::from_iter((0..world.processes.len()).filter(|pid| world.is_alive(*pid)));
        // Its pid has been given to a live process, in this boot or after a reboot.
        if !world.is_alive(maker)
            && self.mishap(20)
            && let Some(reuser) = self.random.choice(live)
        {
            stamp.maker.pid = snapshot::number(reuser);
            stamp.maker.boot += u128::from(self.random.bool());
        }
        stamp
    }

    /// The stamp of a `cp` that has ended. What it made may be a live JVM's.
    fn stamp_by_cp(&self, name: &str) -> Stamp {
        let cp = Proc {
            uid: JOB_USER,
            args: words("cp -a"),
            ..Proc::default()
        };
        self.stamp_of(self.world.processes.len(), &cp, name)
    }

    /// The stamp that the real code gives for this maker, on a host that shows no other process.
    fn stamp_of(&self, pid: Pid, maker: &Proc, name: &str) -> Stamp {
        let mut maker = maker.clone();
        // `watch` runs as root.
        maker.quirks.uninspectable = false;
        // Only a Worker's stamp needs the disk, for its work directory.
        let mut files = match Role::of_command_line(&maker.args) {
            Role::Worker => self.world.files.clone(),
            _ => Tree::default(),
        };
        let host = Fake {
            processes: vec![snapshot::show(pid, &maker, &mut files)],
            files,
            ..Fake::default()
        };
        let profile = describe_maker(&host, &host.processes[0].process, None);
        let mut stamp = stamp_for(&profile, name.as_bytes(), 0, false);
        if self.is_namespaced {
            stamp.numbering = 2;
            stamp.maker.pid += 5000;
        }
        stamp
    }
}
