//! Every way in which a process or a mount can use a directory.

use super::handles::{app_of_jvm, file_name, homes, sandboxes};
use super::namespaces::Namespaces;
use crate::evidence::host_config::settings::SparkSettings;
use crate::evidence::kubernetes::containers::{container_in, keeper_of, recovery_dirs};
use crate::fs::{Mount, Mounts};
use crate::host::{Host, Process};
use crate::model::{How, IncidentalUse, Use, Uses};
use crate::spark::ids::app_of_container;
use crate::spark::kinds::{leftover_names_in, scratch_names_in};
use crate::spark::layout::Keeper;
use crate::spark::names::name_of_pair;
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// Collects the uses by every live process and every mount.
pub fn of(host: &dyn Host, live: &[Process], namespaces: &Namespaces) -> Uses {
    let mut uses = Uses::default();
    let (starters, boot) = (starters_of_sparkdirs(live), host.boot_time());
    for process in live {
        add_handles(process, &mut uses);
        add_mentions(process, starters.contains(&process.id.pid), &mut uses);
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
    add_volumes(host, live, namespaces, &mut uses);
    uses
}

/// Adds the volumes whose contents something keeps, such as those that a later pod adopts.
fn add_volumes(host: &dyn Host, live: &[Process], namespaces: &Namespaces, uses: &mut Uses) {
    let ours = namespaces.our_mounts;
    for jvm in live.iter().filter(|process| process.is_jvm) {
        let theirs = namespaces.own_mounts_of(jvm).unwrap_or(ours);
        for dir in recovery_dirs(jvm, &SparkSettings::of(host, jvm)) {
            let paths = ours.translate(dir, theirs);
            uses.volumes
                .extend(paths.map(|path| (path, Keeper::NextPod)));
        }
    }
    let tables = namespaces.other_mounts().map(|(_, mounts)| mounts);
    let mut seen = HashSet::new();
    for table in tables.chain([ours]) {
        let is_a_pods = container_in(table, ours).is_some();
        for mount in table.iter() {
            if let Some(keeper) = keeper_of(mount, is_a_pods)
                && seen.insert((&mount.device, &mount.root))
            {
                uses.volumes
                    .extend(ours.showing(mount).map(|path| (path, keeper)));
            }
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

/// Records a use of `name`. The first one stays, unless it is only a mention and this one is more.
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
    // What we have open ourselves is what we are judging.
    let opened = files
        .chain(mappings)
        .filter(|_| process.id.pid != std::process::id() || !process.is_sparkdirs);
    for (how, id, path) in opened.chain(cwd) {
        if process.is_sparkdirs && how != How::WorkingDir {
            add_incidental_uses(
                &path.to_string_lossy(),
                IncidentalUse::OpenInSparkdirs,
                uses,
            );
            continue;
        }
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

/// The name of the pair that the file at `path` belongs to, if any. The kernel adds ` (deleted)` to the path of
/// a library that was unlinked once it was loaded, so the name ends at a blank.
fn pair_at(path: &Path) -> Option<&str> {
    name_of_pair(file_name(path).split(|b| *b == b' ').next()?)
}

fn add_incidental_uses(text: &str, incidental: IncidentalUse, uses: &mut Uses) {
    for name in scratch_names_in(text.as_bytes()).chain(leftover_names_in(text)) {
        uses.incidental
            .entry(name.into())
            .or_default()
            .insert(incidental);
    }
}

fn add_mentions(process: &Process, starts_sparkdirs: bool, uses: &mut Uses) {
    // An executor whose task runs sparkdirs still means what it says.
    let is_an_executor = process.is_jvm && process.option("--executor-id").is_some();
    let arguments = process.args.iter().map(|arg| (How::Argument, arg));
    let variables = process
        .environment
        .iter()
        .map(|pair| (How::Environment, pair));
    for (how, text) in arguments.chain(variables) {
        let is_a_shells_place = text.starts_with("OLDPWD=") || text.starts_with("PWD=");
        if starts_sparkdirs && !is_an_executor {
            add_incidental_uses(text, IncidentalUse::WordOfSparkdirs, uses);
        } else if how == How::Environment && is_a_shells_place {
            add_incidental_uses(text, IncidentalUse::FormerWorkingDir, uses);
        } else {
            for name in scratch_names_in(text.as_bytes()).chain(leftover_names_in(text)) {
                add_name(name, by(process, how), uses);
            }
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
