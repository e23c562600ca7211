//! Runs the real sources and the real judge on a fake host.

use super::world::{KEPT, World};
use super::{replies, snapshot};
use crate::evidence::managers::Managers;
use crate::evidence::{Gatherer, Interest, ProcessReading, Sources};
use crate::fs::{Executor, Links, Supervisor};
use crate::host::Host;
use crate::host::fake::{Body, Fake, Node};
use crate::inventory::{Inventory, Root, describe, kind_on_disk, parent_folder};
use crate::model::{Contents, Entry, Facts, Flaw, Judgement, MARK_VERSION, Policy, Tally};
use crate::spark::block::{Block, FileKind};
use crate::spark::kinds::{Contains, Inside, Kind, kind_of_file};
use crate::verdict::{Clock, Judge};
use std::path::Path;
use std::sync::Arc;

/// `/nfs` is a root of its own, so that it is not beyond a mount.
const ROOTS: [&str; 3] = ["/data", "/nfs", "/tmp"];

/// What sparkdirs sees of a world: its entries, its facts and its time.
pub struct Observation {
    pub entries: Vec<Entry>,
    pub facts: Arc<Facts>,
    pub clock: Clock,
}

impl Observation {
    pub fn of(world: &World) -> Self {
        Self::on(snapshot::of(world), replies::managers(world))
    }

    pub fn on(host: Fake, managers: Managers) -> Self {
        Self::after(None, host, managers)
    }

    /// With an `earlier` reading of the processes, as a scan has it, whether or not that is still valid.
    pub fn after(earlier: Option<Arc<ProcessReading>>, host: Fake, managers: Managers) -> Self {
        let mut inventory = list(&host);
        let clock = Clock {
            began: earlier.as_ref().map_or(host.now, |reading| reading.began),
            now: host.now,
        };
        let sources = Sources {
            host: Arc::new(host),
            logs: Vec::new(),
            piped_logs: Vec::new(),
            databases: Vec::new(),
            managers,
        };
        let supervisor = Supervisor::new(Executor::Inline);
        let evidence = Gatherer::new(
            &mut inventory,
            sources,
            &Interest::default(),
            earlier,
            &supervisor,
        )
        .gather(&supervisor);
        Self {
            entries: inventory.entries,
            facts: evidence.facts,
            clock,
        }
    }

    pub fn judge(&self, policy: Policy) -> Vec<Judgement> {
        Judge::new(&self.entries, self.facts.clone(), policy).verdicts(&self.entries, self.clock)
    }
}

/// Writes the marks that a run would write on the folders if it came now.
pub fn leave_marks(world: &mut World) {
    let Observation {
        entries,
        facts,
        clock,
    } = Observation::of(world);
    for (entry, mark) in Judge::new(&entries, facts, Policy::default()).new_marks(&entries, clock) {
        let path = entry.path.parent().expect("a folder").to_string_lossy();
        world.note(format!("{path} is marked: {mark:?}"));
        let folder = world.files.get_mut(&path).expect("it was just listed");
        folder
            .attributes
            .insert(mark.attribute(), MARK_VERSION.into());
    }
}

fn list(host: &Fake) -> Inventory {
    let mut inventory = Inventory::default();
    for root in ROOTS {
        if let Ok((node, _)) = host.files.find(root, Links::Refuse) {
            inventory.roots.push(Root {
                path: root.into(),
                anchor: (root.into(), node.stat.id),
                aliases: Vec::new(),
            });
            find(host, Path::new(root), node, &mut inventory);
        }
    }
    inventory.sort_and_link();
    // The operator gives each of the node's local directories as a root.
    for entry in &mut inventory.entries {
        entry.is_in_a_root = !entry.path.starts_with(KEPT);
    }
    inventory
}

fn kind_of(host: &Fake, path: &Path, node: &Node) -> Option<Kind> {
    match node.body {
        Body::Dir(_) => kind_on_disk(host, path),
        // A fetch cache in a `spark-*` is only a part of that.
        Body::File(_) => kind_of_file(path.file_name()?.as_encoded_bytes())
            .filter(|kind| !kind.is_unlisted_when_nested()),
        Body::Link(_) => None,
    }
}

fn find(host: &Fake, path: &Path, node: &Node, inventory: &mut Inventory) {
    if matches!(node.body, Body::Link(_)) {
        return inventory.note_link(path);
    }
    let kind = kind_of(host, path, node);
    let (stat_of, volume) = (
        |path: &Path| host.stat(path, crate::fs::Links::Refuse),
        host.mounts.volume_of(path),
    );
    let described = |kind| {
        let root = ROOTS
            .iter()
            .map(Path::new)
            .find(|root| path.starts_with(root))?;
        let mount = host.mounts.holding(path)?;
        let parent = path.parent()?;
        let way_up = parent.ancestors().take_while(|dir| dir.starts_with(root));
        let folder = parent_folder(
            parent,
            host.attribute_names(parent),
            way_up,
            stat_of,
            &mount.fs_type,
        )
        .ok()?;
        describe(
            |name| host.attribute(path, name),
            stat_of,
            path,
            kind,
            volume,
            folder,
        )
        .ok()?
    };
    if let Some(mut entry) = kind.and_then(described) {
        let point = host.mounts.holding(path).map(|mount| mount.point.clone());
        entry.beyond_mount = point.filter(|point| point.components().count() > 2);
        let mut contents = Contents::default();
        add_up(host, &entry, path, node, 0, &mut contents);
        inventory.entries.push(Entry {
            contents: Some(contents.into()),
            ..entry
        });
    }
    if !node.is_unreadable && kind.is_none_or(|kind| kind.contains() != Contains::HashedBlocks) {
        node.children()
            .for_each(|(name, child)| find(host, &path.join(name), child, inventory));
    }
}

/// Stands in for the walk, which needs a real filesystem. `*.excluded` is excluded.
fn add_up(
    host: &Fake,
    entry: &Entry,
    path: &Path,
    node: &Node,
    depth: usize,
    contents: &mut Contents,
) {
    contents.newest = contents.newest.max(node.stat.mtime);
    if node.is_unreadable && node.stat.is_dir() {
        return contents.flaw = Some(Flaw::Unreadable("permission denied".into()));
    }
    for (name, child) in node.children() {
        let (below, top) = (path.join(name), entry.name().as_bytes());
        let inside = Inside {
            name: name.as_bytes(),
            is_dir: child.stat.is_dir(),
            depth,
            folders: [&[], &[]],
            is_shipped: false,
        };
        if !entry.kind.contains().expects(top, &inside) {
            contents.flaw = Some(Flaw::Foreign(below.clone()));
        } else if name.ends_with(".excluded") {
            contents.flaw = Some(Flaw::Excluded(below.clone()));
        }
        contents.has_worker_files |= entry.kind.contains().is_worker_file(top, &inside);
        contents.has_python_folder |= FileKind::of_folder(inside.name) == Some(FileKind::Pyspark);
        if !inside.is_dir && inside.is_a_log_or_a_dump() {
            contents.newest_log = contents.newest_log.max(Some(child.stat.mtime));
        }
        if !inside.is_dir {
            contents.by_kind.push((
                Block::parse(inside.name).kind,
                Tally {
                    files: 1,
                    bytes: 4096,
                },
            ));
        } else if kind_of(host, &below, child).is_none() {
            contents.by_kind.push((
                FileKind::Directory,
                Tally {
                    files: 0,
                    bytes: 4096,
                },
            ));
            add_up(host, entry, &below, child, depth + 1, contents);
        }
    }
}
