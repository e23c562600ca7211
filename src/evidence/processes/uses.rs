//! Every way in which a process or a mount can use a directory.

use super::handles::{app_of_jvm, file_name, homes, sandboxes};
use super::namespaces::Namespaces;
use crate::evidence::kubernetes::containers::keeper_of;
use crate::fs::{Mount, Mounts};
use crate::host::{Host, Process};
use crate::model::{How, Use, Uses};
use crate::spark::ids::app_of_container;
use crate::spark::kinds::{leftover_names_in, scratch_names_in};
use crate::spark::kubernetes::is_adopted_from;
use crate::spark::layout::Keeper;
use crate::spark::names::name_of_pair;
use std::collections::{HashMap, HashSet};
use std::path::Path;

pub fn of(host: &dyn Host, live: &[Process], namespaces: &Namespaces) -> Uses {
    let mut uses = Uses::default();
    let (starters, boot) = (starters_of_sparkdirs(live), host.boot_time());
    for process in live {
        add_handles(process, &mut uses);
        // The arguments of sparkdirs, and of the shell that ran it, only say what to look at. An executor
        // whose task runs sparkdirs still means what it says.
        let is_an_executor = process.is_jvm && process.option("--executor-id").is_some();
        if is_an_executor || !starters.contains(&process.id.pid) {
            add_mentions(process, &mut uses);
        }
        let sandboxes = sandboxes(process);
        let of_containers = sandboxes
            .iter()
            .filter_map(|key| app_of_container(key.as_bytes()));
        let of_jvm = if process.is_jvm {
            app_of_jvm(process)
        } else {
            None
        };
        let member = (process.id, boot.plus(process.id.started));
        for app_id in of_containers.chain(of_jvm) {
            let oldest = uses.applications.entry(app_id).or_insert(member);
            *oldest = std::cmp::min_by_key(*oldest, member, |(_, started)| *started);
        }
        uses.sandboxes
            .extend(sandboxes.into_iter().map(|key| (key, process.id)));
        uses.homes
            .extend(homes(process).filter_map(|home| Some((home.id()?, process.id))));
    }
    // An idle container holds nothing open in a directory that is mounted into it under another name.
    for (first, mounts) in namespaces.other_mounts() {
        add_mounts(host, mounts, |_| by(first, How::Mount), &mut uses);
    }
    add_mounts(
        host,
        namespaces.our_mounts,
        |mount| Use::MountedAt(mount.point.clone()),
        &mut uses,
    );
    add_volumes(live, namespaces, &mut uses);
    uses
}

fn add_volumes(live: &[Process], namespaces: &Namespaces, uses: &mut Uses) {
    let ours = namespaces.our_mounts;
    for jvm in live.iter().filter(|process| process.is_jvm) {
        let theirs = namespaces.own_mounts_of(jvm).unwrap_or(ours);
        let local_dirs = jvm.variable("SPARK_LOCAL_DIRS").unwrap_or_default();
        for dir in local_dirs
            .split(',')
            .map(Path::new)
            .filter(|dir| is_adopted_from(dir))
        {
            let paths = ours.translate(dir, theirs);
            uses.volumes
                .extend(paths.map(|path| (path, Keeper::NextPod)));
        }
    }
    let tables = namespaces.other_mounts().map(|(_, mounts)| mounts);
    let mut seen = HashSet::new();
    for mount in tables.chain([ours]).flat_map(Mounts::iter) {
        if let Some(keeper) = keeper_of(mount)
            && seen.insert((&mount.device, &mount.root))
        {
            uses.volumes
                .extend(ours.showing(mount).map(|path| (path, keeper)));
        }
    }
}

pub fn by(process: &Process, how: How) -> Use {
    Use::By {
        process: process.id,
        command: process.command.clone(),
        how,
    }
}

/// The pids of every running sparkdirs and of its ancestors.
fn starters_of_sparkdirs(live: &[Process]) -> HashSet<u32> {
    let parents: HashMap<u32, u32> = live
        .iter()
        .map(|process| (process.id.pid, process.parent))
        .collect();
    let mut starters = HashSet::new();
    for sparkdirs in live.iter().filter(|process| process.is_sparkdirs) {
        let mut next = Some(sparkdirs.id.pid);
        while let Some(pid) = next.filter(|pid| starters.insert(*pid)) {
            next = parents.get(&pid).copied();
        }
    }
    starters
}

fn add_name(name: &str, found: Use, uses: &mut Uses) {
    let says_more = uses
        .named
        .get(name)
        .is_none_or(|known| known.is_a_mention() && !found.is_a_mention());
    if says_more {
        uses.named.insert(name.into(), found);
    }
}

fn add_handles(process: &Process, uses: &mut Uses) {
    let cwd = process
        .cwd
        .iter()
        .map(|cwd| (How::WorkingDir, cwd.id(), &cwd.path));
    let files = process
        .files
        .iter()
        .map(|file| (How::Descriptor, file.id(), &file.path));
    let mappings = process
        .mappings
        .iter()
        .map(|(id, path)| (How::Mapping, Some(*id), path));
    // Another sparkdirs has a directory open in order to look at it, which is no use of it.
    let opened = files.chain(mappings).filter(|_| !process.is_sparkdirs);
    for (how, id, path) in opened.chain(cwd) {
        if let Some(id) = id {
            uses.held.entry(id).or_insert_with(|| by(process, how));
        }
        let text = path.to_string_lossy();
        for name in scratch_names_in(text.as_bytes())
            .chain(leftover_names_in(&text))
            .chain(pair_at(path))
        {
            add_name(name, by(process, how), uses);
        }
    }
}

/// The kernel adds ` (deleted)` to the path of a library that was unlinked once it was loaded.
fn pair_at(path: &Path) -> Option<&str> {
    name_of_pair(file_name(path).split(|b| *b == b' ').next()?)
}

fn add_mentions(process: &Process, uses: &mut Uses) {
    // A shell's memory of where it has been is no use.
    let is_current = |pair: &&String| !pair.starts_with("OLDPWD=") && !pair.starts_with("PWD=");
    let variables = process
        .environment
        .iter()
        .filter(is_current)
        .map(|pair| (How::Environment, pair));
    for (how, text) in process
        .args
        .iter()
        .map(|arg| (How::Argument, arg))
        .chain(variables)
    {
        for name in scratch_names_in(text.as_bytes()).chain(leftover_names_in(text)) {
            add_name(name, by(process, how), uses);
        }
    }
}

fn add_mounts(host: &dyn Host, mounts: &Mounts, user: impl Fn(&Mount) -> Use, uses: &mut Uses) {
    for mount in mounts.with_covered() {
        let root = mount.root.to_string_lossy();
        for name in scratch_names_in(root.as_bytes()).chain(leftover_names_in(&root)) {
            add_name(name, user(mount), uses);
        }
        // Docker spells its layers through links, to keep the options short.
        uses.layers.extend(
            mount
                .layers()
                .map(|layer| host.real_path(&layer).unwrap_or(layer)),
        );
    }
}
