//! Whose files a JVM can make.

use crate::model::{IdRange, Jvm};
use crate::verdict::premise::Premise;

/// Whether a directory that `jvm` made on a local disk can belong to `owner`.
pub fn can_make_files_of(jvm: &Jvm, owner: u32) -> bool {
    if jvm.uids.contains(&owner) {
        return true;
    }
    // Root can give its files to anyone.
    if !Premise::JvmIsNotRoot.holds(!jvm.uids.contains(&0)) {
        return true;
    }
    !Premise::UidIsNotMapped.holds(!maps_to(jvm, owner))
}

/// Whether a mapping of ids can make `owner` the owner of this JVM's files. Through an idmapped mount, a pod's
/// files get the uid that the JVM has inside its user namespace.
fn maps_to(jvm: &Jvm, owner: u32) -> bool {
    let has_own_namespace = jvm
        .uid_map
        .iter()
        .any(|range| range.inside != range.outside);
    if !has_own_namespace {
        // The mapping then belongs to the mount alone, and we cannot read it.
        return jvm.has_idmapped_mount;
    }
    let offset = |start: u32, range: &IdRange, uid: u32| {
        uid.checked_sub(start)
            .filter(|offset| *offset < range.count)
    };
    let inside = |uid: &u32| {
        jvm.uid_map.iter().find_map(|range| {
            range
                .inside
                .checked_add(offset(range.outside, range, *uid)?)
        })
    };
    let is_mapped = |range: &IdRange| {
        offset(range.inside, range, owner)
            .or(offset(range.outside, range, owner))
            .is_some()
    };
    jvm.uids
        .iter()
        .filter_map(inside)
        .any(|uid| uid == owner || uid == 0 && jvm.uid_map.iter().any(is_mapped))
}
